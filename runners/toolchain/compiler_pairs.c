#include "runners/toolchain/compiler_pairs.h"

#include "runners/toolchain/empty_kernel.h"
#include "runners/toolchain/install.h"
#include "runners/toolchain/select.h"

static void pair_clear(CompilerPair *pair)
{
    compiler_free(pair->fallback);
    g_free(pair->problem);
    g_free(pair->command);
    g_free(pair->install_error);
}

GArray *compiler_pairs_new(void)
{
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(CompilerPair));
    g_array_set_clear_func(pairs, (GDestroyNotify)pair_clear);
    return pairs;
}

static void try_pair(gpointer data, gpointer settings)
{
    CompilerPair *pair = data;
    pair->problem = empty_kernel_explain(settings, pair->toolkit, pair->compiler, &pair->permanent);
}

/* Uses threads, because an uncached check takes a second and a matrix may have dozens of pairs. */
static void try_pairs(const ToolchainSettings *settings, GArray *pairs)
{
    int threads = (int)MIN(pairs->len, g_get_num_processors());
    GThreadPool *pool =
        threads > 1 ? g_thread_pool_new(try_pair, (gpointer)settings, threads, TRUE, NULL) : NULL;
    for (guint i = 0; i < pairs->len; i++) {
        if (pool)
            g_thread_pool_push(pool, &g_array_index(pairs, CompilerPair, i), NULL);
        else
            try_pair(&g_array_index(pairs, CompilerPair, i), (gpointer)settings);
    }
    if (pool)
        g_thread_pool_free(pool, FALSE, TRUE);
}

static void try_fallback(const ToolchainSettings *settings, Toolchain *fallback, CompilerPair *pair)
{
    g_autofree char *problem =
        empty_kernel_explain(settings, pair->toolkit, fallback->compiler, &pair->permanent);
    if (problem) {
        g_free(pair->problem);
        pair->problem = g_strconcat("even with a fallback, ", problem, NULL);
        return;
    }
    g_clear_pointer(&pair->problem, g_free);
    pair->fallback = g_steal_pointer(&fallback->compiler);
    pair->fallback->pin = json_incref(fallback->pin);
    pair->fallback->fallback_for = g_strdup(pair->toolkit->release);
}

static void use_fallback(const ToolchainSettings *settings, const ToolchainRequest *request,
                         CompilerPair *pair)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Toolchain) fallback = toolchain_fallback(settings->folder, request->key);
    if (settings->install && !(fallback && fallback->compiler && fallback->pin)) {
        g_printerr("%s\n", pair->problem);
        toolchain_free(fallback);
        fallback = install_fallback(settings, request, &error);
    }
    if (error)
        pair->install_error = g_strdup(error->message);
    if (!fallback || !fallback->compiler || !fallback->pin) {
        g_autofree char *install = toolchain_request_command(request);
        pair->command = g_strconcat(install, " --fallback", NULL);
        return;
    }
    try_fallback(settings, fallback, pair);
}

/* A lock has no pin for an image's compiler, so a pin of that name is its fallback. */
static void use_pinned_fallback(const ToolchainSettings *settings, const ToolchainRequest *request,
                                CompilerPair *pair)
{
    g_autoptr(GPtrArray) catalog = catalog_load(settings->folder);
    Toolchain *pinned = select_by_lock(settings, catalog, request, pair->lock, NULL);
    if (pinned && pinned->compiler && pinned->compiler->root)
        try_fallback(settings, pinned, pair);
    else
        pair->command = g_strdup("heddle toolchain lock");
}

static void find_fix(const ToolchainSettings *settings, CompilerPair *pair)
{
    pair->needs_sandbox = !settings->sandbox.enabled && pair->compiler->family == COMPILER_CLANG;
    if (pair->needs_sandbox)
        return;
    g_autoptr(ToolchainRequest) request =
        toolchain_request_new(pair->compiler->name, platform_find(pair->compiler->cpu), NULL, NULL);
    g_autofree char *install = toolchain_request_command(request);
    /* A compiler that the operator added is never replaced automatically. A compiler that Heddle installed
     * already has an old glibc. */
    if (pair->origin == ORIGIN_ADDED)
        pair->command = g_strconcat(install, pair->lock ? " && heddle toolchain lock --update" : "", NULL);
    else if (pair->origin == ORIGIN_IMAGE && pair->lock)
        use_pinned_fallback(settings, request, pair);
    else if (pair->origin == ORIGIN_FOUND && pair->lock)
        pair->command = g_strdup("heddle toolchain lock");
    else if (pair->origin == ORIGIN_FOUND || pair->origin == ORIGIN_IMAGE)
        use_fallback(settings, request, pair);
}

void compiler_pairs_check(const ToolchainSettings *settings, GArray *pairs)
{
    try_pairs(settings, pairs);
    for (guint i = 0; i < pairs->len; i++)
        if (g_array_index(pairs, CompilerPair, i).permanent)
            find_fix(settings, &g_array_index(pairs, CompilerPair, i));
}

char *compiler_pair_advice(const CompilerPair *pair)
{
    if (!pair->permanent)
        return g_strdup(
            "check the machine's memory and disk space, and that the toolkit and the compiler are whole");
    if (pair->needs_sandbox)
        return g_strdup(
            "use gcc, or turn the sandbox on: a clang from conda-forge, which has an older glibc of "
            "its own, finds its headers only there");
    if (pair->install_error)
        return g_strdup_printf("it needs a %s with an older glibc of its own, but Heddle %s",
                               pair->compiler->name, pair->install_error);
    if (!pair->command)
        return g_strdup("use another compiler with this toolkit, and exclude this pair in the recipe");
    return g_strdup_printf("run `%s`, which %s a %s with an older glibc of its own", pair->command,
                           pair->lock ? "pins" : "gets", pair->compiler->name);
}
