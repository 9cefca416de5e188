#include "matrix/model/change.h"

#include "matrix/model/benchmark.h"

const char *const METRIC_NAMES[] = {"time", "spills",    "occupancy", "registers", "shared",    "stack",
                                    "size", "code_size", "added",     "removed",   "code_hash", NULL};

void change_free(Change *change)
{
    g_free(change->family);
    g_free(change->example);
    g_free(change->source);
    selector_free(change->where);
    g_free(change->summary);
    g_clear_pointer(&change->benchmark, benchmark_result_free);
    g_free(change);
}

GPtrArray *change_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)change_free);
}

char *change_subject(const Change *change)
{
    if (change->count == 1)
        return g_strdup(change->example);
    if (change->metric == METRIC_SIZE || !g_str_has_prefix(change->example, change->family))
        return g_strdup(change->family);
    char next = change->example[strlen(change->family)];
    return g_strconcat(change->family, next == '<' ? "<...>" : next == '(' ? "(...)" : "", NULL);
}

/* GLib puts a no-break space before the unit, which a search for the text would miss. */
static char *format_size(gint64 bytes)
{
    g_autofree char *text = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
    GString *plain = g_string_new(text);
    g_string_replace(plain, "\u00a0", " ", 0);
    return g_string_free(plain, FALSE);
}

static char *describe_sizes(const Change *change)
{
    g_autofree char *base = format_size(change->base);
    g_autofree char *head = format_size(change->head);
    return g_str_equal(base, head)
               ? g_strdup_printf("size %s, %+" G_GINT64_FORMAT " bytes", head, change->head - change->base)
               : g_strdup_printf("size %s -> %s", base, head);
}

char *change_describe(const Change *change)
{
    if (change->benchmark)
        return benchmark_result_describe(change->benchmark);
    if (change->metric == METRIC_ADDED || change->metric == METRIC_REMOVED)
        return g_strdup(METRIC_NAMES[change->metric]);
    if (change->metric == METRIC_CODE_HASH)
        return g_strdup("other machine code, with the same figures");
    if (change->metric == METRIC_SIZE)
        return describe_sizes(change);
    const char *unit = change->metric == METRIC_OCCUPANCY   ? "%"
                       : change->metric == METRIC_REGISTERS ? ""
                                                            : " bytes";
    return g_strdup_printf("%s %" G_GINT64_FORMAT " -> %" G_GINT64_FORMAT "%s",
                           change->metric == METRIC_CODE_SIZE ? "code size" : METRIC_NAMES[change->metric],
                           change->base, change->head, unit);
}

static json_t *encode_figure(Metric metric, gint64 figure)
{
    return metric == METRIC_CODE_HASH ? json_sprintf("%016" G_GINT64_MODIFIER "x", (guint64)figure)
                                      : json_integer(figure);
}

static gint64 decode_figure(const json_t *json, const char *key)
{
    const char *hash = peek_text(json, key);
    return hash ? (gint64)g_ascii_strtoull(hash, NULL, 16) : decode_integer(json, key);
}

json_t *change_to_json(const Change *change)
{
    g_autofree char *subject = change_subject(change), *text = change_describe(change);
    json_t *json = json_pack(
        "{so ss so so so so so sb so sI so so}", "subject", encode_text(subject), "metric",
        METRIC_NAMES[change->metric], "base", encode_figure(change->metric, change->base), "head",
        encode_figure(change->metric, change->head), "where", selector_to_json(change->where), "summary",
        encode_text(change->summary), "text", encode_text(text), "regressed", change->regressed, "family",
        encode_text(change->family), "count", (json_int_t)change->count, "example",
        encode_text(change->example), "source", encode_text(change->source));
    if (change->benchmark) {
        json_object_set_new(json, "benchmark", benchmark_result_to_summary_json(change->benchmark));
        json_object_set_new(json, "cell", json_integer(change->cell));
    }
    return json;
}

Change *change_from_json(const json_t *json)
{
    Change *change = g_new(Change, 1);
    *change = (Change){
        .family = decode_text(json, "family"),
        .count = decode_integer(json, "count"),
        .metric = decode_name(METRIC_NAMES, peek_text(json, "metric"), METRIC_CODE_HASH),
        .example = decode_text(json, "example"),
        .source = decode_text(json, "source"),
        .base = decode_figure(json, "base"),
        .head = decode_figure(json, "head"),
        .regressed = decode_boolean(json, "regressed"),
        .where = selector_from_json(json_object_get(json, "where")),
        .summary = decode_text(json, "summary"),
        .cell = decode_integer(json, "cell"),
    };
    const json_t *benchmark = json_object_get(json, "benchmark");
    change->benchmark = benchmark ? benchmark_result_from_json(benchmark) : NULL;
    return change;
}

void changes_add_to_json(json_t *object, const GPtrArray *changes)
{
    guint listed = MIN(changes->len, MAX_CHANGES_LISTED);
    json_t *list = json_array();
    for (guint i = 0; i < listed; i++)
        json_array_append_new(list, change_to_json(changes->pdata[i]));
    json_object_set_new(object, "changes", list);
    json_object_set_new(object, "changes_left_out", json_integer(changes->len - listed));
}
