# shellcheck shell=sh
# Keeps one rank. Arguments: the rank's mark, then the command that removes a step's files.
# Stdin: the ticket, the status socket or an empty line, then orders. If it ends without "done", the executor has died.
trap '' HUP INT PIPE TERM
mark=$1
shift
session=

# A process is the rank's if it has the mark in its environment, or lives in the rank's session.
survivors() {
    grep -lszxF -e "$mark" /proc/[0-9]*/environ
    [ -z "$session" ] || grep -lsE "\) [^Z] [0-9]+ [0-9]+ $session [^)]*$" /proc/[0-9]*/stat
}

end_rank() {
    rounds=0
    while found=$(survivors); [ -n "$found" ] && [ $((rounds += 1)) -le 100 ]; do
        for file in $found; do
            file=${file#/proc/}
            kill -s KILL "${file%/*}"
        done
        sleep 0.05
    done
    # The number may be given to another process now.
    session=
}

read -r ticket
read -r socket
while read -r order value; do
    case $order in
    started) session=$value ;;
    ended) end_rank ;;
    done) end_rank; exit ;;
    esac
done
end_rank
[ -z "$socket" ] || rm -f "$socket"
printf %s "$ticket" | "$@"
# A rank that was just being started had no mark yet.
end_rank
