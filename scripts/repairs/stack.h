/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * For SystemTap's runtime. It skips a hit if the stack pointer modulo THREAD_SIZE is below
 * MINSTACKSPACE, but x86's interrupt stacks are aligned only to a page. They end at a guard page.
 */
#if defined(CONFIG_X86_64) && defined(CONFIG_VMAP_STACK)

static const unsigned long ofed_least_stack = MINSTACKSPACE;

static __always_inline bool ofed_stack_is_short(void)
{
	unsigned long sp = current_stack_pointer, room = sp - (unsigned long)current->stack;
	unsigned int level;
	pte_t *below;

	if (likely(room < THREAD_SIZE))
		return room < ofed_least_stack;
	if (offset_in_page(sp) >= ofed_least_stack)
		return false;
	below = lookup_address(sp - ofed_least_stack, &level);
	return !below || !pte_present(*below);
}

/* SystemTap adds the size of struct thread_info, so its comparison always holds, or never. */
#undef MINSTACKSPACE
#define MINSTACKSPACE (ofed_stack_is_short() ? THREAD_SIZE : -sizeof(struct thread_info))

#endif
