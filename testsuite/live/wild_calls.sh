# shellcheck shell=bash source=testsuite/lib.sh
# shellcheck disable=SC2016 # awk and the root's shell expand these
# A script without guru mode calls every function that the tapset lets it, with wild arguments.
# Slow: unless rows are named, it runs on debian12 alone.
. "$(dirname "$0")/../lib.sh"

lab exec sh -c 'cat /usr/local/share/systemtap/tapset/linux/ofed*.stp' >tapset.stp
# _ib_is_quiet compiles only in a probe set.
awk -F '[ :(]' '/^function / && $2 != "_ib_is_quiet" {
	n = split(substr($0, index($0, "(")), types, ":")
	arguments = ""
	for (i = 2; i <= n; i++)
		arguments = arguments (i > 2 ? ", " : "") (types[i] ~ /^string/ ? "\"x\"" : i == 2 ? "a" : "b")
	call = $2 "(" arguments ")"
	print ($0 ~ /^[^(]*:string/ ? "sum += strlen(" call ")" : $0 ~ /^[^(]*:long/ ? "sum += " call : call) ";"
}' tapset.stp >calls.txt
check "there are $(wc -l <calls.txt) functions to call" test "$(wc -l <calls.txt)" -gt 60

compile script -DMAXACTION=1000000 -DSTP_NO_OVERLOAD <<END
global sum, wild, rounds
function call_all(a, b) { $(<calls.txt) }
function call_wildly() {
	wild[0] = 0; wild[1] = -1; wild[2] = 3; wild[3] = 70; wild[4] = 100000; wild[5] = 1 << 44
	wild[6] = task_current()
	for (i = 0; i < 49; i++)
		call_all(wild[i / 7], wild[i % 7])
	ib_dprint_off()
	rounds++
}
probe begin(-9223372036854775808), begin, end { call_wildly() }
probe ib_ipoib.UD.ipoib_change_mtu { call_wildly() }
probe ib_ipoib.UD.ipoib_send { if (length == 133) warn("sent from " . saddr . " on " . dev_name) }
probe end(9223372036854775807) { call_wildly(); warn(sprintf("%d rounds, %x", rounds, sum)) }
END

guest() {
	fabric up >&2
	with-module script/*.ko sh -c 'ip link set ib0 mtu 2000 && ping -q -c 1 -s 101 198.51.100.2' >/dev/null 2>script.err
}
in_guest --append slub_debug=FZPU guest
has "the kernel lives through them, in begin, end and kernel probes" script.err '^WARNING: 5 rounds'
has "and an alias still has its values" script.err 'sent from 198.51.100.1 on ib0$'

refused() {
	! lab exec ofed-stap -p2 -e "probe begin { $2 }" >/dev/null 2>refused.txt || return
	grep -q "$1" refused.txt
}
check "a script cannot set a member's offset" refused 'unresolved function' 'ib_wrdump(0); _ib_set_member(1, 1)'
check "nor put C of its own into a macro" refused 'not permitted' 'println(@_ib_follow(0, "ib_sge_addr + 1"))'
