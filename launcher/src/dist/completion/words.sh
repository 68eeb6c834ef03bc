# _wireup_read WORD...: reads a command line up to the word at the cursor, which comes last. Sets command to the command
# that it names, and kinds to what that last word may be. Sets prefix to the start of the word that is to stay as it is.
_wireup_read() {
    local word name known started='' pending=()
    command='' kinds='' prefix=''
    [[ ${1##*/} == wireup ]] || command=run
    shift
    for ((; $# > 1; )); do
        word=$1
        shift
        if ((${#pending[@]})); then
            kinds=${pending[*]:0:1}
            pending=("${pending[@]:1}")
            # "-env A=1" has both of its values, and "-s ./app" has none.
            [[ $word != *=* ]] || pending=()
            [[ $kinds == \?* && $word != [0-9]* && ,${kinds#\?}, != *,"$word",* ]] || continue
        fi
        _wireup_arguments "$command"
        if ((!${#reply[@]})); then
            command=${command:+$command }$word
        elif [[ $word == : && $command == run ]]; then
            started=''
        elif [[ $word == -- ]]; then
            started=${started:-next}
        elif [[ -z $started && $word == -* ]]; then
            _wireup_operands_of "${word%%=*}"
            pending=("${reply[@]}")
            [[ $word != *=* || ${#pending[@]} == 0 ]] || pending=("${pending[@]:1}")
        elif [[ ${reply[*]} == @program ]]; then
            started=yes
        fi
    done
    _wireup_arguments "$command"
    known=${#reply[@]} name=${reply[*]}
    if ((${#pending[@]})) && [[ ${pending[*]:0:1} != \?* ]]; then
        kinds=${pending[*]:0:1}
    elif ((!known)); then
        kinds=@command
    elif [[ $started == yes ]]; then
        kinds=@file
    elif [[ -z $started && $1 == -*=* ]]; then
        prefix=${1%%=*}=
        _wireup_operands_of "${1%%=*}"
        kinds=${reply[*]:0:1}
    elif [[ -z $started && ($1 == -* || -z $name) ]]; then
        kinds=@option
    else
        kinds=${pending[*]:0:1},$name
    fi
    kinds=${kinds#\?}
    [[ $kinds != *@list* || $1 != *,* ]] || prefix=${1%,*},
}

_wireup_operands_of() {
    local name=${1#-}
    name=${name#-}
    [[ $name == ? || $name != *[[:upper:]]* ]] || name=$(tr '[:upper:]' '[:lower:]' <<<"$name")
    _wireup_operands "$command" "$name"
}

# The ids of this user's jobs, from the names of their sockets.
_wireup_jobs() {
    find /tmp/ -maxdepth 1 -name 'wireup-job-*' -type s -user "$UID" 2>/dev/null | cut -d- -f3 | sort -u
}

_wireup_pools() {
    "$1" pool list 2>/dev/null </dev/null | cut -d: -f1
}
