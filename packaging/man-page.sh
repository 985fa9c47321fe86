#!/bin/bash
# man-page.sh BINARY: prints snaprelay(1), with each command described by the binary's own --help.
set -euo pipefail
binary=$1
template=$(dirname "$0")/snaprelay.1.in

help_as_roff() {
  sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/^[.']/\\\\\\&&/" | awk '
    NR == 1 { print $0 "."; next }
    /^Usage: / { print ".PP\n.B " substr($0, 8); next }
    /^(Positionals|Options):$/ { listing = 1; next }
    /^[A-Z][a-z]+( [a-z]+)?:$/ { print ".PP\n.I " $0; listing = 1; next }
    /^$/ { listing = 0; if (literal) print ".PP"; next }
    listing && /^  \\-h,/ { next }
    listing && /^  [^ ]/ {
      text = substr($0, 3)
      gap = match(text, /  +/)
      print ".TP\n.B " (gap ? substr(text, 1, gap - 1) : text)
      if (gap) print substr(text, gap + RLENGTH)
      next
    }
    listing { sub(/^ +/, ""); print; next }
    !literal { print ".PP"; literal = 1 }
    /^( |Example)/ { print ".br" }
    { print }'
}

sed -e "s/@VERSION@/$("$binary" --version)/" -e '/^@COMMANDS@$/,$d' \
  -e "s/@DATE@/$(date -u -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}" +%F)/" "$template"
for command in $("$binary" --help | sed -n '/^Subcommands:/,/^$/s/^  \([a-z][a-z-]*\).*/\1/p'); do
  echo ".SS $command"
  "$binary" "$command" --help | help_as_roff
done
sed '1,/^@COMMANDS@$/d' "$template"
