// SPDX-License-Identifier: GPL-2.0-or-later
/* What "report --connections" prints for a connection. */
#include <stdio.h>

#include "output/jsonl.h"
#include "read/connections.h"

void put_duration(struct ibt_text *text, s64 ns)
{
	static const char *const units[] = { " us", " ms", " s" };
	u64 thousandths = ns;
	size_t unit = 0;

	for (; thousandths >= 1000000 && unit + 1 < ARRAY_SIZE(units); unit++)
		thousandths /= 1000;
	ibt_put_decimal(text, thousandths / 1000, 0);
	ibt_put_char(text, '.');
	ibt_put_decimal(text, thousandths % 1000, 3);
	ibt_put(text, units[unit]);
}

void put_endpoint(struct ibt_text *text, const char *address, int port)
{
	bool brackets = port != IBT_UNKNOWN && strchr(address, ':');

	ibt_put(text, brackets ? "[" : "");
	ibt_put(text, *address ? address : "?");
	ibt_put(text, brackets ? "]" : "");
	if (port != IBT_UNKNOWN) {
		ibt_put_char(text, ':');
		ibt_put_signed(text, port);
	}
}

static void put_id(struct ibt_text *line, const char *key, s64 id)
{
	ibt_put(line, key);
	if (id == IBT_UNKNOWN)
		ibt_put_char(line, '?');
	else
		ibt_put_hex(line, id);
}

static void put_name(struct ibt_text *line, const char *key, const char *name)
{
	ibt_put(line, *name ? key : "");
	ibt_put(line, name);
}

static void put_seconds(struct ibt_text *line, u64 ns)
{
	ibt_put_decimal(line, ns / 1000000000, 0);
	ibt_put_char(line, '.');
	ibt_put_decimal(line, ns % 1000000000 / 1000, 6);
}

static void pad_to(struct ibt_text *line, ptrdiff_t column)
{
	do
		ibt_put_char(line, ' ');
	while (line->next - line->start < column);
}

static const char *side_name(const struct end *first, const struct end *end)
{
	return role_name(end->role) ?: end == first ? "one" : "other";
}

static void print_heading(const struct end *end, bool wall_clock)
{
	struct ibt_text line = line_start();
	u64 start_ns = connection_start_ns(end);

	put_seconds(&line, wall_clock ? input_shown_ns(end->file, start_ns) :
					start_ns - end->file->realtime_offset_ns);
	ibt_put_char(&line, ' ');
	put_endpoint(&line, end->address, end->port);
	ibt_put(&line, end->role == ROLE_ACTIVE	 ? " -> " :
		       end->role == ROLE_PASSIVE ? " <- " :
						   " -- ");
	put_endpoint(&line,
		     *end->peer_address || !end->peer ? end->peer_address : end->peer->address,
		     end->peer_port);
	put_id(&line, " service_id=", end->service_id);
	ibt_put(&line, ": ");
	ibt_put(&line, connection_outcome(end));
	if (connection_rej_reason(end)) {
		ibt_put(&line, ", rej_reason=");
		ibt_put(&line, connection_rej_reason(end));
	}
	line_print(&line);
}

static void print_end(const struct end *first, const struct end *end)
{
	struct ibt_text line = line_start();

	ibt_put(&line, "  ");
	ibt_put(&line, side_name(first, end));
	pad_to(&line, 10);
	ibt_put(&line, end->file->label);
	ibt_put(&line, " ibdev=");
	ibt_put(&line, *end->ibdev ? end->ibdev : "?");
	put_id(&line, " local_id=", end->local_id);
	put_id(&line, " remote_id=", end->remote_id);
	put_id(&line, " local_qpn=", end->local_qpn);
	put_name(&line, " dev_name=", end->dev_name);
	put_name(&line, " owner=", end->owner);
	if (end->owner_pid != IBT_UNKNOWN) {
		ibt_put(&line, " owner_pid=");
		ibt_put_signed(&line, end->owner_pid);
	}
	line_print(&line);
}

void connection_print_text(const struct end *end, void *context)
{
	u64 start_ns = connection_start_ns(end);
	size_t at[2] = { 0, 0 };
	const struct step *step;
	const struct end *whose;

	print_heading(end, *(const bool *)context);
	print_end(end, end);
	if (end->peer)
		print_end(end, end->peer);
	while ((step = connection_next(end, at, &whose))) {
		s64 duration_ns = step_duration_ns(whose, step);
		struct ibt_text line = line_start();

		ibt_put(&line, "    +");
		put_seconds(&line, step->wall_ns - start_ns);
		pad_to(&line, 16);
		ibt_put(&line, side_name(end, whose));
		pad_to(&line, 25);
		ibt_put(&line, step->old_state);
		ibt_put(&line, " -> ");
		ibt_put(&line, step->new_state);
		pad_to(&line, 54);
		ibt_put(&line, step->cause);
		if (duration_ns != IBT_UNKNOWN) {
			pad_to(&line, 77);
			ibt_put(&line, "for ");
			put_duration(&line, duration_ns);
		}
		line_print(&line);
	}
	putchar('\n');
}

static const char *known(const char *word)
{
	return *word && strcmp(word, "?") != 0 ? word : NULL;
}

static void put_end(struct ibt_text *line, const struct end *end)
{
	jsonl_open(line, NULL, '{');
	jsonl_string(line, "role", role_name(end->role));
	jsonl_string(line, "host", end->file->host);
	jsonl_string(line, "ibdev", known(end->ibdev));
	jsonl_number(line, "local_id", end->local_id);
	jsonl_known(line, "remote_id", end->remote_id);
	jsonl_known(line, "local_qpn", end->local_qpn);
	jsonl_string(line, "saddr", known(end->address));
	jsonl_known(line, "sport", end->port);
	jsonl_string(line, "daddr", known(end->peer_address));
	jsonl_known(line, "dport", end->peer_port);
	jsonl_string(line, "dev_name", known(end->dev_name));
	jsonl_string(line, "owner", known(end->owner));
	jsonl_known(line, "owner_pid", end->owner_pid);
	jsonl_open(line, "states", '[');
	for (const struct step *step = end->steps; step < end->steps + end->step_count; step++) {
		jsonl_open(line, NULL, '{');
		jsonl_number(line, "time_ns", (s64)input_shown_ns(end->file, step->wall_ns));
		jsonl_string(line, "old_state_str", known(step->old_state));
		jsonl_string(line, "new_state_str", known(step->new_state));
		jsonl_string(line, "cause", known(step->cause));
		jsonl_known(line, "duration_ns", step_duration_ns(end, step));
		ibt_put_char(line, '}');
	}
	ibt_put(line, "]}");
}

void connection_print_json(const struct end *end, void *context __attribute__((unused)))
{
	struct ibt_text line = line_start();
	char service_id[24];

	snprintf(service_id, sizeof(service_id), "0x%llx", end->service_id);
	jsonl_open(&line, NULL, '{');
	jsonl_number(&line, "time_ns", (s64)input_shown_ns(end->file, connection_start_ns(end)));
	jsonl_string(&line, "outcome", connection_outcome(end));
	jsonl_string(&line, "service_id", end->service_id == IBT_UNKNOWN ? NULL : service_id);
	jsonl_string(&line, "rej_reason_str", connection_rej_reason(end));
	jsonl_open(&line, "ends", '[');
	put_end(&line, end);
	if (end->peer)
		put_end(&line, end->peer);
	ibt_put(&line, "]}");
	line_print(&line);
}
