# shellcheck shell=bash
# Makes a row's Debian root and initramfs in the cache. Sourced by lab.

make_root() {
	local packages
	packages=$(sed 's/#.*//' "$lab/packages" | xargs)
	say "making a Debian $suite root in $row_dir (once; about 1.5 GB to fetch)"
	rm -rf "$root"
	mkdir -p "$root"
	# A tar stream leaves the files ours, whichever mode mmdebstrap picks.
	# The hook travels as text, since its user may have no access to our files.
	# shellcheck disable=SC2016 # the hook's shell expands $1
	ADD_KERNEL=$(<"$lab/add-kernel") mmdebstrap --variant=apt --include="$packages" \
		--aptopt='Acquire::Retries "3"' \
		--dpkgopt='path-exclude=/usr/share/doc/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		--customize-hook='bash -c "$ADD_KERNEL" add-kernel "$1"' "$suite" - |
		tar -x -C "$root" --no-same-owner --exclude='./dev/*'
	mkdir "$root"/{src,build,out}
}

make_initramfs() {
	in_root /src/testsuite/lab/make-initramfs "$(kernel_release)" >"$row_dir/initramfs"
}

# Runs MAKER unless it has already run with these very INPUTS.
remake() {
	local maker=$1 stamp=$row_dir/$1.stamp digest
	shift
	digest=$(cd "$lab" && cat "$@" | sha256sum)
	[[ -e $stamp && $(<"$stamp") == "$digest" ]] && return
	rm -f "$stamp"
	"$maker"
	echo "$digest" >"$stamp"
}

set_up_row() {
	mkdir -p "$row_dir" "$work/prefix"
	{
		flock 9
		remake make_root packages add-kernel
		remake make_initramfs "$row_dir/make_root.stamp" make-initramfs guest/init
	} 9>"$row_dir/lock"
}
