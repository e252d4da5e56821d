// SPDX-License-Identifier: GPL-2.0-or-later
/* A program's commands to ib_uverbs. @attrs is the struct uverbs_attr_bundle of one that runs. */
#include <rdma/ib_user_ioctl_cmds.h>

#define IBT_MAX_IOCTL_ATTRIBUTES 32
/* UVERBS_ATTR_REG_DMABUF_MR_LENGTH of the ABI, which that header lacks before Linux 5.12. */
#define IBT_DMABUF_MR_LENGTH 3

/* Of the kernel's enum uverbs_obj_access. */
enum {
	IBT_OBJECT_NEW = 2,
	IBT_OBJECT_DESTROY
};

/* The kernel's own copy of a command is gone by its return, but the program's is still there. */
static bool ibt_copy_command(void *to, unsigned long attrs, unsigned long offset, size_t size)
{
	unsigned long command = ibt_pointer(attrs + IBT_AT(uverbs_attr_bundle, ucore_inbuf));

	return command && offset != IBT_NO_MEMBER &&
	       !copy_from_user_nofault(to, (const void __user *)(command + offset), size);
}

static s64 ibt_command_number(unsigned long attrs, unsigned long offset, size_t size)
{
	u64 value = 0;

	return ibt_copy_command(&value, attrs, offset, size) ? value : IBT_UNKNOWN;
}

#define IBT_COMMAND(attrs, type, command, member) \
	ibt_command_number(attrs, IBT_AT(ib_uverbs_##command, member), sizeof(type))

/* The address of an ioctl's value. The list has no length here, so @id must be a mandatory one. */
static unsigned long ibt_ioctl_value(unsigned long attrs, int id)
{
	unsigned long attribute =
		ibt_pointer(attrs - IBT_AT(bundle_priv, bundle) + IBT_AT(bundle_priv, uattrs));
	int i;

	for (i = 0; i < IBT_MAX_IOCTL_ATTRIBUTES; i++, attribute += IBT_SIZE(ib_uverbs_attr))
		if (ibt_u16(attribute + IBT_AT(ib_uverbs_attr, attr_id)) == id)
			return attribute + IBT_AT(ib_uverbs_attr, data);
	return 0;
}

static unsigned long ibt_command_file(unsigned long attrs)
{
	return ibt_pointer(attrs + IBT_AT(uverbs_attr_bundle, ufile));
}

static unsigned long ibt_command_device(unsigned long attrs)
{
	unsigned long device =
		ibt_pointer(ibt_command_file(attrs) + IBT_AT(ib_uverbs_file, device));

	return ibt_pointer(device + IBT_AT(ib_uverbs_device, ib_dev));
}

static unsigned long ibt_object_of_handle(unsigned long attrs, s64 handle)
{
	unsigned long objects = ibt_command_file(attrs) + IBT_AT(ib_uverbs_file, idr);

	return handle == IBT_UNKNOWN ? 0 : ibt_xa_load(objects, handle);
}

static s64 ibt_object_kind(unsigned long object)
{
	return ibt_u32(ibt_pointer(object + IBT_AT(ib_uobject, uapi_object)) +
		       IBT_AT(uverbs_api_object, id));
}

static void ibt_set_qp_of_object(struct ibt_verb *verb, unsigned long object)
{
	if (ibt_object_kind(object) == UVERBS_OBJECT_QP)
		ibt_set_qp(verb, ibt_pointer(object + IBT_AT(ib_uobject, object)));
}

#define IBT_COMMAND_MEMORY(attrs, command)                          \
	((struct ibt_verb_memory_fields){                           \
		.address = IBT_COMMAND(attrs, u64, command, start), \
		.length = IBT_COMMAND(attrs, u64, command, length), \
		.access = IBT_COMMAND(attrs, u32, command, access_flags) })

static void ibt_ask_for_ah(struct ibt_verb *verb, unsigned long attrs)
{
	verb->port = IBT_COMMAND(attrs, u8, create_ah, attr_port_num);
	verb->destination.dlid = IBT_COMMAND(attrs, u16, create_ah, attr_dlid);
	if (!IBT_COMMAND(attrs, u8, create_ah, attr_is_global)) {
		verb->lacks_grh = ibt_is_roce_table(ibt_gid_table(verb->device, verb->port));
		return;
	}
	verb->sgid_index = IBT_COMMAND(attrs, u8, create_ah, attr_grh_sgid_index);
	verb->destination.traffic_class = IBT_COMMAND(attrs, u8, create_ah, attr_grh_traffic_class);
	if (!ibt_copy_command(verb->destination.dgid, attrs,
			      IBT_AT(ib_uverbs_create_ah, attr_grh_dgid), IBT_GID_SIZE))
		memset(verb->destination.dgid, 0, IBT_GID_SIZE);
}

static void ibt_read_arguments(struct ibt_verb *verb, unsigned long attrs)
{
	switch (verb->failure.verb) {
	case IBT_VERB_REG_MR:
		verb->memory = IBT_COMMAND_MEMORY(attrs, reg_mr);
		ibt_check_limit(verb, IBT_VERB_LIMIT_MAX_MR_SIZE, verb->memory.length,
				ibt_u64(verb->device + IBT_AT(ib_device, attrs_max_mr_size)));
		break;
	case IBT_VERB_REREG_MR:
		verb->memory = IBT_COMMAND_MEMORY(attrs, rereg_mr);
		break;
	case IBT_VERB_REG_DMABUF_MR:
		verb->memory.length = ibt_u64(ibt_ioctl_value(attrs, IBT_DMABUF_MR_LENGTH));
		break;
	case IBT_VERB_RESIZE_CQ:
		ibt_ask_for_cq(verb, IBT_COMMAND(attrs, u32, resize_cq, cqe));
		break;
	case IBT_VERB_MODIFY_QP:
		ibt_set_qp_of_object(
			verb,
			ibt_object_of_handle(attrs, IBT_COMMAND(attrs, u32, modify_qp, qp_handle)));
		ibt_ask_for_state(verb, IBT_COMMAND(attrs, u32, modify_qp, attr_mask),
				  IBT_COMMAND(attrs, u8, modify_qp, qp_state),
				  IBT_COMMAND(attrs, u8, modify_qp, port_num));
		break;
	case IBT_VERB_CREATE_AH:
		ibt_ask_for_ah(verb, attrs);
	}
}

/* NULL if ib_core has reported this failure already. */
static __maybe_unused struct ibt_verb *ibt_command_failed(int name, long error, unsigned long attrs,
							  s64 turn)
{
	struct ibt_verb *verb;

	if (ibt_was_told(IBT_NOTE_VERB_REPORTED, turn))
		return NULL;
	verb = ibt_program_failed(name, error, ibt_command_device(attrs), turn);
	ibt_read_arguments(verb, attrs);
	return verb;
}

static __maybe_unused void ibt_registered(unsigned long attrs)
{
	struct ibt_verb *verb = ibt_new_verb(IBT_VERB_REG_MR, 0, ibt_command_device(attrs));

	verb->task = (unsigned long)current;
	verb->memory = IBT_COMMAND_MEMORY(attrs, reg_mr);
}

static int ibt_object_verb(s64 kind, bool creates)
{
	static const u8 verbs[][3] = {
		{ UVERBS_OBJECT_PD, IBT_VERB_DEALLOC_PD, IBT_VERB_ALLOC_PD },
		{ UVERBS_OBJECT_MR, IBT_VERB_DEREG_MR, IBT_VERB_REG_MR },
		{ UVERBS_OBJECT_MW, IBT_VERB_DEALLOC_MW, IBT_VERB_ALLOC_MW },
		{ UVERBS_OBJECT_CQ, IBT_VERB_DESTROY_CQ, IBT_VERB_CREATE_CQ },
		{ UVERBS_OBJECT_QP, IBT_VERB_DESTROY_QP, IBT_VERB_CREATE_QP },
		{ UVERBS_OBJECT_SRQ, IBT_VERB_DESTROY_SRQ, IBT_VERB_CREATE_SRQ },
		{ UVERBS_OBJECT_AH, IBT_VERB_DESTROY_AH, IBT_VERB_CREATE_AH },
		{ UVERBS_OBJECT_FLOW, IBT_VERB_DESTROY_FLOW, IBT_VERB_CREATE_FLOW },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(verbs); i++)
		if (verbs[i][0] == kind)
			return verbs[i][1 + creates];
	return creates ? IBT_VERB_CREATE_OBJECT : IBT_VERB_DESTROY_OBJECT;
}

/* An ioctl's object is made or looked up before its handler runs, which then never does. */
static __maybe_unused bool ibt_object_refused(s64 kind, s64 access, long error, unsigned long attrs)
{
	return (access == IBT_OBJECT_NEW || access == IBT_OBJECT_DESTROY) &&
	       ibt_program_failed(ibt_object_verb(kind, access == IBT_OBJECT_NEW), error,
				  ibt_command_device(attrs), ibt_verb_turn());
}

static __maybe_unused void ibt_destroy_failed(unsigned long object, long error, unsigned long attrs)
{
	ibt_set_qp_of_object(ibt_program_failed(ibt_object_verb(ibt_object_kind(object), false),
						error, ibt_command_device(attrs), ibt_verb_turn()),
			     object);
}
