/* SPDX-License-Identifier: GPL-2.0-or-later */
/* staprun switches the jump optimisation of kprobes off for the whole system, and never on again. */
#ifndef IBTAP_OPTIMISATION_H
#define IBTAP_OPTIMISATION_H

/* Both need the session's lock. */

/* Before staprun loads a module. */
void optimisation_remember(void);
/* Switches it on if it was on then, unless any SystemTap module is still loaded. */
void optimisation_restore(void);

#endif
