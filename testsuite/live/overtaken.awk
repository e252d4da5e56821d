# Reads dprint lines of new connections, and links each one's changes by their states.
# Prints "LOCAL_ID BROKEN" if some are left over, and "LOCAL_ID OVERTAKES MICROSECONDS" for a change
# that stands before its forerunner. That is how much longer it took from being seen to being
# written than the connection's quickest change; the dwell times tell when each was seen.
$4 == "ib_cm.state_change:" {
	for (i = 5; i <= NF; i++) {
		split($i, pair, "=")
		field[pair[1]] = pair[2]
	}
	id = field["local_id"]
	n = ++changes[id]
	written[id, n] = $1 * 1e6
	dwell[id, n] = field["dwell_ns"] / 1e3
	old[id, n] = field["old_state"]
	new[id, n] = field["new_state"]
}

function follow(id,	state, seen, last, linked, quickest, n, delay, early) {
	for (state = "IDLE"; linked < changes[id]; linked++) {
		for (n = 1; n <= changes[id] && (n in delay || old[id, n] != state); n++)
			;
		if (n > changes[id]) {
			print id, "BROKEN"
			return
		}
		seen += dwell[id, n]
		delay[n] = written[id, n] - seen
		if (!linked || delay[n] < quickest)
			quickest = delay[n]
		if (n < last)
			early[n] = 1
		last = n
		state = new[id, n]
	}
	for (n in early)
		printf "%s OVERTAKES %d\n", id, delay[n] - quickest
}

END {
	for (id in changes)
		follow(id)
}
