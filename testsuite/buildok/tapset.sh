# shellcheck shell=bash source=testsuite/lib.sh
# What stap makes of the tapset. live/aliases.sh compiles and runs every variable.
# Slow: unless rows are named, it runs on debian13 alone.
. "$(dirname "$0")/../lib.sh"

stap() {
	lab exec ofed-stap "$@"
}

# The addresses that a probe arms.
points() {
	stap -p2 -e "probe $1 { println(name) }" 2>>warnings.txt | grep -o 'pc=[^ ]*' | sort
}

events='(state_change|reject|sidr_reject|drop|completion_error|tx_stall|pkey_missing|join_failed)'
stap -L 'ib_cm.*, ib_ipoib.*, ib_ipoib.*.*, ib_cm.*.return, ib_ipoib.*.*.return, ib_mad.*, ib_sa.*, ib_core.*, ib_verbs.*' >listing.txt
stap -L 'ib_ipoib.UD.ipoib_send.posted, ib_ipoib.CM.ipoib_cm_send.posted' >>listing.txt
stap -L 'rdma_cm.*, ib_mlx5.*, ib_mlx5.tx.*, ipoib.*, ib_neighbour.*' >>listing.txt
awk '/^#/ { next }
     /^\t/ { for (i = 1; i <= NF; i++) for (v = 2; v <= n; v++) print head[1] "." $i, head[v]; next }
     { n = split($0, head) }' "$src/testsuite/buildok/names.txt" | sort -u >promised.txt
awk '{ for (i = 2; i <= NF; i++) { sub(/:.*/, "", $i); print $1, $i } }' listing.txt | sort -u >present.txt
[[ ${IBTAP_LAB_ROW-} != debian11 ]] || sed -i /^ib_mlx5.command/d promised.txt
empty "all $(wc -l <promised.txt) promised aliases and variables resolve" comm -23 promised.txt present.txt

lab exec bash -c 'find /usr/lib/debug/lib/modules -name ib_cm.ko -o -name ib_ipoib.ko | xargs nm' |
	awk '$2 ~ /^[tT]$/ && $3 !~ /\.(cold|part)/ { sub(/\..*/, "", $3); print $3 }' | sort -u >outlined.txt
functions() {
	grep -Ev "\.${events}[. ]" present.txt | sed -n "s/^ib_[a-z]*\.\(UD\.\|CM\.\)\?\([a-z_]*\)$1\$/\2/p" | sort -u
}
# Linux 5.10's compiler does the opposite of the later ones with these.
if [[ ${IBTAP_LAB_ROW-} == debian11 ]]; then
	sed -i '/^\(cm_req_handler\|ipoib_cm_tx_init\)$/d' outlined.txt
	expected_warning='WARNING: cannot probe .return of 1 inlined functions  cm_lap_handler'
fi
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
empty "and stap has no warning" awk -v expected="${expected_warning-}" '$0 != expected' warnings.txt

# offered FAMILY: the variables that all its aliases have, and so each hit of FAMILY.*.
offered() {
	awk -v family="^$1[.][a-z_]+$" '$1 ~ family && $2 ~ /^[a-z]/ { aliases += !seen[$1]++; uses[$2]++ }
		END { for (name in uses) if (uses[name] == aliases) print name }' present.txt | sort
}
empty "each hit of ib_ipoib.* has the interface" comm -13 <(offered ib_ipoib) <(printf '%s\n' argstr dev_name mode name)
empty "each hit of ib_cm.* has the connection" comm -13 <(offered ib_cm) \
	<(grep -m 1 '^ib_cm ' "$src/testsuite/buildok/names.txt" | cut -d' ' -f2- | xargs -n 1 | sort)

# Linux 5.10 has no such function. No emulator has this adapter, so this is all that can be checked.
if [[ ${IBTAP_LAB_ROW-} != debian11 ]]; then
	stap -v -p2 -e 'probe ib_mlx5.command_error { println(fw_opcode, syndrome) }' >mlx5.txt
	same "mlx5's debug info has the arguments of a command's answer" \
		"$(grep -oE '_dwarf_tvar_get_(err|opcode|out)_' mlx5.txt | sort -u | cut -d_ -f5 | xargs)" "err opcode out"
fi
stap -v -p2 -e 'probe ib_mlx5.tx.* { println(dev_name) }' >mlx5_tx.txt
same "and the queue, at both of its transmit faults" "$(sed -n '/^# probes/,$p' mlx5_tx.txt | grep -oE '_dwarf_tvar_get_sq_[0-9]+|^module."mlx5_core"..function."[a-z0-9_]+' |
	sed 's/.*"//; s/_dwarf_tvar_get_sq.*/sq/' | uniq | xargs)" "mlx5e_reporter_tx_err_cqe sq mlx5e_reporter_tx_timeout sq"
same "and the queue's three members" "$(count 'IBT_MEMBER_mlx5e_txqsq_.*dwarf_cast' mlx5_tx.txt)" 3
lab exec sh -c 'cat /usr/src/linux-headers-*common/include/linux/mlx5/mlx5_ifc.h /usr/src/linux-headers-*common/include/linux/mlx5/device.h' |
	perl -ne 'print "$1 ", hex $2, "\n" if /^\s*(MLX5_CMD_(?:OP|STAT)_\w+)\s*= (0x\w+)/' | sort >mlx5_kernel.txt
perl -ne 'if (/^\S/) { ($prefix) = /^enum \S+ (\S+)/; $next = 0; next } next unless $prefix;
	for (split) { ($name, $value) = split /=/; $next = oct $value if $value =~ /^0x/; $next = $value if $value =~ /^\d+$/;
		print "$prefix$name ", $next++, "\n" }' "$src/tapset/mlx5/mlx5.def" | sort >mlx5_ours.txt
same "and its headers have our opcodes and statuses" "$(comm -12 mlx5_ours.txt mlx5_kernel.txt)" "$(<mlx5_ours.txt)"

stap -v -p2 -e 'probe ib_ipoib.UD.ipoib_send { println(dev_name) }' >lazy.txt
same "only the group of a variable in use is read" "$(sed -n '/^# probes/,$p' lazy.txt | grep -o '_ib_read_[a-z_]*(' | wc -l)" 1

other='global length, mode
	function hexdump(a, b) { return a + b }
	probe timer.s(1) { name = "x"; length++; mode = hexdump(1, 2); println(name, length, mode) }'
resolved() {
	sed -n '/^# functions/,$p' | sed 's/__overload_[0-9]*//; /^Pass /d'
}
same "another script comes out as it does without the tapset, even with a hexdump of its own" \
	"$(stap -v -p2 -e "$other" | tee other.txt | resolved)" "$(lab exec stap -v -w -p2 -e "$other" 2>/dev/null | resolved)"
stap -p2 -e 'probe begin { println(ib_cm_state_num2str(1), _hexdump(0, 1)) }' >helpers.txt
empty "the helpers need no InfiniBand module" sed -En '/dwarf_cast|module\("/p' helpers.txt

stap -p3 -e 'probe ib_cm.state_change { println(new_state) }' >one_area.c
same "a script gets the C of its own area and those below it, and reads only their drivers" \
	"$(grep -oE 'define IBT_CODE_OF_[a-z_]+|_ib_set_member.*IBT_MEMBER_ipoib' one_area.c | cut -c20- | sort -u | xargs)" "cm common mad rdma_core runtime"

# Where the modules are compressed, Debian's SystemTap finds their debug info only with this.
plain='links=(/root/.systemtap/ofed/debug_links-*)
	SYSTEMTAP_DEBUGINFO_PATH=/usr/lib/debug:${links[0]} stap -p2 -I /usr/local/share/systemtap/tapset -e "$1"'
lab exec bash -c "$plain" - 'probe begin { ib_dprint_on() } probe ib_cm.state_change { hexdump(cm_id, 1) }' >plain.txt
has "plain stap needs no flag but -I" plain.txt 'function."cm_destroy_id@'
grep -o '@_ib_cm[a-z_]*("[a-z_]*")' "$src/tapset/cm/state.stp" | cut -d'"' -f2 | sort -u >watched.txt
grep -aoP '^(kernel|module\("ib_cm"\))\.function\("\K[a-z_]*' plain.txt | sort -u >placed.txt
same "every point that state_change watches is there, but for two of later kernels" \
	"$(comm -23 watched.txt placed.txt | xargs)" "cm_issue_dreq ib_prepare_cm_mra"

same "stap knows the kernel by the release that uname gives, or it would run no script there" \
	"$(stap -vv -p1 -e 'probe begin { }' 2>&1 | sed -n 's/^Session arch: .* release: //p')" "$(lab exec printenv RELEASE)"

mkdir changed
lab exec cp -r /usr/local/share/systemtap/tapset/linux changed/
sed -i 's/<unreadable>/<illegible>/' changed/linux/ofed_code.stpm
cache_key() {
	lab exec bash -c 'stap -vv -p3 -I "$1" -e "probe begin { hexdump(0, 1) }" 2>&1 >/dev/null' - "$1" |
		grep -om1 'stap_[0-9a-f]\{32\}'
}
first=$(cache_key changed)
sed -i 's/<illegible>/<unreadable>/' changed/linux/ofed_code.stpm
check "a changed runtime has another key in stap's cache" test "$first" != "$(cache_key changed)"
