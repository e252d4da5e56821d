/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What this run needs and this kernel lacks: whole aliases, some of their points, and members. */
#ifndef IBTAP_LACKS_H
#define IBTAP_LACKS_H

#include <jansson.h>

#include "host/module.h"

/* One that could not be armed. */
void lacks_add_alias(unsigned int event);
/* What a set lacks for the aliases that are @armed. */
void lacks_add_set(const struct module_status *status, const bool *armed);
/* Is no fault missed without the alias, as when it is only in optional drivers that do not run? */
bool lacks_excuse(unsigned int event);
/* Names each once. */
void lacks_warn(void);
void lacks_describe(json_t *marker);

#endif
