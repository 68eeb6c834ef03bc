#compdef wireup mpiexec mpirun
# Completion of wireup, mpiexec and mpirun in zsh. Put this folder on fpath before compinit runs.

# @FUNCTIONS@

_wireup() {
    local command kinds prefix kind each expl found=1
    local -a reply items
    _wireup_read "${(@Q)words[1,CURRENT-1]}" "$PREFIX"
    [[ -z $prefix ]] || compset -P "${(b)prefix}"
    for kind in ${(s:,:)kinds}; do
        items=()
        case $kind in
        @command)
            _wireup_commands
            for each in "${(@M)reply:#${command:+$command }*}"; do
                each=${each#${command:+$command }}
                [[ ${each%%:*} != *' '* ]] || each="${each%% *}:Use one of the ${each%% *} commands"
                items+=("$each")
            done
            [[ $PREFIX != -* ]] || items=('--help:Print the help' '--version:Print the version')
            items=("${(@u)items}")
            _describe -t commands command items
            ;;
        @option)
            _wireup_options "$command"
            # Every option takes one dash or two, so what has been typed decides.
            for each in "${reply[@]}" '--help:Print the help'; do
                case $PREFIX:${each%%:*} in
                --*:-[^-]?*) items+=("-$each") ;;
                -[^-]*:--*) items+=("${each#-}") ;;
                *) items+=("$each") ;;
                esac
            done
            items=("${(@u)items}")
            _describe -t flags option items
            ;;
        @file) _files ;;
        @folder) _files -/ ;;
        @program) if [[ -z $PREFIX || $PREFIX == */* ]]; then _files -g '*(-*)'; else _command_names -e; fi ;;
        @host) _hosts ;;
        @interface) _net_interfaces ;;
        @signal) _wanted signals expl signal compadd -- SIG${^signals[2,-3]} ;;
        @variable) _parameters -g '*export*' ;;
        @job) _wanted jobs expl job compadd -- $(_wireup_jobs) ;;
        @pool) _wanted pools expl pool compadd -- $(_wireup_pools ${~words[1]}) ;;
        @*) false ;;
        *) _wanted values expl value compadd -- "$kind" ;;
        esac && found=0
    done
    return found
}

_wireup "$@"
