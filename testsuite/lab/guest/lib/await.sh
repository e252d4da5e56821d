# shellcheck shell=bash
# Waiting for a condition.

# await [-t SECONDS] COMMAND [ARG]...
await() {
	local limit=60 never
	if [[ $1 == -t ]]; then
		limit=$2
		shift 2
	fi
	local deadline=$((SECONDS + limit))
	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "await: still failing after $limit s: $*" >&2
			return 1
		fi
		# A read that times out, since starting sleep(1) is slow under emulation.
		[[ ${never-} ]] || exec {never}<> <(:)
		read -rt 0.05 -u "$never" || true
	done
	[[ ! ${never-} ]] || exec {never}<&-
}
