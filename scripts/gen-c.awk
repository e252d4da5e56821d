# Prints the C file named by "what", after parse.awk.

function enums_h(    e, i, name, prefix) {
	print "#include \"enum.h\"\n\nenum {"
	for (e = 1; e <= enums; e++)
		print "\tIBT_ENUM_" enum_names[e] ","
	print "\tIBT_ENUM_COUNT\n};"
	for (e = 1; e <= enums; e++) {
		name = enum_names[e]
		prefix = toupper(name)
		sub(/^IB_/, "", prefix)
		print "\nenum {"
		for (i = 1; i <= enum_size[name]; i++)
			print "\tIBT_" prefix "_" toupper(identifier(enum_name[name, i])) " = " enum_value[name, i] ","
		print "};"
	}
	print "\n#ifndef __KERNEL__\nextern const struct ibt_enum ibt_enums[IBT_ENUM_COUNT];"
	print "/* MODULE:NAME of the kernel's own enum, or NULL. */"
	print "extern const char *const ibt_enum_origins[IBT_ENUM_COUNT];\n#endif"
}

function enums_c(    e, i, name) {
	print "#include \"enums.h\""
	for (e = 1; e <= enums; e++) {
		name = enum_names[e]
		print "\nstatic const struct ibt_enumerator ibt_values_of_" name "[] = {"
		for (i = 1; i <= enum_size[name]; i++)
			print "\t{ " enum_value[name, i] ", \"" enum_name[name, i] "\" },"
		print "};"
	}
	print "\nIBT_DATA const struct ibt_enum ibt_enums[IBT_ENUM_COUNT] = {"
	for (e = 1; e <= enums; e++) {
		name = enum_names[e]
		print "\t{ \"" name "\", \"" enum_prefix[name] "\", ibt_values_of_" name ", " enum_size[name] " },"
	}
	print "};\n\nIBT_DATA const char *const ibt_enum_origins[IBT_ENUM_COUNT] = {"
	for (e = 1; e <= enums; e++)
		print "\t" (enum_origin[enum_names[e]] ~ /:/ ? "\"" enum_origin[enum_names[e]] "\"" : "NULL") ","
	print "};"
}

function declaration(group, i,    type, name) {
	type = field_type[group, i]
	name = field_name[group, i]
	if (type == "name")
		return "char " name "[" field_detail[group, i] "]"
	if (type == "gid")
		return "u8 " name "[IBT_GID_SIZE]"
	if (type == "data" || type == "mad")
		return "u8 " name "[" field_detail[group, i] "]"
	return (type == "ip" ? "struct ibt_ip" : type == "word" ? "s8" : type == "bytes" ? "u32" : \
		type == "id64" ? "u64" : type ~ /long|retval|id32/ ? "s64" : "s32") " " name
}

function events_h(    g, c, e, s, i, name, most) {
	print "#include \"enums.h\"\n#include \"field.h\""
	for (g = 1; g <= groups; g++) {
		print "\nstruct ibt_" group_names[g] "_fields {"
		for (i = 1; i <= group_size[group_names[g]]; i++)
			print "\t" declaration(group_names[g], i) ";"
		print "} IBT_PACKED;"
	}
	for (c = 1; c <= classes; c++) {
		name = class_names[c]
		most = class_fields[name] > most ? class_fields[name] : most
		print "\nstruct ibt_" name "_record {\n\tstruct ibt_header header;"
		for (i = 1; i <= class_size[name]; i++)
			print "\tstruct ibt_" class_group[name, i] "_fields " class_group[name, i] ";"
		print "} IBT_PACKED;"
	}
	print "\nunion ibt_record {\n\tstruct ibt_header header;"
	for (c = 1; c <= classes; c++)
		print "\tstruct ibt_" class_names[c] "_record as_" class_names[c] ";"
	print "};\n\nenum {"
	for (c = 1; c <= classes; c++)
		print "\tIBT_CLASS_" class_names[c] ","
	print "\tIBT_CLASS_COUNT\n};\n\n#define IBT_MOST_FIELDS " most "\n\nenum {"
	for (e = 1; e <= events; e++)
		print "\tIBT_EVENT_" identifier(event_alias[e]) ","
	print "\tIBT_EVENT_COUNT\n};\n"
	for (s = 1; s <= sets; s++) {
		printf "#define IBT_SET_%s(EVENT)", set_names[s]
		for (e = 1; e <= events; e++)
			if (in_set(set_names[s], event_alias[e]))
				printf " \\\n\tEVENT(%s)", identifier(event_alias[e])
		print "\n"
	}
	printf "#define IBT_SETS(SET)"
	for (s = 1; s <= sets; s++)
		printf " SET(%s)", set_names[s]
	print "\n\n#ifndef __KERNEL__\nextern const struct ibt_class ibt_classes[IBT_CLASS_COUNT];"
	print "extern const struct ibt_event ibt_events[IBT_EVENT_COUNT];"
	print "extern const char *const ibt_event_summaries[IBT_EVENT_COUNT];\n#endif"
}

function field_table(name,    i, f, group, record, member, detail) {
	record = "struct ibt_" name "_record"
	print "\nstatic const struct ibt_field ibt_fields_of_" name "[] = {"
	for (i = 1; i <= class_size[name]; i++) {
		group = class_group[name, i]
		for (f = 1; f <= group_size[group]; f++) {
			member = group "." field_name[group, f]
			if (member ~ /\.(dev_name|ibdev)$/ && !(name in device))
				device[name] = "offsetof(" record ", " member ")"
			if (member ~ /\.payload$/)
				payload[name] = "offsetof(" record ", " member ")"
			if (member == "mad.mad")
				mad[name] = "offsetof(" record ", " member ")"
			detail = field_type[group, f] ~ /enum|word/ ? "&ibt_enums[IBT_ENUM_" field_detail[group, f] "]" : "NULL"
			print "\t{ \"" field_name[group, f] "\", IBT_TYPE_" field_type[group, f] ", offsetof(" record ", " member "),"
			print "\t  sizeof(((" record " *)0)->" member "), " detail " },"
		}
	}
	print "};"
}

function events_c(    c, e, name) {
	print "#include \"events.h\""
	for (c = 1; c <= classes; c++)
		field_table(class_names[c])
	print "\nIBT_DATA const struct ibt_class ibt_classes[IBT_CLASS_COUNT] = {"
	for (c = 1; c <= classes; c++) {
		name = class_names[c]
		print "\t{ ibt_fields_of_" name ", " class_fields[name] ", sizeof(struct ibt_" name "_record),"
		print "\t  " (name in device ? device[name] : 0) ", " (name in payload ? payload[name] : 0) ", " \
			(name in mad ? mad[name] : 0) " },"
	}
	print "};\n\nIBT_DATA const struct ibt_event ibt_events[IBT_EVENT_COUNT] = {"
	for (e = 1; e <= events; e++)
		print "\t{ \"" event_alias[e] "\", &ibt_classes[IBT_CLASS_" event_class[e] "], " \
			(event_is_return[e] ? "true" : "false") " },"
	print "};\n\n#ifndef __KERNEL__\nconst char *const ibt_event_summaries[IBT_EVENT_COUNT] = {"
	for (e = 1; e <= events; e++) {
		name = doc_summary[event_base[e]] (event_is_return[e] ? " (return)" : "")
		gsub(/"/, "\\\"", name)
		print "\t\"" name "\","
	}
	print "};\n#endif"
}

# What the readers need before them: member numbers, and each group with nothing known.
function members_h(    m, g, i, group) {
	print "enum {"
	for (m = 1; m <= members; m++)
		print "\tIBT_MEMBER_" member_id[m] ","
	print "\tIBT_MEMBER_COUNT\n};"
	for (g = 1; g <= groups; g++) {
		group = group_names[g]
		print "\nIBT_DATA const struct ibt_" group "_fields ibt_unknown_" group " = {"
		for (i = 1; i <= group_size[group]; i++)
			if (field_type[group, i] ~ /^(int|hex|long|id32|id64|enum|word)$/)
				print "\t." field_name[group, i] " = IBT_UNKNOWN,"
		print "};"
	}
}

function passed(name, wanted,    names, list, n, i, j, text) {
	split(class_args[name], names, ", ")
	n = split(wanted, list, ", ")
	for (i = 1; i <= n; i++)
		for (j in names)
			if (names[j] == list[i])
				text = text ", args[" j - 1 "]"
	return text
}

function capture_c(    c, i, name, group, out, args) {
	print "#define IBT_ALL_GROUPS (~0U)\n"
	print "static __maybe_unused void ibt_capture(unsigned int class, unsigned int groups,"
	print "\t\t\t\t       union ibt_record *record, const s64 *args)\n{\n\tswitch (class) {"
	for (c = 1; c <= classes; c++) {
		name = class_names[c]
		print "\tcase IBT_CLASS_" name ":"
		for (i = 1; i <= class_size[name]; i++) {
			group = class_group[name, i]
			out = "record->as_" name "." group
			args = passed(name, class_reader_args[name, i])
			print "\t\tif (groups & " 2 ^ (i - 1) ")"
			if (class_reader[name, i] == "")
				print "\t\t\t" out "." field_name[group, 1] " = " substr(args, 3) ";"
			else
				print "\t\t\tibt_read_" class_reader[name, i] "(&" out args ");"
		}
		print "\t\tbreak;"
	}
	print "\t}\n}"
}

END {
	print "/* Generated from runtime's .def files and the tapset. */"
	guard = "IBT_" toupper(identifier(what))
	if (what ~ /\.h$/)
		print "#ifndef " guard "\n#define " guard "\n"
	if (what == "enums.h") enums_h()
	if (what == "enums.c") enums_c()
	if (what == "events.h") events_h()
	if (what == "events.c") events_c()
	if (what == "members.h") members_h()
	if (what == "capture.c") capture_c()
	if (what ~ /\.h$/)
		print "\n#endif"
}
