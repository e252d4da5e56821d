# shellcheck shell=bash
# Waiting for a condition.

# await [-t SECONDS] COMMAND [ARG]...
await() {
	local limit=60 pause=0.05 never
	if [[ $1 == -t ]]; then
		limit=$2
		shift 2
	fi
	local started=$SECONDS
	until "$@"; do
		if ((SECONDS - started > limit)); then
			echo "await: still failing after $limit s: $*" >&2
			return 1
		fi
		# Each try takes the one emulated processor from what we are waiting for.
		((SECONDS - started < 2)) || pause=0.5
		# A read that times out, since starting sleep(1) is slow under emulation.
		[[ ${never-} ]] || exec {never}<> <(:)
		read -rt $pause -u "$never" || true
	done
	[[ ! ${never-} ]] || exec {never}<&-
}
