# shellcheck shell=bash source=testsuite/lib.sh
# The cmocka tests, each as a check of its own.
. "$(dirname "$0")/../lib.sh"

status=0
CMOCKA_MESSAGE_OUTPUT=TAP flock "$host_build/lock" make -C "$host_build" check >&2 || status=$?
sed -nE 's/^(ok|not ok) [0-9]+ - /\1 - /p' "$host_build"/testsuite/unit/*.log
same "make check passes" $status 0
