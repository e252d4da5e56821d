// SPDX-License-Identifier: GPL-2.0-or-later
/* A field is ranked by its type unless its name is listed, so a new alias needs no entry here. */
#include "output/brief.h"
#include "read/connections.h"

#define WORD_SIZE 256
#define MAX_FIELDS 64

enum rank {
	DEVICE,
	WHAT, /* shown without its name */
	CHANGE, /* from old_state to new_state */
	OUTCOME,
	ENDS,
	SUBJECT,
	DETAIL,
	BACKGROUND,
	HIDDEN,
};

/* Each list begins and ends with a blank. */
static const char *const listed[] = {
	[WHAT] = " action attr_str call cm_event direction drop_reason event method protocol"
		 " rej_reason verb ",
	[OUTCOME] = " mad_status_str retstr tries ",
	[SUBJECT] = " asked gid length limit_value local_id mgid mtu owner qpn tid ",
	[DETAIL] = " cause mgmt_class origin qp_type ",
	[BACKGROUND] =
		" cm_state counted dlid slid gid_entry gid_type id_state local_qpn mode pkt_type port_space"
		" remote_id remote_qpn service_id tos ",
	/* What another field says too, and what is seldom of interest. */
	[HIDDEN] = " attr byte_len has_keys lap_state mad_length mad_status new_state old_state"
		   " port retval sport dport saddr daddr dev_name ibdev sgid ",
};

/* Values that say that there is nothing to say. */
static const char *const unremarkable[] = {
	"attr_mod=0x0",	     "dlid=0",	       "error=0",	    "mad_mark=none",
	"mad_status_str=OK", "remote_id=0x0",  "private_data=00",   "slid=0",
	"tries=1",	     "vendor_err=0x0", "wc_status=SUCCESS",
};

static bool is_listed(const char *list, const char *name)
{
	size_t length = strlen(name);

	if (!list || !length)
		return false;
	for (const char *at = strstr(list + 1, name); at; at = strstr(at + 1, name))
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	return false;
}

static enum rank rank_of(const struct ibt_field *field)
{
	for (size_t rank = 0; rank < ARRAY_SIZE(listed); rank++)
		if (is_listed(listed[rank], field->name))
			return rank;
	switch (field->type) {
	case IBT_TYPE_enum:
	case IBT_TYPE_word:
	case IBT_TYPE_errno:
	case IBT_TYPE_retval:
		return OUTCOME;
	case IBT_TYPE_name:
		return SUBJECT;
	case IBT_TYPE_gid:
	case IBT_TYPE_data:
		return BACKGROUND;
	case IBT_TYPE_id64: /* mostly pointers */
	case IBT_TYPE_bytes:
	case IBT_TYPE_mad:
		return HIDDEN;
	default:
		return DETAIL;
	}
}

static bool add_word(struct ibt_text *line, struct ibt_text *word)
{
	size_t length = strlen(ibt_text_finish(word));

	if (!length || line->next - line->start + 1 + length > BRIEF_COLUMNS)
		return false;
	ibt_put_char(line, ' ');
	ibt_put(line, word->start);
	return true;
}

/* False if there was something to say, and no room for it. */
static bool add_field(struct ibt_text *line, const struct ibt_field *field, const void *record,
		      bool named)
{
	char buffer[WORD_SIZE];
	struct ibt_text word = ibt_text_in(buffer, sizeof(buffer));

	if (named) {
		ibt_put(&word, field->name);
		ibt_put_char(&word, '=');
	}
	ibt_put_field(&word, field, record);
	ibt_text_finish(&word);
	for (size_t i = 0; i < ARRAY_SIZE(unremarkable); i++)
		if (!strcmp(buffer, unremarkable[i]))
			return true;
	return add_word(line, &word);
}

static void add_device(struct ibt_text *line, const struct input_event *event)
{
	char buffer[WORD_SIZE], name[WORD_SIZE];
	struct ibt_text word = ibt_text_in(buffer, sizeof(buffer));
	s64 port = event_number(event, "port");

	if (event_text(event, "dev_name", name, sizeof(name))) {
		ibt_put(&word, name);
	} else if (event_text(event, "ibdev", name, sizeof(name))) {
		ibt_put(&word, name);
		if (port > 0) {
			ibt_put_char(&word, ':');
			ibt_put_signed(&word, port);
		}
	}
	add_word(line, &word);
}

static void add_change(struct ibt_text *line, const struct input_event *event)
{
	char buffer[WORD_SIZE], old[WORD_SIZE] = "?", new[WORD_SIZE] = "?";
	struct ibt_text word = ibt_text_in(buffer, sizeof(buffer));
	bool has_old = event_text(event, "old_state", old, sizeof(old));

	if (!event_text(event, "new_state", new, sizeof(new)) && !has_old)
		return;
	ibt_put(&word, old);
	ibt_put(&word, "->");
	ibt_put(&word, new);
	add_word(line, &word);
}

/* A packet's source and destination, or this end of a connection and the other. */
static bool add_addresses(struct ibt_text *line, const struct input_event *event)
{
	char buffer[WORD_SIZE], source[ADDRESS_SIZE] = "", destination[ADDRESS_SIZE] = "";
	const char *arrow = event_field(event->event, "sport") ? "<->" : "->";
	bool has_source = event_text(event, "saddr", source, sizeof(source));
	bool has_destination = event_text(event, "daddr", destination, sizeof(destination));

	/* Two IPv6 addresses seldom fit. */
	for (int with_source = has_source; with_source >= 0; with_source--) {
		struct ibt_text word = ibt_text_in(buffer, sizeof(buffer));

		if (with_source)
			put_endpoint(&word, source, (int)event_number(event, "sport"));
		if (has_destination) {
			ibt_put(&word, arrow);
			put_endpoint(&word, destination, (int)event_number(event, "dport"));
		}
		if (add_word(line, &word))
			return true;
	}
	return false;
}

void put_brief_fields(struct ibt_text *line, const struct input_event *event)
{
	const struct ibt_class *class = event->event->class;
	size_t count = class->count < MAX_FIELDS ? class->count : MAX_FIELDS;
	bool is_change = event_field(event->event, "new_state"), is_full = false;
	enum rank ranks[MAX_FIELDS];

	for (size_t i = 0; i < count; i++) {
		const struct ibt_field *field = &class->fields[i];
		bool is_said = is_change && !strcmp(field->name, "cm_state");

		ranks[i] =
			is_said || !ibt_field_known(field, event->record) ? HIDDEN : rank_of(field);
	}
	/* A detail does not take the place of something that matters more. */
	for (enum rank rank = DEVICE; rank < (is_full ? DETAIL : HIDDEN); rank++) {
		bool lacks_ends = rank == ENDS && !add_addresses(line, event);

		if (rank == DEVICE)
			add_device(line, event);
		if (rank == CHANGE)
			add_change(line, event);
		for (size_t i = 0; i < count; i++) {
			const struct ibt_field *field = &class->fields[i];

			if (lacks_ends && ranks[i] != HIDDEN &&
			    is_listed(" dgid dlid slid ", field->name))
				ranks[i] = ENDS;
			if (ranks[i] == rank)
				is_full |= !add_field(line, field, event->record, rank != WHAT) &&
					   field->type != IBT_TYPE_gid;
		}
	}
}
