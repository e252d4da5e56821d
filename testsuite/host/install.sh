# shellcheck shell=bash source=testsuite/lib.sh
# The build as a user or a packager meets it, on a host that cannot build modules.
. "$(dirname "$0")/../lib.sh"

"$host_build/source/configure" --prefix="$PWD/prefix" --with-kernel=0.0-none >configure.txt 2>&1
has "configure says why there will be no modules" configure.txt \
	"modules will be built, since (stap is|the headers of kernel 0.0-none are) not installed"
mkdir -p prefix/share/systemtap/tapset/linux
touch prefix/share/systemtap/tapset/linux/{ofed.stpm,ofed_runtime.stp}
make install CFLAGS=-O0 >&2
empty "make install takes an earlier version's tapset away" find prefix -name ofed.stpm -o -name ofed_runtime.stp
for file in bin/ofed-stap bin/ibtap share/systemtap/tapset/linux/ofed_cm.stp share/man/man5/stapprobes.ofed.5 \
	share/man/man1/ofed-stap.1 share/man/man3/probe::ib_cm.state_change.3stap \
	share/man/man3/function::ib_cm_state_num2str.3stap share/doc/ibtap/examples/cm_states.stp; do
	check "make install gives $file" test -s "prefix/$file"
done
has "the installed ofed-stap names the installed tapset" prefix/bin/ofed-stap "'$PWD/prefix/share/systemtap/tapset'"
man -M prefix/share/man probe::ib_cm.state_change >page.txt
has "a probe's page lists its class's variables" page.txt 'dwell_ns:long'
man -M prefix/share/man stapprobes.ofed >overview.txt
has "the overview has each function's signature" overview.txt 'ib_wc_status_num2str:string\(n:long\)'
has "and each alias" overview.txt '^ *ib_ipoib.CM.ipoib_cm_send$'
make uninstall >&2
empty "make uninstall leaves no file" find prefix -type f
check "make distcheck" make distcheck CFLAGS=-O0 DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0
tar -tf ibtap-*.tar.gz | cut -d/ -f2- | sort >packed.txt
env -C "$host_build/source" find completion debian runtime tapset ibtap scripts examples man docs testsuite -type f | sort >sources.txt
empty "the tarball has all sources" comm -13 packed.txt sources.txt

mkdir bare && cd bare
PKG_CONFIG_LIBDIR=/nonexistent "$host_build/source/configure" --prefix="$PWD/prefix" --with-kernel=no --disable-command >&2
make install CFLAGS=-O0 >&2
same "--disable-command needs none of its libraries, and installs the rest" \
	"$(ls prefix/bin) $(ls prefix/share/man/man5)" "ofed-stap stapprobes.ofed.5"
