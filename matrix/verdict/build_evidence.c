#include "matrix/verdict/build_evidence.h"

#include "matrix/model/architecture.h"
#include "matrix/model/each.h"
#include "matrix/model/text.h"

#define MAX_NAMED_SOURCES 3

#define HINT(variable)                                                        \
    "The build picks its own architectures. Hand it $CUDAARCHS or $" variable \
    ", in the build step or through `env`."

const char *build_evidence_hint(const BuildTarget *target)
{
    return target->device == DEVICE_COMPILER_CLANG ? HINT("CLANG_GENCODE") : HINT("NVCC_GENCODE");
}

/* How well some code serves an architecture, worst first. */
typedef enum {
    FIT_NONE,
    FIT_NOT_LINKED, /* it was compiled, but every device link was for another architecture */
    FIT_COMPATIBLE, /* it is for an older architecture, and the card can load it */
    FIT_PTX,
    FIT_OLDER_VIRTUAL, /* machine code, made from the code paths of an older architecture */
    FIT_MACHINE_CODE,
} Fit;

/* For FIT_OLDER_VIRTUAL, sets `from` to that architecture. */
static Fit fit_of_compile(const Compile *compile, const char *sm, const char **from)
{
    Fit fit = FIT_NONE;
    EACH (const char, built, compile->ptx)
        fit = architecture_is_for(built, sm) ? FIT_PTX : fit;
    for (guint i = 0; i < compile->code->len; i++) {
        if (!architecture_is_for(compile->code->pdata[i], sm))
            continue;
        if (architecture_is_for(compile->code_from->pdata[i], sm))
            return FIT_MACHINE_CODE;
        fit = FIT_OLDER_VIRTUAL;
        *from = compile->code_from->pdata[i];
    }
    return fit;
}

gboolean build_evidence_targets(const Compile *compile, const char *sm)
{
    const char *from;
    return fit_of_compile(compile, sm, &from) != FIT_NONE;
}

static int compare_architectures(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer context)
{
    return axis_value_compare(a, b);
}

/* `built` maps each architecture to its prefix. Machine code hides the PTX of the same architecture. */
static void note_architecture(GTree *built, const char *sm, gboolean is_ptx)
{
    if (!is_ptx || !g_tree_lookup(built, sm))
        g_tree_insert(built, (char *)sm, is_ptx ? "compute_" : "sm_");
}

static char *list_noted(GTree *built)
{
    GString *list = g_string_new(NULL);
    for (GTreeNode *node = g_tree_node_first(built); node; node = g_tree_node_next(node))
        g_string_append_printf(list, "%s%s%s", list->len ? ", " : "", (char *)g_tree_node_value(node),
                               (char *)g_tree_node_key(node));
    return g_string_free(list, FALSE);
}

char *build_evidence_list_architectures(const GPtrArray *compiles)
{
    g_autoptr(GTree) built = g_tree_new_with_data(compare_architectures, NULL);
    EACH (const Compile, compile, compiles) {
        EACH (const char, sm, compile->ptx)
            note_architecture(built, sm, TRUE);
        EACH (const char, sm, compile->code)
            note_architecture(built, sm, FALSE);
    }
    return list_noted(built);
}

/* The successful compiles of either the build itself or its tests. With `with_functions`, only those of
 * sources that hold device code in some compile, or may. */
static GPtrArray *select_compiles(const BuildTarget *target, const CompileRecords *records, gboolean of_tests,
                                  gboolean with_functions)
{
    g_autoptr(GHashTable) holding = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Compile, compile, records->cuda)
        if (compile->succeeded && device_code_has_functions(compile->device_code) != PRESENCE_NO)
            g_hash_table_add(holding, compile->source);
    GPtrArray *selected = g_ptr_array_new();
    EACH (Compile, compile, records->cuda)
        if (compile->succeeded && compile->is_test == of_tests &&
            (!with_functions || g_hash_table_contains(holding, compile->source)) &&
            !build_target_is_other_cpu(target, compile) && !build_target_ignores(target, compile))
            g_ptr_array_add(selected, compile);
    return selected;
}

/* The compiles that the cell is judged by. A project may have no kernel, and a library of headers may compile
 * only in its tests. */
static GPtrArray *select_decisive(const BuildTarget *target, const CompileRecords *records,
                                  gboolean *with_functions)
{
    static const struct {
        gboolean of_tests, with_functions;
    } CHOICES[] = {{FALSE, TRUE}, {FALSE, FALSE}, {TRUE, TRUE}, {TRUE, FALSE}};
    for (gsize i = 0; i < G_N_ELEMENTS(CHOICES); i++) {
        *with_functions = CHOICES[i].with_functions;
        g_autoptr(GPtrArray) selected =
            select_compiles(target, records, CHOICES[i].of_tests, *with_functions);
        if (selected->len > 0)
            return g_steal_pointer(&selected);
    }
    return g_ptr_array_new();
}

static void add_reason(BuildEvidence *evidence, char *reason)
{
    if (g_ptr_array_find_with_equal_func(evidence->reasons, reason, g_str_equal, NULL))
        g_free(reason);
    else
        g_ptr_array_add(evidence->reasons, reason);
}

/* "a.cu", "a.cu and b.cu", "a.cu, b.cu, c.cu and 4 more". Sorts the names. */
static char *list_sources(GPtrArray *names)
{
    text_sort((char **)names->pdata, names->len);
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(names->len, MAX_NAMED_SOURCES); i++)
        g_string_append_printf(list, "%s%s",
                               i == 0                ? ""
                               : i == names->len - 1 ? " and "
                                                     : ", ",
                               (char *)names->pdata[i]);
    if (names->len > MAX_NAMED_SOURCES)
        g_string_append_printf(list, " and %u more", names->len - MAX_NAMED_SOURCES);
    return g_string_free(list, FALSE);
}

/* The best that any compile of one source did. */
typedef struct {
    const char *name;
    Fit fit;
    const char *from;
} SourceFit;

/* nvlink only warns if it drops code. Code that no link was given is left for a library's users to link. */
static gboolean was_dropped_by_links(const Compile *compile, const char *sm, const char **instead)
{
    EACH (const char, linked, compile->linked_for)
        if (architecture_is_for(linked, sm))
            return FALSE;
    if (compile->linked_for->len > 0)
        *instead = compile->linked_for->pdata[0];
    return compile->linked_for->len > 0;
}

static GPtrArray *fit_sources(const BuildTarget *target, const GPtrArray *compiles, gboolean with_functions,
                              const char *sm)
{
    GPtrArray *sources = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Compile, compile, compiles) {
        SourceFit own = {.name = build_target_name_source(target, compile)};
        own.fit = fit_of_compile(compile, sm, &own.from);
        if (with_functions && own.fit != FIT_NONE && was_dropped_by_links(compile, sm, &own.from))
            own.fit = FIT_NOT_LINKED;
        SourceFit *best = g_hash_table_lookup(by_name, own.name);
        if (!best) {
            g_ptr_array_add(sources, best = g_memdup2(&own, sizeof own));
            g_hash_table_insert(by_name, (char *)own.name, best);
        }
        if (own.fit > best->fit)
            *best = own;
    }
    return sources;
}

/* Returns whether any source has this fit. */
static gboolean explain_fit(BuildEvidence *evidence, const GPtrArray *sources, Fit fit, const char *sm)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    const char *from = NULL;
    EACH (const SourceFit, source, sources) {
        if (source->fit != fit)
            continue;
        g_ptr_array_add(names, (char *)source->name);
        from = !from || (source->from && axis_value_compare(source->from, from) < 0) ? source->from : from;
    }
    if (names->len == 0)
        return FALSE;
    g_autofree char *list = list_sources(names);
    if (fit == FIT_NONE)
        add_reason(evidence, g_strdup_printf("no code for sm_%s was built from %s", sm, list));
    else if (fit == FIT_NOT_LINKED)
        add_reason(evidence,
                   g_strdup_printf("the device link was for sm_%s, and dropped the sm_%s code of %s", from,
                                   sm, list));
    else if (fit == FIT_PTX)
        add_reason(
            evidence,
            g_strdup_printf("only PTX for sm_%s was built from %s, which does not show that it assembles", sm,
                            list));
    else
        add_reason(
            evidence,
            g_strdup_printf("the sm_%s code of %s was made from compute_%s, which skips newer code paths", sm,
                            list, from));
    return TRUE;
}

static Evidence judge_architecture(BuildEvidence *evidence, const GPtrArray *sources, gboolean with_functions,
                                   const char *sm)
{
    Fit best = FIT_NONE;
    EACH (const SourceFit, source, sources)
        best = MAX(best, source->fit);
    if (best == FIT_NOT_LINKED)
        return EVIDENCE_NONE;
    if (best == FIT_NONE || !with_functions)
        return best == FIT_NONE ? EVIDENCE_NONE : EVIDENCE_COMPILED;
    gboolean partial = explain_fit(evidence, sources, FIT_NONE, sm);
    partial |= explain_fit(evidence, sources, FIT_NOT_LINKED, sm);
    partial |= explain_fit(evidence, sources, FIT_PTX, sm);
    partial |= explain_fit(evidence, sources, FIT_OLDER_VIRTUAL, sm);
    return partial ? EVIDENCE_PARTIAL : EVIDENCE_COMPILED;
}

static void fail_compiles(BuildEvidence *evidence, const BuildTarget *target, const GPtrArray *decisive,
                          const char *missing)
{
    g_autofree char *built = build_evidence_list_architectures(decisive);
    if (*built)
        build_target_fail(&evidence->check, "architecture", build_evidence_hint(target),
                          "no device code was built for %s; it built %s instead", missing, built);
    else
        build_target_fail(
            &evidence->check, "no device code",
            "The build may have turned CUDA off. If it is meant to have no device code, set `verify: false`.",
            "no device code was built for %s: the build compiled no CUDA source", missing);
}

BuildEvidence *build_evidence_of_compiles(const BuildTarget *target, const CompileRecords *records)
{
    BuildEvidence *evidence = g_new0(BuildEvidence, 1);
    evidence->architectures = g_array_new(FALSE, FALSE, sizeof(Evidence));
    evidence->reasons = g_ptr_array_new_with_free_func(g_free);

    gboolean with_functions;
    g_autoptr(GPtrArray) decisive = select_decisive(target, records, &with_functions);
    g_auto(GStrv) architectures = axes_architectures(target->axes);
    g_autoptr(GString) missing = g_string_new(NULL);
    for (GStrv sm = architectures; *sm; sm++) {
        g_autoptr(GPtrArray) sources = fit_sources(target, decisive, with_functions, *sm);
        Evidence level = judge_architecture(evidence, sources, with_functions, *sm);
        g_array_append_val(evidence->architectures, level);
        if (level == EVIDENCE_NONE && target->verify && !evidence->check.message &&
            explain_fit(evidence, sources, FIT_NOT_LINKED, *sm))
            build_target_fail(
                &evidence->check, "device link",
                "Give nvcc the same architectures when it links as when it compiles: $NVCC_GENCODE.", "%s",
                (char *)evidence->reasons->pdata[evidence->reasons->len - 1]);
        if (level == EVIDENCE_NONE)
            g_string_append_printf(missing, "%ssm_%s", missing->len ? ", " : "", *sm);
    }
    if (missing->len && target->verify && !evidence->check.message)
        fail_compiles(evidence, target, decisive, missing->str);
    return evidence;
}

void build_evidence_free(BuildEvidence *evidence)
{
    g_array_unref(evidence->architectures);
    g_ptr_array_unref(evidence->reasons);
    failed_check_clear(&evidence->check);
    g_free(evidence);
}

static Fit fit_of_image(const DeviceImage *image, const char *sm)
{
    if (architecture_is_for(image->sm, sm))
        return image->kind == DEVICE_IMAGE_PTX ? FIT_PTX : FIT_MACHINE_CODE;
    gboolean is_virtual = image->kind != DEVICE_IMAGE_MACHINE_CODE;
    return architecture_runs_on(image->sm, is_virtual, (int)g_ascii_strtoll(sm, NULL, 10)) ? FIT_COMPATIBLE
                                                                                           : FIT_NONE;
}

/* What the artifacts hold between them. */
typedef struct {
    GPtrArray *names;  /* of those that hold device code */
    GPtrArray *images; /* those with functions */
} HeldCode;

static void judge_held_code(BuildEvidence *evidence, const BuildTarget *target, const HeldCode *held,
                            const char *sm, Evidence *level)
{
    Fit best = FIT_NONE;
    g_autoptr(GTree) built = g_tree_new_with_data(compare_architectures, NULL);
    EACH (const DeviceImage, image, held->images) {
        best = MAX(best, fit_of_image(image, sm));
        note_architecture(built, image->sm, image->kind == DEVICE_IMAGE_PTX);
    }
    if (best == FIT_MACHINE_CODE || *level == EVIDENCE_NONE)
        return;
    *level = best == FIT_NONE ? EVIDENCE_NONE : EVIDENCE_PARTIAL;
    g_autofree char *names = list_sources(held->names), *architectures = list_noted(built);
    if (best != FIT_NONE)
        add_reason(evidence,
                   g_strdup_printf("the artifacts hold no machine code for sm_%s: there is only %s in %s", sm,
                                   architectures, names));
    else if (target->verify && !evidence->check.message)
        build_target_fail(&evidence->check, "artifact architecture", build_evidence_hint(target),
                          "the artifacts hold no code that sm_%s can run: there is only %s in %s", sm,
                          architectures, names);
}

void build_evidence_add_artifacts(BuildEvidence *evidence, const BuildTarget *target,
                                  const ArtifactCode *artifacts, guint count)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) images = g_ptr_array_new();
    for (const ArtifactCode *artifact = artifacts; artifact < artifacts + count; artifact++) {
        if (build_target_ignores_path(target, artifact->path))
            continue;
        /* The part that could not be read may be the right code. */
        if (artifact->code->unreadable)
            return;
        if (device_code_has_functions(artifact->code) == PRESENCE_YES)
            g_ptr_array_add(names, (char *)artifact->path);
        EACH (DeviceImage, image, artifact->code->images)
            if (image->functions != PRESENCE_NO)
                g_ptr_array_add(images, image);
    }
    g_auto(GStrv) architectures = axes_architectures(target->axes);
    for (guint i = 0; names->len > 0 && architectures[i]; i++)
        judge_held_code(evidence, target, &(HeldCode){names, images}, architectures[i],
                        &g_array_index(evidence->architectures, Evidence, i));
}
