#include "runners/sandbox/sandbox.h"

#include "matrix/model/each.h"
#include "runners/sandbox/image_mounts.h"
#include "runners/sandbox/namespace_restrictions.h"
#include "runners/sandbox/syscall_filter.h"
#include "runners/system/fs.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <unistd.h>

struct Sandbox {
    const SandboxSettings *settings;
    RootFs root;
    GPtrArray *mounts; /* Mount */
    GPtrArray *shown;  /* the machine's folders that are mounted at their own path, except root->system */
    gboolean network;
    const char *const *starter; /* the words before bwrap, or NULL */
    int filter;                 /* the descriptor that the last command line names, or -1 */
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
    return mounts_add(sandbox->mounts, option, source, target);
}

void sandbox_add_mount_folder(Sandbox *sandbox, const char *inside)
{
    add(sandbox, MOUNT_OPTION_FOLDER, NULL, inside);
}

static void show(Sandbox *sandbox, const char *path)
{
    g_ptr_array_add(sandbox->shown, add(sandbox, "--ro-bind-try", path, path)->target);
}

static void show_all(Sandbox *sandbox, const char *const *paths)
{
    for (; paths && *paths; paths++)
        show(sandbox, *paths);
}

static void show_system(Sandbox *sandbox)
{
    const RootFs *root = &sandbox->root;
    add(sandbox, "--ro-bind", root->system, root->system);
    sandbox_add_mount_folder(sandbox, root->masked);
    for (const char *const *folder = root->top_folders; *folder; folder++) {
        g_autofree char *target = g_file_read_link(*folder, NULL);
        if (target)
            add(sandbox, "--symlink", target, *folder);
        else
            show(sandbox, *folder);
    }
}

Sandbox *sandbox_new_in(const SandboxSettings *settings, const RootFs *root)
{
    Sandbox *sandbox = g_new(Sandbox, 1);
    *sandbox = (Sandbox){
        .settings = settings,
        .root = *root,
        .mounts = mounts_new(),
        .shown = g_ptr_array_new(),
        .filter = -1,
    };
    if (!root->folder)
        show_system(sandbox);
    add(sandbox, "--proc", NULL, "/proc");
    /* Root needs no capability to change the kernel's settings, and Heddle may be run as root. */
    add(sandbox, "--ro-bind", "/proc/sys", "/proc/sys");
    add(sandbox, "--dev", NULL, "/dev");
    show_all(sandbox, root->files);
    show_all(sandbox, (const char *const *)settings->mounts);
    return sandbox;
}

Sandbox *sandbox_new(const SandboxSettings *settings)
{
    return sandbox_new_in(settings, &HOST_ROOT_FS);
}

const RootFs *sandbox_root(const Sandbox *sandbox)
{
    return &sandbox->root;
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
    g_ptr_array_unref(sandbox->mounts);
    g_ptr_array_unref(sandbox->shown);
    g_free(sandbox);
}

const char *sandbox_mount(Sandbox *sandbox, MountKind kind, const char *outside, const char *inside)
{
    static const char *const OPTIONS[] = {
        [MOUNT_READ_ONLY] = "--ro-bind", [MOUNT_WRITABLE] = "--bind", [MOUNT_DEVICE] = "--dev-bind"};
    g_autofree char *confined = NULL;
    if (sandbox->root.folder && fs_contains(sandbox->root.folder, outside)) {
        confined = root_fs_resolve_outside(&sandbox->root, outside);
        outside = confined ? confined : "/dev/null";
    }
    const Mount *mount = add(sandbox, OPTIONS[kind], outside, inside);
    return sandbox->settings->enabled ? mount->target : mount->source;
}

gboolean sandbox_shows(const Sandbox *sandbox, const char *path)
{
    EACH (const char, folder, sandbox->shown)
        if (fs_contains(folder, path))
            return TRUE;
    const RootFs *root = &sandbox->root;
    return root->system && fs_contains(root->system, path) && !fs_contains(root->masked, path);
}

char *sandbox_resolve(const Sandbox *sandbox, const char *path)
{
    return root_fs_resolve(sandbox_shows(sandbox, path) ? &HOST_ROOT_FS : &sandbox->root, path);
}

char *sandbox_locate(const Sandbox *sandbox, const char *real)
{
    if (sandbox_shows(sandbox, real))
        return g_strdup(real);
    return sandbox->root.folder && !mounts_cover(sandbox->mounts, real) ? root_fs_locate(&sandbox->root, real)
                                                                        : NULL;
}

/* Installers link their programs into /usr/local/bin from folders that are not shown. */
static gboolean has_program(const Sandbox *sandbox, const char *path)
{
    if (!sandbox->settings->enabled)
        return g_file_test(path, G_FILE_TEST_IS_EXECUTABLE);
    if (!sandbox->root.folder &&
        !(sandbox_shows(sandbox, path) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE)))
        return FALSE;
    if (!sandbox->root.folder && !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return TRUE;
    g_autofree char *real = sandbox_resolve(sandbox, path);
    g_autofree char *outside = real ? sandbox_locate(sandbox, real) : NULL;
    return outside && g_file_test(outside, G_FILE_TEST_IS_EXECUTABLE);
}

char *sandbox_find_program(const Sandbox *sandbox, const char *name)
{
    g_auto(GStrv) system = g_strsplit(sandbox->root.path, ":", 0);
    const GStrv lists[] = {sandbox->settings->path, system};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        for (GStrv folder = lists[i]; folder && *folder; folder++) {
            g_autofree char *path = g_build_filename(*folder, name, NULL);
            if (has_program(sandbox, path))
                return g_steal_pointer(&path);
        }
    return NULL;
}

void sandbox_allow_network(Sandbox *sandbox)
{
    sandbox->network = TRUE;
    show_all(sandbox, sandbox->root.network_files);
}

void sandbox_start_through(Sandbox *sandbox, const char *const *words)
{
    sandbox->starter = words;
}

static int compare_targets(gconstpointer a, gconstpointer b)
{
    return strcmp((*(Mount *const *)a)->target, (*(Mount *const *)b)->target);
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

static void add_mounts(GStrvBuilder *line, const Sandbox *sandbox, const GPtrArray *of_image)
{
    g_autoptr(GPtrArray) mounts = g_ptr_array_new();
    if (of_image)
        g_ptr_array_extend(mounts, (GPtrArray *)of_image, NULL, NULL);
    g_ptr_array_extend(mounts, sandbox->mounts, NULL, NULL);
    /* Mount a folder before the paths inside it. Of two mounts at one path, the later stays on top. */
    g_ptr_array_sort(mounts, compare_targets);
    g_autofree char *home = sandbox->settings->hidden ? realpath(sandbox->settings->hidden, NULL) : NULL;
    EACH (const Mount, mount, mounts) {
        g_strv_builder_add_many(line, mount->option, mount->source, NULL);
        g_strv_builder_add(line, mount->target);
        cover_home(line, mount, home);
    }
    EACH (const Mount, mount, mounts)
        if (g_str_equal(mount->option, MOUNT_OPTION_FOLDER))
            g_strv_builder_add_many(line, "--remount-ro", mount->target, NULL);
}

static void add_bubblewrap(GStrvBuilder *line, const Sandbox *sandbox)
{
    const char *user = sandbox->root.writable ? "0" : "1000";
    if (sandbox->starter)
        g_strv_builder_addv(line, (const char **)sandbox->starter);
    /* The user and host names are fixed, since builds like to embed them. */
    g_strv_builder_add_many(line, "bwrap", "--unshare-all", "--unshare-user", "--uid", user, "--gid", user,
                            "--hostname", "heddle", "--cap-drop", "ALL", "--die-with-parent", NULL);
    /* Packages have folders that only root may write. This covers only the files of Heddle's own user. */
    if (sandbox->root.writable)
        g_strv_builder_add_many(line, "--cap-add", "CAP_DAC_OVERRIDE", NULL);
    /* Heddle's AppArmor profile allows user namespaces, and steps would inherit that permission. */
    if (namespace_restrictions_has_apparmor())
        g_strv_builder_add(line, "--disable-userns");
    g_autofree char *filter = g_strdup_printf("%d", sandbox->filter);
    g_strv_builder_add_many(line, "--seccomp", filter, NULL);
    if (sandbox->network)
        g_strv_builder_add(line, "--share-net");
}

GStrv sandbox_wrap(Sandbox *sandbox, const char *folder, const char *const *command, GError **error)
{
    close_filter(sandbox);
    gboolean in_image = sandbox->root.folder != NULL;
    g_return_val_if_fail(!in_image || sandbox->settings->enabled, NULL);
    g_autoptr(GPtrArray) of_image =
        in_image ? image_mounts_new(&sandbox->root, sandbox->mounts, error) : NULL;
    if ((in_image && !of_image) || (sandbox->settings->enabled && (sandbox->filter = syscall_filter_open(
                                                                       sandbox->root.writable, error)) < 0))
        return NULL;
    g_autoptr(GStrvBuilder) line = g_strv_builder_new();
    if (sandbox->settings->enabled) {
        add_bubblewrap(line, sandbox);
        add_mounts(line, sandbox, of_image);
        g_strv_builder_add_many(line, "--clearenv", "--chdir", folder, "--", NULL);
    } else {
        g_strv_builder_add_many(line, "/usr/bin/env", "-i", "--chdir", folder, NULL);
    }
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
