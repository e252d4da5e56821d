# shellcheck shell=bash source=testsuite/lib.sh
# The RPM packages: built from the tarball, linted, installed and run. All is on Debian 12, whose
# rpm knows of no other package, so their dependencies are not put to the test.
. "$(dirname "$0")/../lib.sh"
# shellcheck source=testsuite/matrix/root.bash
. "$src/testsuite/matrix/root.bash"

build() {
	cd /tmp
	cp -r /out/source . && cd source
	{ autoreconf -i && ./configure --with-kernel=no && make dist; } >&2
	rpmbuild -ta --nodeps --define '_rpmdir /out' --define '_srcrpmdir /out' ibtap-*.tar.gz >&2
	mv /out/*/*.rpm /out
}

lint() {
	check "rpmlint has no error and no warning" rpmlint --strict --config /src/testsuite/matrix/rpmlint.toml ./*.rpm
}

# debian_files PACKAGE: of the files on standard input, those that the Debian package would take.
# dpkg gives it their folders too, and ibtap is the one that is always installed.
debian_files() {
	local folder=()
	[[ $1 != ibtap ]] || folder=(-e '^/usr/share/ibtap$')
	grep -E -e "^/($(paste -sd '|' "/src/debian/$1.install"))" "${folder[@]}"
}

install_packages() {
	local package advice
	rpm -i --force-debian --nodeps ./*.noarch.rpm ./*."$(uname -m)".rpm >&2
	same "the packages have the command's version" "$(rpm -q --qf '%{NAME} %{VERSION}' ibtap)" "$(ibtap --version)"
	rpm -ql ibtap ibtap-tapset | sort >files.txt
	for package in ibtap ibtap-tapset; do
		same "$package has the files of the Debian package" \
			"$(rpm -ql $package | grep -vE '^/usr/(share/(doc|licenses)/ibtap(-[0-9.]+)?|lib/.build-id)(/|$)' | sort)" \
			"$(debian_files $package <files.txt)"
	done
	empty "ibtap needs no compiler" found -E '^(gcc|make|binutils|systemtap)( |$)' <(rpm -qR ibtap)

	# Under this personality the row's kernel is a later one than the running one, as after an upgrade.
	advice=$(setarch --uname-2.6 ibtap doctor run | sed -n 's/.*fix: sudo \(.*--kernel.*\)/\1/p') || true
	same "after an upgrade of the kernel, doctor advises one command" "$advice" "ibtap build --kernel '$RELEASE' --install"
	eval "$advice cm" >&2
}

guest() {
	fabric roce
	ibtap record -o /tmp/run.dat cm -- fabric rping
	same "the module that it builds records both ends established" "$(ibtap report /tmp/run.dat | count new_state=ESTABLISHED -)" 2
	same "by the package's command" "$(command -v ibtap)" /usr/bin/ibtap
	setpriv --reuid 65534 --regid 65534 --clear-groups sh -c 'staprun -V; ibtap doctor run' >user.txt 2>&1 || true
	same "an ordinary user may not run staprun, and is not told to install it" \
		"$(found -o 'staprun.*' user.txt) $(count 'only root can trace' user.txt)" "staprun: Permission denied 1"
}

"$src/testsuite/copy-sources" source
root_with rpm,rpmlint,file
inside build
inside lint
inside install_packages
in_guest --root "$root" --cpus 1 guest
