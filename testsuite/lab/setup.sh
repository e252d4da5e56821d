# shellcheck shell=bash disable=SC2154
# Makes a row's Debian root and initramfs in the cache. Sourced by lab.

make_root() {
	local packages hook options=()
	packages=$(sed 's/#.*//' "$lab/packages" | xargs -n 1 | grep -vxF "$(printf '%s\n' "${without[@]}")" | xargs)
	# A hook travels as text, since its user may have no access to our files.
	for hook in "${hooks[@]}"; do
		export "HOOK_${hook//-/_}=$(<"$lab/hooks/$hook")"
		options+=(--customize-hook="bash -c \"\$HOOK_${hook//-/_}\" $hook \"\$1\"")
	done
	say "making a Debian $suite root in $row_dir (once; about 1.5 GB to fetch)"
	rm -rf "$root"
	mkdir -p "$root"
	# A tar stream leaves the files ours, whichever mode mmdebstrap picks.
	mmdebstrap --variant=apt --include="$packages" \
		--aptopt='Acquire::Retries "3"' \
		--dpkgopt='path-exclude=/usr/share/doc/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		"${options[@]}" "$suite" - |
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
		remake make_root packages "${hooks[@]/#/hooks/}"
		((!boots)) || remake make_initramfs "$row_dir/make_root.stamp" make-initramfs guest/init
	} 9>"$row_dir/lock"
}
