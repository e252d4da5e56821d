// SPDX-License-Identifier: GPL-2.0-or-later
/* Dumps of send work requests, which a script may look for at any address. */

/* With more, one probe hit would print more than SystemTap delivers. */
#define IBT_MAX_REQUESTS 16
#define IBT_MAX_SHOWN_ENTRIES 64
#define IBT_MAX_ENTRIES 1024

struct ibt_request_dump {
	struct ibt_text text;
	bool prints; /* lines, rather than one string */
	unsigned int entries;
	u64 bytes;
};

static void ibt_begin_item(struct ibt_request_dump *dump, const char *start)
{
	if (dump->text.next != dump->text.start)
		ibt_put(&dump->text, "; ");
	ibt_put(&dump->text, dump->prints ? start : skip_spaces(start));
}

static void ibt_end_item(struct ibt_request_dump *dump)
{
	if (!dump->prints)
		return;
	ibt_put_char(&dump->text, '\n');
	_stp_print(ibt_text_finish(&dump->text));
	dump->text.next = dump->text.start;
}

static bool ibt_mark(struct ibt_request_dump *dump, const char *mark)
{
	ibt_begin_item(dump, mark);
	ibt_end_item(dump);
	return false;
}

static bool ibt_is_object(unsigned long address, size_t size)
{
	return ibt_is_memory(address) && ibt_is_memory(address + size - 1) &&
	       ibt_u8(address) != IBT_UNKNOWN && ibt_u8(address + size - 1) != IBT_UNKNOWN;
}

/* Returns false after a mark that makes the totals meaningless. */
static bool ibt_dump_entries(struct ibt_request_dump *dump, unsigned long entry, s64 count)
{
	struct ibt_text *text = &dump->text;
	s64 i;

	if (count < 0 || count > IBT_MAX_ENTRIES)
		return ibt_mark(dump, "  <bad count>");
	for (i = 0; i < count; i++, entry += IBT_SIZE(ib_sge)) {
		if (!ibt_is_object(entry, IBT_SIZE(ib_sge)))
			return ibt_mark(dump, entry ? "  <unreadable>" : "  <NULL>");
		dump->bytes += ibt_u32(entry + IBT_AT(ib_sge, length));
		if (dump->entries++ == IBT_MAX_SHOWN_ENTRIES)
			ibt_mark(dump, "  <more entries left out>");
		if (dump->entries > IBT_MAX_SHOWN_ENTRIES)
			continue;
		ibt_begin_item(dump, "  sge addr=");
		ibt_put_hex(text, ibt_u64(entry + IBT_AT(ib_sge, addr)));
		ibt_put(text, " length=");
		ibt_put_signed(text, ibt_u32(entry + IBT_AT(ib_sge, length)));
		ibt_put(text, " lkey=");
		ibt_put_hex(text, ibt_u32(entry + IBT_AT(ib_sge, lkey)));
		ibt_end_item(dump);
	}
	return true;
}

static bool ibt_dump_request(struct ibt_request_dump *dump, unsigned long wr)
{
	s64 opcode = ibt_u32(wr + IBT_AT(ib_send_wr, opcode));
	s32 count = ibt_u32(wr + IBT_AT(ib_send_wr, num_sge));
	struct ibt_text *text = &dump->text;

	ibt_begin_item(dump, "wr wr_id=");
	ibt_put_hex(text, ibt_u64(wr + IBT_AT(ib_send_wr, wr_id)));
	ibt_put(text, " opcode=");
	ibt_put_enum(text, &ibt_enums[IBT_ENUM_ib_wr_opcode], opcode);
	ibt_put(text, " flags=");
	ibt_put_flags(text, &ibt_enums[IBT_ENUM_ib_send_flags],
		      ibt_u32(wr + IBT_AT(ib_send_wr, send_flags)));
	ibt_put(text, " imm_data=");
	ibt_put_hex(text, ibt_net32(wr + IBT_AT(ib_send_wr, ex_imm_data)));
	ibt_put(text, " num_sge=");
	ibt_put_signed(text, count);
	ibt_end_item(dump);
	return ibt_dump_entries(dump, ibt_pointer(wr + IBT_AT(ib_send_wr, sg_list)), count);
}

static void ibt_dump_totals(struct ibt_request_dump *dump, unsigned int requests)
{
	ibt_begin_item(dump, "total");
	if (requests) {
		ibt_put(&dump->text, " requests=");
		ibt_put_decimal(&dump->text, requests, 0);
	}
	ibt_put(&dump->text, " entries=");
	ibt_put_decimal(&dump->text, dump->entries, 0);
	ibt_put(&dump->text, " bytes=");
	ibt_put_decimal(&dump->text, dump->bytes, 0);
	ibt_end_item(dump);
}

static bool ibt_dump_chain(struct ibt_request_dump *dump, unsigned long wr)
{
	unsigned long seen[IBT_MAX_REQUESTS];
	unsigned int count = 0, i;

	if (!wr)
		return ibt_mark(dump, "<NULL>");
	for (; wr; wr = ibt_pointer(wr + IBT_AT(ib_send_wr, next))) {
		for (i = 0; i < count; i++)
			if (seen[i] == wr)
				return ibt_mark(dump, "<cycle>");
		if (count == IBT_MAX_REQUESTS)
			return ibt_mark(dump, "<more requests left out>");
		if (!ibt_is_object(wr, IBT_SIZE(ib_send_wr)))
			return ibt_mark(dump, "<unreadable>");
		seen[count++] = wr;
		if (!ibt_dump_request(dump, wr))
			return false;
	}
	ibt_dump_totals(dump, count);
	return true;
}

/* Dumps a chain, or else @count entries. Leaves a string in @buffer unless it @prints. */
static void ibt_dump_work(char *buffer, size_t size, bool prints, bool chain, unsigned long address,
			  s64 count)
{
	struct ibt_request_dump dump = { ibt_text_in(buffer, size), prints };

	if (chain)
		ibt_dump_chain(&dump, address);
	else if (ibt_dump_entries(&dump, address, count))
		ibt_dump_totals(&dump, 0);
	ibt_text_finish(&dump.text);
}
