# shellcheck shell=bash
# Soft-RoCE on a dummy interface. Sourced by fabric.

readonly ROCE_ADDRESS=192.0.2.1 RPING_PORT=7174

roce_has_address() {
	local gid
	for gid in /sys/class/infiniband/rxe0/ports/1/gids/[0-3]; do
		! holds "$gid" '*:ffff:c000:0201' || return 0
	done
	return 1
}

roce_up() {
	if [[ ! -e /sys/class/infiniband/rxe0 ]]; then
		modprobe dummy numdummies=0
		# Soft-RoCE needs crc32, but does not depend on its module.
		modprobe -a crc32_generic rdma_rxe rdma_ucm
		ip -batch - <<-END
			link add roce0 type dummy
			address add $ROCE_ADDRESS/24 dev roce0
			link set roce0 up
		END
		rdma link add rxe0 type rxe netdev roce0
	fi
	await roce_has_address
}

rping_listens() {
	[[ $(rdma resource show cm_id) == *LISTEN*"$ROCE_ADDRESS:$RPING_PORT"* ]]
}

rping_once() {
	local server options=(-a "$ROCE_ADDRESS" -p "$RPING_PORT" -C 1) log=/run/rping.log
	roce_up
	# The server reports even an orderly disconnection on standard error.
	timeout 60 rping -s "${options[@]}" >$log 2>&1 &
	server=$!
	if ! { await rping_listens && timeout 60 rping -c "${options[@]}" >>$log 2>&1 && wait $server; }; then
		kill $server 2>/dev/null || true
		die "rping failed: $(<$log)"
	fi
}
