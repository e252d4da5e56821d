// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Makes the kernel refuse memory and DMA mappings to IPoIB, which runs unchanged.
 * Debian's kernels have no fault injection of their own.
 */
#include <linux/dma-map-ops.h>
#include <linux/io.h>
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include "softib.h"

/* The data path runs with bottom halves off; filling a ring and most MADs do not. */
static bool on_data_path(void)
{
	return softirq_count();
}

/* The same addresses as without a DMA device, so that one can be put in at any time. */
static dma_addr_t map_phys(struct device *device, phys_addr_t place, size_t size,
			   enum dma_data_direction direction, unsigned long attributes)
{
	if (on_data_path() &&
	    softib_fault_refuses(direction == DMA_TO_DEVICE ? SOFTIB_MAP_TX : SOFTIB_MAP_RX))
		return DMA_MAPPING_ERROR;
	return (uintptr_t)phys_to_virt(place);
}

static void unmap(struct device *device, dma_addr_t address, size_t size,
		  enum dma_data_direction direction, unsigned long attributes)
{
}

#ifdef HAVE_MAP_PHYS
static const struct dma_map_ops virtual_dma = { .map_phys = map_phys, .unmap_phys = unmap };
#else
static dma_addr_t map_page(struct device *device, struct page *page, unsigned long offset,
			   size_t size, enum dma_data_direction direction, unsigned long attributes)
{
	return map_phys(device, page_to_phys(page) + offset, size, direction, attributes);
}

static const struct dma_map_ops virtual_dma = { .map_page = map_page, .unmap_page = unmap };
#endif

static void use_dma_device(struct ib_device *ibdev)
{
	struct device *device = ibdev->dev.parent;

	device->coherent_dma_mask = DMA_BIT_MASK(64);
	device->dma_mask = &device->coherent_dma_mask;
	set_dma_ops(device, &virtual_dma);
	/* A CPU that sees the device must see its operations. */
	smp_store_release(&ibdev->dma_device, device);
}

/* Each is under the first of its names that the kernel has. */
static struct allocator {
	enum softib_resource resource;
	const char *names[3];
	struct kprobe probe;
	bool probed;
} allocators[] = {
	{ SOFTIB_ALLOC_BUFFER, { "__netdev_alloc_skb" } },
	{ SOFTIB_ALLOC_LINEAR, { "__pskb_pull_tail" } },
	{ SOFTIB_ALLOC_OBJECT,
	  { "__kmalloc_cache_noprof", "kmalloc_trace", "kmem_cache_alloc_trace" } },
};

static DEFINE_MUTEX(allocators_mutex);

static void *no_memory(void)
{
	return NULL;
}

static bool called_by_ipoib(struct pt_regs *regs)
{
	char caller[KSYM_SYMBOL_LEN];

#ifdef CONFIG_ARM64
	sprint_symbol_no_offset(caller, procedure_link_pointer(regs));
#else
	sprint_symbol_no_offset(caller, regs_get_kernel_stack_nth(regs, 0));
#endif
	/* Built in, a function has no module's name after its own. */
	return strstr(caller, "ipoib") || !strcmp(caller, "path_rec_create");
}

static int before_allocator(struct kprobe *probe, struct pt_regs *regs)
{
	if (!on_data_path() || !called_by_ipoib(regs) ||
	    !softib_fault_refuses(container_of(probe, struct allocator, probe)->resource))
		return 0;
	instruction_pointer_set(regs, (unsigned long)no_memory);
	return 1;
}

/* Only a probe that has this handler may divert its function. */
static void after_allocator(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static int probe_allocator(struct allocator *allocator)
{
	int error = -ENOENT, i;

	for (i = 0; error && i < ARRAY_SIZE(allocator->names) && allocator->names[i]; i++) {
		allocator->probe = (struct kprobe){ .symbol_name = allocator->names[i],
						    .pre_handler = before_allocator,
						    .post_handler = after_allocator };
		error = register_kprobe(&allocator->probe);
	}
	allocator->probed = !error;
	return error;
}

/* Puts in place what the faults in the bit mask @scarce need, and takes away other probes. */
int softib_make_scarce(unsigned long scarce)
{
	struct allocator *allocator;
	int error = 0, i;

	if (scarce & (BIT(SOFTIB_MAP_TX) | BIT(SOFTIB_MAP_RX)))
		for (i = 0; i < SOFTIB_DEVICES; i++)
			use_dma_device(&softib_devices[i]->ib);
	mutex_lock(&allocators_mutex);
	for (allocator = allocators; allocator < allocators + ARRAY_SIZE(allocators); allocator++) {
		bool wanted = scarce & BIT(allocator->resource);

		if (wanted && !allocator->probed && !error) {
			error = probe_allocator(allocator);
		} else if (!wanted && allocator->probed) {
			unregister_kprobe(&allocator->probe);
			allocator->probed = false;
		}
	}
	mutex_unlock(&allocators_mutex);
	return error;
}
