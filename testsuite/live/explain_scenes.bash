# shellcheck shell=bash
# The faults that explain.sh records, a function for each. They run in the guest.

logged() {
	[[ $(dmesg) == *$1* ]]
}

has_struck() {
	(($(fabric fault hits "$1") >= $2))
}

has_pkey() {
	grep -qx "$1" /sys/class/infiniband/softib0/ports/1/pkeys/*
}

has_group() {
	[[ $(saquery -C softib0 -g) == *$1* ]]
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
	local port
	for port in 7001 7001 {8001..8052}; do cmpeer connect 198.51.100.2 "$port" || true; done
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
	fabric fault drop-mad cm rtu 1
	serve --count 1 198.51.100.2 7005
	cmpeer connect --hold --ready /run/held 198.51.100.2 7005 &
	await test -e /run/held
	# Of the guest's time: longer than the wait for an RTU.
	sleep 30
	kill $! && wait
}

# It is interrupted after the first retry.
scene_gave_up() {
	fabric fault drop-mad cm req
	cmpeer connect 198.51.100.2 7010 &
	until has_struck drop-mad 2; do sleep 2; done
	kill $! && ! wait $!
}

# The first client waits for less than one try, and the second for more.
scene_abandoned() {
	serve --ignore 198.51.100.2 7011
	cmpeer connect --timeout 1000 198.51.100.2 7011 ||
		cmpeer connect --timeout 8000 198.51.100.2 7011 || kill $!
	wait
}

requests_seen() {
	local port=/sys/class/infiniband/softib1/ports/1
	echo $(($(<$port/cm_rx_msgs/req) - $(<$port/cm_rx_duplicates/req)))
}

has_seen_requests() {
	(($(requests_seen) >= $1))
}

# Four requests reach a listener that is stopped, and has room for so many.
stopped_listener() {
	local before server
	before=$(requests_seen)
	echo "$1" >/proc/sys/net/rdma_ucm/max_backlog
	serve --count 4 198.51.100.2 7012
	server=$!
	kill -STOP $server
	for _ in 1 2 3 4; do cmpeer connect 198.51.100.2 7012 & done
	await has_seen_requests $((before + 4))
	kill -CONT $server
	wait
	echo $(($(requests_seen) - before - 4)) >/tmp/repeated.txt
}

scene_backlog() {
	stopped_listener 1
}

scene_roomy() {
	stopped_listener 1024
}

scene_older() {
	kill "$(</run/holder)"
	await grep -q ^disconnected /run/served
}

scene_roce() {
	cmpeer connect 192.0.2.1 7013 || true
	! cmpeer connect --timeout 8000 192.0.2.9 7014
}

scene_timeout() {
	fabric fault drop-mad cm req
	cmpeer connect 198.51.100.2 7006 || fabric fault hits drop-mad >/tmp/req_hits.txt
}

scene_sidr() {
	cmpeer connect --sidr 198.51.100.2 7020 || true
	serve --sidr --count 2 198.51.100.2 7021
	cmpeer connect --sidr --count 2 198.51.100.2 7021 && wait $!
	serve --sidr --count 1 --reject --data full 198.51.100.2 7022
	cmpeer connect --sidr 198.51.100.2 7022 || wait $!
}

scene_join_failed() {
	fabric fault fail-attach 1 22
	echo 0x8001 >/sys/class/net/ib0/create_child
	ip link set ib0.8001 up
	await logged 'ib0.8001: multicast join failed'
	echo 0x8001 >/sys/class/net/ib0/delete_child
}

scene_sa_refused() {
	echo 0x8002 >/sys/class/net/ib0/create_child
	ip link set ib0.8002 up
	await logged 'ib0.8002: multicast join failed'
	echo 0x8002 >/sys/class/net/ib0/delete_child
}

scene_sendonly() {
	fabric fault refuse-send-only
	ping -c 1 -W 1 -I ib0 239.1.2.3 || await has_struck refuse-send-only 2
}

# The MGID's last byte is changed on the wire.
scene_leave_refused() {
	fabric fault corrupt-mad sa mcmember 71 0x80 1 delete
	ip address add 239.7.7.7/32 dev ib0 autojoin
	await has_group ff12:401b:ffff::f07:707
	ip address del 239.7.7.7/32 dev ib0
	await has_struck corrupt-mad 1
	# Its answer follows that of the leave.
	saquery -C softib0 -c
}

# The other tools stop waiting just before the kernel does, and so cancel their MAD.
scene_mad_timeout() {
	fabric fault drop-mad smp any
	smpdump -C softib0 -t 100 "$(</sys/class/infiniband/softib1/ports/1/lid)" 0x10 || true
}

scene_mad_retransmit() {
	fabric fault drop-mad sa path 1 get
	connect_fully 7015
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

scene_dropped() {
	fabric fault fail-post ud 1
	ping -c 1 -W 1 198.51.100.2 || fabric fault starve rx-map 1
	ping -c 1 -W 1 198.51.100.2 || await ping -c 1 -W 1 198.51.100.2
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

# IB_EVENT_DEVICE_SPEED_CHANGE and IB_EVENT_DEVICE_FATAL.
scene_events() {
	fabric fault event softib1 20
	fabric fault event softib1 8
}

scene_partition() {
	echo 'NoGroup=0x0002 : ALL=full;' >>/run/fabric/partitions.conf
	kill -HUP "$(</run/fabric/opensm.pid)"
	await has_pkey 0x8002
}

# The new subnet manager gives softib1 another LID.
scene_sm_changed() {
	fabric sm stop
	printf '0x%016x 0x%04x 0x%04x\n\n' 0x0200000000000201 77 77 >/run/fabric/guid2lid
	fabric sm start
	# The carrier stays on, so nothing shows when the groups are joined again.
	sleep 15
}
