#include "matrix/plan/cell_order.h"

#include "matrix/model/benchmark.h"
#include "matrix/model/each.h"

Forecasts *forecasts_from_json(const json_t *json)
{
    Forecasts *forecasts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    const char *key;
    const json_t *item;
    json_object_foreach ((json_t *)json, key, item) {
        Forecast forecast = {decode_boolean(item, "failed"), decode_integer(item, "duration_ms"),
                             decode_integer(item, "peak_memory")};
        g_hash_table_insert(forecasts, g_strdup(key), g_memdup2(&forecast, sizeof forecast));
    }
    return forecasts;
}

static void add_to_json(gpointer key, gpointer value, gpointer json)
{
    const Forecast *forecast = value;
    json_object_set_new(json, key,
                        json_pack("{sb sI sI}", "failed", forecast->failed, "duration_ms",
                                  (json_int_t)forecast->duration_ms, "peak_memory",
                                  (json_int_t)forecast->peak_memory));
}

json_t *forecasts_to_json(Forecasts *forecasts)
{
    json_t *json = json_object();
    g_hash_table_foreach(forecasts, add_to_json, json);
    return json;
}

Forecast forecasts_find(Forecasts *forecasts, const Axes *axes)
{
    g_autofree char *key = axes_key(axes);
    const Forecast *forecast = g_hash_table_lookup(forecasts, key);
    return forecast ? *forecast : (Forecast){0};
}

void forecasts_learn(Forecasts *forecasts, const Cell *cell)
{
    const Outcome *outcome = &cell->outcome;
    if (outcome->state != CELL_PASSED && outcome->state != CELL_FAILED)
        return;
    Forecast forecast = {outcome->state == CELL_FAILED && !cell->allow_failure, 0, outcome->peak_memory};
    EACH (const Step, step, outcome->steps)
        forecast.duration_ms +=
            g_str_equal(step->name, STEP_GPU_TEST) || g_str_equal(step->name, STEP_BENCHMARK)
                ? 0
                : step->duration_ms;
    /* A failed cell may have stopped early, so its peak memory may be too low for a full build. */
    if (outcome->state == CELL_FAILED)
        forecast.peak_memory = MAX(forecast.peak_memory, forecasts_find(forecasts, cell->axes).peak_memory);
    g_hash_table_insert(forecasts, axes_key(cell->axes), g_memdup2(&forecast, sizeof forecast));
}

typedef struct {
    Cell *cell; /* NULL once the cell is back in the queue */
    Forecast forecast;
} RankedCell;

/* A lower rank starts earlier. A cell that was never built is assumed to be the longest. */
static gint64 rank(const Forecast *forecast)
{
    if (forecast->failed)
        return G_MININT64 + forecast->duration_ms;
    return forecast->duration_ms || forecast->peak_memory ? -forecast->duration_ms : G_MININT64 / 2;
}

static int compare_entries(gconstpointer a, gconstpointer b)
{
    gint64 first = rank(&((const RankedCell *)a)->forecast),
           second = rank(&((const RankedCell *)b)->forecast);
    return (first > second) - (first < second);
}

/* If at least `wanted` of the cell's axis values are not yet in `covered`, adds them and returns TRUE. */
static gboolean covers(GHashTable *covered, const Axes *axes, guint wanted)
{
    g_autoptr(GPtrArray) fresh = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < axes->names->len; i++) {
        g_autofree char *value = g_strjoin("=", axes->names->pdata[i], axes->values->pdata[i], NULL);
        if (!g_hash_table_contains(covered, value))
            g_ptr_array_add(fresh, g_steal_pointer(&value));
    }
    if (fresh->len < wanted)
        return FALSE;
    while (fresh->len > 0)
        g_hash_table_add(covered, g_ptr_array_steal_index_fast(fresh, 0));
    return TRUE;
}

void cell_order_sort(GQueue *cells, Forecasts *forecasts)
{
    g_autoptr(GArray) entries = g_array_new(FALSE, FALSE, sizeof(RankedCell));
    guint axes = 0;
    for (Cell *cell; (cell = g_queue_pop_head(cells));) {
        g_array_append_vals(entries, &(RankedCell){cell, forecasts_find(forecasts, cell->axes)}, 1);
        axes = MAX(axes, cell->axes->names->len);
    }
    g_array_sort(entries, compare_entries);
    RankedCell *entry = (RankedCell *)entries->data;

    /* Cells that failed last time cover no value, because their old failure may hide a new one. */
    for (guint i = 0; i < entries->len && entry[i].forecast.failed; i++)
        g_queue_push_tail(cells, g_steal_pointer(&entry[i].cell));
    /* The last pass has `wanted` at 0, so it takes all remaining cells. */
    g_autoptr(GHashTable) covered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint wanted = axes + 1; wanted-- > 0;)
        for (guint i = 0; i < entries->len; i++)
            if (entry[i].cell && covers(covered, entry[i].cell->axes, wanted))
                g_queue_push_tail(cells, g_steal_pointer(&entry[i].cell));
}
