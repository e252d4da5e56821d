# Prints the tapset file named by "what", after parse.awk.

function variables(name,    i, f, group, field, type, index_, handle) {
	index_ = 0
	for (i = 1; i <= class_size[name]; i++) {
		group = class_group[name, i]
		handle = "__ib_" group
		print "\t" handle " = _ib_read(" id ", " 2 ^ (i - 1) args ");"
		for (f = 1; f <= group_size[group]; f++) {
			field = field_name[group, f]
			type = field_type[group, f]
			if (type ~ /^(word|name|gid|ip|data)$/)
				print "\t" field " = _ib_string(" handle ", " index_ ");"
			else if (type != "bytes")
				print "\t" field " = _ib_number(" handle ", " index_ ");"
			if (type == "enum")
				print "\t" field "_str = _ib_string(" handle ", " index_ ");"
			index_++
		}
	}
}

# A question to the runtime about this event, without the cost of a script function.
function ask(macro) {
	return "@const(\"" macro "(IBT_EVENT_\" @event_id \")\")"
}

# SystemTap drops the assignments that a script does not use, and the reads behind them.
function classes_stpm(    c, i, n, name, list, parameters) {
	id = "@const(\"IBT_EVENT_\" @event_id)"
	for (c = 1; c <= classes; c++) {
		name = class_names[c]
		n = split(class_args[name], list, ", ")
		args = parameters = ""
		for (i = 1; i <= 4; i++) {
			args = args ", " (i <= n ? "@" list[i] : 0)
			parameters = parameters (i <= n ? ", " list[i] : "")
		}
		print "\n@define _ib_" name "(event_id" parameters ")\n%("
		print "\t__ib_layout = _ib_needs_layout();"
		print "\tname = _ib_alias(" id ");"
		variables(name)
		print "\targstr = _ib_argstr(_ib_read(" id ", -1" args "));"
		printf "\tif (%s", ask("ibt_is_wanted")
		if (list[1] == "dev")
			printf " &&\n\t    (%s || _ib_wants_interface(%s, @dev))", ask("!ibt_is_filtered"), id
		print ")"
		print "\t\t_ib_emit(" id args ");\n%)"
	}
}

function layout_stp(    m, path) {
	print "\nprivate function _ib_set_member(member:long, offset:long)\n%{"
	print "\tibt_layout[STAP_ARG_member] = STAP_ARG_offset < 0 ? IBT_NO_MEMBER : STAP_ARG_offset;\n%}"
	print "\nfunction _ib_learn_layout()\n{"
	for (m = 1; m <= members; m++) {
		path = member_path[m] == "[]" ? "[1]" : "." member_path[m]
		gsub(/\./, "->", path)
		print "\t_ib_set_member(@const(\"IBT_MEMBER_" member_id[m] "\"), @choose_defined(&@cast(0, \"struct " \
			member_type[m] "\", \"" member_module[m] ":kernel\")" path ", -1));"
	}
	print "}"
}

function enums_stp(    e, name, id, first) {
	for (e = 1; e <= enums; e++) {
		name = enum_names[e]
		if (!enum_public[name])
			continue
		id = "@const(\"IBT_ENUM_" name "\")"
		first = enum_name[name, 1]
		print "\n/**\n * sfunction " name "_num2str - The name of " enum_summary[name]
		print " * @n: The number.\n *"
		print " * Names have no prefix: " enum_value[name, 1] " gives \"" first "\". A number with no name"
		print " * gives \"UNKNOWN(n)\".\n */"
		print "function " name "_num2str:string(n:long)\n{\n\treturn _ib_num2str(" id ", n)\n}"
		print "\n/**\n * sfunction " name "_str2num - The number of " enum_summary[name]
		print " * @s: The name, in any letter case.\n *"
		print " * Both \"" first "\" and \"" enum_prefix[name] first "\" give " enum_value[name, 1] "."
		print " * An unknown name gives -1.\n */"
		print "function " name "_str2num:long(s:string)\n{\n\treturn _ib_str2num(" id ", s)\n}"
	}
}

END {
	print "// Generated from runtime's .def files."
	if (what == "ofed_classes.stpm") classes_stpm()
	if (what == "ofed_layout.stp") layout_stp()
	if (what == "ofed_enums.stp") enums_stp()
}
