#include "daemon/config/config.h"

#include "daemon/config/images.h"
#include "daemon/config/pools.h"
#include "runners/sandbox/firewall.h"
#include "runners/toolchain/platform.h"

#include <string.h>
#include <unistd.h>

#define CONFIG_FILE "config.yml"
#define MOST_SLOTS 4096
#define MOST_ATTEMPTS 1000
/* The sandbox cannot start with fewer processes, and the kernel has no more process ids than the maximum. */
#define FEWEST_PROCESSES 16
#define MOST_PROCESSES (1 << 22)
#define DAY G_GINT64_CONSTANT(86400)
#define GIB (G_GINT64_CONSTANT(1) << 30)

/* ~ is the operator's home folder. A relative path is relative to the configuration file. */
static gboolean read_folder(const YamlNode *node, gpointer target, GError **error)
{
    g_autofree char *path = NULL;
    if (!read_text(node, &path, error))
        return FALSE;
    g_autofree char *file = g_canonicalize_filename(node->file, NULL), *beside = g_path_get_dirname(file);
    gboolean in_home = g_str_has_prefix(path, "~/");
    if (!in_home && (path[0] == '~' || path[0] == '$'))
        return node_fail(node, error, "\"%s\" is not expanded; write the path out, or start it with ~/",
                         path);
    char **folder = target;
    g_free(*folder);
    *folder =
        in_home ? g_canonicalize_filename(path + 2, g_get_home_dir()) : g_canonicalize_filename(path, beside);
    return TRUE;
}

static gboolean read_folders(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_folder, target, error);
}

static gboolean read_listen(const YamlNode *node, gpointer target, GError **error)
{
    if (!read_text(node, target, error))
        return FALSE;
    if (!g_regex_match_simple("^(\\[[[:xdigit:]:.]+\\]|[\\w.-]+):\\d{1,5}$", node->text, 0, 0) ||
        g_ascii_strtoull(strrchr(node->text, ':') + 1, NULL, 10) > G_MAXUINT16)
        return node_fail(node, error, "expected ADDRESS:PORT, such as 127.0.0.1:8470, not \"%s\"",
                         node->text);
    return TRUE;
}

static gboolean read_public_url(const YamlNode *node, gpointer target, GError **error)
{
    if (!read_text(node, target, error))
        return FALSE;
    if (!g_regex_match_simple("\\Ahttps?://(?!/)((?![?#@])[!-~]){1,200}\\z", node->text, 0, 0))
        return node_fail(node, error, "expected an address such as https://ci.example.org, not \"%s\"",
                         node->text);
    for (char *url = *(char **)target; g_str_has_suffix(url, "/");)
        url[strlen(url) - 1] = '\0';
    return TRUE;
}

static gboolean read_slots(const YamlNode *node, gpointer target, GError **error)
{
    return read_integer(node, 0, MOST_SLOTS, target, error);
}

static gboolean read_attempts(const YamlNode *node, gpointer target, GError **error)
{
    return read_integer(node, 1, MOST_ATTEMPTS, target, error);
}

static gboolean read_processes(const YamlNode *node, gpointer target, GError **error)
{
    return read_integer(node, FEWEST_PROCESSES, MOST_PROCESSES, target, error);
}

static gboolean read_silence(const YamlNode *node, gpointer target, GError **error)
{
    gint64 seconds = 0;
    if (!read_duration(node, &seconds, error))
        return FALSE;
    *(int *)target = seconds;
    return TRUE;
}

static gboolean read_card(const YamlNode *node, gpointer target, GError **error)
{
    if (!read_text(node, target, error))
        return FALSE;
    if (!g_regex_match_simple("^(\\d{1,4}|(GPU|MIG)-[[:xdigit:]-]+)$", node->text, 0, 0))
        return node_fail(node, error,
                         "expected a card's index or UUID, as `nvidia-smi -L` prints them, not \"%s\"",
                         node->text);
    return TRUE;
}

static gboolean read_cards(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_card, target, error);
}

static gboolean read_address_range(const YamlNode *node, gpointer target, GError **error)
{
    if (!read_text(node, target, error))
        return FALSE;
    g_autoptr(AddressRange) range = address_range_parse(node->text);
    if (!range)
        return node_fail(
            node, error,
            "expected an address such as 10.1.2.3, one port such as 10.1.2.3:443, or a range by its "
            "first address such as 10.1.0.0/16, not \"%.100s\"",
            node->text);
    return firewall_can_open(range) ||
           node_fail(node, error,
                     "a fork cannot be given %s; have the service listen on 127.0.0.1, and list that",
                     node->text);
}

static gboolean read_address_ranges(const YamlNode *node, gpointer target, GError **error)
{
    return read_list(node, read_address_range, target, error);
}

static gboolean read_sandbox(const YamlNode *node, gpointer target, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("enabled", read_boolean, Config, sandbox),
        FIELD("mounts", read_folders, Config, sandbox_mounts),
        FIELD("path", read_folders, Config, sandbox_path),
        FIELD("fork_network", read_address_ranges, Config, fork_network),
        {0},
    };
    Config *config = target;
    return node->kind == NODE_TEXT ? read_boolean(node, &config->sandbox, error)
                                   : read_fields(node, FIELDS, config, error);
}

static gboolean read_cache(const YamlNode *node, gpointer target, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("enabled", read_boolean, Config, cache),
        FIELD("size", read_size, Config, cache_size),
        FIELD("cells", read_boolean, Config, cache_cells),
        {0},
    };
    Config *config = target;
    return node->kind == NODE_TEXT ? read_boolean(node, &config->cache, error)
                                   : read_fields(node, FIELDS, config, error);
}

static gboolean read_limits(const YamlNode *node, gpointer config, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("memory", read_size, Config, memory_limit),
        FIELD("time", read_duration, Config, time_limit),
        FIELD("log", read_size, Config, log_limit),
        FIELD("git_silence", read_silence, Config, git_silence),
        FIELD("processes", read_processes, Config, process_limit),
        FIELD("request_time", read_duration, Config, request_time),
        FIELD("free_disk", read_size, Config, free_disk),
        {0},
    };
    return read_fields(node, FIELDS, config, error);
}

static gboolean read_or_off(const YamlNode *node, FieldReader *read, gint64 *target, GError **error)
{
    gboolean on = TRUE;
    if (!read_boolean(node, &on, NULL) || on)
        return read(node, target, error);
    *target = 0;
    return TRUE;
}

static gboolean read_quota_age(const YamlNode *node, gpointer target, GError **error)
{
    return read_or_off(node, read_age, target, error);
}

static gboolean read_quota_size(const YamlNode *node, gpointer target, GError **error)
{
    return read_or_off(node, read_size, target, error);
}

static gboolean read_quota(const YamlNode *node, gpointer quota, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("age", read_quota_age, Quota, age),
        FIELD("size", read_quota_size, Quota, size),
        {0},
    };
    return read_fields(node, FIELDS, quota, error);
}

static gboolean read_retention(const YamlNode *node, gpointer retention, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("logs", read_quota, Retention, logs),
        FIELD("tests", read_quota, Retention, tests),
        FIELD("artifacts", read_quota, Retention, artifacts),
        FIELD("mirrors", read_quota, Retention, mirrors),
        FIELD("caches", read_quota, Retention, caches),
        FIELD("images", read_quota, Retention, images),
        {0},
    };
    return read_fields(node, FIELDS, retention, error);
}

static gboolean read_toolchains(const YamlNode *node, gpointer config, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("folder", read_folder, Config, toolchains_folder),
        FIELD("conda_channel", read_text, Config, conda_channel),
        FIELD("nvidia_mirror", read_text, Config, nvidia_mirror),
        FIELD("install", read_boolean, Config, install_toolchains),
        {0},
    };
    return read_fields(node, FIELDS, config, error);
}

static gboolean read_logins(const YamlNode *node, gpointer target, GError **error)
{
    return read_image_logins(node, read_folder, *(GPtrArray **)target, error);
}

static gboolean read_images(const YamlNode *node, gpointer config, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("allow", read_image_scopes, Config, allowed_images),
        FIELD("logins", read_logins, Config, image_logins),
        FIELD("folder", read_folder, Config, images_folder),
        FIELD("max_size", read_size, Config, image_max_size),
        {0},
    };
    return read_fields(node, FIELDS, config, error);
}

static gboolean read_gpus(const YamlNode *node, gpointer config, GError **error)
{
    static const Field FIELDS[] = {FIELD("allow", read_cards, Config, allowed_gpus), {0}};
    return read_fields(node, FIELDS, config, error);
}

static const Field CONFIG_FIELDS[] = {
    FIELD("listen", read_listen, Config, listen),
    FIELD("public_url", read_public_url, Config, public_url),
    FIELD("slots", read_slots, Config, slots),
    FIELD("memory", read_size, Config, memory),
    SECTION("cache", read_cache),
    FIELD("attempts", read_attempts, Config, attempts),
    FIELD("drain", read_duration, Config, drain),
    FIELD("retention", read_retention, Config, retention),
    SECTION("sandbox", read_sandbox),
    SECTION("limits", read_limits),
    SECTION("toolchains", read_toolchains),
    SECTION("images", read_images),
    SECTION("gpus", read_gpus),
    FIELD("pools", read_pools, Config, pools),
    {0},
};

/* NULL if the variable is unset or empty. */
static char *folder_from_environment(const char *variable)
{
    const char *value = g_getenv(variable);
    return value && *value ? g_canonicalize_filename(value, NULL) : NULL;
}

static Config *config_new(void)
{
    char *home = folder_from_environment("HEDDLE_HOME");
    if (!home)
        home = g_canonicalize_filename("heddle", g_get_user_data_dir());
    gint64 memory = (gint64)sysconf(_SC_PHYS_PAGES) / 10 * 9 * sysconf(_SC_PAGESIZE);
    Config *config = g_new(Config, 1);
    *config = (Config){
        .home = home,
        .listen = g_strdup("127.0.0.1:8470"),
        .slots = g_get_num_processors(),
        .memory = memory,
        .cache = TRUE,
        .cache_size = 10L << 30,
        .cache_cells = TRUE,
        .attempts = 10,
        .drain = 30,
        .sandbox = TRUE,
        .sandbox_mounts = g_new0(char *, 1),
        .sandbox_path = g_new0(char *, 1),
        .memory_limit = memory,
        .time_limit = 2 * 3600,
        .log_limit = 1 << 30,
        .git_silence = 60,
        .process_limit = 8192,
        .request_time = 30,
        .retention = {.logs = {180 * DAY, 20 * GIB},
                      .tests = {0, 5 * GIB},
                      .artifacts = {30 * DAY, 50 * GIB},
                      .mirrors = {90 * DAY, 50 * GIB},
                      .caches = {30 * DAY, 50 * GIB},
                      .images = {90 * DAY, 100 * GIB}},
        .toolchains_folder = g_build_filename(home, "toolchains", NULL),
        .conda_channel = g_strdup("conda-forge"),
        .images_folder = g_build_filename(home, "images", NULL),
        .allowed_images = g_new0(char *, 1),
        .image_logins = g_ptr_array_new_with_free_func((GDestroyNotify)image_login_free),
        .image_max_size = 50 * GIB,
        .pools = g_ptr_array_new_with_free_func((GDestroyNotify)pool_free),
    };
    return config;
}

static gboolean read_file(Config *config, const char *path, GError **error)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    g_autoptr(GError) problem = NULL;
    if (!g_file_get_contents(path, &text, &length, &problem))
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "cannot read the configuration: %s", problem->message);
    g_autoptr(YamlDocument) document = document_parse(path, text, length, error);
    if (!document || !read_fields(document->root, CONFIG_FIELDS, config, error) ||
        !pools_check_caches(node_get(document->root, "pools"), config->pools, config->sandbox_mounts, error))
        return FALSE;
    const char *cpu = platform_native()->cpu;
    return config->slots > 0 || pools_building_on(config->pools, cpu) ||
           node_fail(node_get(document->root, "slots"), error,
                     "with no slots, %s cells need a pool that has no gpu; add one, or give 1 or more", cpu);
}

Config *config_load(const char *path, GError **error)
{
    g_autoptr(Config) config = config_new();
    g_autofree char *usual = g_build_filename(config->home, CONFIG_FILE, NULL);
    if ((path || g_file_test(usual, G_FILE_TEST_EXISTS)) && !read_file(config, path ? path : usual, error))
        return NULL;

    char *toolchains = folder_from_environment("HEDDLE_TOOLCHAINS");
    if (toolchains) {
        g_free(config->toolchains_folder);
        config->toolchains_folder = toolchains;
    }
    return g_steal_pointer(&config);
}

void config_free(Config *config)
{
    if (!config)
        return;
    g_free(config->home);
    g_free(config->listen);
    g_free(config->public_url);
    g_strfreev(config->sandbox_mounts);
    g_strfreev(config->sandbox_path);
    g_strfreev(config->fork_network);
    g_free(config->toolchains_folder);
    g_free(config->conda_channel);
    g_free(config->nvidia_mirror);
    g_free(config->images_folder);
    g_strfreev(config->allowed_images);
    g_ptr_array_unref(config->image_logins);
    g_strfreev(config->allowed_gpus);
    g_ptr_array_unref(config->pools);
    g_free(config);
}

SandboxSettings config_sandbox(const Config *config)
{
    return (SandboxSettings){config->sandbox, config->sandbox_mounts, config->sandbox_path, config->home,
                             config->fork_network};
}

ToolchainSettings config_toolchains(const Config *config)
{
    return (ToolchainSettings){
        .folder = config->toolchains_folder,
        .conda_channel = config->conda_channel,
        .nvidia_mirror = config->nvidia_mirror,
        .install = config->install_toolchains,
        .sandbox = config_sandbox(config),
        .images = {.folder = config->images_folder,
                   .access = {.allow = config->allowed_images, .logins = config->image_logins},
                   .max_size = config->image_max_size,
                   .kept_age = config->retention.images.age,
                   .kept_size = config->retention.images.size,
                   /* The setup must end before the preparation of its build reaches limits.time. */
                   .setup_limits = {config->memory_limit, (config->time_limit + 1) / 2,
                                    config->process_limit}},
    };
}

int config_total_slots(const Config *config)
{
    return config->slots + pools_count_jobs(config->pools, FALSE);
}

void config_drop_pools(Config *config)
{
    g_ptr_array_set_size(config->pools, 0);
    config->slots = MAX(config->slots, 1);
}
