# shellcheck shell=bash source=testsuite/lib.sh
# Each way to install, in a new Debian 12 root that is then booted. The clone is of HEAD.
. "$(dirname "$0")/../lib.sh"

release=$(lab exec printenv RELEASE)
row_root=${IBTAP_LAB_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ibtap-lab}/debian12/root
roots=$(mktemp -d "$row_root-new.XXXXXX")
trap 'rm -rf "$roots"' EXIT
for_the_lab='busybox-static kmod mount procps iproute2 rdmacm-utils ibverbs-providers man-db'
# The README's own list. The kernel's packages are gigabytes, so the row lends its copy.
from_readme=$(sed -n '/^sudo apt-get install autoconf/,/[^\\]$/p' "$src/README" | tr -s ' ' '\n' | grep -xE '[a-z0-9-]+' | tail -n +4 | xargs)

# new_root NAME PACKAGES [DEB]...
new_root() {
	local root=$roots/$1 deb hooks=()
	for deb in "${@:3}"; do hooks+=(--customize-hook="upload $deb /tmp/$deb"); done
	((!${#hooks[@]})) || hooks+=(--customize-hook='chroot "$1" sh -c "apt-get install -y --no-install-recommends /tmp/*.deb"')
	mkdir -p "$root"/{src,build,out}
	mmdebstrap --quiet --variant=apt --include="$for_the_lab $2" "${hooks[@]}" bookworm - |
		tar -x -C "$root" --no-same-owner --exclude='./dev/*'
	cp -alf "$row_root/boot/." "$root/boot"
	mkdir -p "$root/lib/modules/$release"
	cp -al "$row_root/lib/modules/$release"/{kernel,modules.*} "$root/lib/modules/$release"
	[[ $2 != *linux-headers* ]] || cp -alf "$row_root/usr/lib/debug" "$root/usr/lib"
}

inside() {
	lab --root "$roots/$1" exec bash -ec "$2" >&2
}

one_liner() {
	ofed-stap "$@" -e 'probe ib_cm.state_change { printf("%s -> %s\n", old_state_str, new_state_str) }' -c "sh -c 'fabric rping'"
}

# stap's cache is filled outside the guest, where compiling is ten times as fast.
typed() {
	local way=$1
	export SYSTEMTAP_DIR=/out/cache
	fabric roce
	# The whole examination takes minutes in the guest, so it is made once.
	check "$way: doctor finds no problem" ibtap doctor "${@:2}"
	one_liner -v >/tmp/states.txt
	same "$way: the one-liner shows both ends established" "$(count ' -> ESTABLISHED$' /tmp/states.txt)" 2
	man stapprobes.ofed >/tmp/page.txt
	has "$way: man stapprobes.ofed" /tmp/page.txt 'ib_cm.state_change'
}

works() {
	rm -rf cache
	inside "$1" "$(declare -f one_liner); export SYSTEMTAP_DIR=/out/cache; one_liner -p4; ibtap doctor --kernel $release"
	in_guest --root "$roots/$1" --cpus 1 --timeout 3000 "typed $*"
}

new_root clone "$from_readme linux-headers-$release debhelper dpkg-dev libcmocka-dev build-essential"
git clone -q "$src" clone
inside clone "cd clone; autoreconf -i && ./configure --prefix=/usr/local --with-kernel=$release && make && make install
	make dist && cp ibtap-*.tar.gz .. && make distclean && dpkg-buildpackage -b --no-sign"
rm -rf clone
works clone run

new_root tarball "${from_readme/autoconf automake /} linux-headers-$release"
inside tarball "tar -xf ibtap-*.tar.gz; cd ibtap-*/; ./configure --prefix=/usr --with-kernel=$release && make && make install"
rm -rf ibtap-*/
works tarball run

new_root packages "linux-headers-$release" ibtap_*.deb ibtap-tapset_*.deb
inside packages "ibtap build --kernel $release --install"
works packages

new_root runtime '' ibtap_*.deb
cp -r "$roots/packages/usr/lib/ibtap" "$roots/runtime/usr/lib"
runtime() {
	empty "runtime: the root has no compiler and no debug info" \
		find /usr ! -type d -regextype egrep -regex '/usr/(bin/(gcc|cc|make|stap)|(lib/debug|src)/.*)'
	fabric roce
	check "runtime: doctor finds that it can run modules" ibtap doctor run
	ibtap record -o /tmp/run.dat cm -- fabric rping
	same "runtime: a recording shows both ends established" "$(ibtap report /tmp/run.dat | count new_state=ESTABLISHED -)" 2
}
in_guest --root "$roots/runtime" --cpus 1 runtime
