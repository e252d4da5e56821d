// SPDX-License-Identifier: GPL-2.0-or-later
/* An ordinary user of libibverbs that makes one mistake, and prints what it asked for and got. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define KIB 1024L
#define PORT 1
#define ACCESS (IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE)
#define TO_INIT (IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS)
#define TO_RTR                                                                          \
	(IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | \
	 IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER)
#define TO_RTS                                                                                 \
	(IBV_QP_STATE | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN | \
	 IBV_QP_MAX_QP_RD_ATOMIC)

static struct ibv_context *context;
static struct ibv_pd *pd;
static bool quiet;

/* A verb that has failed ends the program. */
static void __attribute__((format(printf, 2, 3))) report(int error, const char *format, ...)
{
	va_list arguments;

	if (quiet && !error)
		return;
	va_start(arguments, format);
	vprintf(format, arguments);
	va_end(arguments);
	printf(": %s (errno=%d)\n", strerror(error), error);
	if (error)
		exit(1);
}

static int error_of(const void *object)
{
	return object ? 0 : errno;
}

static long number(const char *text)
{
	char *end;
	long value = strtol(text, &end, 0);

	if (end == text || *end)
		errx(2, "'%s' is not a number", text);
	return value;
}

static void *map(size_t length)
{
	void *memory =
		mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		err(2, "mmap");
	return memory;
}

static struct ibv_mr *reg_mr(void *address, size_t length, int access)
{
	struct ibv_mr *mr = ibv_reg_mr(pd, address, length, access);

	report(error_of(mr), "ibv_reg_mr address=%p length=%zu access=%#x", address, length,
	       access);
	return mr;
}

static struct ibv_cq *create_cq(int entries)
{
	struct ibv_cq *cq = ibv_create_cq(context, entries, NULL, NULL, 0);

	report(error_of(cq), "ibv_create_cq cqe=%d", entries);
	return cq;
}

static struct ibv_qp *create_qp(struct ibv_cq *cq, int requests, int inline_bytes)
{
	struct ibv_qp_init_attr attr = { .send_cq = cq,
					 .recv_cq = cq,
					 .cap = { requests, 1, 1, 1, inline_bytes },
					 .qp_type = IBV_QPT_RC };
	struct ibv_qp *qp = ibv_create_qp(pd, &attr);

	report(error_of(qp), "ibv_create_qp max_send_wr=%d max_inline_data=%d", requests,
	       inline_bytes);
	return qp;
}

static void modify(struct ibv_qp *qp, struct ibv_qp_attr attr, enum ibv_qp_state state, int mask)
{
	attr.qp_state = state;
	report(ibv_modify_qp(qp, &attr, mask), "ibv_modify_qp qpn=%u state=%d mask=%#x", qp->qp_num,
	       state, mask);
}

/* INDEX PEER. A negative index leaves out the global route header. */
static struct ibv_ah_attr address_of(char **words)
{
	struct ibv_ah_attr address = {
		.grh = { .sgid_index = number(words[0]), .hop_limit = 64, .traffic_class = 104 },
		.is_global = number(words[0]) >= 0,
		.port_num = PORT
	};
	uint8_t *gid = address.grh.dgid.raw;

	if (inet_pton(AF_INET, words[1], gid + 12) == 1)
		gid[10] = gid[11] = 0xff;
	else if (inet_pton(AF_INET6, words[1], gid) != 1)
		errx(2, "'%s' is not an address", words[1]);
	return address;
}

static const struct ibv_qp_attr usual = {
	.qp_access_flags = ACCESS, .port_num = PORT, .timeout = 14, .retry_cnt = 7
};

/* INDEX PEER MTU. The remote queue pair has the same number, so a local peer is itself. */
static struct ibv_qp *connected_qp(struct ibv_cq *cq, char **words)
{
	struct ibv_qp *qp = create_qp(cq, 16, 0);
	struct ibv_qp_attr attr = usual;

	attr.ah_attr = address_of(words);
	attr.path_mtu = ffsl(number(words[2]) / 256);
	attr.dest_qp_num = qp->qp_num;
	modify(qp, attr, IBV_QPS_INIT, TO_INIT);
	modify(qp, attr, IBV_QPS_RTR, TO_RTR);
	modify(qp, attr, IBV_QPS_RTS, TO_RTS);
	return qp;
}

static void await_event(void)
{
	struct ibv_async_event event;

	do {
		if (ibv_get_async_event(context, &event))
			err(2, "ibv_get_async_event");
		ibv_ack_async_event(&event);
	} while (event.event_type == IBV_EVENT_GID_CHANGE);
	printf("event=%d: %s\n", event.event_type, ibv_event_type_str(event.event_type));
}

static void memlock(char **words)
{
	reg_mr(map(16 * KIB), 16 * KIB, ACCESS);
	reg_mr(map(KIB * KIB), KIB * KIB, ACCESS);
}

static void unmapped(char **words)
{
	void *memory = map(64 * KIB);

	munmap(memory, 64 * KIB);
	reg_mr(memory, 64 * KIB, ACCESS);
}

static void access_flags(char **words)
{
	reg_mr(map(4 * KIB), 4 * KIB, number(words[0]));
}

static void qp(char **words)
{
	create_qp(create_cq(16), number(words[0]), number(words[1]));
}

static void cq(char **words)
{
	create_cq(number(words[0]));
}

static void srq(char **words)
{
	struct ibv_srq_init_attr init = { .attr = { .max_wr = number(words[0]), .max_sge = 1 } };

	report(error_of(ibv_create_srq(pd, &init)), "ibv_create_srq max_wr=%s", words[0]);
}

static void transition(char **words)
{
	modify(create_qp(create_cq(16), 16, 0), usual, number(words[0]), number(words[1]));
}

static void port(char **words)
{
	struct ibv_qp_attr attr = { .port_num = number(words[0]) };

	modify(create_qp(create_cq(16), 16, 0), attr, IBV_QPS_INIT, TO_INIT);
}

static void connect_qp(char **words)
{
	report(ibv_destroy_qp(connected_qp(create_cq(16), words)), "ibv_destroy_qp");
}

static void hold(char **words)
{
	printf("holds qpn=%u\n", connected_qp(create_cq(16), words)->qp_num);
	await_event();
}

static void ah(char **words)
{
	struct ibv_ah_attr address = address_of(words);

	report(error_of(ibv_create_ah(pd, &address)), "ibv_create_ah");
}

static void overrun(char **words)
{
	struct ibv_qp *qp = connected_qp(create_cq(1), words);
	struct ibv_send_wr write = { .opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED };
	struct ibv_send_wr *bad;

	for (int i = 0; i <= qp->send_cq->cqe; i++)
		report(ibv_post_send(qp, &write, &bad), "ibv_post_send");
	await_event();
}

/* As libfabric finds the most inline data that an adapter takes. */
static void search(char **words)
{
	struct ibv_cq *cq = create_cq(16);
	struct ibv_qp_init_attr attr = {
		.send_cq = cq, .recv_cq = cq, .cap = { 1, 1, 1, 1, 1 << 16 }, .qp_type = IBV_QPT_RC
	};

	while (!ibv_create_qp(pd, &attr) && attr.cap.max_inline_data)
		attr.cap.max_inline_data /= 2;
	printf("max_inline_data=%u\n", attr.cap.max_inline_data);
}

static void early(char **words)
{
	struct ibv_qp_attr attr = usual;

	attr.ah_attr = address_of(words);
	modify(create_qp(create_cq(16), 16, 0), attr, IBV_QPS_RTR, TO_RTR);
}

static void busy(char **words)
{
	reg_mr(map(4 * KIB), 4 * KIB, ACCESS);
	report(ibv_dealloc_pd(pd), "ibv_dealloc_pd");
}

static long long now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static void registrations(char **words)
{
	void *memory = memset(map(64 * KIB), 1, 64 * KIB);
	long long start_ns = now_ns();

	quiet = true;
	for (long i = number(words[0]); i > 0; i--)
		report(ibv_dereg_mr(reg_mr(memory, 64 * KIB, ACCESS)), "ibv_dereg_mr");
	printf("%lld\n", now_ns() - start_ns);
}

static void connections(char **words)
{
	struct ibv_cq *cq = create_cq(16);
	long long start_ns = now_ns();

	quiet = true;
	for (long i = number(words[0]); i > 0; i--)
		report(ibv_destroy_qp(connected_qp(cq, words + 1)), "ibv_destroy_qp");
	printf("%lld\n", now_ns() - start_ns);
}

static const struct scene {
	const char *name;
	int count;
	void (*play)(char **words);
	const char *help;
} scenes[] = {
	{ "memlock", 0, memlock, ": registers 16 KiB, and then 1 MiB" },
	{ "unmapped", 0, unmapped, ": registers memory that is not there" },
	{ "access", 1, access_flags, " FLAGS: registers a page" },
	{ "qp", 2, qp, " REQUESTS INLINE-BYTES: creates a queue pair" },
	{ "cq", 1, cq, " ENTRIES: creates a completion queue" },
	{ "srq", 1, srq, " REQUESTS: creates a shared receive queue" },
	{ "transition", 2, transition, " STATE MASK: modifies a new queue pair" },
	{ "port", 1, port, " NUMBER: puts a queue pair on that port" },
	{ "connect", 3, connect_qp, " GID-INDEX PEER MTU: takes a queue pair to RTS" },
	{ "hold", 3, hold, " GID-INDEX PEER MTU: the same, and waits for an event" },
	{ "overrun", 3, overrun, " GID-INDEX OWN-ADDRESS MTU: overruns a completion queue" },
	{ "early", 2, early, " GID-INDEX PEER: takes a new queue pair straight to RTR" },
	{ "search", 0, search, ": tries less and less inline data" },
	{ "ah", 2, ah, " GID-INDEX PEER: creates an address handle" },
	{ "busy", 0, busy, ": frees a protection domain that is in use" },
	{ "registrations", 1, registrations, " COUNT: prints the nanoseconds for 64 KiB each" },
	{ "connections", 4, connections, " COUNT GID-INDEX PEER MTU: prints the nanoseconds" },
	{ 0 }
};

static void open_device(const char *name)
{
	struct ibv_device **all = ibv_get_device_list(NULL), **device = all;

	while (device && *device && strcmp(ibv_get_device_name(*device), name) != 0)
		device++;
	if (!device || !*device)
		errx(2, "there is no device %s", name);
	quiet = true;
	context = ibv_open_device(*device);
	report(error_of(context), "ibv_open_device");
	pd = ibv_alloc_pd(context);
	report(error_of(pd), "ibv_alloc_pd");
	quiet = false;
	ibv_free_device_list(all);
}

int main(int argc, char **argv)
{
	const struct scene *scene;

	setlinebuf(stdout);
	for (scene = scenes; scene->name; scene++) {
		if (argc != scene->count + 2 || strcmp(argv[1], scene->name) != 0)
			continue;
		open_device(getenv("VERBFAULT_DEVICE") ?: "rxe0");
		scene->play(argv + 2);
		return 0;
	}
	fputs("Usage: [VERBFAULT_DEVICE=rxe0] verbfault SCENE [ARGUMENT]...\n", stderr);
	for (scene = scenes; scene->name; scene++)
		fprintf(stderr, "  %s%s\n", scene->name, scene->help);
	return 2;
}
