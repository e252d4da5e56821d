/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What is timed and what is held, and the tables that show it. */
#ifndef IBT_STAT_H
#define IBT_STAT_H

#include "calls.h"
#include "histogram.h"
#include "text.h"

/* STAGE(mode, name, the other functions whose probes it needs), in the table's order. */
#define IBT_STAGES(STAGE)                                                                \
	STAGE(UD, ipoib_start_xmit, "")                                                  \
	STAGE(UD, ipoib_send, "")                                                        \
	STAGE(UD, ipoib_dma_map_tx, "ipoib_send")                                        \
	STAGE(UD, ipoib_ib_tx_completion, "")                                            \
	STAGE(UD, ipoib_tx_poll, "")                                                     \
	STAGE(UD, ipoib_ib_handle_tx_wc, "")                                             \
	STAGE(UD, ipoib_dma_unmap_tx, "ipoib_ib_handle_tx_wc")                           \
	STAGE(UD, ipoib_ib_rx_completion, "")                                            \
	STAGE(UD, ipoib_rx_poll, "")                                                     \
	STAGE(UD, ipoib_ib_handle_rx_wc, "")                                             \
	STAGE(UD, ipoib_alloc_rx_skb, "")                                                \
	STAGE(UD, ipoib_ib_post_receive, "")                                             \
	STAGE(CM, ipoib_cm_send, "")                                                     \
	STAGE(CM, ipoib_dma_map_tx, "ipoib_cm_send")                                     \
	STAGE(CM, ipoib_cm_handle_tx_wc, "")                                             \
	STAGE(CM, ipoib_dma_unmap_tx, "ipoib_cm_handle_tx_wc")                           \
	STAGE(CM, ipoib_cm_handle_rx_wc, "")                                             \
	STAGE(CM, ipoib_cm_alloc_rx_skb, "")                                             \
	STAGE(CM, ipoib_cm_post_receive_srq, "")                                         \
	STAGE(CM, ipoib_cm_post_receive_nonsrq, "")                                      \
	STAGE(UD, post_to_completion,                                                    \
	      "ipoib_send ipoib_dma_map_tx ipoib_ib_handle_tx_wc ipoib_dma_unmap_tx")    \
	STAGE(CM, post_to_completion,                                                    \
	      "ipoib_cm_send ipoib_dma_map_tx ipoib_cm_handle_tx_wc ipoib_dma_unmap_tx") \
	STAGE(UD, path_query, "")                                                        \
	STAGE(UD, multicast_join, "")                                                    \
	STAGE(CM, req_to_established, "")

/* clang-format off */
#define IBT_KINDS(KIND) \
	KIND(address_handle) \
	KIND(neighbour) \
	KIND(path) \
	KIND(multicast_group) \
	KIND(tx_connection) \
	KIND(rx_connection) \
	KIND(cm_id) \
	KIND(send) \
	KIND(receive)
/* clang-format on */

/* TAKER(kind, the function that takes it) */
#define IBT_TAKERS(TAKER)                          \
	TAKER(address_handle, ipoib_create_ah)     \
	TAKER(neighbour, ipoib_neigh_alloc)        \
	TAKER(path, path_rec_create)               \
	TAKER(multicast_group, ipoib_mcast_alloc)  \
	TAKER(tx_connection, ipoib_cm_tx_init)     \
	TAKER(rx_connection, ipoib_cm_req_handler) \
	TAKER(cm_id, ipoib_cm_dev_open)            \
	TAKER(cm_id, ipoib_cm_tx_init)             \
	TAKER(cm_id, ipoib_cm_req_handler)         \
	TAKER(send, ipoib_send)                    \
	TAKER(send, ipoib_cm_send)                 \
	TAKER(receive, ipoib_ib_post_receive)      \
	TAKER(receive, ipoib_cm_post_receive_srq)  \
	TAKER(receive, ipoib_cm_post_receive_nonsrq)

#define IBT_STAGE_ID(mode, name, needs) IBT_STAGE_##mode##_##name,
#define IBT_KIND_ID(name) IBT_KIND_##name,
#define IBT_TAKER_ID(kind, function) IBT_TAKER_##kind##_##function,

enum {
	IBT_STAGES(IBT_STAGE_ID) IBT_STAGE_COUNT
};
enum {
	IBT_KINDS(IBT_KIND_ID) IBT_KIND_COUNT
};
enum {
	IBT_TAKERS(IBT_TAKER_ID) IBT_TAKER_COUNT
};

/* A shared receive queue keeps its buffers for as long as its device exists. */
#define IBT_STANDING_TAKER IBT_TAKER_receive_ipoib_cm_post_receive_srq
#define IBT_MAX_INTERFACES 64
#define IBT_INTERFACE_NAME_SIZE 16

#define IBT_ROUGH_TIMINGS \
	"These timings are rough: the cost of the probes that follow holdings is only estimated."

struct ibt_stage {
	const char *name;
	const char *needs; /* words: the probes of _ib_timing that it needs */
};

struct ibt_taker {
	unsigned int kind;
	const char *function;
};

/* What one interface holds. */
struct ibt_holdings {
	char name[IBT_INTERFACE_NAME_SIZE];
	u32 count[IBT_TAKER_COUNT];
	u64 oldest_ns[IBT_TAKER_COUNT];
	u64 older[IBT_KIND_COUNT]; /* given back, but taken before the trace */
};

struct ibt_stat_summary {
	struct ibt_cost cost;
	u32 interfaces;
	u32 stages;
	u64 untracked; /* holdings that found no room, or could not be read */
};

/* All that the command reads of the module. */
struct counters {
	struct ibt_stat_summary summary;
	struct ibt_histogram stages[IBT_STAGE_COUNT];
	struct ibt_holdings holdings[IBT_MAX_INTERFACES];
};

/* The pages of the stat module's "counting" parameter. */
enum {
	IBT_PAGE_SUMMARY,
	IBT_PAGE_STAGES,
	IBT_PAGE_HOLDINGS = IBT_PAGE_STAGES + IBT_STAGE_COUNT,
};

IBT_API const struct ibt_stage ibt_stages[IBT_STAGE_COUNT];
IBT_API const char *const ibt_kinds[IBT_KIND_COUNT];
IBT_API const struct ibt_taker ibt_takers[IBT_TAKER_COUNT];

/* Each prints whole lines. */
typedef void ibt_printer(const char *line);
IBT_API void ibt_print_timing_head(const struct ibt_cost *cost, ibt_printer *print);
IBT_API void ibt_print_timing(unsigned int stage, const struct ibt_histogram *times,
			      ibt_printer *print);
IBT_API void ibt_print_distribution(const struct ibt_histogram *times, ibt_printer *print);
IBT_API void ibt_print_holdings_head(ibt_printer *print);
IBT_API void ibt_print_holdings(const struct ibt_holdings *holdings, ibt_printer *print);

#endif
