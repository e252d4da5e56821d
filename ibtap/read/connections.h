/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Follows connections through their state changes, and joins their two ends. */
#ifndef IBTAP_CONNECTIONS_H
#define IBTAP_CONNECTIONS_H

#include <sys/queue.h>

#include "read/input.h"

#define MAX_STEPS 48 /* a request can arrive 16 times before it is taken */
#define ADDRESS_SIZE 46
#define ESCAPED(size) (4 * (size) + 1)

/* Its names belong to the input. */
struct step {
	u64 wall_ns;
	s64 dwell_ns; /* in old_state */
	const char *old_state;
	const char *new_state;
	const char *cause;
};

enum role {
	ROLE_UNKNOWN, /* it was set up before the trace */
	ROLE_ACTIVE,
	ROLE_PASSIVE
};

/* What is not known is IBT_UNKNOWN, "" or NULL. */
struct end {
	s64 local_id; /* first, as the key */
	s64 remote_id;
	const struct input_file *file;
	enum role role;
	s64 service_id;
	int local_qpn;
	int port; /* the IP port */
	int peer_port;
	int owner_pid;
	char ibdev[32];
	char dev_name[ESCAPED(16)];
	char owner[ESCAPED(32)];
	char address[ADDRESS_SIZE]; /* the IP address, or else the GID */
	char peer_address[ADDRESS_SIZE];
	const char *rej_reason;
	bool gone; /* it is IDLE again */
	struct end *peer;
	struct step *steps;
	size_t step_count;

	struct end *same_id; /* on other hosts, or gone */
	TAILQ_ENTRY(end) queue;
	bool lingers;
	bool is_duplicate; /* the kernel made it only to look at a repeated request */
};

/* @end is the active one if that was traced. It and its peer are freed afterwards. */
typedef void connection_fn(const struct end *end, void *context);

/* Reads all of @input, and returns the number of connections. */
u64 connections_follow(struct input *input, connection_fn *done, void *context);

/* The steps of both ends by time. @at starts as zeros; returns NULL after the last. */
const struct step *connection_next(const struct end *end, size_t at[2], const struct end **whose);
u64 connection_start_ns(const struct end *end);
/* "closed", "open", "rejected", "timed out", "answered" or "unfinished". */
const char *connection_outcome(const struct end *end);
const char *connection_rej_reason(const struct end *end);
/* How long the end stayed in the state that @step entered, or IBT_UNKNOWN. */
s64 step_duration_ns(const struct end *end, const struct step *step);
const char *role_name(enum role role);

void put_duration(struct ibt_text *text, s64 ns);
void put_endpoint(struct ibt_text *text, const char *address, int port);

/* @context points to a bool: whether times are on the wall clock. */
connection_fn connection_print_text;
connection_fn connection_print_json;

#endif
