# shellcheck shell=bash
# "./quickstart explain", in the guest: a partition that has no IPoIB group.
set -euo pipefail

has_pkey() {
	grep -qx 0x8002 /sys/class/infiniband/softib0/ports/1/pkeys/*
}

join_partition() {
	echo 0x8002 >/sys/class/net/ib0/create_child
	ip link set ib0.8002 up
	await sh -c 'dmesg | grep -q "ib0.8002: multicast join failed"'
}
export -f has_pkey join_partition

fabric up
echo 'Storage=0x0002 : ALL=full;' >>/run/fabric/partitions.conf
kill -HUP "$(</run/fabric/opensm.pid)"
await has_pkey
ibtap record -o /tmp/faults.dat faults -- bash -ec join_partition

printf '\nib0.8002 gets no carrier, and the kernel says only:\n\n'
dmesg | grep 'join failed' | sed -n 1p
printf '\n$ ibtap explain faults.dat\n'
ibtap explain /tmp/faults.dat
