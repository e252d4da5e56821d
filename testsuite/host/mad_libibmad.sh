# shellcheck shell=bash source=testsuite/lib.sh
# The MAD decoder against libibmad, on seeded random MADs.
. "$(dirname "$0")/../lib.sh"

cc -O1 -Wall -Wextra -Werror -I"$src/runtime/core" -I"$src/tapset" -I"$host_build/runtime" -o compare \
	"$src/testsuite/host/mad_libibmad.c" "$host_build/runtime/libruntime.a" -libmad
./compare >fields.txt
has "libibmad's PortRcvErrorDetails is compared" fields.txt '^same PortRcvErrorDetails PortLoopingErrors PortLoopingErrors$'
empty "all $(wc -l <fields.txt) fields that both know agree" found -v ^same fields.txt
