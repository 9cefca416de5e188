#include "runners/toolchain/host_tools.h"

#include "matrix/model/text.h"
#include "runners/system/fs.h"
#include "runners/system/subprocess.h"
#include "runners/toolchain/probe_cache.h"

#include <gnu/libc-version.h>

static const struct {
    const char *name;
    const char *program;
} TOOLS[] = {
    {"bash", "bash"},      {"binutils", "ld"},
    {"cargo", "cargo"},    {"ccache", "ccache"},
    {"cmake", "cmake"},    {"git", "git"},
    {"make", "make"},      {"meson", "meson"},
    {"ninja", "ninja"},    {"pkg-config", "pkg-config"},
    {"python", "python3"},
};

static json_t *ask_version(const char *const *files, GError **error)
{
    g_autofree char *output = subprocess_run((const char *[]){files[0], "--version", NULL}, error);
    g_autofree char *version = text_find("([0-9]+(\\.[0-9]+)+)", output);
    return output ? encode_text(version) : NULL;
}

GStrv host_tools(const char *folder, const SandboxSettings *settings)
{
    g_autoptr(Sandbox) sandbox = sandbox_new(settings);
    GStrv tools = g_environ_setenv(NULL, "glibc", gnu_get_libc_version(), TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(TOOLS); i++) {
        const char *program = TOOLS[i].program;
        g_autofree char *path = sandbox_find_program(sandbox, program);
        if (!path)
            continue;
        g_autoptr(json_t) version =
            probe_cache_get(folder, "version", (const char *[]){path, NULL}, ask_version, NULL);
        if (json_is_string(version))
            tools = g_environ_setenv(tools, TOOLS[i].name, json_string_value(version), TRUE);
    }
    return tools;
}

GStrv host_tools_in_prefix(const char *prefix)
{
    g_autofree char *programs = g_build_filename(prefix, "bin", NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (gsize i = 0; i < G_N_ELEMENTS(TOOLS); i++)
        if (fs_exists(programs, TOOLS[i].program))
            g_strv_builder_add(names, TOOLS[i].name);
    return g_strv_builder_end(names);
}
