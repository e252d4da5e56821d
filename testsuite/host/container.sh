# shellcheck shell=bash source=testsuite/lib.sh
# The ways in which a trace reaches the readers, and a short, seeded run of its parser's fuzzer.
. "$(dirname "$0")/../lib.sh"

PATH=$host_build/ibtap:$PATH
cp "$src/testsuite/traces/format1.dat" good.dat
ibtap report good.dat >good.txt
trace-cmd convert --file-version 7 --compression zstd -i good.dat -o v7.dat >&2
mkdir scratch
export TMPDIR=$PWD/scratch

# said COMMAND...: its messages and its status.
said() {
	local status=0
	{ "$@" >/dev/null; } 2>&1 || status=$?
	echo "status $status"
}

empty "ibtap needs no library of trace-cmd's" found -E 'libtrace(cmd|fs)' <(ldd "$host_build/ibtap/ibtap")
check "- is a file on standard input" cmp <(ibtap report - <good.dat) good.txt
check "or a pipe, in pieces of any size" cmp <(dd bs=7 status=none <good.dat | ibtap report -) good.txt
check "or version 7 in a pipe" cmp <(dd status=none <v7.dat | ibtap report -) good.txt
check "a pipe may have a name, and be read twice" \
	cmp <(ibtap report --since -1s <(cat good.dat)) <(ibtap report --since -1s good.dat)
kinds() {
	ibtap explain --format json "$1" | jq -c .kind
}
same "explain takes - for a trace, not for a program" "$(kinds - <good.dat)" "$(kinds good.dat)"
same "and a pipe" "$(kinds <(cat good.dat))" "$(kinds good.dat)"
ibtap export --format pcap -o file.pcap good.dat
dd status=none <good.dat | ibtap export --format pcap -o pipe.pcap -
check "so does export" cmp file.pcap pipe.pcap
# shellcheck disable=SC2094 # that is the mistake
has "which does not replace its standard input" <(said ibtap export -f --format svg -o good.dat - <good.dat) 'one of the traces'
has "a pipe that ends early" <(head -c 40000 good.dat | said ibtap report -) 'standard input is cut off; [1-9][0-9]* events'
has "an endless pipe of something else" <(said ibtap report <(yes)) 'is not a trace.dat'
has "no place for a pipe's copy" <(TMPDIR=/nonexistent said ibtap report <(cat good.dat)) 'cannot copy .* to /nonexistent'
empty "no copy is left" ls scratch

for packer in gzip xz bzip2; do
	$packer <good.dat >"it's.$packer"
	said ibtap report "it's.$packer" >packed.err
	has "a file of $packer is named" packed.err "is compressed with $packer; "
	check "and the advice works" cmp <(bash -c "$(sed -n 's/.* with the same options: //p' packed.err)") good.txt
done

said env PATH="$host_build/ibtap" ibtap report v7.dat >v7.err
same "without trace-cmd, version 7 fails and says why" "$(count 'version 7, which needs trace-cmd 3|^status 1' v7.err)" 2
bash -c "$(sed -n 's/.* that has it: //p' v7.err)" >&2
check "and the advice works" cmp <(PATH=$host_build/ibtap ibtap report v6.dat) good.txt
has "with it, a cut-off one is blamed" <(said ibtap report <(head -c 3000 v7.dat)) 'is cut off or damaged'

# The options that trace-cmd may write. In the last, CPU 1's page is an instance's.
python3 - <<'END'
from struct import pack, unpack_from

trace = open("good.dat", "rb").read()
at = trace.index(b"\0\0flyrecord\0")
first, first_size, second, second_size = unpack_from("4Q", trace, at + 12)
for name, number, value in [("date", 1, b"0x5f5e100\0"), ("offset", 7, b"-7000000\0"),
                            ("cycles", 14, pack("IIQ", 3 << 20, 21, 0)), ("instance", 3, pack("Q", second) + b"other\0")]:
    head = trace[:at] + pack("=HI", number, len(value)) + value + trace[at:at + 12]
    table, pages = trace[at + 12:at + 44], trace[first:]
    if name == "instance":
        table = pack("4Q", first, first_size, second, 0)
        own = b"flyrecord\0" + pack("4Q", second + 4096, 0, second + 4096, second_size)
        pages = trace[first:second] + own.ljust(4096, b"\0") + trace[second:]
    open(name + ".dat", "wb").write((head + table).ljust(first, b"\0") + pages)
END
for option in date offset cycles; do
	ibtap report $option.dat >$option.txt
	trace-cmd report -N $option.dat >$option.trace-cmd
	check "with the option $option, the times are trace-cmd's" \
		python3 "$src/testsuite/compare-readers" trace-cmd $option.txt $option.trace-cmd
done
check "an instance's events are merged in" cmp <(ibtap report instance.dat) good.txt
trace-cmd convert --file-version 7 --compression zstd -i instance.dat -o instance7.dat >&2
check "also from version 7" cmp <(ibtap report instance7.dat) good.txt

# A run that was killed when all but CPU 0's first three pages had been put in order.
python3 - <<'END'
from struct import pack, unpack_from

trace = open("good.dat", "rb").read()
at = trace.index(b"flyrecord\0")
first, size = unpack_from("Q", trace, at + 10)[0], 3 * 4096
open("killed.parts", "wb").write(trace[:at] + b"cpuchunks\0" + pack("4I", 0x6b6e6863, 0, size, 0) + trace[first:first + size])
open("killed.parts.rest", "wb").write(trace[:first] + bytes(size) + trace[first + size:])
END
check "parts and their rest are read as one" cmp <(ibtap report killed.parts 2>&1) good.txt
mkdir left && cp killed.parts killed.parts.rest left
check "and once in a folder" cmp <(ibtap report left 2>&1) good.txt
rm killed.parts.rest
has "parts alone have no end" <(said ibtap report killed.parts) 'has no end.*; [1-9][0-9] events could be read'

# discarded TRACE...: what babeltrace2 says of lost events.
discarded() {
	ibtap export -f --format ctf -o ctf "$@"
	babeltrace2 ctf 2>&1 >ctf.txt | sed -n 's/^WARNING: Tracer \(.*\) between .*/\1/p' | paste -sd,
}
empty "CTF has no loss where there was none" discarded good.dat
LC_ALL=C sed 's/"lost":0/"lost":7/' good.dat >lossy.dat
same "it has the recorder's count" "$(discarded lossy.dat)" "discarded 7 events"
# As the kernel notes it: two flags in the page's length, and the count after its data.
python3 - <<'END'
import struct

trace = bytearray(open("lossy.dat", "rb").read())
at = next(at for at in range(8 * 4096, len(trace), 4096) if struct.unpack_from("Q", trace, at + 8)[0] <= 4072)
length = struct.unpack_from("Q", trace, at + 8)[0]
struct.pack_into("Q", trace, at + 8, length | 3 << 30)
struct.pack_into("Q", trace, at + 16 + length, 5)
open("gap.dat", "wb").write(trace)
END
has "trace-cmd sees a gap of five" <(trace-cmd report -N gap.dat) '\[5 EVENTS DROPPED\]'
same "CTF has that in its place, and the others at the end" "$(discarded gap.dat)" "discarded 5 events,discarded 2 events"
same "and every event" "$(wc -l <ctf.txt)" 97
same "each file adds its own" "$(discarded gap.dat good.dat lossy.dat)" "discarded 5 events,discarded 2 events,discarded 7 events"

"$src/testsuite/fuzz/run-container" -seed=1 -runs=20000 2>fuzz.log || tail -n 40 fuzz.log >&2
has "the parser survives 20,000 fuzzed files" fuzz.log '^Done 20000 runs'
