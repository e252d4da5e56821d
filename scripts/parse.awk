# Reads runtime/*.def and the tapset into the arrays that the gen-*.awk print from.

function fail(message) {
	print FILENAME ":" FNR ": " message >"/dev/stderr"
	failed = 1
	exit 1
}

function number(text,    i, value) {
	if (text !~ /^0x/)
		return text + 0
	for (i = 3; i <= length(text); i++)
		value = value * 16 + index("0123456789abcdef", substr(text, i, 1)) - 1
	return value
}

function words_from(first,    i, text) {
	for (i = first; i <= NF; i++)
		text = text (i > first ? " " : "") $i
	return text
}

function identifier(text) {
	gsub(/[.+]/, "_", text)
	return text
}

# "f(a, b)" gives "a, b".
function arguments(text) {
	sub(/^[^(]*\(/, "", text)
	sub(/\).*/, "", text)
	return text
}

function before_paren(text) {
	sub(/\(.*/, "", text)
	return text
}

# Does a stap wildcard, in which "*" stops at a dot, match an alias?
function matches(pattern, name) {
	gsub(/\./, "[.]", pattern)
	gsub(/\*/, "[^.]*", pattern)
	return name ~ "^" pattern "$"
}

FILENAME ~ /\.def$/ && /^(#|$)/ { next }

FILENAME ~ /enums\.def$/ {
	if (/^(enum|words) /) {
		enum = enum_names[++enums] = $2
		enum_public[enum] = $1 == "enum"
		enum_prefix[enum] = $3
		enum_origin[enum] = $4
		enum_summary[enum] = words_from(5)
		next_value = 0
		next
	}
	for (i = 1; i <= NF; i++) {
		if (split($i, parts, "=") == 2)
			next_value = number(parts[2])
		enum_name[enum, ++enum_size[enum]] = parts[1]
		enum_value[enum, enum_size[enum]] = next_value++
	}
	next
}

FILENAME ~ /layout\.def$/ {
	if (/^struct /) {
		type = $2
		module = $3
		next
	}
	for (i = 1; i <= NF; i++) {
		member_type[++members] = type
		member_module[members] = module
		member_path[members] = $i
		member_id[members] = type "_" ($i == "[]" ? "size" : identifier($i))
	}
	next
}

FILENAME ~ /classes\.def$/ {
	if (/^group /) {
		group = group_names[++groups] = $2
		class = ""
	} else if (/^class /) {
		class = class_names[++classes] = before_paren($2)
		class_args[class] = arguments($0)
		class_fields[class] = 0
	} else if (class == "") {
		n = ++group_size[group]
		split($1 ":", parts, ":")
		field_type[group, n] = parts[1]
		field_detail[group, n] = parts[2]
		field_name[group, n] = $2
		field_meaning[group, n] = words_from(3)
	} else {
		if (!($1 in group_size))
			fail("no group " $1)
		n = ++class_size[class]
		class_group[class, n] = $1
		class_reader[class, n] = $2 == "=" ? "" : before_paren($2)
		class_reader_args[class, n] = $2 == "=" ? $3 : arguments($0)
		class_fields[class] += group_size[$1]
	}
	next
}

FILENAME ~ /sets\/[a-z_]*\.stp$/ {
	if (FNR == 1) {
		set = FILENAME
		gsub(/.*\/|\.stp$/, "", set)
		set_names[++sets] = set
	}
	if (/^probe /)
		for (i = 2; i <= NF && $i !~ /^[{]/; i++) {
			sub(/,$/, "", $i)
			set_pattern[set, ++set_size[set]] = $i
		}
	next
}

# The rest is the tapset: comments as SystemTap's own tapsets have them, and aliases.
/^\/\*\*$/ {
	in_comment = 1
	doc = ""
	next
}

in_comment {
	if (/^ \*\//) {
		in_comment = 0
	} else if (doc == "") {
		doc = $3
		doc_kind[doc] = $2
		doc_names[++docs] = doc
		doc_summary[doc] = words_from(5)
	} else if ($2 ~ /^@/) {
		doc_parameter[doc, ++doc_parameters[doc]] = substr($2, 2, length($2) - 2)
		doc_meaning[doc, doc_parameters[doc]] = words_from(3)
	} else if (NF > 1 || doc_text[doc] != "") {
		doc_text[doc] = doc_text[doc] words_from(2) "\n"
	}
	next
}

/^function [a-z_]/ {
	name = before_paren($2)
	sub(/:.*/, "", name)
	if (name in doc_kind) {
		doc_synopsis[name] = words_from(2)
		sub(/ *%?[{].*/, "", doc_synopsis[name])
	} else if (name !~ /^_ib_/) {
		fail("function " name " has no comment")
	}
}

/^probe / { alias = $2 ~ /^ib_/ && $3 == "=" && $4 != "never" ? $2 : "" }

alias != "" && match($0, /@_ib_[a-z_]*\("ib_[A-Za-z_]*"[,)]/) {
	split(substr($0, RSTART + 5, RLENGTH), parts, /[("]+/)
	if (parts[1] in class_args) {
		base = alias
		event_is_return[++events] = sub(/\.return$/, "", base)
		if (parts[2] != identifier(alias))
			fail(alias " reports itself as " parts[2])
		if (!(base in doc_kind))
			fail(base " has no comment")
		event_alias[events] = alias
		event_base[events] = base
		event_class[events] = parts[1]
		alias = ""
	}
}

function in_set(set, alias,    i) {
	for (i = 1; i <= set_size[set]; i++)
		if (matches(set_pattern[set, i], alias))
			return 1
	return 0
}

END { if (failed) exit 1 }
