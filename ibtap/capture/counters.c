// SPDX-License-Identifier: GPL-2.0-or-later
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "capture/counters.h"
#include "util/cli.h"
#include "util/sysfile.h"

#define CONTROL "/sys/module/ofed_stat/parameters/counting"

static int control = -1;
static bool counting;

void counters_stop(void)
{
	if (counting && !write_text(CONTROL, "stop"))
		warn("cannot disarm the probes of ofed_stat");
	counting = false;
}

void counters_start(u32 stages, bool refs, const struct devices *devices)
{
	char order[IBT_MAX_DEVICES * DEVICE_NAME_SIZE + 32];
	struct ibt_text text = ibt_text_in(order, sizeof(order));

	control = open(CONTROL, O_RDONLY | O_CLOEXEC);
	if (control < 0)
		err(EXIT_FAILURE, "cannot open " CONTROL);
	if (flock(control, LOCK_EX | LOCK_NB))
		errx(EXIT_FAILURE, "another 'ibtap stat' is running; one can run at a time");

	ibt_put(&text, "start ");
	ibt_put_decimal(&text, stages, 0);
	ibt_put(&text, refs ? " 1" : " 0");
	for (size_t i = 0; i < devices->count; i++) {
		ibt_put_char(&text, ' ');
		ibt_put(&text, devices->names[i]);
	}
	counting = write_text(CONTROL, ibt_text_finish(&text));
	if (!counting && errno == EBUSY)
		errx(EXIT_FAILURE, "ofed_stat is counting for a staprun; end that first");
	if (!counting && errno == ENOLINK)
		errx(EXIT_FAILURE,
		     "cannot calibrate: the probe on clock_t_to_jiffies does not fire");
	if (!counting)
		err(EXIT_FAILURE, "ofed_stat does not start counting");
	atexit(counters_stop);
}

static void read_page(unsigned int page, void *to, size_t size)
{
	char buffer[sizeof(struct ibt_histogram) + 1];
	ssize_t length = -1;

	if (write_text(CONTROL, PATH("page %u", page)))
		length = pread(control, buffer, sizeof(buffer), 0);
	if (length < 0)
		err(EXIT_FAILURE, "cannot read the numbers of ofed_stat");
	if ((size_t)length != size)
		errx(EXIT_FAILURE, "ofed_stat is of another version of ibtap");
	memcpy(to, buffer, size);
}

void counters_read(struct counters *counters)
{
	struct ibt_stat_summary *summary = &counters->summary;

	read_page(IBT_PAGE_SUMMARY, summary, sizeof(*summary));
	if (summary->stages != IBT_STAGE_COUNT || summary->interfaces > IBT_MAX_INTERFACES)
		errx(EXIT_FAILURE, "ofed_stat is of another version of ibtap");
	for (unsigned int i = 0; i < IBT_STAGE_COUNT; i++)
		read_page(IBT_PAGE_STAGES + i, &counters->stages[i], sizeof(counters->stages[i]));
	for (unsigned int i = 0; i < summary->interfaces; i++)
		read_page(IBT_PAGE_HOLDINGS + i, &counters->holdings[i],
			  sizeof(counters->holdings[i]));
}
