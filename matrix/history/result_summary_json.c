/* The form in which a ResultSummary is stored. A set is an object whose values are all true. Stored data
 * fixes the keys, so "unproven", "bearers" and "roster" differ from the names in CellSummary. */
#include "matrix/history/result_summary_private.h"

static json_t *table_to_json(GHashTable *table, Encoder encode_value)
{
    /* Sorted, so that equal summaries have equal texts. */
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(table), (GCompareFunc)strcmp);
    json_t *json = json_object();
    for (const GList *name = names; name; name = name->next)
        json_object_set_new(json, name->data, encode_value(g_hash_table_lookup(table, name->data)));
    return json;
}

static json_t *encode_number(gconstpointer value)
{
    return json_integer(GPOINTER_TO_INT(value));
}

static json_t *encode_member(G_GNUC_UNUSED gconstpointer value)
{
    return json_true();
}

static json_t *encode_set(gconstpointer set)
{
    return table_to_json((GHashTable *)set, encode_member);
}

static json_t *encode_sets(gconstpointer sets)
{
    return table_to_json((GHashTable *)sets, encode_set);
}

static json_t *encode_cell(const CellSummary *cell)
{
    json_t *counted =
        g_hash_table_size(cell->counted) ? table_to_json(cell->counted, (Encoder)case_counts_to_json) : NULL;
    return json_pack("{ss ss so so so so sI so* so*}", "key", cell->key, "state",
                     CELL_STATE_NAMES[cell->state], "steps", table_to_json(cell->steps, encode_number),
                     "signatures", table_to_json(cell->signatures, encode_number), "unproven",
                     encode_set(cell->not_passed), "bearers", encode_sets(cell->failed_tests), "roster",
                     (json_int_t)cell->passed_tests, "counted", counted, "reused",
                     cell->reused ? json_true() : NULL);
}

json_t *result_summary_to_json(const ResultSummary *summary)
{
    return json_pack("{so so}", "cells", encode_list(summary->cells, (Encoder)encode_cell), "rosters",
                     encode_list(summary->passed_tests, encode_sets));
}

/* Reads a set too, with 0 for each value. */
static void decode_numbers(json_t *json, GHashTable *table)
{
    const char *name;
    json_t *value;
    json_object_foreach (json, name, value)
        g_hash_table_insert(table, g_strdup(name), GINT_TO_POINTER(json_integer_value(value)));
}

static GHashTable *decode_sets(json_t *json, GHashTable *sets)
{
    const char *set, *name;
    json_t *names, *member;
    json_object_foreach (json, set, names)
        json_object_foreach (names, name, member)
            name_sets_add(sets, set, name);
    return sets;
}

static void decode_counts(json_t *json, GHashTable *table)
{
    const char *step;
    json_t *value;
    json_object_foreach (json, step, value) {
        CaseCounts counts = case_counts_from_json(value);
        g_hash_table_insert(table, g_strdup(step), g_memdup2(&counts, sizeof counts));
    }
}

ResultSummary *result_summary_from_json(const json_t *json)
{
    ResultSummary *summary = result_summary_new_empty();
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(json, "rosters"), i, item)
        g_ptr_array_add(summary->passed_tests, decode_sets(item, name_sets_new()));
    json_array_foreach (json_object_get(json, "cells"), i, item) {
        CellSummary *cell =
            result_summary_add_cell(summary, peek_text(item, "key"),
                                    decode_name(CELL_STATE_NAMES, peek_text(item, "state"), CELL_ERROR));
        decode_numbers(json_object_get(item, "steps"), cell->steps);
        decode_numbers(json_object_get(item, "signatures"), cell->signatures);
        decode_numbers(json_object_get(item, "unproven"), cell->not_passed);
        decode_sets(json_object_get(item, "bearers"), cell->failed_tests);
        cell->passed_tests = (guint)decode_integer(item, "roster");
        decode_counts(json_object_get(item, "counted"), cell->counted);
        cell->reused = decode_boolean(item, "reused");
    }
    return summary;
}
