#include "matrix/model/cell.h"

Cell *cell_new(Axes *axes)
{
    Cell *cell = g_new0(Cell, 1);
    cell->axes = axes;
    outcome_init(&cell->outcome, CELL_QUEUED);
    return cell;
}

void cell_free(Cell *cell)
{
    if (!cell)
        return;
    axes_free(cell->axes);
    outcome_clear(&cell->outcome);
    g_free(cell);
}

json_t *cell_to_json(const Cell *cell)
{
    json_t *json =
        json_pack("{sI sI so sb so so}", "id", (json_int_t)cell->id, "build", (json_int_t)cell->build, "axes",
                  axes_to_json(cell->axes), "allow_failure", cell->allow_failure, "started_at",
                  encode_time(cell->started_at), "finished_at", encode_time(cell->finished_at));
    json_object_update_new(json, outcome_to_public_json(&cell->outcome));
    return json;
}

Cell *cell_from_json(const json_t *json)
{
    Cell *cell = g_new0(Cell, 1);
    cell->id = decode_integer(json, "id");
    cell->build = decode_integer(json, "build");
    cell->axes = axes_from_json(json_object_get(json, "axes"));
    cell->allow_failure = decode_boolean(json, "allow_failure");
    outcome_from_json(&cell->outcome, json);
    return cell;
}
