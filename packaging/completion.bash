# shellcheck shell=bash
# Completes snaprelay's commands and options from its own --help, so the two cannot disagree.

_snaprelay() {
  local word=${COMP_WORDS[COMP_CWORD]} choices
  COMPREPLY=()
  if ((COMP_CWORD == 1)) && [[ $word != -* ]]; then
    choices=$("$1" --help 2>/dev/null | sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p')
  elif [[ $word == -* ]]; then
    choices=$("$1" "${COMP_WORDS[@]:1:COMP_CWORD > 1}" --help 2>/dev/null |
      sed -n 's/^  \(-.,\)\{0,1\}\(--[a-z][a-z0-9-]*\).*/\2/p')
  else
    return # The shell offers file names.
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _snaprelay snaprelay
