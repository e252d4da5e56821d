# shellcheck shell=bash source=testsuite/lib.sh
# The set "faults": each reason for a drop, against the interfaces' counters, and each
# origin of a reject. The guest's clock skips idle time, so that time-outs cost nothing.
. "$(dirname "$0")/../lib.sh"

# A hardware address: FLAGS-AND-QPN, and the last byte of a GID that no port has.
nobody() {
	echo "$1:fe:80:00:00:00:00:00:00:02:00:00:00:00:00:09:$2"
}

# raw PROTOCOL HARDWARE-ADDRESS COUNT
raw() {
	perl -e 'my ($index, $protocol, $address, $count) = @ARGV;
		socket(my $socket, 17, 2, 0) or die $!;
		my $to = pack "SniSCCH40", 17, hex $protocol, $index, 0, 0, 20, $address =~ s/://gr;
		send($socket, "\0" x 56, 0, $to) or die $! for 1 .. $count' "$(</sys/class/net/ib0/ifindex)" "$@"
}

has_lines() {
	(($(grep -Ec "$2" /tmp/faults.txt) >= $1))
}

# seen COUNT REGEX
seen() {
	await -t 30 has_lines "$@"
}

counters() {
	local name
	for name in rx_dropped rx_errors tx_dropped tx_errors; do
		echo "ib0 $name $(</sys/class/net/ib0/statistics/$name)"
		echo "ib1 $name $(fabric peer cat /sys/class/net/ib1/statistics/$name)"
	done
}

rejects() {
	! cmpeer connect 198.51.100.2 7001 || return
	serve --count 1 --reject --data busy 198.51.100.2 7002 && ! cmpeer connect 198.51.100.2 7002 && wait $!
	serve --ib-space 198.51.100.2 7003 && ! cmpeer connect --ib-space --unreliable 198.51.100.2 7003
	kill $! && wait
	fabric fault drop-mad cm req 1
	! cmpeer connect --timeout 100 198.51.100.2 7004 || return
}

datagrams() {
	raw 1234 "$peer" 1
	fabric fault fail-post ud && udpburst 198.51.100.2 1 11
	ip neighbour replace 198.51.100.10 dev ib0 lladdr "$(nobody 00:00:00:10 10)"
	udpburst 198.51.100.10 1 8 && seen 1 'daddr=198.51.100.10 .*PATH_FAILED'

	fabric fault drop-mad sa path
	ip neighbour replace 198.51.100.11 dev ib0 lladdr "$(nobody 00:00:00:11 11)"
	udpburst 198.51.100.11 5 8
	raw 0806 "$(nobody 00:00:00:12 12)" 5
	seen 3 'daddr=198.51.100.11 .*PATH_FAILED'
	fabric fault clear

	ip route add 239.0.0.0/8 dev ib0
	fabric fault refuse-send-only
	udpburst 239.0.0.1 70 8 && seen 64 MCAST_JOIN_FAILED
	fabric fault clear

	fabric fault withhold ud
	udpburst 198.51.100.2 1 12 && udpburst 198.51.100.2 200 8 && seen 1 'tx_stall.* ring=datagram'
	fabric fault clear
	fabric up
}

broadcast_is_refused() {
	raw 0800 "$(</sys/class/net/ib0/broadcast)" 1
	has_lines 1 MCAST_NOT_READY
}

# A new subnet manager has every group joined anew, with the carrier left on.
groups() {
	fabric sm stop
	fabric fault drop-mad sa mcmember all set
	udpburst 239.0.0.2 2 8
	fabric sm start &
	seen 2 MCAST_FLUSHED
	await broadcast_is_refused
	fabric fault clear
	wait $!
}

connections() {
	fabric mode connected
	ip neighbour replace 198.51.100.13 dev ib0 lladdr "00:${peer#*:}"
	udpburst 198.51.100.13 1 9000 && seen 1 TOO_LONG
	# Nothing listens for this QPN.
	ip neighbour replace 198.51.100.14 dev ib0 lladdr "80:12:34:56:${peer#*:*:*:*:}"
	udpburst 198.51.100.14 1 8 && seen 1 CONNECTION_FAILED
	fabric fault fail-post rc && udpburst 198.51.100.2 1 13
	# After a stall, Linux 6.12 looks at completions again only once the ring is full.
	fabric fault fail-send 12 && udpburst 198.51.100.2 1 14 && udpburst 198.51.100.2 128 8
	seen 1 completion_error
	fabric up connected

	fabric fault withhold rc
	udpburst 198.51.100.2 1 15 && udpburst 198.51.100.2 200 8 && seen 1 'tx_stall.* ring=connected'
	fabric fault clear
	fabric up connected

	fabric fault withhold rc
	udpburst 198.51.100.2 1 16
	echo datagram >/sys/class/net/ib0/mode
	seen 1 'length=48 .*TX_ABANDONED'
	fabric fault clear
}

everything() {
	peer=$(fabric peer cat /sys/class/net/ib1/address)
	echo "$peer" >peer.txt
	counters >before.txt
	udpburst 198.51.100.2 300 8 && ping -qc 1 198.51.100.2
	rejects
	datagrams
	groups
	connections
	echo 0x8002 >/sys/class/net/ib0/create_child
	ip link set ib0.8002 up
	ip link set ib0 down
	ip -netns peer link set ib1 down
	counters >after.txt
}

guest() {
	FABRIC_SRQ=0 fabric up
	# shellcheck disable=SC2046 # one word a function
	export -f $(compgen -A function)
	# Linux 6.12 can zero parts of a shared file that is read while it grows.
	trap 'cp /tmp/faults.txt .' EXIT
	# shellcheck disable=SC2154 # in_guest sets it
	with-module "$modules/ofed_faults.ko" bash -ec everything >/tmp/faults.txt
}
in_guest --icount --append 'hung_task_timeout_secs=0 nowatchdog' guest

grep ' ib_ipoib.drop: ' faults.txt >drops.txt
grep ' ib_cm.reject: ' faults.txt >rejects.txt
value drop_reason <drops.txt | sort | uniq -c | sed 's/^/# /'
peer_gid=fe80::200:0:0:201

# drops WHAT COUNT PACKET REASON COUNTED
drops() {
	same "$4: $1" "$(count "dev_name=ib0 .*$3.* drop_reason=$4 counted=$5 " drops.txt)" "$2"
}
drops "an unknown protocol" 1 'protocol=UNKNOWN\(4660\)' BAD_PROTOCOL tx_dropped
drops "a datagram" 1 "length=43 .* pkt_type=UNICAST .* dgid=$peer_gid" POST_SEND_FAILED tx_errors
drops "on a connection" 1 "length=45 .* pkt_type=CONNECTED_UNICAST .* dgid=$peer_gid" POST_SEND_FAILED tx_errors
drops "a GID that the SA does not know" 1 'daddr=198.51.100.10 .* dgid=fe80::200:0:0:910' PATH_FAILED tx_dropped
drops "three wait for an SA that is silent" 3 'daddr=198.51.100.11 ' PATH_FAILED tx_dropped
drops "the other two of five" 2 'daddr=198.51.100.11 ' NEIGH_QUEUE_FULL tx_dropped
drops "two of five ARP packets" 2 'protocol=ARP .* dgid=fe80::200:0:0:912' PATH_QUEUE_FULL tx_dropped
drops "the other three, uncounted" 3 'protocol=ARP .* dgid=fe80::200:0:0:912' PATH_FLUSHED none
drops "64 wait for a join" 64 'daddr=239.0.0.1 ' MCAST_JOIN_FAILED tx_dropped
drops "the other six of 70" 6 'daddr=239.0.0.1 ' MCAST_QUEUE_FULL tx_dropped
drops "two wait while the groups are reset" 2 'daddr=239.0.0.2 ' MCAST_FLUSHED tx_dropped
drops "a peer that rejects" 1 'daddr=198.51.100.14 ' CONNECTION_FAILED tx_dropped
drops "a completion that never comes" 1 'length=48 .* daddr=198.51.100.2 ' TX_ABANDONED none
has "MCAST_NOT_READY: a broadcast" drops.txt 'pkt_type=BROADCAST .* drop_reason=MCAST_NOT_READY counted=tx_dropped '
has "TOO_LONG_DATAGRAM: both sizes, and the peer" drops.txt \
	'length=9032 .* daddr=198.51.100.13 .* drop_reason=TOO_LONG_DATAGRAM counted=tx_dropped\+tx_errors mtu=2044 '
has "RX_FLUSHED: a connection's buffers" drops.txt 'drop_reason=RX_FLUSHED counted=rx_dropped '
none "no drop is without a reason or an interface" "$(grep -E 'OTHER|dev_name=\?|counted=\?' drops.txt | head)"
same "each counter of both interfaces rises by the events that claim it" \
	"$(while read -r dev name _; do
		echo "$dev $name $(count "dev_name=$dev .* counted=[^ ]*$name" drops.txt)"
	done <before.txt)" "$(paste before.txt after.txt | awk '{ print $1, $2, $6 - $3 }')"
has "healthy packets, which went first, leave nothing" <(head -n 1 faults.txt) ' ib_(cm|sa)\.'

same "one send fails, with its status and peer" "$(grep 'completion_error: dev_name=ib0 ' faults.txt |
	sed -E 's/.* (wc_status=\S+) .* (length=\S+) .* (daddr=\S+) .* (dgid=\S+) .*/\1 \2 \3 \4/')" \
	"wc_status=RETRY_EXC_ERR length=46 daddr=198.51.100.2 dgid=$peer_gid"
has "a stall has the datagram ring's oldest packet" faults.txt \
	"tx_stall: dev_name=ib0 .* ring=datagram outstanding=128 length=44 .* dgid=$peer_gid "
has "a stall has the connection's oldest packet" faults.txt \
	"tx_stall: dev_name=ib0 .* ring=connected outstanding=128 length=47 .* dgid=$peer_gid "
same "only the child's P_Key is missing" "$(sed -n 's/.*pkey_missing: //p' faults.txt | cut -d' ' -f1,3 | sort -u)" \
	"dev_name=ib0.8002 pkey=0x8002"

# The rejects of a service ID, from "direction" on.
rejects_of() {
	grep "service_id=0x[0-9a-f]*$(printf %04x "$1") " rejects.txt | sed 's/.* direction=//'
}
same "no listener: the kernel rejects" "$(rejects_of 7001)" \
	"sent rej_reason=INVALID_SERVICE_ID origin=kernel error=0 private_data=00
received rej_reason=INVALID_SERVICE_ID origin=peer error=0 private_data=00"
has "and names both ends" rejects.txt 'saddr=198.51.100.2 sport=7001 daddr=198.51.100.1 .* direction=sent'
busy=$(printf busy | od -An -tx1 | tr -d ' ')
same "an application rejects, with its data" "$(rejects_of 7002)" \
	"sent rej_reason=CONSUMER_DEFINED origin=application error=0 private_data=$busy
received rej_reason=CONSUMER_DEFINED origin=peer error=0 private_data=$busy"
same "rdma_cm's checks reject, with their error" "$(rejects_of 7003)" \
	"sent rej_reason=CONSUMER_DEFINED origin=kernel error=-22 private_data=00
received rej_reason=CONSUMER_DEFINED origin=peer error=0 private_data=00"
same "an application gives up its request" "$(rejects_of 7004)" \
	"sent rej_reason=TIMEOUT origin=application error=0 private_data=00"
same "each REJ that is sent is received" "$(count direction=sent rejects.txt)" "$(count direction=received rejects.txt)"
