#include "daemon/config/pools.h"

#include "matrix/model/each.h"
#include "runners/backend/registry/backends.h"
#include "runners/sandbox/root_fs.h"
#include "runners/system/fs.h"
#include "runners/toolchain/platform.h"

#define MOST_JOBS 4096
#define MOST_CORES 4096
#define MOST_CARDS 64

static gboolean read_matching(const YamlNode *node, const char *pattern, const char *expected, char **target,
                              GError **error)
{
    return read_text(node, target, error) &&
           (g_regex_match_simple(pattern, node->text, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0) ||
            node_fail(node, error, "expected %s, not \"%.100s\"", expected, node->text));
}

static gboolean read_word(const YamlNode *node, gpointer target, GError **error)
{
    return read_matching(node, "^[!-~]{1,1000}$", "Slurm's name for it, with no space", target, error);
}

static gboolean read_gres(const YamlNode *node, gpointer target, GError **error)
{
    return read_matching(node, "^(?!gpu$)[A-Za-z0-9_.+-]{1,100}$",
                         "the card's type alone, such as h100 for gpu:h100:8", target, error);
}

static gboolean read_path(const YamlNode *node, gpointer target, GError **error)
{
    if (!read_matching(node, "^/", "an absolute path on the nodes", target, error))
        return FALSE;
    g_autofree char *path = *(char **)target;
    *(char **)target = g_canonicalize_filename(path, NULL);
    return TRUE;
}

static gboolean read_program(const YamlNode *node, gpointer target, GError **error)
{
    return read_matching(node, "^/[^=]+$", "an absolute path on the nodes, with no =", target, error);
}

static gboolean read_backend(const YamlNode *node, gpointer target, GError **error)
{
    return read_name(node, "back end", BACKEND_NAMES, target, error);
}

static gboolean read_cpu(const YamlNode *node, gpointer target, GError **error)
{
    return read_name(node, "CPU", (const char *[]){platform_native()->cpu, platform_other()->cpu, NULL},
                     target, error);
}

static gboolean read_jobs(const YamlNode *node, gpointer target, GError **error)
{
    return read_integer(node, 1, MOST_JOBS, target, error);
}

static gboolean read_cores(const YamlNode *node, gpointer target, GError **error)
{
    return read_integer(node, 1, MOST_CORES, target, error);
}

static gboolean read_count(const YamlNode *node, gpointer target, GError **error)
{
    return read_integer(node, 1, MOST_CARDS, target, error);
}

static gboolean read_sm(const YamlNode *node, gpointer target, GError **error)
{
    g_autofree char *text = NULL;
    if (!read_matching(node, "^[1-9][0-9]{1,2}$", "a compute capability without its point, such as 90", &text,
                       error))
        return FALSE;
    *(int *)target = (int)g_ascii_strtoll(text, NULL, 10);
    return TRUE;
}

static gboolean read_pool_card(const YamlNode *node, gpointer target, GError **error)
{
    static const Field FIELDS[] = {
        FIELD("gres", read_gres, PoolCard, gres),    FIELD("model", read_text, PoolCard, model),
        FIELD("sm", read_sm, PoolCard, sm),          FIELD("memory", read_size, PoolCard, memory),
        FIELD("count", read_count, PoolCard, count), {0},
    };
    PoolCard *card = target;
    if (!read_fields(node, FIELDS, card, error))
        return FALSE;
    return (card->model && card->sm && card->memory) ||
           node_fail(node, error,
                     "a pool's cards need a model, an sm and their memory, as in "
                     "{model: NVIDIA H100, sm: 90, memory: 80G}");
}

static gboolean read_environment(const YamlNode *node, gpointer target, GError **error)
{
    if (!node_expect(node, NODE_MAPPING, error))
        return FALSE;
    GStrv *environment = target;
    EACH (const YamlNode, key, node->keys) {
        g_autofree char *name = NULL, *value = NULL;
        if (!read_matching(key, "^[A-Za-z_]\\w*$", "the name of a variable", &name, error) ||
            !read_text(node_get(node, name), &value, error))
            return FALSE;
        *environment = g_environ_setenv(*environment, name, value, TRUE);
    }
    return TRUE;
}

static const Field POOL_FIELDS[] = {
    FIELD("backend", read_backend, Pool, backend),
    FIELD("partition", read_word, Pool, partition),
    FIELD("account", read_word, Pool, account),
    FIELD("qos", read_word, Pool, qos),
    FIELD("constraint", read_word, Pool, constraint),
    FIELD("cpu", read_cpu, Pool, cpu),
    FIELD("gpu", read_pool_card, Pool, card),
    FIELD("jobs", read_jobs, Pool, jobs),
    FIELD("cores", read_cores, Pool, cores),
    FIELD("wait", read_duration, Pool, wait),
    FIELD("silence", read_duration, Pool, silence),
    FIELD("program", read_program, Pool, program),
    FIELD("folder", read_path, Pool, folder),
    FIELD("toolchains", read_path, Pool, toolchains),
    FIELD("cache", read_path, Pool, cache),
    FIELD("env", read_environment, Pool, environment),
    MISPLACED("gres", "write it as gpu: {gres: TYPE, ...}"),
    MISPLACED("memory", "a job asks for limits.memory, of the recipe or else of this file"),
    MISPLACED("time", "a job asks for limits.time, of the recipe or else of this file"),
    {0},
};

static Pool *pool_new(void)
{
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){
        .backend = g_strdup(BACKEND_NAMES[0]),
        .cpu = g_strdup(platform_native()->cpu),
        .jobs = 4,
        .cores = 2,
        .wait = 24 * 3600,
        .silence = 120,
        .card.count = 1,
        .program = g_strdup("heddle"),
    };
    return pool;
}

gboolean read_pools(const YamlNode *node, gpointer target, GError **error)
{
    GPtrArray *pools = *(GPtrArray **)target;
    if (!node_expect(node, NODE_MAPPING, error))
        return FALSE;
    if (node->keys->len > MAX_POOLS)
        return node_fail(node, error, "there may be up to %d pools", MAX_POOLS);
    EACH (const YamlNode, key, node->keys) {
        Pool *pool = pool_new();
        pool->index = (int)pools->len;
        g_ptr_array_add(pools, pool);
        if (!read_matching(key, "^[A-Za-z0-9][\\w.-]{0,63}$", "a pool's name, of letters, digits and _.-",
                           &pool->name, error) ||
            !read_fields(node_get(node, pool->name), POOL_FIELDS, pool, error))
            return FALSE;
    }
    return TRUE;
}

static const char *find_folder_above(const char *path, GStrv folders)
{
    for (; folders && *folders; folders++)
        if (fs_contains(*folders, path))
            return *folders;
    return NULL;
}

gboolean pools_check_caches(const YamlNode *node, const GPtrArray *pools, GStrv mounts, GError **error)
{
    EACH (const Pool, pool, pools) {
        const char *seen = !pool->cache ? NULL
                           : fs_contains(HOST_ROOT_FS.system, pool->cache)
                               ? HOST_ROOT_FS.system
                               : find_folder_above(pool->cache, mounts);
        if (seen)
            return node_fail(node_get(node_get(node, pool->name), "cache"), error,
                             "every step sees %s, so a fork could read all that is cached; choose a folder "
                             "outside it",
                             seen);
    }
    return TRUE;
}
