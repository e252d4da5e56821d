/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Says, on standard error, what a recording does not hold. */
#ifndef IBTAP_COVERAGE_H
#define IBTAP_COVERAGE_H

#include "read/input.h"

/* What was out of the run's sight by design, which is no loss. */
void coverage_say_limits(const struct input_file *file);
/* What was lost while recording, or since. Returns whether the file is as it was written. */
bool coverage_say_losses(const struct input_file *file);
/* One line for all files: what they hold, for how long, and their limits. */
void coverage_say_examined(const struct input *input);

/* The aliases of the set faults that are missing, of those that the file's recorder had. */
u64 coverage_unarmed(const struct input_file *file);
/* The events that were written and could not be read. */
u64 coverage_missing(const struct input_file *file);

#endif
