/* heddle doctor */
#include "daemon/cli/doctor.h"

#include "daemon/cli/commands.h"
#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "matrix/model/text.h"
#include "runners/job/env/compile_cache.h"
#include "runners/sandbox/cgroup_limits.h"
#include "runners/sandbox/fork_network.h"
#include "runners/sandbox/sandbox.h"
#include "runners/sandbox/sandbox_check.h"
#include "runners/toolchain/catalog.h"

#include <stdio.h>

static const struct {
    const char *name;
    const char *colour;
} LEVELS[] = {
    [DOCTOR_OK] = {"ok", "\033[32m"},
    [DOCTOR_WARNING] = {"warning", "\033[33m"},
    [DOCTOR_PROBLEM] = {"problem", "\033[31m"},
};

typedef struct {
    const char *check;
    DoctorLevel level;
    char *text;
    char *fix;
} DoctorFinding;

static void doctor_finding_free(DoctorFinding *finding)
{
    g_free(finding->text);
    g_free(finding->fix);
    g_free(finding);
}

void doctor_report(DoctorContext *doctor, DoctorLevel level, const char *fix, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    DoctorFinding *finding = g_new(DoctorFinding, 1);
    *finding = (DoctorFinding){doctor->check, level, g_strdup_vprintf(format, arguments), g_strdup(fix)};
    va_end(arguments);
    g_ptr_array_add(doctor->findings, finding);
}

static void report_working_sandbox(DoctorContext *doctor)
{
    doctor_report(doctor, DOCTOR_OK, NULL, "bubblewrap works");
    if (!sandbox_allows_namespaces())
        doctor_report(
            doctor, DOCTOR_OK,
            "if a build reports such a compile, drop --run or name the host compiler itself in -ccbin",
            "steps cannot make namespaces here. Compiles are still cached and give identical bytes, "
            "except with nvcc --run, or a host compiler whose wrapper closes file descriptors");
}

static void check_sandbox(DoctorContext *doctor)
{
    g_autoptr(GError) error = NULL;
    if (!doctor->config->sandbox)
        doctor_report(doctor, DOCTOR_WARNING, "remove `sandbox: off` from config.yml",
                      "the sandbox is off: builds can read and change all that you can");
    else if (!sandbox_check(&error))
        doctor_report(doctor, DOCTOR_PROBLEM, error->message,
                      "bubblewrap does not work, so no build will start");
    else
        report_working_sandbox(doctor);
}

static void check_forks(DoctorContext *doctor)
{
    const Config *config = doctor->config;
    g_autoptr(GError) error = NULL;
    g_autoptr(ForkNetwork) network = config->sandbox ? fork_network_new(config->fork_network, &error) : NULL;
    g_autofree char *listed = config->fork_network ? g_strjoinv(", ", config->fork_network) : g_strdup("");
    if (!config->sandbox)
        doctor_report(doctor, DOCTOR_WARNING, "approve no fork while the sandbox is off",
                      "with no sandbox, every step of a fork has this machine's network");
    else if (!network)
        doctor_report(doctor, DOCTOR_WARNING, error->message,
                      "the build of a fork will be an error if it has a fetch step");
    else
        doctor_report(doctor, DOCTOR_OK, NULL, "a fork's fetch step reaches only public addresses%s%s",
                      *listed ? ", and " : "", listed);
}

static void check_tools(DoctorContext *doctor)
{
    static const char *const TOOLS[] = {"cmake", "ninja", "make", "meson", "cargo"};
    SandboxSettings settings = config_sandbox(doctor->config);
    g_autoptr(Sandbox) sandbox = sandbox_new(&settings);
    for (gsize i = 0; i < G_N_ELEMENTS(TOOLS); i++) {
        g_autofree char *theirs = sandbox_find_program(sandbox, TOOLS[i]);
        g_autofree char *yours = g_find_program_in_path(TOOLS[i]);
        g_autofree char *real_theirs = theirs ? realpath(theirs, NULL) : NULL;
        g_autofree char *real_yours = yours ? realpath(yours, NULL) : NULL;
        if (yours && !theirs)
            doctor_report(doctor, DOCTOR_WARNING,
                          "add it to the recipe's `packages`, or its folder to `sandbox.mounts` and "
                          "`sandbox.path` in config.yml",
                          "steps have no %s: yours leads to %s, out of their reach", TOOLS[i], real_yours);
        else if (yours && g_strcmp0(real_yours, real_theirs))
            doctor_report(doctor, DOCTOR_OK, NULL, "steps run %s, and not your %s", theirs, yours);
        else if (theirs)
            doctor_report(doctor, DOCTOR_OK, NULL, "steps run %s", theirs);
    }
}

static void check_cache(DoctorContext *doctor)
{
    const Config *config = doctor->config;
    SandboxSettings settings = config_sandbox(config);
    g_autoptr(Sandbox) sandbox = sandbox_new(&settings);
    g_autofree char *ccache = compile_cache_find_program(sandbox);
    g_autofree char *size = g_format_size_full(config->cache_size, G_FORMAT_SIZE_IEC_UNITS);
    if (!config->cache || !config->sandbox)
        doctor_report(doctor, DOCTOR_OK, NULL, "nothing is cached, since %s is off",
                      config->cache ? "the sandbox" : "the cache");
    else if (!ccache)
        doctor_report(doctor, DOCTOR_WARNING, "install the ccache package",
                      "no ccache is in the sandbox's sight, so every file is compiled every time");
    else if (!sandbox_allows_observing())
        doctor_report(
            doctor, DOCTOR_WARNING,
            "use Linux 5.7 or later with kernel.yama.ptrace_scope at 0 or 1, and no container that has a "
            "seccomp listener of its own",
            "the kernel does not show which files a compile uses, so every file is compiled every time");
    else
        doctor_report(doctor, DOCTOR_OK, NULL, "%s, with up to %s for each project", ccache, size);
}

static void check_limits(DoctorContext *doctor)
{
    gboolean exact = FALSE;
    const char *how = cgroup_limits_describe(&exact);
    g_autofree char *limit = g_format_size_full(doctor->config->memory_limit, G_FORMAT_SIZE_IEC_UNITS);
    doctor_report(
        doctor, exact ? DOCTOR_OK : DOCTOR_WARNING,
        exact ? NULL
              : "give Heddle a cgroup of its own: `systemd-run --user --scope -p Delegate=yes heddle ...`",
        "up to %s for each of %d slots; %s", limit, doctor->config->slots, how);
}

static const struct {
    const char *name;
    const char *heading;
    DoctorCheck *run;
} CHECKS[] = {
    {"nvcc", "Every nvcc on this machine", doctor_check_nvcc},
    {"toolkits", "Toolkits", doctor_check_toolkits},
    {"compilers", "Host compilers", doctor_check_compilers},
    {"pairs", "Which go together", doctor_check_pairs},
    {"cross", "Cross builds", doctor_check_cross},
    {"installer", "Installing toolchains", doctor_check_installer},
    {"images", "Container images", doctor_check_images},
    {"cards", "Cards", doctor_check_cards},
    {"sandbox", "Sandbox", check_sandbox},
    {"forks", "Network for forks", check_forks},
    {"tools", "Build tools", check_tools},
    {"cache", "Cache", check_cache},
    {"memory", "Memory limit", check_limits},
    {"pools", "Pools", doctor_check_pools},
};

static json_t *doctor_finding_to_json(const DoctorFinding *finding)
{
    return json_pack("{ss ss so so}", "check", finding->check, "level", LEVELS[finding->level].name, "text",
                     encode_text(finding->text), "fix", encode_text(finding->fix));
}

static void print_finding(const DoctorFinding *finding)
{
    gboolean colour = cli_wants_colour();
    g_autofree char *text = cli_printable(finding->text);
    g_autofree char *fix = cli_printable(finding->fix);
    printf("  %s%-7s%s  %s\n", colour ? LEVELS[finding->level].colour : "", LEVELS[finding->level].name,
           colour ? "\033[0m" : "", text);
    if (finding->fix)
        printf("  %7s  fix: %s\n", "", fix);
}

static gboolean is_chosen(gsize check, const char *only)
{
    return !only || g_str_equal(CHECKS[check].name, only);
}

static gboolean check_exists(const char *name, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(CHECKS); i++) {
        if (is_chosen(i, name))
            return TRUE;
        g_string_append_printf(names, "%s%s", i ? ", " : "", CHECKS[i].name);
    }
    return heddle_fail(error, HEDDLE_ERROR_USAGE, "there is no check \"%s\": give one of %s", name,
                       names->str);
}

static void print_findings(const GPtrArray *findings, const char *only, const guint *counts)
{
    for (gsize i = 0; i < G_N_ELEMENTS(CHECKS); i++) {
        if (is_chosen(i, only))
            puts(CHECKS[i].heading);
        EACH (const DoctorFinding, finding, findings)
            if (g_str_equal(finding->check, CHECKS[i].name))
                print_finding(finding);
    }
    guint problems = counts[DOCTOR_PROBLEM], warnings = counts[DOCTOR_WARNING];
    printf("\n%u problem%s, %u warning%s\n", problems, text_plural(problems), warnings,
           text_plural(warnings));
}

ExitStatus command_doctor(int argc, char **argv, GError **error)
{
    gboolean as_json = FALSE;
    g_autofree char *only = NULL;
    const GOptionEntry options[] = {
        {"check", 0, 0, G_OPTION_ARG_STRING, &only, "Run only this check, such as sandbox", "NAME"},
        JSON_OPTION(&as_json),
        {0}};
    const Usage usage = {
        "", "Checks this machine, with a fix for each problem. Exits with 3 if no build can run.", 0, 0,
        options};
    g_autoptr(Config) config = cli_parse(&usage, &argc, &argv, error) ? config_load(NULL, error) : NULL;
    if (!config || !check_exists(only, error))
        return EXIT_USAGE;

    g_autoptr(GPtrArray) catalog = catalog_load(config->toolchains_folder);
    g_autoptr(GPtrArray) findings = g_ptr_array_new_with_free_func((GDestroyNotify)doctor_finding_free);
    for (gsize i = 0; i < G_N_ELEMENTS(CHECKS); i++)
        if (is_chosen(i, only))
            CHECKS[i].run(&(DoctorContext){config, catalog, CHECKS[i].name, findings});

    guint counts[G_N_ELEMENTS(LEVELS)] = {0};
    EACH (const DoctorFinding, finding, findings)
        counts[finding->level]++;
    if (as_json) {
        g_autoptr(json_t) json =
            json_pack("{so}", "findings", encode_list(findings, (Encoder)doctor_finding_to_json));
        cli_print_json(json);
    } else {
        print_findings(findings, only, counts);
    }
    return counts[DOCTOR_PROBLEM] ? EXIT_UNKNOWN : EXIT_PASSED;
}
