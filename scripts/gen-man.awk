# Writes the probe:: and function:: pages into "dir"/man3, and lists them in the "overview" page.

function roff(text) {
	gsub(/\\/, "\\e", text)
	gsub(/\n\./, "\n\\&.", text)
	gsub(/\n\n/, "\n.PP\n", text)
	sub(/\n$/, "", text)
	return text ~ /^[.']/ ? "\\&" text : text
}

function begin_page(title, summary) {
	if (page != "")
		close(page)
	page = dir "/man3/" title ".3stap"
	print ".TH \"" toupper(title) "\" 3stap " date " ibtap \"InfiniBand Tapset\"" >page
	print ".SH NAME\n" title " \\- " roff(summary) >page
}

function item(name, meaning) {
	print ".TP\n.I " name "\n" roff(meaning) >page
}

function end_page(text) {
	if (text != "")
		print ".SH DESCRIPTION\n" roff(text) >page
	print ".SH SEE ALSO\n.BR stapprobes.ofed (5)" >page
}

function return_text(class) {
	return "Exists only where the compiler has not inlined the function." \
		(class_reader[class, 1] == "saved" ? " The values before retval are those that the call began with." : "")
}

function probe_page(e,    class, group, i, f, type, name, meaning) {
	begin_page("probe::" event_alias[e], doc_summary[event_base[e]] (event_is_return[e] ? " (return)" : ""))
	print ".SH SYNOPSIS\n.B probe " event_alias[e] "\n.SH VALUES" >page
	item("name:string", "The alias.")
	item("argstr:string", "The values below, as dprint shows them.")
	class = event_class[e]
	for (i = 1; i <= class_size[class]; i++) {
		group = class_group[class, i]
		for (f = 1; f <= group_size[group]; f++) {
			type = field_type[group, f]
			name = field_name[group, f]
			meaning = field_meaning[group, f]
			if (type == "bytes")
				item(name, meaning " Only in a recording made with --payload.")
			else
				item(name (type ~ /^(word|name|gid|ip|data)$/ ? ":string" : ":long"), meaning)
			if (type == "enum")
				item(name "_str:string", "Its name, as " field_detail[group, f] "_num2str() gives it.")
		}
	}
	end_page(event_is_return[e] ? return_text(class) : \
		 doc_text[event_base[e]])
}

function function_page(name,    i) {
	begin_page("function::" name, doc_summary[name])
	print ".SH SYNOPSIS\n.B \"" doc_synopsis[name] "\"" >page
	if (doc_parameters[name])
		print ".SH ARGUMENTS" >page
	for (i = 1; i <= doc_parameters[name]; i++)
		item(doc_parameter[name, i], doc_meaning[name, i])
	end_page(doc_text[name])
}

function list_aliases(    e) {
	for (e = 1; e <= events; e++)
		if (!event_is_return[e])
			print ".TP\n.B " event_alias[e] "\n" roff(doc_summary[event_alias[e]]) "." >page
}

function list_functions(    d) {
	for (d = 1; d <= docs; d++)
		if (doc_kind[doc_names[d]] == "sfunction")
			print ".TP\n.B \"" doc_synopsis[doc_names[d]] "\"\n" roff(doc_summary[doc_names[d]]) "." >page
}

function overview_page(    line) {
	close(page)
	page = dir "/stapprobes.ofed.5"
	while ((getline line <overview) > 0)
		if (line == ".\\\" The build lists the aliases here.")
			list_aliases()
		else if (line == ".\\\" The build lists the functions here.")
			list_functions()
		else
			print line >page
}

END {
	for (e = 1; e <= events; e++)
		probe_page(e)
	for (d = 1; d <= docs; d++)
		if (doc_kind[doc_names[d]] == "sfunction")
			function_page(doc_names[d])
	overview_page()
}
