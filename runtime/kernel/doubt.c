// SPDX-License-Identifier: GPL-2.0-or-later
/* Why a script's events cannot be trusted. It is warned, and a probe set has it in its status. */

#define IBT_MAX_LACKING 16

static u64 ibt_overflows; /* of a table that has had no room for something */
/* How often events could not be trusted. */
static atomic_t ibt_failures;

/* Warns once from each place. */
#define ibt_fail(format, ...)                                  \
	do {                                                   \
		static atomic_t warned_;                       \
                                                               \
		atomic_inc(&ibt_failures);                     \
		if (!atomic_xchg(&warned_, 1))                 \
			_stp_warn(format "\n", ##__VA_ARGS__); \
	} while (0)

/* A member that an area reads. */
struct ibt_member {
	u16 id;
	bool optional;
	const char *driver;
	const char *name;
};

static const char *ibt_lacking_members[IBT_MAX_LACKING];
static unsigned int ibt_lacking_count;

static bool ibt_has_driver(const struct ibt_member *members, size_t count, const char *driver)
{
	while (count--)
		if (ibt_layout[members[count].id] != IBT_NO_MEMBER &&
		    !strcmp(members[count].driver, driver))
			return true;
	return false;
}

/* A kernel may do without a whole driver. */
static __maybe_unused void ibt_check_members(const struct ibt_member *members, size_t count)
{
	const struct ibt_member *member;

	for (member = members; member < members + count; member++) {
		if (ibt_layout[member->id] != IBT_NO_MEMBER || member->optional ||
		    !ibt_has_driver(members, count, member->driver))
			continue;
		_stp_warn("this %s has no %s, so values may be unknown and events missing\n",
			  member->driver, member->name);
		if (ibt_lacking_count < IBT_MAX_LACKING)
			ibt_lacking_members[ibt_lacking_count++] = member->name;
	}
}
