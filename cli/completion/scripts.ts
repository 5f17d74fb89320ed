// Each script asks `cniwatch __complete`, so it never falls behind the commands. See complete.ts for the reply.

const bash = String.raw`_cniwatch() {
  local words line word
  # COMP_WORDS is also split at = and :, so split the line again, at spaces only.
  line=${'$'}{COMP_LINE:0:COMP_POINT}
  read -ra words <<< "$line"
  [[ $line == *' ' ]] && words+=('')
  COMPREPLY=()
  while IFS=$'\t' read -r word _; do
    case $word in
      :0) ;;
      :*) compopt +o default 2>/dev/null ;;
      *) COMPREPLY+=("$word") ;;
    esac
  done < <("$1" __complete -- "${'$'}{words[@]:1}" 2>/dev/null)
}
complete -o default -F _cniwatch cniwatch kubectl-cniwatch
`;

const zsh = String.raw`#compdef cniwatch kubectl-cniwatch
_cniwatch() {
  local -a lines
  lines=("${'$'}{(@f)$("$words[1]" __complete -- "${'$'}{(@)words[2,CURRENT]}" 2>/dev/null)}")
  compset -P '--*='
  if [[ $lines[-1] == :0 ]]; then
    _files
  else
    lines=("${'$'}{(@)lines[1,-2]/$'\t'/:}")
    _describe cniwatch lines
  fi
}
if [[ $funcstack[1] == _cniwatch ]]; then _cniwatch; else compdef _cniwatch cniwatch kubectl-cniwatch; fi
`;

const fish = String.raw`function __cniwatch_complete
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l lines ($words[1] __complete -- $words[2..] "$current" 2>/dev/null)
    set -l flag (string match -r -- '^--[^=]*=' "$current")
    if test "$lines[-1]" = :0
        __fish_complete_path "$current"
    else
        for line in $lines[1..-2]
            echo "$flag$line"
        end
    end
end
complete -c cniwatch -c kubectl-cniwatch -f -a '(__cniwatch_complete)'
`;

export const SCRIPTS = { bash, zsh, fish };
