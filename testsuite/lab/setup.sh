# shellcheck shell=bash disable=SC2154
# Makes a row's Debian root and initramfs in the cache. Sourced by lab.

make_root() {
	local packages hook options=()
	packages=$(sed 's/#.*//' "$lab/packages" | xargs -n 1 | grep -vxF "$(printf '%s\n' "${without[@]}")" | xargs)
	[[ ! $systemtap ]] || options+=(--customize-hook="sync-in ${row_dir@Q}/systemtap /var/tmp")
	export LAB_PACKAGES=$packages
	# A hook travels as text, since its user may have no access to our files.
	for hook in "${hooks[@]}"; do
		export "HOOK_${hook//-/_}=$(<"$lab/hooks/$hook")"
		options+=(--customize-hook="bash -c \"\$HOOK_${hook//-/_}\" $hook \"\$1\"")
	done
	say "making a Debian $suite root in $row_dir (once; about 1.5 GB to fetch)"
	rm -rf "$root"
	mkdir -p "$root"
	# A tar stream leaves the files ours, whichever mode mmdebstrap picks.
	mmdebstrap --variant=apt --include="$packages ${with[*]}" \
		--aptopt='Acquire::Retries "3"' \
		--dpkgopt='path-exclude=/usr/share/doc/*' \
		--dpkgopt='path-exclude=/usr/share/locale/*' \
		"${options[@]}" "$suite" - |
		tar -x -C "$root" --no-same-owner --exclude='./dev/*'
	mkdir "$root"/{src,build,out}
}

make_initramfs() {
	local busybox=()
	[[ $machine == x86_64 ]] || busybox=(--ro-bind "$root/guest/bin/busybox" /bin/busybox)
	in_root "${busybox[@]}" /src/testsuite/lab/make-initramfs "$(kernel_release)" >"$row_dir/initramfs"
}

# With the caller's own apt: its mirror, its keys and its checks. Only the lists are ours.
download_systemtap() (
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	cd "$scratch" && mkdir -p lists/partial parts || exit
	echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $systemtap main" >sources.list
	apt=(apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o "Dir::Etc::SourceParts=$PWD/parts"
		-o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD")
	"${apt[@]}" --error-on=any update >&2 &&
		"${apt[@]}" download systemtap{,-common,-runtime}/"$systemtap" >&2 && mv ./*.deb "$1"
)

# For a kernel that is too new for its release's SystemTap. Without one the row does not boot.
get_systemtap() {
	local kept=$row_dir/systemtap named=()
	mkdir -p "$kept"
	if [[ ${IBTAP_LAB_SYSTEMTAP-} ]]; then
		named=("$IBTAP_LAB_SYSTEMTAP"/systemtap{,-common,-runtime}_*.deb)
		ls "${named[@]}" >/dev/null || bad_usage "IBTAP_LAB_SYSTEMTAP names a folder without SystemTap's three packages"
		((!want_build)) || { rm -f "$kept"/*.deb && cp "${named[@]}" "$kept"; }
	elif ((want_build)) && [[ -z $(ls "$kept") ]] && ! download_systemtap "$kept"; then
		say "apt cannot fetch SystemTap from Debian $systemtap, so the row $row will not boot;" \
			"IBTAP_LAB_SYSTEMTAP can name a folder that has its packages"
	fi
	[[ $(ls "$kept") ]] || boots=0
	ls "$kept" >"$row_dir/systemtap.list"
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
	mkdir -p "$row_dir"
	{
		flock 9
		[[ ! $systemtap ]] || get_systemtap
		remake make_root packages "${hooks[@]/#/hooks/}" ${systemtap:+"$row_dir/systemtap.list"}
		# What was built in an earlier root may be for another kernel of the same name.
		if ((want_build)) && [[ $row_dir/make_root.stamp -nt $work/lock ]]; then
			rm -rf "$work"
			install -D -m 644 /dev/null "$work/lock"
		fi
		mkdir -p "$work/prefix"
		((!boots)) || remake make_initramfs "$row_dir/make_root.stamp" make-initramfs guest/init
	} 9>"$row_dir/lock"
}
