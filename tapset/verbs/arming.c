// SPDX-License-Identifier: GPL-2.0-or-later
/* In a probe set with both, the probes of ib_verbs.error serve ib_verbs.qp_change too. */

static bool ibt_shares_qp_points(void)
{
	return ibt_is_published(IBT_EVENT_ib_verbs_error) &&
	       ibt_is_published(IBT_EVENT_ib_verbs_qp_change);
}

static bool ibt_verbs_needs(unsigned int event, const struct ibt_point *point, bool in_use)
{
	bool shared = ibt_shares_qp_points() && (strstr(point->place, "(\"_ib_modify_qp@") ||
						 strstr(point->place, "(\"ib_modify_qp_is_ok@") ||
						 strstr(point->place, "(\"ib_create_qp"));

	if (event == IBT_EVENT_ib_verbs_qp_change)
		return in_use && !shared;
	return in_use || (event == IBT_EVENT_ib_verbs_error && shared &&
			  ibt_is_in_use(IBT_EVENT_ib_verbs_qp_change));
}

static void ibt_start_verbs(void)
{
	static struct ibt_hooks hooks = { .needs = ibt_verbs_needs };

	ibt_add_hooks(&hooks);
}
