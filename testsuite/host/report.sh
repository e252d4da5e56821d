# shellcheck shell=bash source=testsuite/lib.sh
# report and export on a released trace, and on what is not a whole trace.
. "$(dirname "$0")/../lib.sh"

PATH=$host_build/ibtap:$PATH
cp "$src/testsuite/traces/format1.dat" good.dat
size=$(stat -c %s good.dat)

# fails WHAT STATUS REGEX ARGUMENT...
fails() {
	local status=0
	ibtap "${@:4}" >out 2>err || status=$?
	cat err >&2
	same "$1" "$status $(grep -Eo -m 1 -- "$3" err >/dev/null && echo said)" "$2 said"
}

# edit FROM TO <TRACE
edit() {
	LC_ALL=C sed "s/$1/$2/g"
}

check "a format 1 trace reads as it did when it was released" \
	cmp <(ibtap report --format JSON good.dat) "$src/testsuite/traces/format1.json"
ibtap report good.dat >good.txt 2>err
none "nothing is said about a whole trace" "$(<err)"
trace-cmd report -N good.dat >good.trace-cmd
check "and trace-cmd agrees" python3 "$src/testsuite/compare-readers" trace-cmd good.txt good.trace-cmd
trace-cmd convert --file-version 7 --compression zstd -i good.dat -o packed.dat >&2
check "a compressed copy reads the same" cmp <(ibtap report packed.dat) good.txt

edit REQ_SENT ASK_SENT <good.dat >renamed.dat
has "enum names come from the trace" <(ibtap report renamed.dat) ' new_state=ASK_SENT '
edit 'ibt_word mode' 'ibt_next mode' <good.dat >newer.dat
has "an unknown type is shown in hex" <(ibtap report newer.dat) ' mode=00 '
edit '"mark":"begin"' '"mark":"other"' <good.dat >other.dat
edit 'ibtap {"mark":"begin"' 'other {"mark":"begin"' <good.dat >ring.dat
# Each marker measures the clocks' offset anew.
to_the_second='.time_ns |= (. / 1e9 | floor)'
check "without a beginning, the end gives the host and the clock" cmp \
	<(ibtap report --format json ring.dat | jq "$to_the_second") \
	<(jq "$to_the_second" "$src/testsuite/traces/format1.json")
check "an unknown mark is passed over" cmp <(ibtap report other.dat) good.txt
edit '"lost":0' '"lost":7' <good.dat | edit '"missed":0' '"missed":3' >lossy.dat
fails "lost events are said" 0 '7 events were lost' report lossy.dat
has "so are missed hits" err '3 probe hits were missed'
edit '"errors":0,"unattached":0,"stopped":false' '"errors":7,"unattached":9,"stopped":true ' <good.dat >blind.dat
fails "so are failed hits" 0 '7 probe hits failed' report blind.dat
has "and points that were not attached" err '9 probe points were not attached$'
has "and probes that stopped" err 'the probes had stopped'

: >empty.dat
fails "an empty file" 1 'empty.dat is empty' report empty.dat
fails "a missing file" 1 'No such file' report absent.dat
fails "a directory" 1 'not a regular file' report .
fails "a text file" 1 'not a trace.dat' report good.txt
edit ofed_ else_ <good.dat | edit 'ibtap {' 'other {' >foreign.dat
fails "another tracer's file" 1 'holds no ibtap events' report foreign.dat
edit '"format":1' '"format":2' <good.dat >future.dat
fails "a later format" 1 'has trace format 2' report future.dat
edit 'ibtap {"mark":"end"' 'other {"mark":"end"' <good.dat >endless.dat
fails "a file with no end" 1 'has no end' report endless.dat
check "is read all the same" cmp out good.txt
head -c 1000 good.dat >head.dat
fails "a file cut in its header" 1 'cut off' report head.dat
head -c $((size - 5000)) good.dat >cut.dat
fails "a file cut in its events" 1 'cut.dat is cut off; [1-9][0-9]* events' report cut.dat
none "gives only true lines" "$(grep -vFxf good.txt out)"
fails "a bad file among good ones" 1 'is empty' report empty.dat good.dat
same "leaves the others readable" "$(wc -l <out)" "$(wc -l <good.txt)"
same "a full disk fails a report" "$(ibtap report good.dat 2>&1 >/dev/full | count 'No space')" 1

fails "report needs a file" 2 'file is needed' report
fails "an unknown format" 2 'text, json' report --format xml good.dat
fails "export needs a format" 2 'format is needed' export -o x good.dat
fails "export needs an output" 2 '-o is needed' export --format svg good.dat

mkdir exports
for format in ctf pcap svg; do
	out=exports/$format
	check "$format: export" ibtap export --format $format -o $out good.dat
	same "$format: private" "$(find $out -type f -printf '%m\n' | sort -u)" 600
	fails "$format: no overwriting" 1 '--force' export --format $format -o $out good.dat
	check "$format: --force" ibtap export --format $format --force -o $out good.dat
	fails "$format: a bad input" 1 'is empty' export --format $format -o exports/bad empty.dat
	(
		ulimit -f 2
		fails "$format: a failed write" 1 'cannot write' \
			export --format $format -o exports/big good.dat 2>/dev/null
	) | cat
done
edit ipoib_send ipoib_sent <good.dat | edit _rx_wc _rx_xx >packetless.dat
fails "pcap needs packets" 1 '--payload' export --format pcap -o exports/none packetless.dat
same "failures leave nothing behind" "$(cd exports && echo *)" "ctf pcap svg"
fails "an input is never replaced" 1 'one of the traces' export --format svg -f -o good.dat good.dat
fails "nor is another directory" 1 'other files' export --format ctf -f -o exports good.dat

check "damaged files never crash or hang it" \
	python3 "$src/testsuite/mutate-trace" 300 good.dat packed.dat
