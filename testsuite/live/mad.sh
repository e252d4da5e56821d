# shellcheck shell=bash source=testsuite/lib.sh
# shellcheck disable=SC2016 # jq's variables
# Management datagrams, against the kernel's tracepoints, infiniband-diags and tshark.
# Slow: unless rows are named, it runs on debian12 alone.
. "$(dirname "$0")/../lib.sh"

cat "$src/examples/port_errors.stp" - <<'END' | compile script
probe ib_sa.query_done { printf("query %s %d\n", dgid, error) }
probe ib_mad.*.return, ib_sa.*.return, ib_core.*.return { println("invented ", name) }
probe ib_mad.send
{
	if (attr_str != "NodeDescription" || method_str != "Get" || dlid != 2)
		next
	printf("key %x", ib_mad_field(mad, "M_Key"))
	ib_mad_keys_on()
	printf(" %x\n", ib_mad_field(mad, "m key"))
	ib_mad_keys_off()
}
probe module("ib_core").function("ib_free_recv_mad")
{
	raw = $mad_recv_wc->recv_buf->mad
	if (ib_mad_field(raw, "AttributeID") == ib_mad_attr_str2num(1, "nodedescription"))
		printf("raw %s\n", ib_mad_field_str(raw, "NodeString"))
}
probe ib_mad.recv { if (attr_str == "PortInfo" && method_str == "GetResp" && slid == 2) ib_maddump(mad) }
probe begin
{
	ib_maddump(0)
	ib_maddump(4096)
	printf("bad %d [%s]\n", ib_mad_field(-4096, "Method"), ib_mad_field_str(1 << 63, "Method"))
	printf("names %s %s %s %s %d %d\n", ib_mad_class_num2str(4), ib_mad_method_num2str(0x81),
	       ib_mad_attr_num2str(4, 0x15), ib_mad_status_num2str(3, 0x201),
	       ib_mad_status_str2num("err_no_records"), ib_mad_method_str2num("IB_MGMT_METHOD_GET_RESP"))
}
END

# ask_path N: makes IPoIB ask for the path to a GID that nobody has.
ask_path() {
	ip neigh add "198.51.100.$1" dev ib0 lladdr "00:00:00:48:fe:80:00:00:00:00:00:00:00:00:00:00:00:00:00:$1"
	udpburst "198.51.100.$1" 1 8 >/dev/null
	await grep -q "^query fe80::$1 " script.txt
}

traffic() {
	local flag tracing=/sys/kernel/tracing
	echo 1 | tee $tracing/events/ib_mad/ib_mad_{ib_send_mad,recv_done_handler}/enable >/dev/null
	cat /sys/class/infiniband/softib1/ports/1/lid >/dev/null
	for flag in '' -E -D -x -X -S; do perfquery -C softib0 $flag 2 1 >"perfquery$flag.txt"; done
	fabric counter softib1 PortMalformedPktErrors=40000
	perfquery -C softib0 -E 2 1 >/dev/null
	smpquery -C softib0 -D nodeinfo 0 >nodeinfo.txt
	smpquery -C softib0 portinfo 2 1 >portinfo.txt
	smpquery -C softib0 -y 0x1122334455667788 nodedesc 2 >nodedesc.txt
	saquery -C softib1 --src-to-dst 1:2 >path.txt
	saquery -C softib1 MCMR >groups.txt
	fabric rping
	cmpeer connect 198.51.100.2 7000 >rejected.txt || true
	ping -c 1 198.51.100.2
	ask_path 11
	fabric fault drop-mad sa path
	ask_path 12
	fabric fault hits drop-mad >dropped.txt
	fabric fault clear
	fabric fault corrupt-mad smp 0x16 0 2 1 get
	smpquery -C softib0 -t 200 pkeys 2 >/dev/null || true
	# The link is quiet from here to its first port event.
	cat $tracing/trace >tracepoints.txt
	fabric fault link reset
}

guest() {
	local flag name value=0 counters=()
	work_in_memory
	fabric up && fabric roce
	for flag in '' -E -D -x -X -S; do perfquery -C softib0 $flag 2 1; done >zeros.txt
	while read -r name; do
		# Distinct, and narrow enough for the 4-bit and 8-bit counters.
		case $name in
		LocalLink*) counters+=("$name=13") ;;
		Excessive*) counters+=("$name=14") ;;
		*Constraint* | Link*) counters+=("$name=$((++value + 128))") ;;
		*) counters+=("$name=$((++value * 601))") ;;
		esac
	done < <(sed -n 's/^\([A-Za-z0-9]*\):\..*/\1/p' zeros.txt | grep -v Select | sort -u)
	fabric counter softib1 "${counters[@]}"
	export -f traffic ask_path
	with-module /out/script/*.ko ibtap record -o keys.dat --keys mad -- \
		ibtap record -o mad.dat --payload 128 mad ipoib_ud -- bash -ec 'traffic; touch finished' >script.txt
}

in_guest guest
check "all the traffic ran" test -e finished
lab exec bash -ec 'for name in mad keys; do ibtap report --format json $name.dat >$name.json; done
	ibtap report mad.dat >mad.txt
	for format in pcap ctf; do ibtap export --format $format -o mad.$format mad.dat; done'

events() { jq -rc "select($1) | $2" mad.json; }
answer() { events ".probe == \"ib_mad.recv\" and .method >= 128 and .attr_str == \"$1\" and ${2-true}" .fields | sed -n 1p; }

# agrees WHAT FILE FIELDS [SED]: each number that a tool printed, once SED has given it our name.
agrees() {
	local name value ours='' theirs=''
	local -A fields
	while read -r name value; do fields[$name]=$value; done < <(jq -r 'to_entries[] | "\(.key) \(.value)"' <<<"$3")
	while read -r name value; do
		theirs+="$name $((value))"$'\n'
		ours+="$name $((${fields[$name]--1}))"$'\n'
	done < <(sed -nE 's/^\s*(\w+):?\.+(0x[0-9a-fA-F]+|[0-9]+)$/\1 \2/p' "$2" | sed -E "${4-}")
	same "$1 ($(grep -c . <<<"$theirs") fields)" "$ours" "$theirs"
}

# libibmad reads QP1Dropped from VL15Dropped's bits.
agrees "PortCounters equals perfquery" perfquery.txt "$(answer PortCounters)" /^QP1/d
agrees "PortRcvErrorDetails equals perfquery -E" perfquery-E.txt "$(answer PortRcvErrorDetails)"
agrees "PortXmitDiscardDetails equals perfquery -D" perfquery-D.txt "$(answer PortXmitDiscardDetails)"
agrees "PortCountersExtended equals perfquery -x" perfquery-x.txt "$(answer PortCountersExtended)"
agrees "PortXmitDataSL equals perfquery -X" perfquery-X.txt "$(answer PortXmitDataSL)" s/^Xmt/PortXmit/
agrees "PortRcvDataSL equals perfquery -S" perfquery-S.txt "$(answer PortRcvDataSL)" s/^Rcv/PortRcv/
agrees "a local SMP's NodeInfo equals smpquery" nodeinfo.txt "$(answer NodeInfo '.fields.HopCount == 0')" \
	's/Vers /Version /; s/^SystemGuid/SystemImageGUID/; s/^Guid/NodeGUID/; s/Guid/GUID/; s/^PartCap/PartitionCap/
	s/^DevId/DeviceID/; s/Id /ID /; s/^LocalPort/&Num/'
agrees "PortInfo equals smpquery" portinfo.txt "$(answer PortInfo '.slid == 2')" \
	'/MTU|Mtu/d; s/^Lid/LID/; s/^SMLid/MasterSMLID/; s/^SMSL/Master&/; s/^CapMask/CapabilityMask/; s/^(.)key/\1_Key/
	s/^LocalPort/&Num/; s/^ProtectBits/M_Key&/; s/^VLArb/&itration/; s/^InitReply/InitTypeReply/; s/^Hoq/HOQ/
	s/^PartEnforce/PartitionEnforcement/; s/(In|Out)b /\1bound /; s/^Guid/GUID/; s/^McastPkey/MulticastPKey/
	s/Timeout/TimeOut/; s/^RespTimeVal/&ue/; s/^LocalPhysErr/LocalPhyErrors/; s/^OverrunErr/&ors/
	s/^RoundTrip/Link&Latency/'
same "NodeDescription equals smpquery" "$(answer NodeDescription | jq -r .NodeString)" "$(sed 's/.*\.\.//' nodedesc.txt)"
agrees "PathRecord equals saquery" path.txt "$(answer PathRecord | jq '. + {mtu: (.MTUSelector * 64 + .MTU),
	rate: (.RateSelector * 64 + .Rate), pkt_life: (.PacketLifeTimeSelector * 64 + .PacketLifeTime),
	num_path_revers: (.Reversible * 128 + .NumbPath), service_id: .ServiceID, dlid: .DLID, slid: .SLID,
	tclass: .TClass, pkey: .P_Key, qos_class: .QoSClass, sl: .SL, preference: .Preference}')" '/^(hop|resv)/d'
same "the segments of an RMPP table hold saquery's groups" \
	"$(events '.probe == "ib_mad.send" and .attr_str == "MCMemberRecord" and .mad_mark == "segment" and
		.fields.RMPPType_str == "DATA"' '.mad[112:]' | tr -d '\n' | fold -w 112 | cut -c73-76 | grep '^c')" \
	"$(sed -n 's/.*mlid\.*0x//p' groups.txt)"

local_smp='.fields.HopCount == 0'
before_reset() { sed '/"ib_core.event"/,$d' mad.json | jq -c "select($1)" | wc -l; }
same "each MAD that the kernel's tracepoint saw leave is one send or retry" \
	"$(before_reset "(.probe == \"ib_mad.send\" or .probe == \"ib_mad.retry\") and ($local_smp | not)")" \
	"$(count ib_mad_ib_send_mad: tracepoints.txt)"
same "each valid MAD that it saw arrive is one recv" \
	"$(before_reset ".probe == \"ib_mad.recv\" and .mad_mark != \"malformed\" and ($local_smp | not)")" \
	"$(count ib_mad_recv_done_handler: tracepoints.txt)"
same "a local SMP is one send and one recv" "$(events "$local_smp and .attr_str == \"NodeInfo\"" .probe | sed -n 1,2p)" \
	$'ib_mad.send\nib_mad.recv'
same "both ends of a performance query have its LIDs" \
	"$(events '.attr_str == "PortXmitDataSL"' '[.probe, .ibdev, .port, .slid, .dlid] | join(" ")')" \
	"$(printf 'ib_mad.%s\n' 'send softib0 1 1 2' 'recv softib1 1 1 2' 'send softib1 1 2 1' 'recv softib0 1 2 1')"
same "Soft-RoCE's connection shows" "$(events '.ibdev == "rxe0" and .probe == "ib_mad.recv"' .attr_str | sed -n 1,4p | xargs)" \
	"REQ REP RTU DREQ"
same "rdma_cm's private data is decoded" "$(events '.probe == "ib_mad.send" and .attr_str == "REQ" and .ibdev == "softib0"' \
	'.fields | [.SourceIP, .DestinationIP, .DestinationPort, .PortSpace_str]')" '["198.51.100.1","198.51.100.2",7000,"TCP"]'
same "a REJ has the reason that its program got" \
	"rejected status=$(events '.probe == "ib_mad.recv" and .attr_str == "REJ"' .fields.Reason)" "$(cut -d' ' -f1,2 rejected.txt)"
same "a corrupted MAD is marked" "$(events '.mad_mark == "malformed"' '[.probe, .ibdev]')" '["ib_mad.recv","softib1"]'

tries=$(<dropped.txt)
same "a lost query is one send, then retries, then a time-out" \
	"$(events '.fields.DGID == "fe80::12"' '"\(.probe) \(.tries)"')" \
	"$(echo ib_mad.send null && seq -f 'ib_mad.retry %g' 2 "$tries" && echo "ib_mad.timeout $tries")"
same "the time-out has the time lost" "$(events '.probe == "ib_mad.timeout" and .fields.DGID == "fe80::12"' \
	'.waited_ns > .tries * .timeout_ms * 900000')" true
same "a query that timed out has the SM's LID and the tries" \
	"$(events '.dgid == "fe80::12" and .probe == "ib_sa.query_done"' '[.error, .mad_status, .sm_lid, .tries, .latency_ns > 9e8]')" \
	"[-110,null,1,$tries,true]"
same "a refused query has the status that OpenSM sent" \
	"$(events '.dgid == "fe80::11" and .probe == "ib_sa.query_done"' '[.error, .mad_status, .latency_ns > 0]')" \
	"$(events '.probe == "ib_mad.send" and .attr_str == "PathRecord" and .mad_status > 0' '[-22, .mad_status, true]')"
same "a join has its group" "$(events '.probe == "ib_sa.query_done" and .method_str == "Set"' '[.mgid, .pkey, .join_state]' |
	sed -n 1p)" '["ff12:401b:ffff::ffff:ffff",65535,1]'
same "port events fire once" "$(events '.probe == "ib_core.event" and .ibdev == "softib1"' '"\(.port):\(.event_str)"' |
	grep PORT_ | xargs)" "1:PORT_ERR 1:PORT_ACTIVE"

same "a run that asks for keys has them" \
	"$(jq -r 'select(.attr_str == "NodeDescription").fields.M_Key' keys.json | grep -c 0x1122334455667788)" 4
empty "a run beside it has none" found -l 1122334455667788 mad.json mad.txt
has "a script has them only while it asks" script.txt '^key f{16} 1122334455667788$'
has "the functions read a MAD at any address" script.txt '^raw lab\\x20softib1$'
same "and survive bad ones" "$(sed -n 1,3p script.txt)" $'<NULL>\n<unreadable>\nbad -1 []'
has "the converters work" script.txt '^names PERF_MGMT GetResp PortRcvErrorDetails BUSY\|ERR_REQ_INVALID 768 129$'
has "ib_maddump reaches PortInfo's last field" script.txt '^  LinkSpeedExtEnabled +0$'
empty "wildcards invent no returns" found ^invented script.txt
same "the example prints what changed" "$(grep ' -> ' script.txt)" \
	"softib0: LID 2 port 1: PortMalformedPktErrors $(sed -n 's/^PortMalformedPktErrors:\.*//p' perfquery-E.txt) -> 40000"
has "report's lines are decoded" mad.txt 'ib_mad.recv: .*attr_str=PortRcvErrorDetails .* PortMalformedPktErrors=40000 '
babeltrace2 mad.ctf >ctf.txt
has "and so is CTF" ctf.txt 'name = "PortMalformedPktErrors", value = "40000"'

# dissects ATTRIBUTE TSHARK-PREFIX OURS[:THEIRS]...: every such MAD, field by field.
dissects() {
	local attribute=$1 prefix=$2 pair options=() ours=''
	for pair in "${@:3}"; do
		# To tshark, an MTU or a rate that is not set is 0.
		case $pair in
		MTU | Rate) ours+=",(.fields.$pair // 0)" ;;
		*) ours+=",.fields.${pair%:*}" ;;
		esac
		pair=${pair#*:}
		options+=(-e "infiniband.$prefix.${pair,,}")
	done
	same "tshark reads the same $attribute" \
		"$(events ".attr_str == \"$attribute\" and .mad_mark == \"none\" and .probe != \"ib_mad.timeout\"" "${ours#,}" | decimal)" \
		"$(tshark -r mad.pcap -Y "${options[1]} && !(infiniband.rmpp.rmppflags & 1)" -T fields "${options[@]}" | tr '\t' '\n' | decimal)"
}
decimal() { while read -r word; do if [[ $word == 0x* ]]; then echo $((word)); else echo "$word"; fi; done; }

dissects PortCounters portcounters SymbolErrorCounter LinkDownedCounter PortRcvErrors PortXmitDiscards \
	LocalLinkIntegrityErrors ExcessiveBufferOverrunErrors VL15Dropped PortXmitData PortRcvPkts
dissects PathRecord pathrecord DGID SGID DLID SLID FlowLabel HopLimit TClass NumbPath P_Key SL MTU Rate PacketLifeTime
dissects MCMemberRecord mcmemberrecord MGID PortGID Q_Key MLID MTU P_Key Rate SL Scope JoinState
# Not PrimaryPacketRate, which tshark 4.0 reads from other bits than the kernel writes.
dissects REQ cm.req LocalCAGUID LocalQPN ResponderResources:responderres InitiatorDepth:initdepth \
	RemoteCMResponseTimeout:remoteresptout TransportServiceType:transpsvctype StartingPSN:startpsn RetryCount:retrcount \
	PartitionKey:pkey PathPacketPayloadMTU:pppmtu RNRRetryCount:rnrretrcount MaxCMRetries:maxcmretr SRQ \
	PrimaryLocalPortLID:prim_locallid PrimaryHopLimit:prim_hoplim \
	PrimaryLocalACKTimeout:prim_localacktout SourcePort:ip_cm.sport SourceIP:ip_cm.sip4 DestinationIP:ip_cm.dip4
dissects REP cm.rep RemoteCommID LocalQPN StartingPSN:startpsn ResponderResources:respres InitiatorDepth:initdepth \
	TargetACKDelay:tgtackdelay RNRRetryCount:rnrretrcount LocalCAGUID
dissects REJ cm.rej LocalCommID RemoteCommID MessageREJected:msgrej Reason
check "the same pcap has IPoIB's pings" test -n "$(tshark -r mad.pcap -Y icmp)"
