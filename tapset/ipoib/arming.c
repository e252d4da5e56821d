// SPDX-License-Identifier: GPL-2.0-or-later
/* Which of IPoIB's points a probe set leaves disarmed, so that healthy packets pass few. */

/* In a set with both, completion_error's probe of a datagram's receive serves drop too. */
static bool ibt_shares_receive(void)
{
	return ibt_is_published(IBT_EVENT_ib_ipoib_drop) &&
	       ibt_is_published(IBT_EVENT_ib_ipoib_completion_error);
}

/* SystemTap takes all copies of an inline function or none, and healthy packets pass some. */
static bool ibt_is_idle_copy(const struct ibt_point *point)
{
	const char *colon = point->symbol ? strchr(point->symbol, ':') : NULL;

	return colon && strstr(point->place, ".inline") &&
	       ibt_never_drops(ibt_freer_named(colon + 1));
}

static bool ibt_ipoib_needs(unsigned int event, const struct ibt_point *point, bool in_use)
{
	bool shared = ibt_shares_receive() && strstr(point->place, "(\"ipoib_ib_handle_rx_wc@");

	if (event == IBT_EVENT_ib_ipoib_drop)
		return in_use && !shared && !ibt_is_idle_copy(point);
	return in_use || (event == IBT_EVENT_ib_ipoib_completion_error && shared &&
			  ibt_is_in_use(IBT_EVENT_ib_ipoib_drop));
}

static void ibt_start_ipoib(void)
{
	static struct ibt_hooks hooks = { .needs = ibt_ipoib_needs };

	ibt_add_hooks(&hooks);
}
