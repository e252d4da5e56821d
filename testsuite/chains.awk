# Reads dprint lines. Prints "LOCAL_ID STATE STATE..." for each connection, oldest first,
# with BROKEN wherever a change does not start from the state that the last one reached.
$4 == "ib_cm.state_change:" {
	for (i = 5; i <= NF; i++) {
		split($i, pair, "=")
		field[pair[1]] = pair[2]
	}
	id = field["local_id"]
	if (!(id in chain)) {
		order[++connections] = id
		chain[id] = field["old_state"]
	} else if (last[id] != field["old_state"]) {
		chain[id] = chain[id] " BROKEN " field["old_state"]
	}
	last[id] = field["new_state"]
	chain[id] = chain[id] " " last[id]
}

END {
	for (i = 1; i <= connections; i++)
		print order[i], chain[order[i]]
}
