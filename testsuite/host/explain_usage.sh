# shellcheck shell=bash source=testsuite/lib.sh
# How explain tells a COMMAND from a trace, before it needs a kernel.
. "$(dirname "$0")/../lib.sh"

ibtap=$host_build/ibtap/ibtap
unset SUDO_UID

# fails STATUS MESSAGE ARG...
fails() {
	local status=0
	"$ibtap" explain "${@:3}" >out 2>err || status=$?
	same "ibtap explain ${*:3}" "$status $(count "$2" err) $(wc -c <out)" "$1 1 0"
}

# reads WHAT ARG...: it gives the findings of good.dat.
reads() {
	same "$1" "$("$ibtap" explain --format json "${@:2}" | jq -r .kind | sort -u)" "$(<kinds.txt)"
}

cp "$src/testsuite/traces/format1.dat" good.dat
"$ibtap" explain --format json good.dat | jq -r .kind | sort -u >kinds.txt
cp good.dat ./-dash.dat
install good.dat true
echo text >text.dat

fails 2 'a trace file is needed'
fails 2 'a trace file is needed' --
fails 2 "'-- COMMAND' or --duration is needed" -o x.dat
fails 2 "'-- COMMAND' or --duration is needed" --user root
fails 2 "user needs '-- COMMAND'" --user root --duration 1s
fails 2 "there is no 'no-such-user'" --user no-such-user -- false
fails 2 "there is no '4294967296'" --user 4294967296 -- false
fails 2 'duration takes a time' --duration soon
fails 2 'o takes a file' -o - -- false
fails 2 "do not go with a trace to read, such as 'good.dat'" --duration 1s good.dat
fails 2 'do not go with a trace to read' -o x.dat -- good.dat
fails 2 "a COMMAND comes after '--'" -o x.dat false
fails 1 "'no-such-program' is neither a trace nor a program in PATH" -- no-such-program -c 1
fails 1 "'./text.dat' is neither a trace nor a program$" -o x.dat -- ./text.dat
fails 1 'text.dat is not a trace.dat file' -- text.dat

reads "a trace after -- is read" -- -dash.dat
reads "so are traces on both sides of it" good.dat -- -dash.dat
reads "and one that is executable, with a program's name" -- true
reads "and one that follows a missing file" -- absent.dat good.dat
