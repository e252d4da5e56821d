# shellcheck shell=bash source=testsuite/lib.sh
# ibtap doctor on a build host. Each fault is made in a private view of the row's root.
# Slow: unless rows are named, it runs on debian13 alone.
. "$(dirname "$0")/../lib.sh"
# shellcheck source=testsuite/modules.sh
. "$src/testsuite/modules.sh"

# doctor NAME: writes the report and the exit status to NAME.txt.
doctor() {
	ibtap doctor --kernel "$RELEASE" >"$1.txt" 2>&1 || echo "status $?" >>"$1.txt"
}

healthy() {
	doctor healthy
	same "a healthy host has no problem" "$(count 'PROBLEM|status' healthy.txt) $(tail -n 1 healthy.txt)" \
		"0 This host can compile scripts."
	has "a trivial probe has been compiled" healthy.txt 'ok +a trivial probe compiles'
	same "every driver is found, whatever its file is called" \
		"$(sed -nE 's/.*ok +(the debug info of )?([a-z0-9_]+) is (in|built into) .*/\2/p' healthy.txt | sort)" \
		"$(awk '$1 == "driver" { print $2 }' /src/tapset/*/*.def |
			xargs modinfo -k "$RELEASE" -F name 2>modinfo.err | sort)"
	same "and only those that the kernel lacks are called absent" \
		"$(sed -nE 's/.*the optional driver (.*) is not installed/\1/p' healthy.txt | sort)" \
		"$(sed -nE 's/.*Module (.*) not found.*/\1/p' modinfo.err | sort)"
	local lacking=none
	[[ $RELEASE != 5.10.* ]] || lacking='ib_verbs.completion_error needs sunrpc:svc_xprt_deferred_close'
	same "what the kernel lacks of points and members: $lacking" \
		"$(sed -nE '/events (may be )?missing/ { s/^ *note +|, which.*//g; p }' healthy.txt | grep . || echo none)" "$lacking"
	same "all enums of the drivers are compared" "$(awk '/ok .* enums of/ { n += $2 } END { print n }' healthy.txt)" \
		"$(cat /src/tapset/*/*.def | count '^enum [^ ]* [^ ]* [a-z_]*:' -)"
}

no_headers() {
	mount -t tmpfs none /usr/src
	doctor no_headers
	has "missing headers are named" no_headers.txt "PROBLEM +the headers of Linux .* are not installed"
	same "with apt's command alone" "$(sed -n 's/.*fix: //p' no_headers.txt)" "sudo apt-get install linux-headers-$RELEASE"
	has "and the status is 1" no_headers.txt '^status 1'
	ibtap build --kernel "$RELEASE" cm 2>build.txt || true
	same "build gives the same reason" "$(sed 's/^ibtap: //' build.txt)" "$(grep -A1 PROBLEM no_headers.txt | cut -c12-)"
}

no_debug_info() {
	mount -t tmpfs none /usr/lib/debug
	doctor no_debug_info
	same "missing debug info is named for the kernel and each driver" "$(count 'PROBLEM.*debug info.*not installed' no_debug_info.txt)" \
		$(($(cat /src/tapset/*/*.def | count '^driver .* (needed|shared)$' -) + 1))
	has "for an optional one it is only a note" no_debug_info.txt 'note +the optional driver ib_umad cannot be traced without'
	same "with its package" "$(sed -n 's/.*fix: //p' no_debug_info.txt | sort -u)" "sudo apt-get install linux-image-$RELEASE-dbg"
	printf 'ID="rocky"\nID_LIKE="rhel centos fedora"\n' >os-release
	mount --bind os-release /etc/os-release
	doctor rocky
	same "or with dnf's command" "$(sed -n 's/.*fix: //p' rocky.txt | sort -u)" "sudo dnf debuginfo-install kernel-$RELEASE"
}

stale_debug_info() {
	local real
	real=$(debug_file ib_cm)
	other_build ib_cm >stale.ko
	mount --bind stale.ko "$real"
	doctor stale
	has "debug info of another build is named, with the module's build ID" stale.txt \
		"PROBLEM .*/ib_cm.ko is of another build of ib_cm, whose build ID is $(modinfo -k "$RELEASE" -n ib_cm | xargs xz -dcf >real.ko && build_id real.ko)"
	same "and nothing else is" "$(count PROBLEM stale.txt)" 1
}

vendor_modules() {
	local tree=/lib/modules/$RELEASE
	writable_modules
	mkdir -p "$tree/updates/dkms"
	other_build ib_cm >vendor.ko
	strip -g -o stripped.ko vendor.ko
	xz -0 <stripped.ko >"$tree/updates/dkms/ib_cm.ko.xz"
	depmod "$RELEASE" 2>/dev/null
	doctor stripped
	has "a compressed module in updates/ is not taken for the kernel's own" stripped.txt \
		'PROBLEM +the debug info of .*/updates/dkms/ib_cm.ko.xz is not installed'
	has "and is to be built again" stripped.txt 'fix: build that driver again without stripping it'
	xz -0 <vendor.ko >"$tree/updates/dkms/ib_cm.ko.xz"
	doctor vendor
	has "its own debug info is found" vendor.txt 'ok +the debug info of ib_cm is in .*/updates/dkms/ib_cm.ko.xz'
	check "and scripts are compiled for it" probes_build \
		"$(ofed-stap -p4 -e 'probe module("ib_cm").function("ib_send_cm_req") { println(pp()) }')" vendor.ko
}

# Debug info in which enums have other values; it is read, but never loaded.
other_enums() {
	local tree=/lib/modules/$RELEASE
	writable_modules
	mkdir -p "$tree/updates" /tmp/infiniband
	cat >/tmp/infiniband/cm.c <<-'END'
		enum ib_cm_state { IB_CM_IDLE, IB_CM_REQ_SENT, IB_CM_SOMETHING, IB_CM_NEW = 99 } state;
		enum ib_cm_lap_state { IB_CM_LAP_UNINIT } lap_state;
	END
	gcc -g -r -Wl,--build-id -o "$tree/updates/ib_cm.ko" /tmp/infiniband/cm.c
	depmod "$RELEASE" 2>/dev/null
	doctor enums
	same "each enumerator that differs is named" "$(grep -E 'PROBLEM|note .*IB_CM_' enums.txt | xargs -L 1)" \
		"PROBLEM IB_CM_REQ_SENT is 1 in this ib_cm, but 2 to ibtap
PROBLEM IB_CM_SOMETHING is 2 in this ib_cm, which ibtap would show as REQ_SENT
note ib_cm has IB_CM_NEW, which ibtap shows as UNKNOWN(99)"
}

lacking_function() {
	writable_modules
	mkdir "/lib/modules/$RELEASE/updates"
	other_build ib_cm | sed 's/ib_send_cm_mra/ib_send_cm_xyz/g; s/remote_qpn/remote_xyz/g' >"/lib/modules/$RELEASE/updates/ib_cm.ko"
	depmod "$RELEASE" 2>/dev/null
	doctor lacking
	same "an alias that does not resolve is named, and one that needs its function; neither is a problem" \
		"$(comm -13 <(sort healthy.txt) <(sort lacking.txt) | grep -E 'note|PROBLEM|status' | xargs -L 1)" \
		"note ib_cm has no cm_id_private.remote_qpn, so values may be unknown and events missing
note ib_cm.ib_send_cm_mra does not resolve; it drops out of wildcards and sets
note ib_cm.state_change needs ib_send_cm_mra|ib_prepare_cm_mra, which this kernel lacks, so events may be missing"
	ofed-stap -p2 /src/tapset/sets/cm.stp >set.txt
	same "the set does without it" "$(grep -oE '^module..ib_cm...function..ib_send_cm_(mra|rtu)' set.txt | cut -d'"' -f4 | sort -u)" ib_send_cm_rtu
}

no_ipoib() {
	writable_modules
	rm -r "/lib/modules/$RELEASE/kernel/drivers/infiniband/ulp"
	depmod "$RELEASE" 2>/dev/null
	doctor no_ipoib
	same "a kernel without IPoIB is no problem" "$(count 'note .* no driver ib_ipoib|PROBLEM|status' no_ipoib.txt)" 1
}

broken_compiler() {
	printf '#!/bin/sh\necho "no such compiler today" >&2\nexit 1\n' >gcc
	chmod +x gcc
	mount --bind gcc "$(realpath "$(command -v gcc)")"
	doctor no_compiler
	has "a probe that does not compile is a problem" no_compiler.txt 'PROBLEM +a trivial probe does not compile'
	has "and the compiler's words are shown" no_compiler.txt '\| no such compiler today'
}

for scene in healthy no_headers no_debug_info stale_debug_info vendor_modules other_enums lacking_function no_ipoib broken_compiler; do
	in_private_root $scene
done
