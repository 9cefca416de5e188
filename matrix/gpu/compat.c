#include "matrix/gpu/compat.h"

#include "matrix/model/architecture.h"
#include "matrix/model/each.h"

/* Cards report a little less than they are sold with: "80GB" is 79.6 GiB, and ECC can take a sixteenth. */
#define MEMORY_SHORTFALL 0.07

static void fatbin_free(Fatbin *fatbin)
{
    g_strfreev(fatbin->code);
    g_strfreev(fatbin->ptx);
    g_free(fatbin);
}

static gboolean fatbin_equal(gconstpointer first, gconstpointer second)
{
    const Fatbin *a = first, *b = second;
    return g_strv_equal((const char *const *)a->code, (const char *const *)b->code) &&
           g_strv_equal((const char *const *)a->ptx, (const char *const *)b->ptx);
}

static int parse_release(const char *release)
{
    char *end;
    int major = (int)g_ascii_strtoll(release, &end, 10);
    return 1000 * major + (*end ? 10 * (int)g_ascii_strtoll(end + 1, NULL, 10) : 0);
}

static GStrv copy_architectures(const GPtrArray *architectures)
{
    g_autoptr(GStrvBuilder) copy = g_strv_builder_new();
    EACH (const char, sm, architectures)
        g_strv_builder_add(copy, sm);
    return g_strv_builder_end(copy);
}

GpuRequirements *gpu_requirements_new(const TestStep *step, const Axes *axes, const Manifest *manifest)
{
    GpuRequirements *requirements = g_new(GpuRequirements, 1);
    *requirements =
        (GpuRequirements){step, axes_architectures(axes), parse_release(axes_get(axes, AXIS_CUDA)),
                          g_ptr_array_new_with_free_func((GDestroyNotify)fatbin_free), FALSE};
    if (manifest)
        gpu_requirements_add_compiles(requirements, manifest->compiles);
    return requirements;
}

void gpu_requirements_add_compiles(GpuRequirements *requirements, const GPtrArray *compiles)
{
    EACH (const Compile, compile, compiles) {
        Fatbin *fatbin = g_new(Fatbin, 1);
        *fatbin = (Fatbin){copy_architectures(compile->code), copy_architectures(compile->ptx)};
        if (compile->succeeded && (*fatbin->code || *fatbin->ptx) &&
            !g_ptr_array_find_with_equal_func(requirements->fatbins, fatbin, fatbin_equal, NULL))
            g_ptr_array_add(requirements->fatbins, fatbin);
        else
            fatbin_free(fatbin);
    }
}

void gpu_requirements_free(GpuRequirements *requirements)
{
    g_strfreev(requirements->architectures);
    g_ptr_array_unref(requirements->fatbins);
    g_free(requirements);
}

/* Returns 0 if the card cannot load the image. Otherwise, the driver prefers the image with the higher
 * rank. */
static int rank_image(const char *sm, gboolean is_ptx, const Card *card)
{
    char *suffix;
    int number = (int)g_ascii_strtoll(sm, &suffix, 10);
    return architecture_runs_on(sm, is_ptx, card->sm) ? 3 * number + 2 * (*suffix == 'a') + (*suffix == 'f')
                                                      : 0;
}

/* Any architecture that the card can load as machine code is newer than any that it can load only as PTX. */
gboolean gpu_compat_prefers(const Card *card, const char *sm, const char *other)
{
    return rank_image(sm, TRUE, card) > rank_image(other, TRUE, card);
}

static const char *best_image(GStrv images, gboolean is_ptx, const Card *card)
{
    const char *best = NULL;
    for (; *images; images++)
        if (rank_image(*images, is_ptx, card) > (best ? rank_image(best, is_ptx, card) : 0))
            best = *images;
    return best;
}

/* Returns how the card would run the object file, and sets `sm` to the architecture that the driver would
 * load. */
static Evidence load(const Fatbin *fatbin, const Card *card, const char **sm)
{
    if ((*sm = best_image(fatbin->code, FALSE, card)))
        return EVIDENCE_RAN;
    return (*sm = best_image(fatbin->ptx, TRUE, card)) ? EVIDENCE_RAN_JIT : EVIDENCE_NONE;
}

static gboolean holds(const Fatbin *fatbin, const char *sm)
{
    const GStrv lists[] = {fatbin->code, fatbin->ptx};
    for (gsize i = 0; i < G_N_ELEMENTS(lists); i++)
        for (GStrv built = lists[i]; *built; built++)
            if (architecture_is_for(*built, sm))
                return TRUE;
    return FALSE;
}

/* sm_120a code stands for sm_120, unless the label names both. */
static gboolean stands_for(const GpuRequirements *requirements, const char *built, const char *sm)
{
    return built && architecture_is_for(built, sm) &&
           (g_str_equal(built, sm) ||
            !g_strv_contains((const char *const *)requirements->architectures, built));
}

/* The weakest evidence over all object files that hold code for `sm`. With `exactly`, a file counts as
 * EVIDENCE_NONE if the driver would load another architecture from it. */
static Evidence weakest_load(const GpuRequirements *requirements, const Card *card, const char *sm,
                             gboolean exactly)
{
    Evidence weakest = EVIDENCE_RAN;
    gboolean any = FALSE;
    EACH (const Fatbin, fatbin, requirements->fatbins) {
        if (!holds(fatbin, sm))
            continue;
        const char *taken;
        Evidence evidence = load(fatbin, card, &taken);
        weakest = MIN(weakest, exactly && !stands_for(requirements, taken, sm) ? EVIDENCE_NONE : evidence);
        any = TRUE;
    }
    return any ? weakest : EVIDENCE_NONE;
}

Evidence gpu_compat_evidence(const GpuRequirements *requirements, const Card *card, const char *sm)
{
    return weakest_load(requirements, card, sm, TRUE);
}

Evidence gpu_compat_best_evidence(const GpuRequirements *requirements, const Card *card)
{
    Evidence best = EVIDENCE_NONE;
    for (GStrv sm = requirements->architectures; *sm; sm++)
        best = MAX(best, gpu_compat_evidence(requirements, card, *sm));
    return best;
}

static gboolean has_labelled_code(const GpuRequirements *requirements)
{
    EACH (const Fatbin, fatbin, requirements->fatbins)
        for (GStrv sm = requirements->architectures; *sm; sm++)
            if (holds(fatbin, *sm))
                return TRUE;
    return FALSE;
}

static char *explain_code(const GpuRequirements *requirements, const GpuInventory *gpu_inventory,
                          const Card *card)
{
    /* The build compiled no code for the cell's sm, so the tests use prebuilt code or compile it as they
     * run. */
    if (!has_labelled_code(requirements))
        return NULL;
    g_autofree char *toolkit = cuda_release_name(requirements->cuda),
                    *known = cuda_release_name(gpu_inventory->cuda);
    if (requirements->cuda / 1000 > gpu_inventory->cuda / 1000)
        return g_strdup_printf("driver %s runs CUDA up to %s, and this was built with %s; update the driver",
                               gpu_inventory->driver, known, toolkit);

    Evidence best = EVIDENCE_NONE;
    gboolean lacks_ptx = FALSE;
    for (GStrv sm = requirements->architectures; *sm; sm++) {
        best = MAX(best, weakest_load(requirements, card, *sm, FALSE));
        lacks_ptx |= rank_image(*sm, TRUE, card) > 0;
    }
    g_autofree char *label = g_strjoinv("+", requirements->architectures), *title = card_title(card);
    if (best == EVIDENCE_NONE)
        return g_strdup_printf("%s is sm_%d, and cannot run sm_%s code%s", title, card->sm, label,
                               lacks_ptx ? " that was built with no PTX" : "");
    if (best == EVIDENCE_RAN_JIT && requirements->cuda > gpu_inventory->cuda)
        return g_strdup_printf(
            "%s is sm_%d and needs the PTX, but driver %s compiles that only up to CUDA %s, "
            "not %s; update the driver",
            title, card->sm, gpu_inventory->driver, known, toolkit);
    return NULL;
}

/* A build with no code for its label uses prebuilt code, or compiles as it runs. Then the label decides. */
static char *explain_not_native(const GpuRequirements *requirements, const Card *card)
{
    gboolean has_code = has_labelled_code(requirements);
    for (GStrv sm = requirements->architectures; *sm; sm++)
        if (has_code ? gpu_compat_evidence(requirements, card, *sm) == EVIDENCE_RAN
                     : architecture_runs_on(*sm, FALSE, card->sm))
            return NULL;
    g_autofree char *label = g_strjoinv("+", requirements->architectures), *title = card_title(card);
    return g_strdup_printf("%s is sm_%d, and does not run the cell's sm_%s code natively", title, card->sm,
                           label);
}

gboolean gpu_compat_has_memory(gint64 bytes, gint64 asked)
{
    return (double)bytes >= (double)asked * (1 - MEMORY_SHORTFALL);
}

char *gpu_compat_explain(const GpuRequirements *requirements, const GpuInventory *gpu_inventory,
                         const Card *card)
{
    const TestStep *step = requirements->step;
    g_autofree char *title = card_title(card);
    g_autofree char *model = g_ascii_strdown(card->model ? card->model : "", -1);
    g_autofree char *wanted = g_ascii_strdown(step->model ? step->model : "", -1);
    if (!strstr(model, wanted))
        return g_strdup_printf("%s is no \"%s\"", title, step->model);
    if (!gpu_compat_has_memory(card->memory, step->memory)) {
        g_autofree char *has = g_format_size_full(card->memory, G_FORMAT_SIZE_IEC_UNITS);
        g_autofree char *needs = g_format_size_full(step->memory, G_FORMAT_SIZE_IEC_UNITS);
        return g_strdup_printf("%s has %s of memory, not %s", title, has, needs);
    }
    if (card->parent && step->gpus > 1)
        return g_strdup_printf("%s is a MIG instance, which a program cannot use together with another",
                               title);
    char *reason = requirements->native_only ? explain_not_native(requirements, card) : NULL;
    return reason ? reason : explain_code(requirements, gpu_inventory, card);
}
