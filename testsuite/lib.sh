# shellcheck shell=bash
# What tests share. A test runs on the host, in an empty directory that the guest
# sees as its own working directory, and prints "ok - ..." or "not ok - ..." lines.
set -euo pipefail

src=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
# shellcheck disable=SC2034 # for the tests
host_build=$src/_lab/host modules=/nonexistent

lab() {
	"$src/testsuite/lab/lab" --no-build --out . "$@"
}

# check WHAT COMMAND...
check() {
	local what=$1
	shift
	if "$@" >&2; then echo "ok - $what"; else echo "not ok - $what"; fi
}

# same WHAT ACTUAL EXPECTED. An empty EXPECTED proves nothing, so it fails; see empty.
same() {
	if [[ -n $3 && $2 == "$3" ]]; then
		echo "ok - $1"
	else
		echo "not ok - $1"
		diff -u --label expected --label actual <(echo "$3") <(echo "$2") | head -n 40 | sed 's/^/# /' || true
	fi
}

# empty WHAT COMMAND...: it succeeds, and prints no offender.
empty() {
	local offenders
	offenders=$("${@:2}") || offenders+=" (exit status $?)"
	same "$1" "${offenders:-none}" none
}

# has WHAT FILE REGEX
has() {
	check "$1" grep -aEq -- "$3" "$2"
}

# found [GREP OPTION]... REGEX [FILE]...: grep, for which no match is no failure.
found() {
	grep -a "$@" || (($? == 1))
}

# broken_chains FILE: the connections whose state changes do not follow on from each other.
broken_chains() {
	awk -f "$src/testsuite/chains.awk" "$1" | found BROKEN
}

# count REGEX FILE
count() {
	grep -aEc -- "$@" || true
}

# compile NAME [STAP OPTION]... <SCRIPT: makes NAME/*.ko, outside the guest.
compile() {
	local name=$1
	shift
	mkdir "$name"
	cat >"$name.stp"
	# The module keeps the name that it has in stap's cache.
	lab exec bash -c 'module=$(ofed-stap -W -p4 "${@:2}" "$1.stp") && cp "$module" "$1"' - "$name" "$@"
}

# as_script COMMAND...: prints a script that has the test's functions, and runs COMMAND.
as_script() {
	declare -f
	echo 'set -euo pipefail; : "${RELEASE:=$(uname -r)}"; modules=/usr/local/lib/ibtap/$RELEASE'
	echo "$*"
}

# in_guest [LAB OPTION]... FUNCTION: runs a function of the test as root in the guest.
# The checks above work there too, and $modules is where the prebuilt sets are.
in_guest() {
	as_script "${!#}" >guest.bash
	lab "${@:1:$#-1}" run guest.bash
}

# in_private_root FUNCTION: likewise in the row's root, outside the guest, free to mount.
in_private_root() {
	as_script "$1" >private.bash
	lab exec unshare --user --map-root-user --mount bash private.bash
}

# In the guest, for files that are read while they grow, which can lose a write on 9p.
work_in_memory() {
	mkdir -m 777 /tmp/work && cd /tmp/work
	trap 'cp -r . /out' EXIT
}

# serve [CMPEER OPTION]... ADDRESS PORT: in the guest, starts a listener at the peer as $!.
serve() {
	rm -f /run/ready
	fabric peer cmpeer listen --ready /run/ready "$@" &
	await test -e /run/ready
}

# connect_fully PORT: one connection to the peer. It is closed only once both ends are
# established, since a DREQ can overtake the RTU.
connect_fully() {
	local server
	serve --count 1 198.51.100.2 "$1" >/run/served
	server=$!
	rm -f /run/held
	cmpeer connect --hold --ready /run/held 198.51.100.2 "$1" >&2 &
	await sh -c 'test -e /run/held && grep -q ^established /run/served'
	kill $! && wait $! $server
}

# words_of KIND FILE: the words of its first finding of this kind, with N for each number.
words_of() {
	sed 's/\\-/-/g' "$2" | sed -n "/^$1: /,\$ { /^\(\$\|\`\|[.]fi\)/q; p; }" |
		sed -E 's/0x[0-9a-f]+|[0-9]+/N/g' | tr -s ' \n' '\n'
}

# is_shown PAGE KIND FILE: the page's sample of this kind is the one that ibtap has printed.
is_shown() {
	same "$1 shows a real $2" "$(words_of "$2" "$src/$1")" "$(words_of "$2" "$3")"
}

# value KEY <DPRINT LINES
value() {
	sed -n "s/.* $1=\\([^ ]*\\).*/\\1/p"
}
