# shellcheck shell=bash source=testsuite/lib.sh
# A short, seeded run of the MAD decoder's fuzzer.
. "$(dirname "$0")/../lib.sh"

"$src/testsuite/fuzz/run" -seed=1 -runs=5000 2>fuzz.log || tail -n 40 fuzz.log >&2
has "the decoder survives 5,000 fuzzed MADs" fuzz.log '^Done 5000 runs'
