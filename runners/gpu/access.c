#include "runners/gpu/access.h"

#include "matrix/model/error.h"
#include "runners/gpu/card_sandbox.h"
#include "runners/shim/shim.h"
#include "runners/system/tree.h"
#include "runners/toolchain/toolchains.h"

#include <unistd.h>

#define KIT_SANITIZER "sanitizer"
#define SANITIZER "compute-sanitizer"

static CardSandbox card_sandbox_of(const Stage *stage, const GPtrArray *cards)
{
    return (CardSandbox){stage->sandbox,   stage->job->sandbox.enabled, stage->kit,
                         stage->paths.kit, stage->paths.cuda,           cards};
}

gboolean access_open_cards(Stage *stage, const GPtrArray *cards, GError **error)
{
    CardSandbox target = card_sandbox_of(stage, cards);
    g_autofree char *uuids = card_sandbox_uuids(&target), *driver = card_sandbox_libraries(&target);
    g_autofree char *search =
        g_strconcat(g_environ_getenv(stage->environment, "LD_LIBRARY_PATH"), ":", driver, NULL);
    stage_set_variable(stage, "CUDA_VISIBLE_DEVICES", uuids);
    stage_set_variable(stage, "LD_LIBRARY_PATH", search + (*search == ':'));
    return card_sandbox_open(&target, error);
}

TrialDiagnosis access_try_cards(const Stage *stage, const GPtrArray *cards)
{
    CardSandbox target = card_sandbox_of(stage, cards);
    return card_sandbox_try(&target);
}

/* The driver, or one of sandbox.mounts, may be mounted below such a folder, where a step can spoil the way.
 */
TrialDiagnosis access_try_cards_again(Stage *stage, const GPtrArray *cards)
{
    static const char *const WRITABLE[] = {SOURCE_MOUNT, KIT_USER_HOME, "/tmp"};
    for (gsize i = 0; i < G_N_ELEMENTS(WRITABLE); i++) {
        g_autofree char *empty = g_build_filename(stage->kit, "empty", WRITABLE[i], NULL);
        if (tree_make(empty, NULL))
            sandbox_mount(stage->sandbox, MOUNT_WRITABLE, empty, WRITABLE[i]);
    }
    return access_try_cards(stage, cards);
}

/* The real program behind PREFIX/bin/compute-sanitizer, which is often a script; or NULL. */
static char *sanitizer_under(const char *prefix)
{
    static const char *const PLACES[] = {SANITIZER "/" SANITIZER, "bin/" SANITIZER};
    for (gsize i = 0; prefix && i < G_N_ELEMENTS(PLACES); i++) {
        g_autofree char *path = g_build_filename(prefix, PLACES[i], NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && access(path, X_OK) == 0)
            return realpath(path, NULL);
    }
    return NULL;
}

static char *sanitizer_beside(const char *program)
{
    g_autofree char *real = program ? realpath(program, NULL) : NULL;
    g_autofree char *prefix = real ? g_canonicalize_filename("../..", real) : NULL;
    return sanitizer_under(prefix);
}

/* It talks to the driver and not to the toolkit, so that of another toolkit serves too. */
static char *find_sanitizer(const Stage *stage)
{
    char *found = sanitizer_under(stage->job->inventory->packages_root);
    if (!found)
        found = sanitizer_under(stage->toolkit->root);
    g_autofree char *on_path = g_find_program_in_path(SANITIZER);
    if (!found)
        found = sanitizer_beside(on_path);
    g_auto(GStrv) others = toolchains_find_every_nvcc();
    for (GStrv nvcc = others; !found && *nvcc; nvcc++)
        found = sanitizer_beside(*nvcc);
    return found;
}

gboolean access_add_sanitizer(Stage *stage, const char *tool, GError **error)
{
    g_autofree char *program = find_sanitizer(stage);
    if (!program)
        return heddle_fail(
            error, HEDDLE_ERROR_UNAVAILABLE,
            "`sanitizer: %s` needs " SANITIZER ", which is neither in %s nor on PATH; add "
            "cuda-sanitizer-api to the recipe's `packages`, or install NVIDIA's cuda-sanitizer package",
            tool, stage->toolkit->name);
    /* It loads libraries that lie beside it. */
    g_autofree char *folder = g_path_get_dirname(program), *name = g_path_get_basename(program);
    const char *seen = folder;
    if (!sandbox_shows(stage->sandbox, folder) &&
        !stage_attach(stage, folder, KIT_MOUNT "/" KIT_SANITIZER, &seen, error))
        return FALSE;
    g_autofree char *inside = g_build_filename(seen, name, NULL);
    stage->wrapper = g_strdupv((char *[]){inside, "--tool", (char *)tool, "--target-processes", "all",
                                          "--error-exitcode", "86", NULL});
    return TRUE;
}
