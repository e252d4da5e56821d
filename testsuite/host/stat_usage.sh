# shellcheck shell=bash source=testsuite/lib.sh
# What ibtap stat refuses before it touches the kernel.
. "$(dirname "$0")/../lib.sh"

# refused MESSAGE ARGUMENT...
refused() {
	local status=0
	"$host_build/ibtap/ibtap" "${@:2}" 2>error.txt || status=$?
	same "ibtap ${*:2}" "$status $(grep -cF -- "$1" error.txt)" "2 1"
}

refused "takes a whole number" stat --min-count -1
refused "takes a time" stat --interval 0
refused "matches no stage" stat --stage nonesuch
refused "name of an interface" stat --dev 'ib0 ib1'
refused "a command comes after" stat ping
refused "a command is needed" stat --
refused "'ibtap stat' runs it" trace stat
refused "'ibtap stat' runs it" record -o trace.dat cm STAT
