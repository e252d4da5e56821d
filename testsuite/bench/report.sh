# shellcheck shell=bash source=testsuite/lib.sh
# "ibtap report" beside "trace-cmd report", on this machine.
. "$(dirname "$0")/../lib.sh"

"$src/testsuite/build-on-host"
"$src/testsuite/bench/report"
