#!/bin/bash
# connect-man-page.sh BINARY: prints snaprelay-connect(1), from the binary's own --help.
set -euo pipefail
cat <<END
.TH SNAPRELAY-CONNECT 1 $(date -u -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}" +%F) "$("$1" --version)"
.SH NAME
snaprelay-connect \\- play an unmodified game over a snaprelay link
.SH DESCRIPTION
.nf
$("$1" --help | sed 's/-/\\-/g')
.fi
.SH SEE ALSO
.BR snaprelay (1),
/usr/share/doc/snaprelay/docs/connect.md
END
