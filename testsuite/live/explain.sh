# shellcheck shell=bash source=testsuite/lib.sh
# Each fault is made on the fabric, recorded in a file of its own, and explained.
# The guest's clock skips idle time, so that time-outs of minutes cost nothing.
. "$(dirname "$0")/../lib.sh"

serve() {
	rm -f /run/ready
	fabric peer cmpeer listen --ready /run/ready "$@" &
	await test -e /run/ready
}

logged() {
	[[ $(dmesg) == *$1* ]]
}

has_struck() {
	(($(fabric fault hits "$1") >= $2))
}

has_pkey() {
	grep -qx "$1" /sys/class/infiniband/softib0/ports/1/pkeys/*
}

bounce() {
	ip link set ib0 down && ip link set ib0 up
}

scene_healthy() {
	fabric up
	serve --count 3 198.51.100.2 7000 && cmpeer connect --count 3 198.51.100.2 7000 && wait $!
	fabric mode connected
	ping -c 3 -s 9000 198.51.100.2
	fabric down
}

scene_no_listener() {
	cmpeer connect 198.51.100.2 7001 || cmpeer connect 198.51.100.2 7001 || true
}

scene_application() {
	serve --count 1 --reject --data $'busy "now"\n\e[2J' 198.51.100.2 7002
	cmpeer connect 198.51.100.2 7002 || wait $!
}

scene_kernel() {
	serve --ib-space 198.51.100.2 7003
	ibtap record -o /tmp/client.dat --buffer 1M --dev softib0 faults -- \
		cmpeer connect --ib-space --unreliable 198.51.100.2 7003
	kill $! && wait
}

scene_retransmit() {
	fabric fault drop-mad cm req 2
	serve --count 1 198.51.100.2 7004 && cmpeer connect 198.51.100.2 7004 && wait $!
}

scene_lost_rtu() {
	fabric fault drop-mad cm rtu 1
	serve --count 1 198.51.100.2 7005
	cmpeer connect --hold --ready /run/held 198.51.100.2 7005 &
	await test -e /run/held
	# Of the guest's time: longer than the wait for an RTU.
	sleep 120
	kill $! && wait
}

scene_timeout() {
	fabric fault drop-mad cm req
	cmpeer connect 198.51.100.2 7006 || fabric fault hits drop-mad >/tmp/req_hits.txt
}

scene_flood() {
	local port
	for port in {8001..8053}; do cmpeer connect 198.51.100.2 "$port" || true; done >/dev/null
}

scene_sa_refused() {
	echo 0x8002 >/sys/class/net/ib0/create_child
	ip link set ib0.8002 up
	await logged 'ib0.8002: multicast join failed'
	echo 0x8002 >/sys/class/net/ib0/delete_child
}

scene_sendonly() {
	fabric fault refuse-send-only
	ping -c 1 -W 1 -I ib0 "${1-239.1.2.3}" || await has_struck refuse-send-only 2
}

scene_no_sm() {
	fabric sm stop
	bounce
	await logged 'ib0: multicast join failed'
}

scene_sa_timeout() {
	fabric fault drop-mad sa mcmember all set
	bounce
	await -t 600 has_struck drop-mad 12
}

scene_pkey() {
	echo 0x8005 >/sys/class/net/ib0/create_child
	ip link set ib0.8005 up
	echo 0x8005 >/sys/class/net/ib0/delete_child
}

scene_path() {
	local counter=/sys/class/net/ib0/statistics/tx_dropped before
	before=$(<$counter)
	ip neighbour replace 198.51.100.8 dev ib0 \
		lladdr 00:00:00:48:fe:80:00:00:00:00:00:00:02:00:00:00:00:00:0b:ad
	ping -c 6 -W 1 198.51.100.8 || echo $(($(<$counter) - before)) >/tmp/path_counted.txt
}

scene_mtu() {
	ip neighbour replace 198.51.100.9 dev ib0 lladdr "00:$(fabric peer cut -d: -f2- /sys/class/net/ib1/address)"
	ping -c 1 -W 1 -s 9000 198.51.100.9 || true
}

scene_completion() {
	fabric fault fail-send 12
	ping -c 1 -W 1 198.51.100.2 || await ping -c 1 -W 1 198.51.100.2
}

scene_stall() {
	fabric fault withhold rc
	udpburst 198.51.100.2 200 8
	await -t 600 logged 'transmit timeout'
}

scene_port() {
	fabric fault link reset
}

scene_sm_changed() {
	fabric sm stop && fabric sm start
}

# A harmless fault and more traffic than the ring holds come before the harmful one.
scene_ring() {
	scene_sendonly 239.4.5.6
	udpburst 198.51.100.2 1000 8
	ping -c 3 198.51.100.2
	cmpeer connect 198.51.100.2 7007 || sleep 600
	touch /tmp/outlived.txt
}

scene_signal() {
	serve --count 1 198.51.100.2 7008 && cmpeer connect 198.51.100.2 7008 && wait $!
	kill -USR1 $PPID
	sleep 600
	touch /tmp/outlived.txt
}

# play SCENE [OPTION OF RECORD]...
play() {
	local scene=$1
	shift
	(($#)) || set -- --buffer 1M faults
	ibtap record -o "/tmp/$scene.dat" "$@" -- bash -ec "scene_$scene" 2>"/tmp/$scene.txt"
	fabric fault clear
}

guest() {
	local scene
	# shellcheck disable=SC2046 # names
	export -f $(compgen -A function)
	trap 'dmesg >dmesg.txt; cp /tmp/*.dat /tmp/*.txt /out' EXIT
	cd /tmp
	# shellcheck disable=SC2154 # in_guest sets it
	staprun -L "$modules/ofed_faults.ko" quiet=1
	play healthy
	fabric up
	echo 'NoGroup=0x0002 : ALL=full;' >>/run/fabric/partitions.conf
	kill -HUP "$(</run/fabric/opensm.pid)"
	await has_pkey 0x8002
	for scene in no_listener application kernel retransmit lost_rtu timeout flood sa_refused \
		sendonly pkey path; do
		play $scene
	done
	play ring --ring 64K --until-fault --probe '*.drop' faults
	play signal --ring 64K --until-fault
	ls /sys/kernel/tracing/instances >instances.txt
	fabric mode connected
	for scene in mtu completion stall; do play $scene; done
	fabric up datagram
	for scene in port sm_changed sa_timeout; do play $scene && fabric up; done
	play no_sm
	cat /sys/class/infiniband/softib0/ports/1/sm_lid >sm_lid.txt
}
in_guest --icount --timeout 1200 --append 'hung_task_timeout_secs=0 nowatchdog' guest
