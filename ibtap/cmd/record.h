/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Recording, for other commands. */
#ifndef IBTAP_RECORD_H
#define IBTAP_RECORD_H

#include "capture/run.h"

/* Does what "ibtap record" would, and returns its exit status. */
int record_run(const struct run *run, const char *output, bool force);

#endif
