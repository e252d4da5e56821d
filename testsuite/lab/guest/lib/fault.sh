# shellcheck shell=bash
# Turns "fabric fault" into softib's commands, which take only numbers. Sourced by fabric.

declare -rA FAULT_NUMBERS=(
	[count:all]=-1 [class:any]=-1 [attribute:any]=-1 [method:any]=-1
	[class:smp]=0x01 [class:smp-directed]=0x81 [class:sa]=0x03 [class:perf]=0x04 [class:cm]=0x07
	[attribute:req]=0x10 [attribute:mra]=0x11 [attribute:rej]=0x12 [attribute:rep]=0x13
	[attribute:rtu]=0x14 [attribute:dreq]=0x15 [attribute:drep]=0x16
	[attribute:sidr-req]=0x17 [attribute:sidr-rep]=0x18
	[attribute:path]=0x35 [attribute:mcmember]=0x38
	[method:get]=0x01 [method:set]=0x02 [method:send]=0x03 [method:get-resp]=0x81
	[method:get-table]=0x12 [method:delete]=0x15
)

# inject WORDS [KIND:VALUE]...
inject() {
	local line=$1 argument
	for argument in "${@:2}"; do
		if [[ ${argument#*:} =~ ^(0|[1-9][0-9]*|0x[[:xdigit:]]+)$ ]]; then
			line+=" $((${argument#*:}))"
		elif [[ ${FAULT_NUMBERS[$argument]-} ]]; then
			line+=" ${FAULT_NUMBERS[$argument]}"
		else
			bad_usage "'${argument#*:}' is no ${argument%%:*}"
		fi
	done
	echo "$line" 2>/dev/null >"$SOFTIB/fault" || die "the adapter refuses the fault '$line'"
}

show_hits() {
	local name hits
	while read -r name hits; do
		if ((!$#)); then
			echo "$name $hits"
		elif [[ $name == "$1" ]]; then
			echo "$hits"
			return
		fi
	done <"$SOFTIB/fault"
	((!$#)) || bad_usage "'$1' is not a fault that is counted"
}

pull_cable() {
	inject "link down"
	await carrier_is_lost
}

carrier_is_lost() {
	! holds /sys/class/net/ib0/operstate up && ! peer_has_carrier
}

plug_cable() {
	inject "link up"
	sm_runs || return 0
	# No switch is there to tell OpenSM.
	kill -HUP "$(<"$STATE/opensm.pid")"
	await ports_are_active
	await_traffic
}

fault() {
	[[ $* != clear || -d $SOFTIB ]] || return 0
	need_infiniband
	case "$1:$(($# - 1))" in
	drop-mad:[2-4]) inject "$1" "class:$2" "attribute:$3" "method:${5-any}" "count:${4-all}" ;;
	corrupt-mad:[4-6])
		inject "$1" "class:$2" "attribute:$3" "method:${7-any}" "count:${6-all}" "offset:$4" "mask:$5"
		;;
	delay:2) inject "$1 $2" "duration:$3" ;;
	withhold:[12]) inject "$1 $2" "count:${3-all}" ;;
	fail-send:[12]) inject "$1" "status:$2" "count:${3-1}" ;;
	fail-post:[1-3]) inject "$1 $2" "errno:${4-12}" "count:${3-1}" ;;
	refuse-send-only:[0-2]) inject "$1" "status:${3-0x0200}" "count:${2-all}" ;;
	fail-receive:[23]) inject "$1 $2" "status:$3" "count:${4-1}" ;;
	fail-attach:[0-2]) inject "$1" "errno:${3-22}" "count:${2-all}" ;;
	starve:[1-3]) inject "$1 $2" "count:${3-1}" "number:${4-0}" ;;
	event:2) inject "$1 $2" "number:$3" ;;
	qp-event:3) echo "${*:2}" 2>/dev/null >"$SOFTIB/qp-event" || die "queue pair $3 of $2 takes no event" ;;
	release:0 | clear:0) inject "$1" ;;
	hits:[01]) show_hits "${@:2}" ;;
	link:1)
		[[ $2 =~ ^(down|up|reset)$ ]] || bad_usage "link takes down, up or reset"
		[[ $2 == up ]] || pull_cable
		[[ $2 == down ]] || plug_cable
		;;
	*) bad_usage "cannot do 'fault $*'" ;;
	esac
}
