// SPDX-License-Identifier: GPL-2.0-or-later
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/checks.h"
#include "util/cli.h"
#include "util/process.h"
#include "util/sysfile.h"

#define MAX_MODULE_NAME 55 /* the kernel's limit */

struct target {
	const struct set *set; /* NULL for a script */
	char *source;
	char name[MAX_MODULE_NAME + 1];
};

struct build {
	const char *release;
	const char *key;
	const char *certificate;
	const char *output_dir;
	bool install;
	char **defines;
	size_t define_count;
	struct target *targets;
	size_t count;
};

static void name_after_script(struct target *target, const char *path)
{
	const char *file = basename(path), *dot = strrchr(file, '.');
	size_t length = dot && dot != file ? (size_t)(dot - file) : strlen(file);

	if (length > MAX_MODULE_NAME)
		usage_error("a module's name has at most %d characters; rename '%s'",
			    MAX_MODULE_NAME, SHOWN(file));
	for (size_t i = 0; i < length; i++)
		target->name[i] = isalnum((unsigned char)file[i]) ? file[i] : '_';
	for_each_set(set)
		if (!strcmp(target->name, set->module))
			usage_error("%s is the module of a probe set; rename '%s'", set->module,
				    SHOWN(file));
}

static void add_target(struct build *build, const char *word)
{
	struct target *target = &build->targets[build->count];
	struct stat status;

	target->set = set_named(word);
	if (target->set) {
		target->source = checked(strdup(PATH(SET_DIR "/%s.stp", target->set->name)));
		snprintf(target->name, sizeof(target->name), "%s", target->set->module);
	} else {
		target->source = realpath(word, NULL);
		if (!target->source || stat(word, &status) || !S_ISREG(status.st_mode))
			usage_error(
				"'%s' is neither a script nor a probe set; the sets are:" SET_NAMES,
				SHOWN(word));
		name_after_script(target, word);
	}
	for (size_t i = 0; i < build->count; i++) {
		if (strcmp(build->targets[i].name, target->name) != 0)
			continue;
		if (strcmp(build->targets[i].source, target->source) != 0)
			usage_error("two scripts would both become %s.ko", target->name);
		free(target->source);
		*target = (struct target){ 0 };
		return;
	}
	build->count++;
}

/* A script can have a comma in its name too. */
static void add_targets(struct build *build, const char *word)
{
	if (!strchr(word, ',') || !access(word, F_OK)) {
		add_target(build, word);
		return;
	}
	for_each_item(name, "a list of probe sets", word) {
		if (!set_named(name))
			usage_error(
				"'%s' is neither a script nor a list of probe sets; the sets are:" SET_NAMES,
				SHOWN(word));
		add_target(build, name);
	}
}

static void parse_options(struct build *build, int argc, char **argv)
{
	static const struct option options[] = { { "kernel", required_argument, NULL, 'k' },
						 { "sign", required_argument, NULL, 's' },
						 { "output", required_argument, NULL, 'o' },
						 { "install", no_argument, NULL, 'i' },
						 { 0 } };
	int option;

	build->release = running_release();
	build->defines = checked(calloc(argc, sizeof(*build->defines)));
	while ((option = next_option(argc, argv, "o:D:", options)) != -1) {
		if (option == 'k') {
			build->release = release_option(optarg);
		} else if (option == 's') {
			if (optind == argc || *argv[optind] == '-')
				usage_error("--sign needs a private key and its certificate");
			build->key = optarg;
			build->certificate = argv[optind++];
		} else if (option == 'D') {
			build->defines[build->define_count++] = optarg;
		} else if (option == 'o') {
			build->output_dir = optarg;
		} else {
			build->install = true;
		}
	}
	if (build->output_dir && (build->install || !*build->output_dir))
		usage_error("-o takes a directory, and cannot go with --install");

	build->targets = checked(calloc(argc + SET_COUNT, sizeof(*build->targets)));
	for (int i = optind; i < argc; i++)
		add_targets(build, argv[i]);
	if (optind == argc)
		for_each_set(set)
			add_target(build, set->name);
}

static bool sign(const struct build *build, const char *path)
{
	const char *tool = PATH("/lib/modules/%s/build/scripts/sign-file", build->release);

	if (!build->key || run_in_view((const char *const[]){ tool, "sha256", build->key,
							      build->certificate, path, NULL }))
		return true;
	warnx("cannot sign with the key %s and the certificate %s", build->key, build->certificate);
	return false;
}

/* So that a wrong key shows at once, and not after the first module has been compiled. */
static bool try_signing(const struct build *build, const char *scratch)
{
	const char *path = PATH("%s/trial", scratch);
	FILE *file = fopen(path, "we");
	bool done = file && fputs("trial", file) != EOF;

	if (!file || fclose(file) || !done) {
		warn("cannot write %s", path);
		done = false;
	}
	done = done && sign(build, path);
	unlink(path);
	return done;
}

/* stap leaves a named module in its working directory. */
static bool compile(const struct build *build, const struct target *target, const char *scratch)
{
	static const char *const set_flags[] = { SET_FLAGS };
	const char *const start[] = { "env",	      "-C",  scratch, OFED_STAP,   "-r",
				      build->release, "-p4", "-m",    target->name };
	const char *set_define = PATH("-DIBTAP_SET=%s", target->set ? target->set->name : "");
	size_t room = ARRAY_SIZE(start) + ARRAY_SIZE(set_flags) + 2 * build->define_count + 3;
	const char **argv = checked(calloc(room, sizeof(*argv)));
	const char **next = mempcpy(argv, start, sizeof(start));
	bool done;

	if (target->set) {
		next = mempcpy(next, set_flags, sizeof(set_flags));
		*next++ = set_define;
	}
	for (size_t i = 0; i < build->define_count; i++) {
		*next++ = "-D";
		*next++ = build->defines[i];
	}
	*next = target->source;
	done = run_in_view(argv);
	free(argv);
	return done;
}

/* An older module stays until the new one is whole. */
static bool make_module(const struct build *build, const struct target *target, const char *scratch)
{
	const char *draft = PATH("%s/%s.ko", scratch, target->name);
	const char *path = PATH("%s/%s.ko", build->output_dir, target->name);
	bool made;

	warnx("building %s.ko for Linux %s", target->name, build->release);
	made = compile(build, target, scratch) && sign(build, draft);
	if (made && (chmod(draft, 0644) || rename(draft, path))) {
		warn("cannot write %s", path);
		made = false;
	}
	if (made)
		puts(path);
	else
		warnx("%s.ko was not built", target->name);
	fflush(stdout);
	unlink(draft);
	return made;
}

static int make_modules(const struct build *build)
{
	char *scratch = PATH("%s/.ibtap-build.XXXXXX", build->output_dir);
	bool going, made = true;

	defer_signals();
	if (!RUN_TOOL("mkdir", "-p", "--", build->output_dir))
		return EXIT_FAILURE;
	if (!mkdtemp(scratch))
		err(EXIT_FAILURE, "cannot write in %s", build->output_dir);
	going = !build->key || try_signing(build, scratch);
	for (size_t i = 0; going && i < build->count; i++) {
		made &= make_module(build, &build->targets[i], scratch);
		going = !stop_is_pending();
	}
	rmdir(scratch);
	return going && made ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int build_modules(int argc, char **argv)
{
	struct build build = { 0 };
	char installed[PATH_MAX];
	int status = EXIT_FAILURE;

	parse_options(&build, argc, argv);
	format_path(installed, MODULE_DIR "/%s", build.release);
	build.output_dir = build.install ? installed : build.output_dir ?: ".";
	check_build_tools(build.release);
	check_debug_info(build.release, false);
	if (!checkup_problems())
		status = make_modules(&build);
	for (size_t i = 0; i < build.count; i++)
		free(build.targets[i].source);
	free(build.targets);
	free(build.defines);
	return status;
}

const struct command build_command = {
	"build",
	"make modules of probe sets and scripts, for any kernel",
	"Usage: ibtap build [OPTION]... [SET|SCRIPT]...\n\n"
	"Compiles each, or else all sets, to a module that needs no compiler and no debug\n"
	"info where it runs. Prints the modules' paths.\n\n"
	"  --kernel RELEASE   build for this kernel, not the running one\n"
	"  --sign KEY CERT    sign with this private key and its certificate\n"
	"  -D NAME=VALUE      a setting for stap, such as IBTAP_CONNECTIONS=262144\n"
	"  -o, --output DIR   put the modules here, not in the current directory\n"
	"  --install          put them where trace, record and stat look\n",
	build_modules,
};
