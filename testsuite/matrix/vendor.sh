# shellcheck shell=bash source=testsuite/lib.sh
# Drivers as vendor OFED has them: with other layouts, in updates/, beside the kernel's own.
. "$(dirname "$0")/../lib.sh"
# shellcheck source=testsuite/modules.sh
. "$src/testsuite/modules.sh"

# layout STRUCT FILE: a line for each member, with its offset.
layout() {
	pahole -C "$1" "$2" | awk '/; +\/\* +[0-9]+ +[0-9]+ \*\// { print $(NF - 4), $(NF - 2) }' | sort
}

installed() {
	local driver struct vendor
	ibtap doctor --kernel "$RELEASE" >doctor.txt || true
	same "doctor finds no problem" "$(tail -n 1 doctor.txt)" "This host can compile scripts."
	while read -r driver struct; do
		vendor=/lib/modules/$RELEASE/updates/$driver.ko
		same "$driver: the kernel's own and its debug info are there too" \
			"$(find "/lib/modules/$RELEASE/kernel" "/usr/lib/debug/lib/modules/$RELEASE" -name "$driver.ko" | wc -l)" 2
		layout "$struct" "$(debug_file "$driver")" >own.txt
		layout "$struct" "$vendor" >vendor.txt
		same "every member of $struct has moved" "$(count vendor_member vendor.txt) $(grep -m 1 -c . own.txt) $(comm -12 own.txt vendor.txt | wc -l)" "1 1 0"
		has "doctor reads the vendor's" doctor.txt "ok +the debug info of $driver is in .*/updates/$driver.ko"
		check "and faults is compiled for it" probes_build "$modules/ofed_faults.ko" "$vendor"
	done <<-END
		ib_core ib_qp
		ib_cm cm_id_private
		rdma_cm rdma_id_private
		ib_ipoib ipoib_path
	END
}

# refused WHAT COMMAND...
refused() {
	"${@:2}" >refusal.txt 2>&1 || echo "status $?" >>refusal.txt
	same "$1 refuses, and says how to build it again" \
		"$(grep -oE "updates/$stripped.ko|STRIP_MODS=no|MLNX_KO_NO_STRIP=1|dbgsym|^status 1" refusal.txt | xargs)" \
		"updates/$stripped.ko STRIP_MODS=no MLNX_KO_NO_STRIP=1 status 1"
}

# One at a time, since a script need not have a probe in a driver whose structs it reads.
stripped() {
	local updates=/lib/modules/$RELEASE/updates stripped
	for stripped in ib_cm ib_core; do
		strip -g -o /tmp/$stripped.ko "$updates/$stripped.ko"
		mount --bind /tmp/$stripped.ko "$updates/$stripped.ko"
		refused "with $stripped stripped, ibtap build" ibtap build --kernel "$RELEASE" cm
		refused "and so ofed-stap" ofed-stap -p4 -e 'probe ib_cm.state_change { ib_dprint() }'
		umount "$updates/$stripped.ko"
	done
	stripped=ib_uverbs
	strip -g -o /tmp/$stripped.ko "$updates/$stripped.ko"
	mount --bind /tmp/$stripped.ko "$updates/$stripped.ko"
	refused "with the optional $stripped stripped, a build of verbs" ibtap build --kernel "$RELEASE" verbs
}

guest() {
	work_in_memory
	fabric up
	same "the vendor's drivers are loaded" "$(cat /sys/module/{ib_core,ib_cm,rdma_cm,ib_ipoib}/taint | count O -)" 4
	ibtap trace --modules /out/stock cm -- true 2>stock.err || echo "status $?" >>stock.err
	same "a module for the kernel's own drivers is refused" "$(count 'built for another build of ib_c|^status 1' stock.err)" 2
	export -f serve connect_fully
	ibtap record -o all.dat cm rdma_cm ipoib_ud faults -- bash -ec '
		connect_fully 7000 2>/dev/null
		fabric rping
		ping -q -c 3 -i 0.01 -s 101 198.51.100.2
		! cmpeer connect 198.51.100.2 7001
		! verbfault cq 99999999' 2>record.err
	ibtap report all.dat >all.txt
	empty "a run has nothing to warn of" awk '/^ibtap/ && !/recording|kept, 0 lost/' record.err
	same "a connection's two ends are established" "$(count 'state_change: ibdev=softib[01] .*port=7000 .*new_state=ESTABLISHED' all.txt)" 2
	same "calls and handlers agree on which connection it is" \
		"$(found -E ' (ib_cm.(ib_send_cm_(req|rtu)|cm_rep_handler)|rdma_cm.rdma_disconnect): ibdev=softib0 .*dport=7000 ' all.txt |
			value local_id | uniq -c | awk '{ print $1 }')" 4
	same "so are rping's, on Soft-RoCE" "$(count 'state_change: ibdev=rxe0 .*new_state=ESTABLISHED' all.txt)" 2
	empty "every state and port space has a name" found -E '(state|port_space)=UNKNOWN' all.txt
	has "rdma_cm has the program and its peer" all.txt 'rdma_cm.event: .*sport=7000 daddr=198.51.100.1 .*owner=cmpeer .*event=ESTABLISHED'
	has "a failed verb has what was asked for" all.txt 'ib_verbs.error: .*ibdev=rxe0 .*=99999999'
	same "a reject has the peer's GID and LID, as sysfs has them" \
		"$(found 'ib_cm.reject: ibdev=softib0 .*dport=7001 .*INVALID_SERVICE_ID' all.txt | tee reject.txt | value dgid) $(($(value dlid <reject.txt)))" \
		"fe80::200:0:0:201 $(($(</sys/class/infiniband/softib1/ports/1/lid)))"
	same "datagrams have the peer's queue pair, as its hardware address has it" \
		"$(found 'UD.ipoib_send: dev_name=ib0 .* length=133 .*daddr=198.51.100.2 ' all.txt | value dqpn | xargs printf '%d ')" \
		"$(fabric peer cat /sys/class/net/ib1/address | awk -F: '{ for (i = 0; i < 3; i++) print "0x" $2 $3 $4 }' | xargs printf '%d ')"
}

in_private_root installed
in_private_root stripped
[[ -d $src/_lab/debian12/prefix/lib/ibtap ]] || "$src/testsuite/lab/lab" --row debian12 setup
mkdir stock
cp "$src"/_lab/debian12/prefix/lib/ibtap/*/ofed_cm.ko stock
in_guest --cpus 1 guest
empty "no chain of states is broken" broken_chains all.txt
