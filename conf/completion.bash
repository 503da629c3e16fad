# Completion for riffle in bash. Commands and options come from the program's own help, so they are never out of date.

_riffle_candidates() {
    local program=$1 word=$2 option=$3
    if ((COMP_CWORD == 1)); then
        compgen -W "$("$program" --help | sed -n 's/^  \([a-z-]\+\) .*/\1/p') --help --version" -- "$word"
        return
    fi
    case $option in
    -c | --config | -s | --socket | --pipeline) compgen -f -- "$word" ;;
    --data-dir) compgen -d -- "$word" ;;
    -f | --format) compgen -W 'CSV CSVWithNames JSON JSONCompact JSONEachRow PrettyCompact TabSeparated Vertical' -- "$word" ;;
    -q | --query | -d | --database | -p | --param | --listen | --seconds) ;;
    *) compgen -W "$("$program" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]\+\).*/\2/p')" -- "$word" ;;
    esac
}

_riffle() {
    local program=${1/#\~/$HOME} word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]}
    # bash splits --option=value into three words.
    if [[ $word == = ]]; then
        word=
    elif [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    mapfile -t COMPREPLY < <(_riffle_candidates "$program" "$word" "$option")
}

complete -o filenames -F _riffle riffle
