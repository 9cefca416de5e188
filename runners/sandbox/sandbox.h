/* Builds a bubblewrap command line. By default the sandbox has the system's programs read-only and no
 * network; callers add anything else. */
#pragma once

#include "matrix/model/json_codec.h"
#include "runners/sandbox/root_fs.h"

typedef struct {
    gboolean enabled;
    GStrv mounts;       /* further folders that steps can read */
    GStrv path;         /* further folders on the steps' PATH */
    char *hidden;       /* Heddle's home, which stays hidden even inside a mounted folder */
    GStrv fork_network; /* further addresses that a fork may reach; see fork_policy.h */
} SandboxSettings;

json_t *sandbox_settings_to_json(const SandboxSettings *settings);
/* The result owns its members, which sandbox_settings_clear frees. */
SandboxSettings sandbox_settings_from_json(const json_t *json);
void sandbox_settings_clear(SandboxSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SandboxSettings, sandbox_settings_clear)

typedef struct Sandbox Sandbox;

/* The settings must outlive it. */
Sandbox *sandbox_new(const SandboxSettings *settings);
/* The same on another root. An image needs the sandbox to be enabled. */
Sandbox *sandbox_new_in(const SandboxSettings *settings, const RootFs *root);
const RootFs *sandbox_root(const Sandbox *sandbox);
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

typedef enum {
    MOUNT_READ_ONLY,
    MOUNT_WRITABLE,
    MOUNT_DEVICE,
} MountKind;

/* Returns the path that commands use: `inside`, or `outside` when the sandbox is off. The sandbox owns the
 * string. */
const char *sandbox_mount(Sandbox *sandbox, MountKind kind, const char *outside, const char *inside);
/* Makes a read-only folder in memory, which holds only what is mounted below it. */
void sandbox_add_mount_folder(Sandbox *sandbox, const char *inside);
/* Whether the sandbox shows this path of the machine under the same name. The path must hold no symlink. */
gboolean sandbox_shows(const Sandbox *sandbox, const char *path);
/* realpath, for a path as steps name it. NULL if there is no such file. The caller frees it. */
char *sandbox_resolve(const Sandbox *sandbox, const char *path);
/* Where the machine has the file of the root that steps see at such a resolved path, or NULL if they do not
 * see it. The caller frees it. */
char *sandbox_locate(const Sandbox *sandbox, const char *real);
/* Commands get the network that bwrap is started in. */
void sandbox_allow_network(Sandbox *sandbox);
/* Puts these words before bwrap. They are borrowed until the last sandbox_wrap. */
void sandbox_start_through(Sandbox *sandbox, const char *const *words);

/* The path of the program that a step gets by this name, or NULL. The caller frees it. */
char *sandbox_find_program(const Sandbox *sandbox, const char *name);

/* Returns the command line that runs `command` in `folder` with an empty environment, under the seccomp
 * filter. It is valid for one spawn, which must pass on the filter's descriptor. The caller frees it. */
GStrv sandbox_wrap(Sandbox *sandbox, const char *folder, const char *const *command, GError **error);
/* That descriptor, or -1 with the sandbox off. Without it, bwrap starts nothing. */
int sandbox_filter(const Sandbox *sandbox);
/* A GSpawnChildSetupFunc that passes on the descriptor of a Sandbox. */
void sandbox_pass_filter(gpointer context);
/* The environment for spawning the result of sandbox_wrap. A step can read it, so it holds only what bwrap
 * needs to start. */
GStrv sandbox_outer_environment(void);
