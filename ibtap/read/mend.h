/* SPDX-License-Identifier: GPL-2.0-or-later */
/* libtracecmd refuses a file that is shorter than its header says, so it gets a mended copy. */
#ifndef IBTAP_MEND_H
#define IBTAP_MEND_H

/* Returns the copy's descriptor; or -1, after a message. */
int mended_copy(int fd, const char *path, int cpus);

#endif
