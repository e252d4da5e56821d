/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The formats of "ibtap export". Each returns false, after a message, if it has nothing to write. */
#ifndef IBTAP_EXPORT_H
#define IBTAP_EXPORT_H

#include "output/staging.h"
#include "read/filter.h"

extern const char *const ctf_files[];

bool export_ctf(struct input *input, const struct trace_filter *filter);
bool export_pcap(struct input *input, const struct trace_filter *filter);
bool export_svg(struct input *input, const struct trace_filter *filter);

#endif
