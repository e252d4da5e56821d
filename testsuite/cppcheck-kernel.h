/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What cppcheck has to know of the kernel's macros, which it does not see. */
#define list_for_each_entry(pos, head, member) for (pos = first_of(head); pos; pos = next_of(pos))
#define list_for_each_entry_safe(pos, n, head, member) \
	for (pos = first_of(head), n = next_of(pos); pos; pos = n)
#define hlist_for_each_entry list_for_each_entry
#define hlist_for_each_entry_rcu_notrace list_for_each_entry
#define for_each_possible_cpu(cpu) for (cpu = 0; cpu < cpu_count(); cpu++)
#define INIT_RDMA_OBJ_SIZE(type, ours, member) .size_##type = 1
#define __stringify(x) #x
#define __PASTE(a, b) a##b
#define __always_inline inline
#define __maybe_unused
#define __force
