# shellcheck shell=bash source=testsuite/lib.sh
# shellcheck disable=SC2016 # the root's shell expands these
# What stap makes of the tapset. live/aliases.sh compiles and runs every variable.
. "$(dirname "$0")/../lib.sh"

stap() {
	lab exec ofed-stap "$@"
}

# The addresses that a probe arms.
points() {
	stap -W -p2 -e "probe $1 { println(name) }" | grep -o 'pc=[^ ]*' | sort
}

events='(state_change|reject|drop|completion_error|tx_stall|pkey_missing)'
stap -L 'ib_cm.*, ib_ipoib.*, ib_ipoib.*.*, ib_cm.*.return, ib_ipoib.*.*.return' >listing.txt
awk '/^#/ { next }
     /^\t/ { for (i = 1; i <= NF; i++) for (v = 2; v <= n; v++) print head[1] "." $i, head[v]; next }
     { n = split($0, head) }' "$src/testsuite/buildok/names.txt" | sort -u >promised.txt
awk '{ for (i = 2; i <= NF; i++) { sub(/:.*/, "", $i); print $1, $i } }' listing.txt | sort -u >present.txt
none "all $(wc -l <promised.txt) promised aliases and variables resolve" "$(comm -23 promised.txt present.txt)"

lab exec bash -c 'find /usr/lib/debug/lib/modules -name ib_cm.ko -o -name ib_ipoib.ko | xargs nm' |
	awk '$2 ~ /^[tT]$/ && $3 !~ /\.(cold|part)/ { sub(/\..*/, "", $3); print $3 }' | sort -u >outlined.txt
functions() {
	grep -Ev "\.${events}[. ]" present.txt | sed -n "s/^ib_[a-z]*\.\(UD\.\|CM\.\)\?\([a-z_]*\)$1\$/\2/p" | sort -u
}
same "exactly the functions that have a symbol have .return, with retval" \
	"$(functions '\.return retval')" "$(functions ' name' | comm -12 - outlined.txt)"

# each_once WILDCARD REGEX: it arms what its aliases arm when they are named one by one.
each_once() {
	same "$1 arms each point once, and no other" "$(points "$1")" \
		"$(points "$(cut -d' ' -f1 listing.txt | grep -Ex "$2" | grep -Ev "\.$events\.return" | paste -sd,)")"
}
each_once 'ib_cm.*' 'ib_cm\.[a-z_]+'
each_once 'ib_ipoib.*' 'ib_ipoib\.[a-z_]+'
each_once 'ib_ipoib.*.*' 'ib_ipoib\.(UD|CM)\.[a-z_]+'
each_once 'ib_cm.*.return' 'ib_cm\..*\.return'
each_once 'ib_ipoib.*.*.return' 'ib_ipoib\.(UD|CM)\..*\.return'

stap -v -p2 -e 'probe ib_ipoib.UD.ipoib_send { println(dev_name) }' >lazy.txt
same "only the group of a variable in use is read" "$(sed -n '/^# probes/,$p' lazy.txt | grep -o '_ib_read(' | wc -l)" 1

other='global length, mode
	function hexdump(a, b) { return a + b }
	probe timer.s(1) { name = "x"; length++; mode = hexdump(1, 2); println(name, length, mode) }'
resolved() {
	sed -n '/^# functions/,$p' | sed 's/__overload_[0-9]*//; /^Pass /d'
}
same "another script comes out as it does without the tapset, even with a hexdump of its own" \
	"$(stap -v -p2 -e "$other" | tee other.txt | resolved)" "$(lab exec stap -v -w -p2 -e "$other" 2>/dev/null | resolved)"
stap -p2 -e 'probe begin { println(ib_cm_state_num2str(1), _hexdump(0, 1)) }' >helpers.txt
none "the helpers need no InfiniBand module" "$(grep -E 'dwarf_cast|module\("' helpers.txt)"

check "plain stap needs nothing but -I" lab exec bash -c 'stap -p2 -I /usr/local/share/systemtap/tapset -e "$1" >/dev/null' - \
	'probe begin { ib_dprint_on() } probe kernel.trace("nonesuch") ?, ib_cm.state_change ? { hexdump(0, 1) }'

mkdir changed
lab exec cp -r /usr/local/share/systemtap/tapset/linux changed/
sed -i 's/<unreadable>/<illegible>/' changed/linux/ofed_runtime.stp
cache_key() {
	lab exec bash -c 'stap -vv -p3 -I "$1" -e "probe begin { hexdump(0, 1) }" 2>&1 >/dev/null' - "$1" |
		grep -om1 'stap_[0-9a-f]\{32\}'
}
first=$(cache_key changed)
sed -i 's/<illegible>/<unreadable>/' changed/linux/ofed_runtime.stp
check "a changed runtime has another key in stap's cache" test "$first" != "$(cache_key changed)"
