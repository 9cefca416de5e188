#include "runners/sandbox/namespace_restrictions.h"

#include <string.h>

#define APPARMOR_SYSCTL "kernel.apparmor_restrict_unprivileged_userns"
#define PROFILES "/etc/apparmor.d/"
#define SYSCTL_FILE "/etc/sysctl.d/99-zz-heddle.conf"

/* Each forbids what bubblewrap needs when it is 0. */
static const struct {
    const char *name;
    const char *allowing;
} SYSCTLS[] = {
    {"kernel.unprivileged_userns_clone", "1"}, {"user.max_user_namespaces", "16384"},
    {"user.max_mnt_namespaces", "16384"},      {"user.max_pid_namespaces", "16384"},
    {"user.max_net_namespaces", "16384"},      {"user.max_ipc_namespaces", "16384"},
    {"user.max_uts_namespaces", "16384"},
};

static const char *const SIGNS_OF_CONTAINER[] = {"/.dockerenv", "/run/.containerenv",
                                                 "/run/systemd/container"};

static gboolean sysctl_is(const char *name, const char *value)
{
    g_autofree char *path = g_strdelimit(g_strconcat("/proc/sys/", name, NULL), ".", '/');
    g_autofree char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) && g_str_equal(g_strchomp(text), value);
}

gboolean namespace_restrictions_has_apparmor(void)
{
    return sysctl_is(APPARMOR_SYSCTL, "1");
}

/* "usr.bin.heddle", by AppArmor's convention. daemon/packaging/install gives the same name. */
static char *profile_name(const char *program)
{
    return g_strcanon(g_strdup(program + 1), G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-", '.');
}

NamespaceRestrictions namespace_restrictions_read(void)
{
    g_autoptr(GStrvBuilder) sysctls = g_strv_builder_new();
    for (gsize i = 0; i < G_N_ELEMENTS(SYSCTLS); i++) {
        g_autofree char *setting = g_strjoin("=", SYSCTLS[i].name, SYSCTLS[i].allowing, NULL);
        if (sysctl_is(SYSCTLS[i].name, "0"))
            g_strv_builder_add(sysctls, setting);
    }
    gboolean container = g_getenv("container") || g_getenv("KUBERNETES_SERVICE_HOST");
    for (gsize i = 0; i < G_N_ELEMENTS(SIGNS_OF_CONTAINER); i++)
        container |= g_file_test(SIGNS_OF_CONTAINER[i], G_FILE_TEST_EXISTS);

    char *program = g_file_read_link("/proc/self/exe", NULL);
    program = program ? program : g_strdup("/usr/bin/heddle");
    g_autofree char *name = profile_name(program);
    g_autofree char *profile = g_strconcat(PROFILES, name, NULL);
    return (NamespaceRestrictions){g_strv_builder_end(sysctls), namespace_restrictions_has_apparmor(),
                                   container, program, g_file_test(profile, G_FILE_TEST_EXISTS)};
}

void namespace_restrictions_clear(NamespaceRestrictions *restrictions)
{
    g_strfreev(restrictions->sysctls);
    g_free(restrictions->program);
}

/* daemon/packaging/apparmor-profile, on one line. */
static char *profile_text(const char *name, const char *program)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "abi <abi/4.0>, profile \"%s\" \"", name);
    for (const char *c = program; *c; c++)
        g_string_append_printf(text, "%s%c", strchr("\\\"*?[]{}^@,", *c) ? "\\" : "", *c);
    g_string_append(text, "\" flags=(unconfined) { userns, }");
    return g_string_free(text, FALSE);
}

static void advise_profile(GString *advice, const NamespaceRestrictions *restrictions)
{
    g_autofree char *name = profile_name(restrictions->program);
    g_autofree char *text = profile_text(name, restrictions->program);
    g_autofree char *quoted = g_shell_quote(text);
    g_string_append(advice,
                    "AppArmor allows user namespaces only to programs with a profile. Load Heddle's with `");
    if (!restrictions->profile_exists)
        g_string_append_printf(advice, "printf '%%s\\n' %s | sudo tee " PROFILES "%s && ", quoted, name);
    g_string_append_printf(advice, "sudo apparmor_parser --replace " PROFILES "%s`, and start Heddle again. ",
                           name);
}

static void advise_sysctls(GString *advice, const NamespaceRestrictions *restrictions)
{
    g_autofree char *settings = g_strjoinv(" ", restrictions->sysctls);
    /* A profile on the host cannot name a program in a container. */
    const char *apparmor = restrictions->container && restrictions->apparmor ? " " APPARMOR_SYSCTL "=0" : "";
    g_autofree char *all = g_strchug(g_strconcat(settings, apparmor, NULL));
    if (*all)
        g_string_append_printf(
            advice,
            "The kernel's settings forbid namespaces. Allow them%s with `printf '%%s\\n' %s | "
            "sudo tee -a " SYSCTL_FILE " && sudo sysctl -p " SYSCTL_FILE "`. ",
            restrictions->container ? ", on the host," : "", all);
}

char *namespace_restrictions_advise(const NamespaceRestrictions *restrictions)
{
    GString *advice = g_string_new(NULL);
    advise_sysctls(advice, restrictions);
    if (restrictions->container)
        g_string_append(
            advice, "This is a container, which must let bubblewrap make namespaces and mount /proc. Start "
                    "it with `docker run --security-opt seccomp=unconfined --security-opt "
                    "apparmor=unconfined --security-opt systempaths=unconfined`, or with `podman run "
                    "--security-opt unmask=ALL --security-opt label=disable`. ");
    else if (restrictions->apparmor)
        advise_profile(advice, restrictions);
    if (advice->len == 0)
        g_string_append(advice,
                        "It needs unprivileged user namespaces, which a chroot, a seccomp filter or a "
                        "systemd unit's RestrictNamespaces refuses. Try `unshare --user true`. ");
    return g_strchomp(g_string_free(advice, FALSE));
}
