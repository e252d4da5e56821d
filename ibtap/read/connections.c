// SPDX-License-Identifier: GPL-2.0-or-later
#include <search.h>

#include "read/connections.h"
#include "util/cli.h"

/* These bound the memory, to about 85 MB. */
#define MAX_OPEN_ENDS 65536
#define MAX_LINGERING 4096
/* An end that is gone waits so long for its peer's events, or for its request to come again. */
#define LINGER_NS 10000000000ULL
/* Hosts pick their IDs at random, so only a damaged file has more ends with one ID. */
#define MAX_SAME_ID 64

TAILQ_HEAD(ends, end);

struct follower {
	void *by_id;
	void *by_request; /* passive ends, by host and remote ID */
	struct ends open, lingering; /* the oldest first */
	size_t open_count, lingering_count;
	connection_fn *done;
	void *context;
	u64 connections, unfinished;
};

static bool is(const char *word, const char *other)
{
	return !strcmp(word, other);
}

static int compare_ids(const void *a, const void *b)
{
	s64 first = *(const s64 *)a, second = *(const s64 *)b;

	return (first > second) - (first < second);
}

static struct end *ends_with_id(const struct follower *follower, s64 id)
{
	struct end **found = tfind(&id, &follower->by_id, compare_ids);

	return found ? *found : NULL;
}

static int compare_requests(const void *a, const void *b)
{
	const struct end *first = a, *second = b;

	return compare_ids(&first->remote_id, &second->remote_id) ?:
		       strcmp(first->file->label, second->file->label);
}

static void forget(struct follower *follower, struct end *end)
{
	struct end **link = tfind(end, &follower->by_request, compare_requests);

	if (link && *link == end)
		tdelete(end, &follower->by_request, compare_requests);
	link = tfind(end, &follower->by_id, compare_ids);
	if (*link == end && !end->same_id) {
		tdelete(end, &follower->by_id, compare_ids);
	} else {
		while (*link != end)
			link = &(*link)->same_id;
		*link = end->same_id;
	}
	TAILQ_REMOVE(end->lingers ? &follower->lingering : &follower->open, end, queue);
	--*(end->lingers ? &follower->lingering_count : &follower->open_count);
	free(end->steps);
	free(end);
}

static void finish(struct follower *follower, struct end *end)
{
	if (end->peer && (end->role == ROLE_PASSIVE || end->peer->role == ROLE_ACTIVE))
		end = end->peer;
	follower->done(end, follower->context);
	follower->connections++;
	if (end->peer)
		forget(follower, end->peer);
	forget(follower, end);
}

static struct end *find_end(const struct follower *follower, const struct input_file *file, s64 id)
{
	for (struct end *end = ends_with_id(follower, id); end; end = end->same_id)
		if (!end->gone && is(end->file->label, file->label))
			return end;
	return NULL;
}

static struct end *add_end(struct follower *follower, const struct input_file *file, s64 id)
{
	struct end *end = checked(malloc(sizeof(*end))), *last = ends_with_id(follower, id), **head;
	size_t sharing = 1;

	for (; last && last->same_id; last = last->same_id)
		sharing++;
	if (sharing >= MAX_SAME_ID)
		finish(follower, last);
	if (follower->open_count >= MAX_OPEN_ENDS) {
		follower->unfinished++;
		finish(follower, TAILQ_FIRST(&follower->open));
	}
	*end = (struct end){ .local_id = id,
			     .remote_id = IBT_UNKNOWN,
			     .file = file,
			     .service_id = IBT_UNKNOWN,
			     .local_qpn = IBT_UNKNOWN,
			     .owner_pid = IBT_UNKNOWN,
			     .port = IBT_UNKNOWN,
			     .peer_port = IBT_UNKNOWN };
	head = checked(tsearch(end, &follower->by_id, compare_ids));
	if (*head != end) {
		end->same_id = *head;
		*head = end;
	}
	TAILQ_INSERT_TAIL(&follower->open, end, queue);
	follower->open_count++;
	return end;
}

/* An active end that gets no REP never learns the other's ID. */
static bool may_be_peer(const struct end *end, const struct end *other)
{
	if (other == end || other->peer || other->is_duplicate)
		return false;
	if (other->remote_id != IBT_UNKNOWN)
		return other->remote_id == end->local_id;
	return other->role == ROLE_ACTIVE && end->role == ROLE_PASSIVE;
}

/* A recent passive end with no peer, which answers the active end @id. */
static struct end *find_answer(const struct ends *ends, s64 id)
{
	struct end *end = TAILQ_LAST(ends, ends);

	for (size_t i = 0; end && i < MAX_LINGERING; i++, end = TAILQ_PREV(end, ends, queue))
		if (end->remote_id == id && end->role == ROLE_PASSIVE && !end->peer &&
		    !end->is_duplicate)
			return end;
	return NULL;
}

static void join(const struct follower *follower, struct end *end)
{
	if (end->peer || end->is_duplicate || end->remote_id == IBT_UNKNOWN)
		return;
	for (struct end *other = ends_with_id(follower, end->remote_id); other;
	     other = other->same_id) {
		if (!may_be_peer(end, other))
			continue;
		end->peer = other;
		other->peer = end;
		return;
	}
}

static void learn_number(int *number, const struct input_event *event, const char *name)
{
	s64 value = event_number(event, name);

	if (value > 0)
		*number = (int)value;
}

static void learn_address(char *address, const struct input_event *event, const char *ip,
			  const char *gid)
{
	if (!event_text(event, ip, address, ADDRESS_SIZE) && !*address)
		event_text(event, gid, address, ADDRESS_SIZE);
}

static void learn(struct end *end, const struct input_event *event)
{
	s64 service_id = event_number(event, "service_id");

	if (service_id && service_id != IBT_UNKNOWN)
		end->service_id = service_id;
	learn_number(&end->local_qpn, event, "local_qpn");
	learn_number(&end->port, event, "sport");
	learn_number(&end->peer_port, event, "dport");
	learn_address(end->address, event, "saddr", "sgid");
	learn_address(end->peer_address, event, "daddr", "dgid");
	event_text(event, "ibdev", end->ibdev, sizeof(end->ibdev));
	event_text(event, "dev_name", end->dev_name, sizeof(end->dev_name));
	event_text(event, "owner", end->owner, sizeof(end->owner));
	learn_number(&end->owner_pid, event, "owner_pid");
}

/* By its first step, which for a connection older than the trace may not tell. */
static enum role role_in(const struct step *step)
{
	static const struct {
		const char *state;
		enum role role;
	} roles[] = {
		{ "REQ_SENT", ROLE_ACTIVE },	  { "MRA_REQ_RCVD", ROLE_ACTIVE },
		{ "REP_RCVD", ROLE_ACTIVE },	  { "MRA_REP_SENT", ROLE_ACTIVE },
		{ "SIDR_REQ_SENT", ROLE_ACTIVE }, { "REQ_RCVD", ROLE_PASSIVE },
		{ "MRA_REQ_SENT", ROLE_PASSIVE }, { "REP_SENT", ROLE_PASSIVE },
		{ "MRA_REP_RCVD", ROLE_PASSIVE }, { "SIDR_REQ_RCVD", ROLE_PASSIVE },
	};
	const char *state = is(step->old_state, "IDLE") ? step->new_state : step->old_state;

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		if (is(roles[i].state, state))
			return roles[i].role;
	return ROLE_UNKNOWN;
}

static struct end *add_step(struct follower *follower, const struct input_event *event, s64 id)
{
	const struct step step = { event->wall_ns, event_number(event, "dwell_ns"),
				   event_word(event, "old_state"), event_word(event, "new_state"),
				   event_word(event, "cause") };
	struct end *end = find_end(follower, event->file, id);

	if (is(step.old_state, "LISTEN") || is(step.new_state, "LISTEN"))
		return NULL;
	/* Either means that the change which ended it was lost. */
	if (end && (end->step_count == MAX_STEPS || is(step.old_state, "IDLE"))) {
		finish(follower, end);
		end = NULL;
	}
	if (!end) {
		end = add_end(follower, event->file, id);
		end->role = role_in(&step);
	}
	end->steps = checked(reallocarray(end->steps, end->step_count + 1, sizeof(step)));
	end->steps[end->step_count++] = step;
	end->gone = is(step.new_state, "IDLE");
	end->is_duplicate &= end->gone;
	learn(end, event);
	return end;
}

/* As when the listener's backlog is full. */
static bool was_discarded(const struct end *end)
{
	const struct step *last = &end->steps[end->step_count - 1];

	return end->gone && !end->rej_reason && is(last->old_state, "REQ_RCVD") &&
	       is(last->cause, "cm_destroy_id");
}

static void take_over(struct follower *follower, struct end *end, struct end *earlier)
{
	struct step first = end->steps[0];

	end->step_count = earlier->step_count + 1;
	end->steps = checked(reallocarray(end->steps, end->step_count, sizeof(first)));
	memcpy(end->steps, earlier->steps, earlier->step_count * sizeof(first));
	end->steps[earlier->step_count] = first;
	end->peer = earlier->peer;
	if (end->peer)
		end->peer->peer = end;
	forget(follower, earlier);
}

/* The kernel makes a new end each time that a request arrives, but it is one connection. */
static void note_arrival(struct follower *follower, struct end *end)
{
	struct end *earlier =
		*(struct end **)checked(tsearch(end, &follower->by_request, compare_requests));

	if (earlier == end)
		return;
	if (was_discarded(earlier) && earlier->step_count < MAX_STEPS) {
		take_over(follower, end, earlier);
		checked(tsearch(end, &follower->by_request, compare_requests));
	} else {
		end->is_duplicate = !earlier->gone;
	}
}

/* The kernel rejects a request for which it has made no end, such as one with no listener. */
static void note_reject_without_end(const struct follower *follower,
				    const struct input_event *event)
{
	s64 id = event_number(event, "remote_id");
	struct end *end = ends_with_id(follower, id);

	if (!end || end->same_id || end->role != ROLE_ACTIVE)
		end = id > 0 ? find_answer(&follower->open, id) : NULL;
	if (end && !end->rej_reason)
		end->rej_reason = event_word(event, "rej_reason");
}

static void retire(struct follower *follower, struct end *end)
{
	if (end->is_duplicate && !end->rej_reason) {
		forget(follower, end);
		return;
	}
	/* By another host's clock, a request can be refused before it was sent. */
	if (!end->peer && end->role == ROLE_ACTIVE && end->remote_id == IBT_UNKNOWN) {
		end->peer = find_answer(&follower->lingering, end->local_id);
		if (end->peer)
			end->peer->peer = end;
	}
	if (end->peer && end->peer->gone) {
		finish(follower, end);
	} else if (!end->peer) {
		TAILQ_REMOVE(&follower->open, end, queue);
		follower->open_count--;
		TAILQ_INSERT_TAIL(&follower->lingering, end, queue);
		follower->lingering_count++;
		end->lingers = true;
	}
}

static void expire(struct follower *follower, u64 now_ns)
{
	struct end *end;

	while ((end = TAILQ_FIRST(&follower->lingering)) &&
	       (follower->lingering_count > MAX_LINGERING ||
		now_ns > end->steps[end->step_count - 1].wall_ns + LINGER_NS)) {
		if (!end->peer) {
			finish(follower, end);
			continue;
		}
		TAILQ_REMOVE(&follower->lingering, end, queue);
		follower->lingering_count--;
		TAILQ_INSERT_TAIL(&follower->open, end, queue);
		follower->open_count++;
		end->lingers = false;
	}
}

static void take_event(struct follower *follower, const struct input_event *event)
{
	s64 id = event_number(event, "local_id"), remote_id = event_number(event, "remote_id");
	bool rejects = event_number(event, "rej_reason") != IBT_UNKNOWN;
	struct end *end = NULL;

	if (id != IBT_UNKNOWN && is(event->event->alias, "ib_cm.state_change"))
		end = add_step(follower, event, id);
	else if (id != IBT_UNKNOWN)
		end = find_end(follower, event->file, id);
	if (!end) {
		if (rejects)
			note_reject_without_end(follower, event);
		return;
	}
	if (rejects && !end->rej_reason)
		end->rej_reason = event_word(event, "rej_reason");
	if (end->remote_id == IBT_UNKNOWN && remote_id > 0) {
		end->remote_id = remote_id;
		if (end->role == ROLE_PASSIVE && end->step_count == 1 && !end->gone)
			note_arrival(follower, end);
	}
	join(follower, end);
	if (end->gone)
		retire(follower, end);
	expire(follower, event->wall_ns);
}

u64 connections_follow(struct input *input, connection_fn *done, void *context)
{
	struct follower follower = { .done = done, .context = context };
	const struct input_event *event;

	TAILQ_INIT(&follower.open);
	TAILQ_INIT(&follower.lingering);
	while ((event = input_next(input)))
		take_event(&follower, event);
	while (!TAILQ_EMPTY(&follower.lingering))
		finish(&follower, TAILQ_FIRST(&follower.lingering));
	while (!TAILQ_EMPTY(&follower.open))
		finish(&follower, TAILQ_FIRST(&follower.open));
	if (follower.unfinished)
		warnx("more than %d ends were open at once, so %llu connections are shown in parts",
		      MAX_OPEN_ENDS, follower.unfinished);
	return follower.connections;
}

const struct step *connection_next(const struct end *end, size_t at[2], const struct end **whose)
{
	const struct step *own = at[0] < end->step_count ? &end->steps[at[0]] : NULL;
	const struct end *peer = end->peer;

	if (peer && at[1] < peer->step_count &&
	    (!own || peer->steps[at[1]].wall_ns < own->wall_ns)) {
		*whose = peer;
		return &peer->steps[at[1]++];
	}
	*whose = end;
	at[0]++;
	return own;
}

u64 connection_start_ns(const struct end *end)
{
	size_t at[2] = { 0, 0 };

	return connection_next(end, at, &end)->wall_ns;
}

const char *connection_rej_reason(const struct end *end)
{
	return end->rej_reason || !end->peer ? end->rej_reason : end->peer->rej_reason;
}

const char *connection_outcome(const struct end *end)
{
	bool established = false, closed = false, rejected = false, timed_out = false;
	bool answered = false;
	size_t at[2] = { 0, 0 };
	const struct step *step;
	const struct end *whose;

	while ((step = connection_next(end, at, &whose))) {
		established |= is(step->new_state, "ESTABLISHED");
		closed |=
			is(step->old_state, "ESTABLISHED") || !strncmp(step->old_state, "DREQ", 4);
		rejected |= is(step->cause, "ib_send_cm_rej") || is(step->cause, "cm_rej_handler");
		timed_out |= is(step->cause, "cm_process_send_error") &&
			     !is(step->old_state, "DREQ_SENT");
		answered |= is(step->cause, "ib_send_cm_sidr_rep") ||
			    is(step->cause, "cm_sidr_rep_handler");
	}
	if (timed_out)
		return "timed out";
	if (rejected)
		return "rejected";
	if (closed)
		return "closed";
	if (established)
		return "open";
	return answered ? "answered" : "unfinished";
}

s64 step_duration_ns(const struct end *end, const struct step *step)
{
	const struct step *next = step + 1;

	if (next == end->steps + end->step_count || !is(next->old_state, step->new_state))
		return IBT_UNKNOWN;
	return next->dwell_ns >= 0 ? next->dwell_ns : (s64)(next->wall_ns - step->wall_ns);
}

const char *role_name(enum role role)
{
	return role == ROLE_ACTIVE ? "active" : role == ROLE_PASSIVE ? "passive" : NULL;
}
