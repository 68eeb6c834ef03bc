# shellcheck shell=bash disable=SC2154
# What the scripts that test other builds share. Each sets "work" to a folder of its own.

refuse() {
    echo "$0: $1" >&2
    exit 1
}

# prints TEXT COMMAND...: the command succeeds, and its two streams hold these lines in some order.
prints() {
    local said
    said=$("${@:2}" 2>&1 </dev/null | LC_ALL=C sort) || refuse "'${*:2}' failed, and said: $said"
    [ "$said" = "$1" ] || refuse "'${*:2}' said '$said', not '$1'"
}

without_hosts() { "$@" | sed 's/ on .*//'; }

# says_hello LAUNCHER...: it runs examples/hello.c, which is built in the work folder, on two ranks.
says_hello() {
    prints $'Hello from rank 0 of 2\nHello from rank 1 of 2\nOne world of 2' without_hosts "$@" "$work/hello"
}

enter_a_copy() {
    mkdir "$work/checkout"
    tar -c --exclude=target --exclude=.git . | tar -x -C "$work/checkout"
    cd "$work/checkout" || exit
}
