# shellcheck shell=bash
# Other builds of the row's drivers, as a vendor or an upgrade brings them. For the guest,
# or a private root.

build_id() {
	readelf -n "$1" | sed -n 's/.*Build ID: //p'
}

debug_file() {
	find "/usr/lib/debug/lib/modules/$RELEASE" -name "$1.ko"
}

# other_build DRIVER: prints the unstripped module, with another build ID.
other_build() {
	ID=$(build_id "$(debug_file "$1")") perl -0777 -pe '$id = pack "H*", $ENV{ID}; s/\Q$id/reverse $id/e' "$(debug_file "$1")"
}

# probes_build MODULE DRIVER: was the SystemTap module compiled for this build of the driver?
probes_build() {
	od -An -v -tx1 "$1" | tr -d ' \n' | grep -F "$(build_id "$2")" >/dev/null
}

# Replaces the kernel's modules with a copy of the InfiniBand ones.
writable_modules() {
	local tree=/lib/modules/$RELEASE copy=/tmp/modules link
	mkdir -p $copy/kernel/drivers
	cp -r "$tree/kernel/drivers/infiniband" $copy/kernel/drivers
	cp "$tree"/modules.* $copy
	for link in build source; do
		ln -s "$(realpath "$tree/$link")" $copy/$link
	done
	mount --bind $copy "$tree"
}
