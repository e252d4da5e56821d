# shellcheck shell=bash source=testsuite/lib.sh
# Every alias with every variable, every set and every example, as far as pass 2.
. "$(dirname "$0")/../lib.sh"

# resolves WHAT ARG...: stap may warn only that it finds no System.map, or that a
# wildcard leaves out the return of a function which this kernel has inlined.
resolves() {
	local status=0
	lab exec ofed-stap -p2 "${@:2}" >resolved.txt 2>warnings.txt || status=$?
	grep -a " pc=" resolved.txt >>points.txt || true
	same "$1" "$status $(grep -vE 'function symbol table missing|return of [0-9]+ inlined' warnings.txt)" "0 "
}

lab exec ibtap list | cut -d' ' -f1 | grep -v '\.return$' | sort >aliases.txt
lab exec ofed-stap -L "$(sed 's/$/?/; p; s/?/.return?/' aliases.txt | paste -sd,)" 2>/dev/null | sort -u >listing.txt
cut -d' ' -f1 listing.txt | sort | comm -13 - aliases.txt >absent.txt
sed 's/^/# not in this kernel: /' absent.txt
# The names in the debug info, of inlined functions too.
lab exec bash -c 'for file in /lib/modules/*/build/vmlinux /usr/lib/debug/lib/modules/*/kernel/drivers/infiniband/*/{,ipoib/}ib_*.ko; do
	[[ ! -e $file ]] || $MACHINE-linux-gnu-objcopy --decompress-debug-sections --dump-section .debug_str=/dev/stdout "$file" /dev/null; done | cat' |
	tr '\0' '\n' | grep -axFf <(sed 's/.*\.//' aliases.txt) | sort -u >named.txt
check "the debug info names $(wc -l <named.txt) of the aliases' functions" grep -qx ipoib_send named.txt
# mlx5's events are not named after functions.
sed '/^ib_mlx5/d; s/.*\.//' absent.txt >absent_functions.txt
empty "and none of an absent alias" found -xFf named.txt absent_functions.txt

awk '{
	printf "probe %s {", $1
	for (i = 2; i <= NF && $i !~ /^[$]/; i++)
		if (sub(/:(long|string)$/, "", $i) && $i !~ /^_/)
			printf " print(%s);", $i
	print " }"
}' listing.txt >all.stp
resolves "$(wc -l <all.stp) aliases resolve, with $(grep -o 'print(' all.stp | wc -l) variables" all.stp
lab exec ofed-stap -v -p2 -e 'probe ib_ipoib.UD.ipoib_open {}' 2>&1 | grep '_ib_set_member.*IBT_MEMBER_' >members.txt
# Linux 6.13 has chained the neighbours in another way.
unused='neighbour_hash neigh_hash_table_hash_heads'
printf '%s\n' "$(lab exec printenv RELEASE)" 6.13 | sort -CV || unused='neighbour_next neigh_hash_table_hash_buckets'
same "each member in the .def files is there, but for the other kernels' table of neighbours" \
	"$(grep -v dwarf_cast members.txt | grep -oP 'IBT_MEMBER_\K[a-z_]*' | xargs)" "$unused"

for script in "$src"/tapset/sets/*.stp "$src"/examples/*.stp; do
	resolves "${script#"$src"/} resolves" "/src${script#"$src"}"
done

# A point further on in its own function, or in a .part of it, would fire twice for one call.
sed -nE 's/^module[^@]*function\("([^@]*)@.* pc=<[a-z_]*:([^+]*)\+([0-9]*)>.*/\1 \2 \3/p' points.txt | sort -u >places.txt
[[ ${IBTAP_LAB_ROW-} != builtin ]] || exit 0
has "stap says where its points are" places.txt '^ipoib_send '
empty "none of $(wc -l <places.txt) points in modules is the second half of a split function" \
	awk '($1 == $2 && $3) || ($2 ~ /\.(part|cold)/ && index($2, $1 ".") == 1)' places.txt
