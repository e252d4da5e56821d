# shellcheck shell=bash source=testsuite/lib.sh
# The packages that doctor names on other distributions. Their os-release and module trees are made up.
# Slow: unless rows are named, it runs on debian13 alone.
. "$(dirname "$0")/../lib.sh"

# doctor OS-RELEASE ARG...: as an ordinary user, who has only the programs in ./bin.
doctor() {
	tr ';' '\n' <<<"$1" >os-release
	unshare --map-user 1000 env PATH="$PWD/bin" /usr/local/bin/ibtap doctor "${@:2}" >doctor.txt || (($? == 1))
}

# advises OS-RELEASE RELEASE EXPECTED: for SystemTap, the headers, the debug info and the drivers.
advises() {
	doctor "$1" --kernel "$2"
	same "$1, $2" "$(sed -n 's/.*fix: sudo //p' doctor.txt | grep -vE ' (make|binutils)$')" "$3"
}

package_names() {
	while read -r release kernel version; do
		advises "$rocky" "$release" "dnf install systemtap-devel
dnf install $kernel-devel-$version
dnf debuginfo-install $kernel-$version
dnf install $kernel-modules-$version"
	done <<-END
		5.14.0-362.8.1.el9_3.x86_64 kernel 5.14.0-362.8.1.el9_3.x86_64
		5.14.0-362.8.1.el9_3.x86_64+rt kernel-rt 5.14.0-362.8.1.el9_3.x86_64
		5.14.0-362.8.1.el9_3.aarch64+64k kernel-64k 5.14.0-362.8.1.el9_3.aarch64
		6.6.7+own-1.x86_64 kernel 6.6.7+own-1.x86_64
		4.18.0-513.5.1.rt7.307.el8_9.x86_64 kernel-rt 4.18.0-513.5.1.rt7.307.el8_9.x86_64
		5.15.0-200.131.27.el9uek.x86_64 kernel-uek 5.15.0-200.131.27.el9uek.x86_64
	END

	advises "$sles" 5.14.21-150500.55.65-default "zypper install systemtap
zypper install kernel-default-devel=5.14.21-150500.55.65
zypper --plus-content debug install \"\$(rpm -qf /boot/config-5.14.21-150500.55.65-default --qf '%{NAME}-debuginfo=%{VERSION}-%{RELEASE}')\"
zypper install kernel-default=5.14.21-150500.55.65"

	advises "$ubuntu" 5.15.0-91-generic "apt-get install systemtap
apt-get install linux-headers-5.15.0-91-generic
apt-get install linux-image-5.15.0-91-generic-dbgsym
apt-get install linux-modules-extra-5.15.0-91-generic"
	has "Ubuntu's ddebs need their key" doctor.txt 'install ubuntu-dbgsym-keyring'

	doctor ID=other --kernel 1.0-none
	same "an unknown distribution gets all three" "$(grep -A 3 'PROBLEM  stap' doctor.txt | awk 'NR > 1 { print $3 }' | xargs)" "apt-get dnf zypper"
}

vendor_drivers() {
	mkdir -p /lib/modules/1.0-none/extra
	gcc -r -x c -Wl,--build-id -o /lib/modules/1.0-none/extra/ib_cm.ko - <<<'int stripped;'
	touch /lib/modules/1.0-none/modules.{order,builtin,builtin.modinfo}
	depmod 1.0-none
	doctor "$ubuntu" --kernel 1.0-none
	sed -n '/ib_cm.ko is not installed/,/ note /p' doctor.txt >vendor.txt
	same "a vendor's stripped driver is to be built again, and has no -dbgsym" \
		"$(grep -oE 'without stripping|STRIP_MODS=no|MLNX_KO_NO_STRIP=1|dbgsym' vendor.txt | xargs)" "without stripping STRIP_MODS=no MLNX_KO_NO_STRIP=1"
	doctor "$rocky" --kernel 1.0-none
	has "its RPM has a -debuginfo" doctor.txt 'fix: install the -debuginfo RPM .*rpm -qf .*/extra/ib_cm.ko'
}

running() {
	doctor "$sles" run
	has "a missing staprun is named" doctor.txt 'fix: sudo zypper install systemtap-runtime$'
	same "a kernel without modules gets one command for all sets" "$(found 'ibtap build' doctor.txt | xargs)" "fix: sudo ibtap build --install"
	install -m 010 /dev/null bin/staprun
	doctor "$sles" run
	empty "a staprun that only its group may run is installed" found staprun doctor.txt
}

# next_are WHAT EXPECTED INSTALLED...
next_are() {
	local release
	rm -rf /lib/modules/999*
	for release in "${@:3}"; do mkdir -p "/lib/modules/$release/kernel"; done
	mkdir /lib/modules/999.99-removed
	doctor "$rocky" run
	same "$1" "$(sed -n "s/.*fix: sudo ibtap build --kernel '\(.*\)' --install$/\1/p" doctor.txt | xargs)" "$2"
}

next_kernels() {
	next_are "the newest kernel is to be built for before the reboot" 999.10-new 999.{9,10}-new 1.0-old "$(uname -r)"
	next_are "an update follows its release's first kernel" 999.18.0-553.16.1.el8_10.x86_64 999.18.0-553{,.8.1,.16.1}.el8_10.x86_64
	next_are "so does a rebuild" 999.12.43+deb13+1-amd64 999.12.43+deb13{,+1}-amd64
	next_are "each flavour has its newest" "999.1.0-59-amd64 999.1.0-59-rt-amd64" 999.1.0-{9,59}-{,rt-}amd64
}

scenes() {
	local rocky='ID="rocky";ID_LIKE="rhel centos fedora"' sles='ID="sles";ID_LIKE="suse"' ubuntu='ID=ubuntu;ID_LIKE=debian'
	mkdir bin
	touch os-release
	mount --bind os-release /etc/os-release
	mount -t tmpfs none /lib/modules
	package_names
	vendor_drivers
	running
	next_kernels
}
in_private_root scenes
