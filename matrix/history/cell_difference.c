#include "matrix/history/cell_difference.h"

#include "matrix/model/each.h"

enum {
    BASE,
    HEAD
};

typedef struct {
    char *(*key_of)(const Measurement *measurement);
    gboolean must_be_unique; /* else those with equal keys are paired in their order */
} PairingRule;

typedef struct {
    GPtrArray *unpaired[2]; /* Measurement */
    gboolean by_sm;         /* FALSE between cells of different architectures */
    GArray *pairs;
} Pairing;

/* The measurements of both cells that have one key. */
typedef struct {
    guint count[2];
    GQueue of_base;
} Candidates;

static char *name_and_source(const Measurement *measurement)
{
    return g_strjoin("\n", measurement->name, measurement->source, NULL);
}

static char *name_alone(const Measurement *measurement)
{
    return g_strdup(measurement->name);
}

static char *name_without_parameters(const Measurement *measurement)
{
    const char *name = measurement->name;
    gsize length = strlen(name);
    if (!measurement->sm || !g_str_has_suffix(name, ")"))
        return g_strdup(name);
    for (int depth = 0; length > 0;) {
        char letter = name[--length];
        if ((depth += (letter == ')') - (letter == '(')) == 0)
            break;
    }
    return g_strndup(name, length);
}

static const PairingRule PAIRING_RULES[] = {{name_and_source, FALSE},
                                            {name_alone, FALSE},
                                            {name_without_parameters, TRUE},
                                            {measurement_family, TRUE}};

static void candidates_free(Candidates *candidates)
{
    g_queue_clear(&candidates->of_base);
    g_free(candidates);
}

static Candidates *find_candidates(GHashTable *by_key, const Pairing *pairing, const PairingRule *rule,
                                   const Measurement *measurement)
{
    g_autofree char *part = rule->key_of(measurement);
    const char *sm = !measurement->sm ? "artifact" : pairing->by_sm ? measurement->sm : "";
    g_autofree char *key = g_strconcat(sm, " ", part, NULL);
    Candidates *candidates = g_hash_table_lookup(by_key, key);
    if (!candidates)
        g_hash_table_insert(by_key, g_steal_pointer(&key), candidates = g_new0(Candidates, 1));
    return candidates;
}

static void remove_paired(GPtrArray *unpaired, GHashTable *paired)
{
    guint kept = 0;
    for (guint i = 0; i < unpaired->len; i++)
        if (!g_hash_table_contains(paired, unpaired->pdata[i]))
            unpaired->pdata[kept++] = unpaired->pdata[i];
    g_ptr_array_set_size(unpaired, (int)kept);
}

static void apply_rule(Pairing *pairing, const PairingRule *rule)
{
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)candidates_free);
    EACH (Measurement, base, pairing->unpaired[BASE]) {
        Candidates *candidates = find_candidates(by_key, pairing, rule, base);
        candidates->count[BASE]++;
        g_queue_push_tail(&candidates->of_base, base);
    }
    if (rule->must_be_unique)
        EACH (const Measurement, head, pairing->unpaired[HEAD])
            find_candidates(by_key, pairing, rule, head)->count[HEAD]++;

    g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);
    EACH (Measurement, head, pairing->unpaired[HEAD]) {
        Candidates *candidates = find_candidates(by_key, pairing, rule, head);
        if (g_queue_is_empty(&candidates->of_base) ||
            (rule->must_be_unique && (candidates->count[BASE] > 1 || candidates->count[HEAD] > 1)))
            continue;
        Measurement *base = g_queue_pop_head(&candidates->of_base);
        g_array_append_vals(pairing->pairs, &(MeasurementPair){base, head}, 1);
        g_hash_table_add(paired, base);
        g_hash_table_add(paired, head);
    }
    remove_paired(pairing->unpaired[BASE], paired);
    remove_paired(pairing->unpaired[HEAD], paired);
}

static GPtrArray *pointers_to(GArray *measurements)
{
    GPtrArray *pointers = g_ptr_array_sized_new(measurements->len);
    for (guint i = 0; i < measurements->len; i++)
        g_ptr_array_add(pointers, &g_array_index(measurements, Measurement, i));
    return pointers;
}

static void pair_measurements(CellDifference *difference, gboolean by_sm)
{
    g_autoptr(GPtrArray) of_base = pointers_to(difference->measurements[BASE]);
    g_autoptr(GPtrArray) of_head = pointers_to(difference->measurements[HEAD]);
    Pairing pairing = {{of_base, of_head}, by_sm, difference->pairs};
    for (gsize i = 0; i < G_N_ELEMENTS(PAIRING_RULES) && of_base->len > 0 && of_head->len > 0; i++)
        apply_rule(&pairing, &PAIRING_RULES[i]);
    EACH (const Measurement, removed, of_base)
        g_array_append_vals(difference->pairs, &(MeasurementPair){removed, NULL}, 1);
    EACH (const Measurement, added, of_head)
        g_array_append_vals(difference->pairs, &(MeasurementPair){NULL, added}, 1);
}

static void add_if_member(GArray *measurements, Measurement measurement, const char *family)
{
    g_autofree char *own = family ? measurement_family(&measurement) : NULL;
    if (g_strcmp0(own, family) == 0)
        g_array_append_val(measurements, measurement);
}

static GArray *measure(const Cell *cell, const KernelList *kernels, const char *family)
{
    GArray *measurements = g_array_new(FALSE, FALSE, sizeof(Measurement));
    if (kernels)
        EACH (const Kernel, kernel, kernels->kernels)
            add_if_member(measurements, measurement_of_kernel(kernel), family);
    EACH (const Artifact, artifact, cell->outcome.artifacts)
        add_if_member(measurements, measurement_of_artifact(artifact), family);
    return measurements;
}

CellDifference *cell_difference_new(KernelSource source, const Cell *base, const Cell *head,
                                    const char *family)
{
    CellDifference *difference = g_new(CellDifference, 1);
    *difference = (CellDifference){.pairs = g_array_new(FALSE, FALSE, sizeof(MeasurementPair)),
                                   .kernels = {kernel_list_new(), kernel_list_new()}};
    gboolean known = source.read_differing(source.context, base, head, family ? family : "",
                                           difference->kernels[BASE], difference->kernels[HEAD]);
    difference->kernels_known = known;
    difference->measurements[BASE] = measure(base, known ? difference->kernels[BASE] : NULL, family);
    difference->measurements[HEAD] = measure(head, known ? difference->kernels[HEAD] : NULL, family);
    pair_measurements(difference,
                      g_strcmp0(axes_get(base->axes, AXIS_SM), axes_get(head->axes, AXIS_SM)) == 0);
    return difference;
}

void cell_difference_free(CellDifference *difference)
{
    for (int side = BASE; side <= HEAD; side++) {
        kernel_list_free(difference->kernels[side]);
        g_array_unref(difference->measurements[side]);
    }
    g_array_unref(difference->pairs);
    g_free(difference);
}
