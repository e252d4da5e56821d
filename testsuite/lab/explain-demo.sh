# shellcheck shell=bash
# "./quickstart explain", in the guest: an ordinary user's program cannot register its memory.
set -euo pipefail

fabric roce
add-user alice
printf '\n$ ulimit -l 64\n$ sudo ibtap explain -- verbfault memlock\n'
runuser -u alice -- bash -c 'ulimit -l 64; sudo ibtap explain -- verbfault memlock; exit' 2>&1
