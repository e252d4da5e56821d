// SPDX-License-Identifier: GPL-2.0-or-later
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <trace-cmd.h>
#include <event-utils.h>

#include "read/guard.h"
#include "util/cli.h"

/* Of this process's own CPU time, so that a slow disk or a loaded host does not count. */
#define MAX_SECONDS 10

static const char *volatile guarded_path;
static volatile sig_atomic_t seconds;
static volatile sig_atomic_t is_reading;
static sigjmp_buf before_reading;
static bool complained;

/* Overrides libtraceevent's, through which the tracing libraries print. */
int tep_vprint(const char *name, enum tep_loglevel level, bool print_err, const char *fmt,
	       va_list ap)
{
	if (!guarded_path)
		return __tep_vprint(name, level, print_err, fmt, ap);
	complained |= !strcmp(name, "libtracecmd");
	return 0;
}

static void on_signal(int number)
{
	if (number == SIGVTALRM && (!guarded_path || ++seconds < MAX_SECONDS))
		return;
	if (is_reading && (number == SIGSEGV || number == SIGBUS))
		siglongjmp(before_reading, 1);
	if (!guarded_path) {
		signal(number, SIG_DFL);
		raise(number);
		return;
	}
	/* The library was interrupted, so our streams are at rest. */
	fflush(stdout);
	warnx("%s is damaged, and cannot be read any further", guarded_path);
	quick_exit(EXIT_FAILURE);
}

void guard_init(void)
{
	static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGVTALRM };
	static char spare_stack[1 << 17];
	const stack_t stack = { .ss_sp = spare_stack, .ss_size = sizeof(spare_stack) };
	const struct sigaction action = { .sa_handler = on_signal,
					  .sa_flags = SA_ONSTACK | SA_RESTART | SA_NODEFER };
	const struct itimerval each_second = { { .tv_sec = 1 }, { .tv_sec = 1 } };

	tracecmd_set_loglevel(TEP_LOG_WARNING);
	sigaltstack(&stack, NULL);
	for (size_t i = 0; i < sizeof(signals) / sizeof(signals[0]); i++)
		sigaction(signals[i], &action, NULL);
	setitimer(ITIMER_VIRTUAL, &each_second, NULL);
}

void guard_enter(const char *path)
{
	seconds = 0;
	complained = false;
	guarded_path = path;
}

bool guard_leave(void)
{
	guarded_path = NULL;
	return !complained;
}

struct tep_record *guard_read(struct tracecmd_input *handle, enum guard_whence whence,
			      unsigned long long where)
{
	struct tep_record *record;

	if (sigsetjmp(before_reading, 0)) {
		is_reading = false;
		complained = true;
		return NULL;
	}
	is_reading = true;
	if (whence == READ_NEXT)
		record = tracecmd_read_data(handle, (int)where);
	else if (whence == READ_FIRST)
		record = tracecmd_read_cpu_first(handle, (int)where);
	else
		record = tracecmd_read_at(handle, where, NULL);
	is_reading = false;
	return record;
}
