#include "runners/sandbox/sandbox.h"

#include "matrix/model/each.h"
#include "runners/sandbox/namespace_restrictions.h"
#include "runners/sandbox/root_fs.h"
#include "runners/sandbox/syscall_filter.h"
#include "runners/system/fs.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <unistd.h>

/* One of bwrap's options that put something at a path. */
typedef struct {
    const char *option;
    const char *source; /* or NULL */
    const char *target;
} Mount;

struct Sandbox {
    const SandboxSettings *settings;
    const RootFs *root;
    GArray *mounts;   /* Mount */
    GPtrArray *shown; /* the machine's folders that are mounted at their own path, except root->system */
    gboolean network;
    const char *const *starter; /* the words before bwrap, or NULL */
    int filter;                 /* the descriptor that the last command line names, or -1 */
    GStringChunk *paths;
};

json_t *sandbox_settings_to_json(const SandboxSettings *settings)
{
    return json_pack("{sb so so so so}", "enabled", settings->enabled, "mounts",
                     encode_strv(settings->mounts), "path", encode_strv(settings->path), "hidden",
                     encode_text(settings->hidden), "fork_network", encode_strv(settings->fork_network));
}

SandboxSettings sandbox_settings_from_json(const json_t *json)
{
    return (SandboxSettings){!json_is_false(json_object_get(json, "enabled")), decode_strv(json, "mounts"),
                             decode_strv(json, "path"), decode_text(json, "hidden"),
                             decode_strv(json, "fork_network")};
}

void sandbox_settings_clear(SandboxSettings *settings)
{
    g_strfreev(settings->mounts);
    g_strfreev(settings->path);
    g_free(settings->hidden);
    g_strfreev(settings->fork_network);
}

static const Mount *add(Sandbox *sandbox, const char *option, const char *source, const char *target)
{
    Mount mount = {option, source ? g_string_chunk_insert(sandbox->paths, source) : NULL,
                   g_string_chunk_insert(sandbox->paths, target)};
    g_array_append_val(sandbox->mounts, mount);
    return &g_array_index(sandbox->mounts, Mount, sandbox->mounts->len - 1);
}

void sandbox_add_mount_folder(Sandbox *sandbox, const char *inside)
{
    add(sandbox, "--tmpfs", NULL, inside);
}

static void show(Sandbox *sandbox, const char *path)
{
    g_ptr_array_add(sandbox->shown, (char *)add(sandbox, "--ro-bind-try", path, path)->target);
}

static void show_all(Sandbox *sandbox, const char *const *paths)
{
    for (; paths && *paths; paths++)
        show(sandbox, *paths);
}

static void show_system(Sandbox *sandbox)
{
    const RootFs *root = sandbox->root;
    add(sandbox, "--ro-bind", root->system, root->system);
    sandbox_add_mount_folder(sandbox, root->masked);
    add(sandbox, "--proc", NULL, "/proc");
    /* Root needs no capability to change the kernel's settings, and Heddle may be run as root. */
    add(sandbox, "--ro-bind", "/proc/sys", "/proc/sys");
    add(sandbox, "--dev", NULL, "/dev");
    for (const char *const *folder = root->top_folders; *folder; folder++) {
        g_autofree char *target = g_file_read_link(*folder, NULL);
        if (target)
            add(sandbox, "--symlink", target, *folder);
        else
            show(sandbox, *folder);
    }
    show_all(sandbox, root->files);
}

Sandbox *sandbox_new(const SandboxSettings *settings)
{
    Sandbox *sandbox = g_new(Sandbox, 1);
    *sandbox = (Sandbox){
        .settings = settings,
        .root = &HOST_ROOT_FS,
        .mounts = g_array_new(FALSE, FALSE, sizeof(Mount)),
        .shown = g_ptr_array_new(),
        .filter = -1,
        .paths = g_string_chunk_new(1024),
    };
    show_system(sandbox);
    show_all(sandbox, (const char *const *)settings->mounts);
    return sandbox;
}

static void close_filter(Sandbox *sandbox)
{
    if (sandbox->filter >= 0)
        close(sandbox->filter);
    sandbox->filter = -1;
}

void sandbox_free(Sandbox *sandbox)
{
    close_filter(sandbox);
    g_array_unref(sandbox->mounts);
    g_ptr_array_unref(sandbox->shown);
    g_string_chunk_free(sandbox->paths);
    g_free(sandbox);
}

const char *sandbox_mount(Sandbox *sandbox, MountKind kind, const char *outside, const char *inside)
{
    static const char *const OPTIONS[] = {
        [MOUNT_READ_ONLY] = "--ro-bind", [MOUNT_WRITABLE] = "--bind", [MOUNT_DEVICE] = "--dev-bind"};
    const Mount *mount = add(sandbox, OPTIONS[kind], outside, inside);
    return sandbox->settings->enabled ? mount->target : mount->source;
}

gboolean sandbox_shows(const Sandbox *sandbox, const char *path)
{
    EACH (const char, folder, sandbox->shown)
        if (fs_contains(folder, path))
            return TRUE;
    return fs_contains(sandbox->root->system, path) && !fs_contains(sandbox->root->masked, path);
}

/* Installers link their programs into /usr/local/bin from folders that are not shown. */
static gboolean shows_program(const Sandbox *sandbox, const char *path)
{
    g_autofree char *real = g_file_test(path, G_FILE_TEST_IS_SYMLINK) ? realpath(path, NULL) : NULL;
    return sandbox_shows(sandbox, path) && (!real || sandbox_shows(sandbox, real));
}

char *sandbox_find_program(const Sandbox *sandbox, const char *name)
{
    const SandboxSettings *settings = sandbox->settings;
    g_auto(GStrv) system = g_strsplit(sandbox->root->path, ":", 0);
    const GStrv lists[] = {settings->path, system};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        for (GStrv folder = lists[i]; folder && *folder; folder++) {
            g_autofree char *path = g_build_filename(*folder, name, NULL);
            if (g_file_test(path, G_FILE_TEST_IS_EXECUTABLE) &&
                (!settings->enabled || shows_program(sandbox, path)))
                return g_steal_pointer(&path);
        }
    return NULL;
}

void sandbox_allow_network(Sandbox *sandbox)
{
    sandbox->network = TRUE;
    show_all(sandbox, sandbox->root->network_files);
}

void sandbox_start_through(Sandbox *sandbox, const char *const *words)
{
    sandbox->starter = words;
}

static int compare_targets(gconstpointer a, gconstpointer b)
{
    return strcmp(((const Mount *)a)->target, ((const Mount *)b)->target);
}

/* Hides Heddle's home if this mount holds it. Any mounted folder may hold the home: through a link, or as
 * ~/.local does when a compiler is installed there. */
static void cover_home(GStrvBuilder *line, const Mount *mount, const char *home)
{
    g_autofree char *shown = strstr(mount->option, "bind") ? realpath(mount->source, NULL) : NULL;
    if (!home || !shown || !fs_contains(shown, home))
        return;
    g_autofree char *inside = g_strconcat(mount->target, home + strlen(shown), NULL);
    g_strv_builder_add_many(line, "--tmpfs", inside, NULL);
}

static void add_bubblewrap(GStrvBuilder *line, const Sandbox *sandbox)
{
    if (sandbox->starter)
        g_strv_builder_addv(line, (const char **)sandbox->starter);
    /* The user and host names are fixed, since builds like to embed them. */
    g_strv_builder_add_many(line, "bwrap", "--unshare-all", "--unshare-user", "--uid", "1000", "--gid",
                            "1000", "--hostname", "heddle", "--cap-drop", "ALL", "--die-with-parent", NULL);
    /* Heddle's AppArmor profile allows user namespaces, and steps would inherit that permission. */
    if (namespace_restrictions_has_apparmor())
        g_strv_builder_add(line, "--disable-userns");
    g_autofree char *filter = g_strdup_printf("%d", sandbox->filter);
    g_strv_builder_add_many(line, "--seccomp", filter, NULL);
    if (sandbox->network)
        g_strv_builder_add(line, "--share-net");

    /* Mount a folder before the paths inside it. Of two mounts at one path, the later stays on top. */
    g_array_sort(sandbox->mounts, compare_targets);
    g_autofree char *home = sandbox->settings->hidden ? realpath(sandbox->settings->hidden, NULL) : NULL;
    for (guint i = 0; i < sandbox->mounts->len; i++) {
        const Mount *mount = &g_array_index(sandbox->mounts, Mount, i);
        g_strv_builder_add_many(line, mount->option, mount->source, NULL);
        g_strv_builder_add(line, mount->target);
        cover_home(line, mount, home);
    }
    for (guint i = 0; i < sandbox->mounts->len; i++) {
        const Mount *mount = &g_array_index(sandbox->mounts, Mount, i);
        if (g_str_equal(mount->option, "--tmpfs"))
            g_strv_builder_add_many(line, "--remount-ro", mount->target, NULL);
    }
    g_strv_builder_add_many(line, "--chdir", "/", "--", NULL);
}

GStrv sandbox_wrap(Sandbox *sandbox, const char *folder, const char *const *command, GError **error)
{
    close_filter(sandbox);
    if (sandbox->settings->enabled && (sandbox->filter = syscall_filter_open(error)) < 0)
        return NULL;
    g_autoptr(GStrvBuilder) line = g_strv_builder_new();
    if (sandbox->settings->enabled)
        add_bubblewrap(line, sandbox);
    g_strv_builder_add_many(line, "/usr/bin/env", "--ignore-environment", "--chdir", folder, NULL);
    g_strv_builder_addv(line, (const char **)command);
    return g_strv_builder_end(line);
}

int sandbox_filter(const Sandbox *sandbox)
{
    return sandbox->filter;
}

void sandbox_pass_filter(gpointer context)
{
    const Sandbox *sandbox = context;
    if (sandbox->filter >= 0)
        fcntl(sandbox->filter, F_SETFD, 0);
}

GStrv sandbox_outer_environment(void)
{
    static const char *const KEPT[] = {"PATH", "LD_LIBRARY_PATH"};
    GStrv environment = g_new0(char *, 1);
    for (gsize i = 0; i < G_N_ELEMENTS(KEPT); i++)
        if (g_getenv(KEPT[i]))
            environment = g_environ_setenv(environment, KEPT[i], g_getenv(KEPT[i]), TRUE);
    return environment;
}
