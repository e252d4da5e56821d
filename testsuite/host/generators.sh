# shellcheck shell=bash source=testsuite/lib.sh
# shellcheck disable=SC2016 # these are stap's and sed's
# The generators refuse what they do not understand, with its file and line.
. "$(dirname "$0")/../lib.sh"

# generate [FILE SED-SCRIPT]: prints events.c for the tapset and a new area, after that edit.
generate() {
	local area defs=() rest=()
	rm -rf tapset && cp -r "$src/tapset" . && cp -r "$src/testsuite/new_area/demo" tapset/
	cp "$src/testsuite/new_area/demo.stp" tapset/sets/
	((!$#)) || sed -i "$2" "tapset/$1"
	for area in $(sed -n 's/^areas = //p' tapset/Makefile.inc) demo; do
		defs+=("tapset/$area"/*.def)
		mapfile -t -O ${#rest[@]} rest < <(find "tapset/$area" -type f ! -name '*.def' | sort)
	done
	awk -v what="${what-events.c}" -f "$src/scripts/parse.awk" -f "$src/scripts/parse-tapset.awk" -f "$src/scripts/gen-c.awk" \
		"${defs[@]}" "${rest[@]}" tapset/sets/*.stp
}

# line_of REGEX SOURCE-FILE
line_of() {
	grep -n "$1" "$src/$2" | cut -d: -f1
}

# refuses FILE SED-SCRIPT PLACE-AND-MESSAGE
refuses() {
	local status=0
	generate "$1" "$2" >/dev/null 2>error.txt || status=$?
	same "$3" "$status $(cut -c "1-$((${#3} + 7))" error.txt)" "1 tapset/$3"
}

what=events.h generate >generated.h
same "an alias may start with anything and have a digit, and a set's list may go on in another line" \
	"$(grep -A 2 'define IBT_SET_demo' generated.h | grep -o '(demo[^)]*)' | xargs)" "(demo_open_v1) (demo_sent)"

refuses demo/demo.def 's/^driver/drive/' "demo/demo.def:7: 'drive' starts no kind of block"
refuses demo/demo.def 's/int vectors/integer vectors/' "demo/demo.def:11: this should read TYPE FIELD MEANING"
refuses demo/demo.def 's/int vectors/enum:none vectors/' "demo/demo.def:11: there is no enum none"
refuses demo/demo.def 's/opened opened(device)/opened opened(adapter)/' "demo/demo.def:14: the class opened has no argument adapter"
refuses demo/demo.def 's/uses ipoib/uses rdma_core/' "demo/demo.def:17: the group interface is of the area ipoib, which demo does not use"
refuses demo/demo.def 's/ib_dev.name/ib_dev->/' "demo/demo.def:21: 'ib_dev->' is no member"
refuses demo/demo.def 's/kernel read.c/& write.c/' "demo/demo.def:5: there is no file tapset/demo/write.c"
refuses demo/demo.def '/kernel read.c/d' "demo/read.c:1: its area's .def file does not name this file"
refuses cm/cm.def 's/NO_QP=1/NO_QP=one/' "cm/cm.def:$(line_of NO_QP=1 tapset/cm/cm.def): 'NO_QP=one' is neither"
sent=$(line_of '^probe demo.sent' testsuite/new_area/demo/events.stp)
refuses demo/events.stp 's/@_ib_sent/@_ib_send/' "demo/events.stp:$sent: demo.sent uses no class's macro"
refuses demo/events.stp 's/($dev, /(/' "demo/events.stp:$sent: the class sent takes (dev, length)"
refuses demo/events.stp 's/probe demo.sent -/probe demo.other -/' "demo/events.stp:$sent: demo.sent has no comment"
refuses demo/events.stp 's/^probe demo.sent =/probe demo.sent +=/' "demo/events.stp:$sent: this should read probe ALIAS = POINTS"
refuses demo/events.stp 's/^probe demo.sent/ &/' "demo/events.stp:$sent: a probe or a function starts at the start of its line"
refuses demo/events.stp '$s/ }$//' "demo/events.stp:$sent: this probe does not end"
refuses demo/events.stp 's/$skb_len/@entry(&)/' "demo/events.stp:$sent: @entry needs the point of a return"
refuses demo/events.stp '$a @define kept %( @entry($dev) %)' "demo/events.stp:$((sent + 2)): @entry must stand in a probe's own body"
refuses demo/events.stp '6s/_entry/_return/; 8,10d; 7s/.*/\t{ n = @entry(1) + @entry(2) + @entry(3) + @entry(4) + @entry(5) + @entry(6) @_ib_opened(n) }/' \
	"demo/events.stp:6: a return can have 5 values of @entry at most"
refuses sets/demo.stp 's/demo.sent/demo.send/' "sets/demo.stp:4: 'demo.send' matches no alias"
