#include "daemon/http/comparison_json.h"

#include "matrix/history/benchmark_changes.h"
#include "matrix/model/each.h"

static json_t *benchmarks_to_json(const BuildComparison *compared)
{
    json_t *list = json_array();
    EACH (const Cell, cell, compared->cells)
        json_array_append_new(list, json_pack("{sI so sb so}", "cell", (json_int_t)cell->id, "axes",
                                              axes_to_json(cell->axes), "in_changes",
                                              benchmark_changes_cover(cell, compared->benchmark_base), "run",
                                              benchmark_run_to_summary_json(cell->outcome.benchmarks)));
    return list;
}

json_t *build_comparison_to_json(const BuildComparison *compared)
{
    json_t *json = json_pack("{sI so so so}", "head", (json_int_t)compared->head, "head_commit",
                             encode_text(compared->head_commit), "base",
                             compared->base ? json_integer(compared->base) : json_null(), "base_commit",
                             encode_text(compared->base_commit));
    for (int kind = 0; kind < DIFF_COUNT; kind++)
        json_object_set_new(json, DIFF_NAMES[kind],
                            encode_list(compared->comparison->causes[kind], (Encoder)cause_to_json));
    json_object_update_new(json, json_pack("{si si}", "cells_compared", compared->comparison->cells_compared,
                                           "cells_without_base", compared->comparison->cells_without_base));
    changes_add_to_json(json, compared->figures.changes);
    json_object_set_new(json, "benchmarks", benchmarks_to_json(compared));
    json_object_set_new(json, "machine_code",
                        json_string(MACHINE_CODE_STATE_NAMES[compared->figures.machine_code]));
    return json;
}

static json_t *passing_cell_to_json(const PassingCell *passing)
{
    if (!passing)
        return json_null();
    return json_pack("{sI sI so so so}", "cell", (json_int_t)passing->cell, "build",
                     (json_int_t)passing->build, "commit", encode_text(passing->commit), "axes",
                     axes_to_json(passing->axes), "differences",
                     input_differences_to_json(passing->differences));
}

json_t *nearest_cells_to_json(const NearestCells *nearest)
{
    return json_pack("{so so}", "neighbour", passing_cell_to_json(nearest->neighbour), "earlier",
                     passing_cell_to_json(nearest->earlier));
}
