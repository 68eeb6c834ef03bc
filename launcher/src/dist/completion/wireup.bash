# Completion of wireup, mpiexec and mpirun in bash. It needs no package: source it from ~/.bashrc.
# shellcheck shell=bash

# @FUNCTIONS@

# The names that ssh knows, and those of /etc/hosts.
_wireup_hosts() {
    compgen -A hostname
    awk 'tolower($1) == "host" { for (i = 2; i <= NF; i++) if ($i !~ /[*?!]/) print $i }' ~/.ssh/config 2>/dev/null
    awk '/^[[:alnum:]]/ { gsub(",", "\n", $1); print $1 }' ~/.ssh/known_hosts 2>/dev/null
}

# _wireup_candidates KIND START PROGRAM
_wireup_candidates() {
    local each
    case $1 in
    @command)
        _wireup_commands
        for each in "${reply[@]}"; do
            [[ $each == "${command:+$command }"* ]] || continue
            each=${each#"${command:+$command }"}
            echo "${each%% *}"
        done
        [[ $2 != -* ]] || printf '%s\n' --help --version
        ;;
    @option)
        _wireup_options "$command"
        # Every option takes one dash or two, so what has been typed decides.
        for each in "${reply[@]}" --help; do
            case $2:$each in
            --*:-[!-]?*) echo "-$each" ;;
            -[!-]*:--*) echo "${each#-}" ;;
            *) printf '%s\n' "$each" ;;
            esac
        done
        ;;
    @file) compgen -f -- "$2" ;;
    @folder) compgen -d -- "$2" ;;
    @program)
        compgen -d -- "$2"
        compgen -f -- "$2" | while IFS= read -r each; do [[ $each != */* || ! -x ${each/#\~/$HOME} ]] || echo "$each"; done
        [[ $2 == */* || -z $2 ]] || compgen -c -- "$2"
        ;;
    @host) _wireup_hosts ;;
    @interface) command ls /sys/class/net ;;
    @signal) compgen -A signal SIG ;;
    @variable) compgen -e ;;
    @job) _wireup_jobs ;;
    @pool) _wireup_pools "${3/#\~/$HOME}" ;;
    @*) ;;
    *) printf '%s\n' "$1" ;;
    esac
}

_wireup() {
    local command kinds prefix reply=() words=() line=${COMP_LINE:0:COMP_POINT} index word kind each start kept
    # Bash also breaks words at = and :, so pieces with no space between them are joined again.
    for ((index = 0; index <= COMP_CWORD; index++)); do
        word=${COMP_WORDS[index]}
        [[ $index == 0 || $line == [[:space:]]* ]] && words+=('')
        line=${line#"${line%%[![:space:]]*}"}
        ((index < COMP_CWORD)) || word=$line
        words[${#words[@]} - 1]+=$word
        line=${line#"$word"}
    done
    _wireup_read "${words[@]}"
    word=${words[-1]}
    start=${word#"$prefix"}
    start=${start#[\"\']}
    start=${start//\\/}
    # It replaces only $2, the last such piece, so whatever is before that is left out of each answer.
    kept=${word%"$2"}
    kept=${kept%[\"\']}
    COMPREPLY=()
    for kind in ${kinds//,/ }; do
        while IFS= read -r each; do
            [[ -n $each && $each == "$start"* ]] || continue
            if [[ $kind == @file || $kind == @folder || $kind == @program ]]; then
                compopt -o filenames 2>/dev/null
                [[ $prefix != *, || ! -d $each ]] || { each+=/ && compopt -o nospace 2>/dev/null; }
            fi
            each=$prefix$each
            COMPREPLY+=("${each#"$kept"}")
        done < <(_wireup_candidates "$kind" "$start" "$1" | sort -u)
    done
}

complete -F _wireup wireup mpiexec mpirun
