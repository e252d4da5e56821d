# Reads the areas' .stp files and then the sets, after parse.awk. It finds the comments and the
# aliases, and keeps each file's text in "staged", with what an alias need not say filled in.

# Does a stap wildcard, in which "*" stops at a dot, match an alias?
function matches(pattern, name) {
	gsub(/\./, "[.]", pattern)
	gsub(/\*/, "[^.]*", pattern)
	return name ~ "^" pattern "$"
}

function comment_line() {
	if (/^ \*\//) {
		in_comment = 0
	} else if (doc == "") {
		expect("^ \\* (probe|sfunction) [A-Za-z0-9_.]+ - .", " * probe|sfunction NAME - SUMMARY")
		doc = doc_names[++docs] = declare("comment", $3)
		doc_kind[doc] = $2
		doc_place[doc] = here()
		doc_summary[doc] = words_from(5)
	} else if ($2 ~ /^@[a-z_0-9]*:$/) {
		doc_parameter[doc, ++doc_parameters[doc]] = substr($2, 2, length($2) - 2)
		doc_meaning[doc, doc_parameters[doc]] = words_from(3)
	} else if (NF > 1 || doc_text[doc] != "") {
		doc_text[doc] = doc_text[doc] words_from(2) "\n"
	}
}

function function_line(    name) {
	name = before_paren($2)
	sub(/:.*/, "", name)
	if (name in doc_kind) {
		doc_is_used[name]
		doc_synopsis[name] = words_from(2)
		sub(/ *%?[{].*/, "", doc_synopsis[name])
	} else if (name !~ /^_ib_/) {
		fail("the function " name " has no comment")
	}
}

# The functions that a private alias probes, with "|" between them, after "DRIVER:" if that is optional.
function functions_in(points,    call, name, names, optional) {
	while (match(points, /@[a-z_0-9]+\(("[^"]*"(, )?)+/)) {
		call = substr(points, RSTART, RLENGTH)
		points = substr(points, RSTART + RLENGTH)
		split(call, name, "\"")
		if (name[2] in driver_role && driver_role[name[2]] == "optional")
			optional = name[2] ":"
		if (("driver", name[2]) in area_of)
			name[2] = name[4]
		sub(/@.*/, "", name[2])
		names = names (names == "" ? "" : "|") name[2] (name[1] ~ /return/ ? ".return" : "")
	}
	return optional names
}

# The length of the "(...)" that starts the text, or 0.
function parenthesised(text,    i, depth) {
	for (i = 1; i <= length(text); i++) {
		depth += (substr(text, i, 1) == "(") - (substr(text, i, 1) == ")")
		if (!depth)
			return i > 1 ? i : 0
	}
	fail_at(statement_place, "a parenthesis is not closed")
}

# Sets the elements of the list to the arguments in the text, and returns their number.
function split_arguments(text, list,    n, i, c, depth) {
	split("", list)
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		depth += (c == "(") - (c == ")")
		if (!n || (c == "," && !depth))
			n++
		if ((c != "," || depth) && (list[n] != "" || c !~ /[ \t\n]/))
			list[n] = list[n] c
	}
	return n
}

# A return's class: the group that identifies its call, and then its own.
function return_class(call, class,    first, name, i) {
	first = class_group[call, 1]
	name = first "_" class
	if (!(("class", name) in area_of)) {
		add_class(name, (class_args[call] ~ /^dev(,|$)/ ? "dev" : "") \
			  (class_args[call] ~ /^dev(,|$)/ && class_args[class] != "" ? ", " : "") class_args[class])
		area_of["class", name] = area_of["group", first]
		add_group(name, first, "saved", "")
		for (i = 1; i <= class_size[class]; i++)
			add_group(name, class_group[class, i], class_reader[class, i], class_reader_args[class, i])
	}
	return name
}

# Notes a probe of the call that goes with these return points. Returns what their body starts with.
function add_call(alias, points, keeping) {
	if (!(gsub(/_(rare_)?return\(/, "_call(", points) + gsub(/\)\.return/, ").call", points)))
		fail_at(statement_place, "@entry needs the point of a return")
	call_alias[++calls] = alias
	call_points[calls] = points
	call_body[calls] = keeping
	return "@_ib_resumes_" calls " "
}

# Returns the body, with a value that the runtime keeps in place of each @entry.
function keep_entries(alias, points, body,    head, value, values, index_, n, count) {
	while (match(body, /@entry\(/)) {
		head = head substr(body, 1, RSTART - 1)
		body = substr(body, RSTART + length("@entry"))
		value = substr(body, 2, (n = parenthesised(body)) - 2)
		body = substr(body, n + 1)
		if (!(value in index_)) {
			index_[value] = count++
			values = values ", " (value ~ /^[$]/ ? "@_ib(" value ")" : value)
		}
		head = head "_ib_kept(" index_[value] ")"
	}
	if (!count)
		return body
	if (count > KEPT_VALUES)
		fail_at(statement_place, "a return can have " KEPT_VALUES " values of @entry at most")
	for (; count < KEPT_VALUES; count++)
		values = values ", 0"
	return "{ " add_call(alias, points, "_ib_keep(@_ib_own_event" values ")") substr(head, 2) body
}

# Returns the body, with the event's name put into its class's macro.
function add_event(alias, points, body,    head, class, args, list, names, n, e, base, call) {
	while (match(body, /@_ib_[a-z_0-9]+/)) {
		class = substr(body, RSTART + 5, RLENGTH - 5)
		head = head substr(body, 1, RSTART - 1)
		body = substr(body, RSTART + RLENGTH)
		if (class in class_args)
			break
		head = head "@_ib_" class
	}
	if (!(class in class_args))
		fail_at(statement_place, alias " uses no class's macro")
	need("class", class)
	n = parenthesised(body)
	args = substr(body, 2, n - 2)
	body = substr(body, n + 1)
	if (split_arguments(args, list) != split(class_args[class], names, ", "))
		fail_at(statement_place, "the class " class " takes (" class_args[class] ")")

	declare("event", identifier(alias))
	base = event_alias[e = event_number[alias] = ++events] = alias
	event_is_return[e] = sub(/\.return$/, "", base)
	if (!(base in doc_kind))
		fail_at(statement_place, base " has no comment")
	doc_is_used[base]
	event_base[e] = base
	event_points[e] = points
	event_args[e] = args
	call = base in event_number ? event_class[event_number[base]] : ""
	if (event_is_return[e] && group_identifies[class_group[call, 1]] && class_group[class, 1] != class_group[call, 1]) {
		class_is_saved[call]
		head = "{ " add_call(alias, points, "_ib_save_" call "(@_ib_own_event, " event_args[event_number[base]] ")") substr(head, 2)
		class = return_class(call, class)
		if (class_args[class] ~ /^dev(,|$)/)
			args = "_ib_kept(0)" (args == "" ? "" : ", ") args
	}
	event_class[e] = class
	return head "@_ib_" class "(\"" identifier(alias) "\"" (args == "" ? "" : ", ") args ")" body
}

function add_to_set(patterns,    list, n, i, e, found) {
	n = split(patterns, list, /[ \t\n]*,[ \t\n]*/)
	for (i = 1; i <= n; i++) {
		sub(/ *[?]$/, "", list[i])
		found = list[i] ~ /^(begin|end)$/
		for (e = 1; e <= events; e++)
			if (matches(list[i], event_alias[e]))
				found = in_set[set, e] = 1
		if (!found)
			fail_at(statement_place, "'" list[i] "' matches no alias")
	}
}

function end_statement(    brace, head, alias, points) {
	brace = index(statement, "{")
	head = substr(statement, 1, brace - 1)
	points = substr(head, length("probe ") + 1)
	sub(/[ \t\n]+$/, "", points)
	if (set != "") {
		add_to_set(points)
	} else if (match(points, /^[A-Za-z0-9_.]+[ \t\n]*=[ \t\n]*/)) {
		alias = substr(points, 1, RLENGTH)
		points = substr(points, RLENGTH + 1)
		sub(/[ \t\n]*=.*/, "", alias)
		points_text[alias] = points
		statement = head keep_entries(alias, points, substr(statement, brace))
		if (alias ~ /^_ib_/)
			point_functions[point_names[++point_count] = alias] = functions_in(points)
		else if (points != "never")
			statement = head add_event(alias, points, substr(statement, brace))
	} else if (points ~ /=/) {
		fail_at(statement_place, "this should read probe ALIAS = POINTS { ... }")
	}
	staged[FILENAME] = staged[FILENAME] statement
	statement = ""
}

function begin_file(    folder) {
	if (statement != "")
		fail_at(statement_place, "this probe does not end")
	folder = set = FILENAME
	sub(/[^\/]*$/, "", folder)
	gsub(/.*\/|\.stp$/, "", set)
	if (folder ~ /(^|\/)sets\/$/) {
		if (set !~ "^" NAME "$")
			fail("a set's name is letters, digits and underscores")
		set_names[++sets] = set
		return
	}
	set = ""
	for (area in area_dir)
		if (area_dir[area] == folder)
			break
	if (area_dir[area] != folder && what != "man")
		fail("this folder has no .def file")
	file_area[staged_names[++staged_count] = FILENAME] = area
}

# The private aliases that an event is made of, as elements of the list. Returns their number.
function points_of(e, list,    patterns, count, i, p, n) {
	count = split_arguments(event_points[e], patterns)
	for (i = 1; i <= count; i++)
		for (p = 1; p <= point_count; p++)
			if (patterns[i] ~ /^_ib_/ && matches(patterns[i], point_names[p]))
				list[++n] = point_names[p]
	return n
}

BEGIN { KEPT_VALUES = 5 }

FILENAME ~ /\.[ch]$/ {
	if (!(FILENAME in file_kind))
		fail("its area's .def file does not name this file")
	if (!/^#include "/)
		c_text[FILENAME] = c_text[FILENAME] $0 "\n"
	next
}

FNR == 1 { begin_file() }

statement == "" && /^probe[ \t]/ { statement_place = here() }

statement != "" || /^probe[ \t]/ {
	statement = statement $0 "\n"
	if (gsub(/[{]/, "{", statement) && gsub(/[{]/, "{", statement) == gsub(/[}]/, "}", statement))
		end_statement()
	next
}

/^[^\/*]*@entry\(/ { fail("@entry must stand in a probe's own body, where the build replaces it") }

{ staged[FILENAME] = staged[FILENAME] $0 "\n" }

in_comment { comment_line(); next }
/^\/\*\*/ { expect("^/\\*\\*$", "/** alone"); in_comment = 1; doc = ""; next }
/^function / { function_line(); next }
/^[ \t]+(probe|function) [A-Za-z_]/ { fail("a probe or a function starts at the start of its line") }

END {
	if (statement != "")
		fail_at(statement_place, "this probe does not end")
	for (d = 1; d <= docs; d++)
		if (!(doc_names[d] in doc_is_used))
			fail_at(doc_place[doc_names[d]], "nothing after this comment is named " doc_names[d])
	for (file in file_kind)
		if (!(file in c_text))
			fail_at(file_named_at[file], "there is no file " file)
}
