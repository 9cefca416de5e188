/* The operator's settings, from config.yml in the home. Every command reads them. */
#pragma once

#include "runners/backend/pool.h"
#include "runners/toolchain/toolchains.h"

/* How much of one kind of data the daemon keeps. 0 means no limit. */
typedef struct {
    gint64 age;  /* seconds */
    gint64 size; /* bytes */
} Quota;

typedef struct {
    Quota logs, tests, artifacts, mirrors, caches, images;
} Retention;

typedef struct {
    char *home; /* absolute; $HEDDLE_HOME, or heddle under the XDG data folder */
    char *listen;
    char *public_url; /* where others reach the daemon, with no final slash; or NULL */
    int slots;        /* jobs at once on this machine; by default, the number of cores. 0 needs pools */
    int attempts;     /* how often a cell may be started */
    gint64 drain;     /* seconds that running cells get after SIGTERM */
    gint64 memory;    /* bytes that running jobs may take together; by default, 90% of the machine's */

    gboolean cache;
    gint64 cache_size;    /* bytes, for each project */
    gboolean cache_cells; /* whether whole cells are reused */

    gboolean sandbox;
    GStrv sandbox_mounts; /* further folders that steps can read; absolute, and never NULL */
    GStrv sandbox_path;   /* further folders on the steps' PATH; absolute, and never NULL */
    GStrv fork_network; /* further addresses that a fork may reach, as address_range_parse reads them; or NULL
                         */

    /* These limits apply if a recipe sets none. They are also the most that a recipe may ask of the
     * daemon. */
    gint64 memory_limit; /* bytes; by default, nine tenths of the machine's */
    gint64 time_limit;   /* seconds */
    gint64 log_limit;    /* bytes */
    int git_silence;     /* seconds that a git remote may send nothing */

    int process_limit;   /* a step's processes and threads */
    gint64 request_time; /* seconds that a client has to send a request */
    gint64 free_disk;    /* bytes below which the queue pauses; 0 to go by the disk's size */
    Retention retention;

    char *toolchains_folder; /* $HEDDLE_TOOLCHAINS, else the setting, else toolchains in the home */
    char *conda_channel;
    char *nvidia_mirror;
    gboolean install_toolchains;

    char *images_folder;
    GStrv allowed_images;    /* the scopes that a daemon may use; never NULL */
    GPtrArray *image_logins; /* ImageLogin */
    gint64 image_max_size;   /* bytes, of one unpacked image */

    GStrv allowed_gpus; /* UUIDs ("GPU-...", "MIG-...") and indices; NULL allows every card, empty none */
    GPtrArray *pools;   /* Pool */
} Config;

/* With `path` NULL it reads config.yml in the home, if there is one. Creates nothing. */
Config *config_load(const char *path, GError **error);
void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* The results of these two functions borrow from the config. */
SandboxSettings config_sandbox(const Config *config);
ToolchainSettings config_toolchains(const Config *config);
/* How many cells can be built at once, here and in the pools. */
int config_total_slots(const Config *config);
/* For a command that is to build on this machine alone. */
void config_drop_pools(Config *config);
