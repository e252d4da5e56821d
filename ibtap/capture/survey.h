/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which names of this process's --dev have met a device, at any time during the run. */
#ifndef IBTAP_SURVEY_H
#define IBTAP_SURVEY_H

#include <jansson.h>

#include "host/devices.h"
#include "util/sets.h"

/* Before @set is given @devices. Ends the program if its module cannot filter. */
void survey_add(const struct set *set, const struct devices *devices);
/* Also tells the modules the adapters of RoCE interfaces, which they cannot see. */
void survey_update(void);
void survey_warn(bool at_end);
/* Adds the names to @marker, shortened if it would otherwise take more than @room bytes. */
void survey_describe(json_t *marker, size_t room);

#endif
