# shellcheck shell=bash source=testsuite/lib.sh
# 10,000 connections at once: under the set cm as installed, and under a set faults
# whose table is too small for them.
# Slow: unless rows are named, it runs on debian13 alone.
# Only the matrix runs it, unless it is named.
. "$(dirname "$0")/../lib.sh"

lab exec bash -c 'ibtap build --kernel "$RELEASE" -D IBTAP_CONNECTIONS=4096 -D IBTAP_EACH_COMPLETION=1 -o small faults' >&2

guest() {
	local whole small
	work_in_memory
	fabric up
	ibtap doctor run --modules /out/small >small-doctor.txt || :
	ibtap doctor run >doctor.txt || :
	ibtap record -o whole.dat --probe '*.state_change' cm 2>whole.err &
	whole=$!
	await -t 300 grep -qs recording whole.err
	ibtap record -o small.dat --probe '*.state_change' --modules /out/small faults 2>small.err &
	small=$!
	await -t 300 grep -qs recording small.err

	serve --count 10000 198.51.100.2 7000 >server.txt
	cmpeer connect --count 10000 --hold 198.51.100.2 7000 >client.txt
	wait $!
	echo "closed at $SECONDS s" >&2
	connect_fully 7001
	kill -TERM $whole $small
	check "the run with room for all ends well" wait $whole
	check "so does the one without" wait $small
}
in_guest --append slub_debug=FZPU --timeout 1800 guest

same "10,000 connections were established" "$(count ^established client.txt) $(count ^established server.txt)" "10000 10000"
lab exec ibtap report whole.dat >whole.txt
awk -f "$src/testsuite/chains.awk" whole.txt >chains.txt
same "both ends of each are seen" "$(grep -E 'port=7000 ' whole.txt | count new_state=ESTABLISHED -)" 20000
empty "no chain of states is broken" found BROKEN chains.txt
empty "and nothing is lost or left out" found -vE 'recording|kept, 0 lost, 0 probe' whole.err

has "a full table is reported" small.err '[1-9][0-9]* state changes found no room .*-D IBTAP_CONNECTIONS=N faults'
lab exec ibtap report small.dat >small.txt 2>report.err
has "the file remembers it" report.err '[1-9][0-9]* state changes found no room in the table of connections'
empty "what is reported is not garbled" broken_chains small.txt
same "the run goes on, and sees a later connection" "$(grep 'port=7001 ' small.txt | count new_state=ESTABLISHED -)" 2
has "doctor says what that set's probes of each completion cost" small-doctor.txt 'faults probes each of .* instructions'
[[ ${IBTAP_LAB_ROW-} != debian1[23] ]] ||
	same "the installed one has none" "$(count 'faults probes each' doctor.txt) $(tail -n 1 doctor.txt)" "0 This host can run prebuilt modules."
