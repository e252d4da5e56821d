// SPDX-License-Identifier: GPL-2.0-or-later
#include "capture/survey.h"
#include "util/cli.h"
#include "util/sysfile.h"

#define PARAMETER(set) PATH("/sys/module/%s/parameters/devices", (set)->module)

static struct {
	struct devices devices;
	bool filters[SET_COUNT];
	bool has_new_filter;
	u64 matched; /* a bit for each name */
} survey;

static bool has_matched(size_t name)
{
	return survey.matched >> name & 1;
}

void survey_add(const struct set *set, const struct devices *devices)
{
	if (!devices->count)
		return;
	if (!path_exists(PARAMETER(set)))
		errx(EXIT_FAILURE,
		     "%s is of an older ibtap, and too old for --dev; 'ibtap build --install %s' makes a new one",
		     set->module, set->name);
	survey.devices = *devices;
	survey.filters[set - sets] = true;
	survey.has_new_filter = true;
}

static void bring_adapter(const char *adapter)
{
	for_each_set(set)
		if (survey.filters[set - sets] && !write_text(PARAMETER(set), adapter))
			err(EXIT_FAILURE, "%s does not take the adapter '%s'", set->module,
			    SHOWN(adapter));
}

static bool is_in_sysfs(size_t name)
{
	struct ibt_device_pattern pattern;
	bool is_roce;

	ibt_device_pattern_parse(&pattern, survey.devices.names[name]);
	is_roce = (survey.has_new_filter || ethernet_exists(&pattern)) &&
		  find_roce_adapters(&pattern, bring_adapter);
	return is_roce || adapter_exists(&pattern);
}

void survey_update(void)
{
	char bits[16];

	for (size_t i = 0; i < survey.devices.count; i++)
		if ((survey.has_new_filter || !has_matched(i)) && is_in_sysfs(i))
			survey.matched |= 1ULL << i;
	survey.has_new_filter = false;
	for_each_set(set)
		if (survey.filters[set - sets] && read_text(PARAMETER(set), bits, sizeof(bits)))
			survey.matched |= number_after(bits, "");
}

void survey_warn(bool at_end)
{
	survey_update();
	for (size_t i = 0; i < survey.devices.count; i++) {
		const char *name = SHOWN(survey.devices.names[i]);

		if (!has_matched(i) && at_end)
			warnx("--dev '%s' never matched an RDMA interface or adapter, so this run says nothing about it",
			      name);
		else if (!has_matched(i))
			warnx("there is no interface or adapter '%s' for RDMA now; watching for it all the same",
			      name);
	}
}

static void list_names(json_t *marker, size_t longest)
{
	json_t *matched = checked(json_array()), *unmatched = checked(json_array());

	for (size_t i = 0; i < survey.devices.count; i++) {
		char shown[SHOWN_SIZE];
		struct ibt_text text = ibt_text_in(shown, longest + 1);

		ibt_put_name(&text, survey.devices.names[i], DEVICE_NAME_SIZE);
		json_array_append_new(has_matched(i) ? matched : unmatched,
				      json_string(ibt_text_finish(&text)));
	}
	json_object_set_new(marker, "dev", matched);
	json_object_set_new(marker, "dev_unmatched", unmatched);
}

void survey_describe(json_t *marker, size_t room)
{
	for (size_t longest = 4 * (size_t)DEVICE_NAME_SIZE; survey.devices.count && longest >= 4;
	     longest /= 2) {
		list_names(marker, longest);
		if (json_dumpb(marker, NULL, 0, JSON_COMPACT) <= room)
			return;
	}
}
