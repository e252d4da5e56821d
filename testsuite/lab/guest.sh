# shellcheck shell=bash disable=SC2154
# Boots a row's kernel in QEMU and judges the run. Sourced by lab.

readonly GUEST_FAILED=125
readonly KERNEL_TROUBLE='WARNING: |BUG[: ]|Oops|Kernel panic|general protection|blocked for more than|detected stall|Call Trace:'

share() {
	qemu+=(-virtfs "local,mount_tag=$1,path=${2//,/,,},security_model=none,multidevs=remap${3-}")
}

port() {
	qemu+=(-chardev "file,id=$1,path=/dev/fd/$2" -device "virtserialport,chardev=$1,name=$1")
}

prepare_qemu() {
	local guest_root=$root console=ttyS0 board=() kernel
	if [[ $machine == aarch64 ]]; then
		# With pointer authentication, as servers have it, but by an algorithm that is quick to emulate.
		guest_root=$root/guest console=ttyAMA0 board=(-machine virt -cpu "max,pauth-impdef=on")
	fi
	kernel=$root/boot/vmlinuz-$(kernel_release)
	[[ -e $kernel ]] || kernel=$root/lib/modules/$(kernel_release)/vmlinuz

	local cmdline="console=$console loglevel=5 panic=-1 oops=panic softlockup_panic=1"
	cmdline+=" mitigations=off tsc=reliable no_timer_check cryptomgr.notests init_on_alloc=0"
	# At the same addresses, programs start a third faster under emulation.
	cmdline+=" norandmaps $append"

	# With a thread for each CPU, QEMU now and then runs code that the kernel is patching.
	qemu=("qemu-system-$machine" "${board[@]}" -nodefaults -display none -no-reboot -nic none
		-accel "${IBTAP_LAB_ACCEL:-tcg,thread=single}" -m "$memory" -smp "$cpus"
		-kernel "$kernel" -initrd "$row_dir/initramfs"
		-append "$cmdline" -serial "file:$out/.lab/console" -device virtio-serial-pci)
	# One instruction a nanosecond: the guest's clock then counts instructions.
	((!icount)) || qemu+=(-icount "shift=0,sleep=off")
	if [[ $listen$connect ]]; then
		local link=$listen$connect
		qemu+=(-netdev "stream,id=link,addr.type=unix,addr.path=${link//,/,,}${listen:+,server=on}"
			-device "virtio-net-pci,netdev=link,romfile=${listen:+,mac=02:00:00:00:00:01}")
	fi
	# The guest switches the log itself, through QEMU's monitor.
	[[ ! $log ]] || qemu+=(-D "$log" -chardev "socket,id=monitor,path=${out//,/,,}/.lab/monitor,server=on,wait=off" -mon monitor
		-chardev "socket,id=switch,path=${out//,/,,}/.lab/monitor" -device "virtserialport,chardev=switch,name=monitor")
	share root "$guest_root" ,readonly=on
	share src "$src" ,readonly=on
	share build "$work" ,readonly=on
	share prefix "$prefix" ,readonly=on
	share out "$out"
}

guest_failed() {
	say "$1; from the kernel's log:"
	grep -Ea -m 1 -A 60 "$KERNEL_TROUBLE" <(kernel_log) >&2 || tail -n 60 "$out/.lab/console" >&2
	exit $GUEST_FAILED
}

# The console, less the warning with which older kernels report a stalled queue: tests cause those.
kernel_log() {
	sed '/WARNING: .* dev_watchdog+/,/---\[ end trace/d' "$out/.lab/console"
}

# Exits with the job's status, unless QEMU's STATUS or the kernel's log says worse.
judge_run() {
	! grep -Eaq "$KERNEL_TROUBLE" <(kernel_log) || guest_failed "the guest's kernel warned or crashed"
	(($1 != 124)) || guest_failed "the guest hung: no end after $timeout s"
	[[ -s $out/.lab/status ]] || guest_failed "the guest stopped before the script ended"
	exit "$(<"$out/.lab/status")"
}

run_guest() {
	local status=0
	prepare_qemu
	port stdout 3
	port stderr 4
	# Pipes, since QEMU would truncate a file that our output is appended to.
	{
		timeout --foreground "$timeout" "${qemu[@]}" </dev/null 4>&1 >&2 | cat >&2
	} 3>&1 | cat || status=$?
	judge_run $status
}

open_shell() {
	local status=0
	[[ $machine == x86_64 ]] || bad_usage "the row $row has no serial port to spare for a shell"
	prepare_qemu
	"${qemu[@]}" -chardev stdio,id=shell,signal=off -serial chardev:shell || status=$?
	judge_run $status
}
