#include "daemon/scheduler/forecast_file.h"

#include "matrix/model/each.h"
#include "runners/job/workspace.h"

#define FORECASTS_FILE "forecasts.json"
/* Past this number, all forecasts are dropped. Matrices change, and nothing tells us that a cell has gone for
 * good. */
#define MAX_FORECASTS 16384

Forecasts *forecast_file_load(const char *cache)
{
    g_autofree char *path = g_build_filename(cache, FORECASTS_FILE, NULL);
    g_autoptr(json_t) json = json_load_file(path, 0, NULL);
    return forecasts_from_json(json);
}

void forecast_file_add(const char *cache, const GPtrArray *cells)
{
    g_autoptr(GHashTable) forecasts = forecast_file_load(cache);
    if (g_hash_table_size(forecasts) > MAX_FORECASTS)
        g_hash_table_remove_all(forecasts);
    EACH (const Cell, cell, cells)
        forecasts_learn(forecasts, cell);
    g_autofree char *path = g_build_filename(cache, FORECASTS_FILE, NULL);
    g_autoptr(json_t) json = forecasts_to_json(forecasts);
    if (workspace_make_folder(cache, NULL))
        json_dump_file(json, path, JSON_COMPACT);
}
