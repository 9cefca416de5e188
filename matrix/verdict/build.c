#include "matrix/verdict/build.h"

#include "matrix/model/each.h"
#include "matrix/verdict/unbuilt_values.h"

const char *const BUILD_STATE_NAMES[] = {
    "awaiting-approval", "queued", "running", "cancelled", "failed", "error", "passed", NULL};

void build_free(Build *build)
{
    g_free(build->project);
    g_clear_pointer(&build->request, build_request_free);
    g_free(build->ref);
    g_free(build->tier);
    g_clear_pointer(&build->source, source_free);
    g_free(build->reason);
    g_clear_pointer(&build->cells, g_ptr_array_unref);
    g_clear_pointer(&build->causes, g_ptr_array_unref);
    g_clear_pointer(&build->publication, publication_free);
    g_free(build);
}

json_t *build_to_json(const Build *build)
{
    json_t *counts = json_object();
    for (int state = 0; state < CELL_STATE_COUNT; state++)
        json_object_set_new(counts, CELL_STATE_NAMES[state], json_integer(build->counts[state]));
    const Source *source = build->source;
    return json_pack("{sI so so so so so ss so so? so so so so so* so so*}", "id", (json_int_t)build->id,
                     "carried_from", encode_id(build->carried_from), "project", encode_text(build->project),
                     "ref", encode_text(build->ref || !source ? build->ref : source->ref), "commit",
                     encode_text(source ? source->commit : NULL), "tier", encode_text(build->tier), "state",
                     BUILD_STATE_NAMES[build->state], "reason", encode_text(build->reason), "source",
                     source ? source_to_json(source) : NULL, "created_at", encode_time(build->created_at),
                     "started_at", encode_time(build->started_at), "finished_at",
                     encode_time(build->finished_at), "counts", counts, "cells",
                     build->cells ? encode_list(build->cells, (Encoder)cell_to_json) : NULL, "causes",
                     encode_list(build->causes, (Encoder)cause_to_json), "publish",
                     build->publication ? publication_to_json(build->publication) : NULL);
}

Build *build_from_json(const json_t *json)
{
    const json_t *source = json_object_get(json, "source");
    Build *build = g_new(Build, 1);
    *build = (Build){
        .id = decode_integer(json, "id"),
        .project = decode_text(json, "project"),
        .ref = decode_text(json, "ref"),
        .tier = decode_text(json, "tier"),
        .source = json_is_object(source) ? source_from_json(source) : NULL,
        .state = decode_name(BUILD_STATE_NAMES, peek_text(json, "state"), BUILD_ERROR),
        .reason = decode_text(json, "reason"),
        .carried_from = decode_integer(json, "carried_from"),
        .cells = decode_list(json, "cells", (Decoder)cell_from_json, (GDestroyNotify)cell_free),
        .causes = decode_list(json, "causes", (Decoder)cause_from_json, (GDestroyNotify)cause_free),
        .publication = publication_from_json(json_object_get(json, "publish")),
    };
    for (int state = 0; state < CELL_STATE_COUNT; state++)
        build->counts[state] = decode_integer(json_object_get(json, "counts"), CELL_STATE_NAMES[state]);
    return build;
}

gboolean build_state_is_final(BuildState state)
{
    return state > BUILD_RUNNING;
}

ExitStatus build_exit_status(BuildState state)
{
    if (state == BUILD_PASSED)
        return EXIT_PASSED;
    return state == BUILD_FAILED ? EXIT_FAILED : EXIT_UNKNOWN;
}

typedef struct {
    guint failed, unknown, built, on_card;
    const char *first_error;
    const Cell *first_off_card;
} CellCounts;

static CellCounts count_cells(const GPtrArray *cells)
{
    CellCounts counted = {0};
    EACH (const Cell, cell, cells) {
        CellState state = cell->outcome.state;
        counted.built += state == CELL_PASSED || state == CELL_FAILED;
        if (cell->allow_failure || state == CELL_UNSUPPORTED)
            continue;
        const Step *gpu_test = outcome_find_step(&cell->outcome, STEP_GPU_TEST);
        if (state == CELL_FAILED)
            counted.failed++;
        else if (state != CELL_PASSED && counted.unknown++ == 0)
            counted.first_error = cell->outcome.reason;
        else if (gpu_test && gpu_test->state == STEP_PASSED && gpu_test->card_use != CARD_USE_NONE)
            counted.on_card++;
        else if (!counted.first_off_card)
            counted.first_off_card = cell;
    }
    return counted;
}

static char *explain_missing_card(const CellCounts *counted)
{
    const Step *step = outcome_find_step(&counted->first_off_card->outcome, STEP_GPU_TEST);
    g_autofree char *label = axes_label(counted->first_off_card->axes);
    return g_strdup_printf("the GPU tests of %s %s: %s. To accept that, lower `require` in gpu_test, "
                           "or run with --no-gpu",
                           counted->on_card ? label : "this build",
                           step && step->card_use == CARD_USE_NONE ? "made no use of the card"
                                                                   : "reached no card",
                           step && step->reason ? step->reason : "they never ran");
}

static char *explain_unknown(const CellCounts *counted, const GPtrArray *cells)
{
    return g_strdup_printf("%u of %u cells gave no verdict: %s", counted->unknown, cells->len,
                           counted->first_error ? counted->first_error : "they never ran");
}

char *build_explain_gaps(const Build *build)
{
    if (!build_state_is_final(build->state))
        return g_strdup("it has not finished");
    if (build->state == BUILD_CANCELLED || build->state == BUILD_ERROR)
        return g_strdup(build->reason ? build->reason : BUILD_STATE_NAMES[build->state]);
    CellCounts counted = count_cells(build->cells);
    return counted.unknown ? explain_unknown(&counted, build->cells) : NULL;
}

static BuildState judge_cells(const GPtrArray *cells, Require require, char **reason)
{
    CellCounts counted = count_cells(cells);
    if (counted.failed) {
        *reason = g_strdup_printf("%u of %u cells failed", counted.failed, cells->len);
        return BUILD_FAILED;
    }
    if (counted.unknown)
        *reason = explain_unknown(&counted, cells);
    else if (!counted.built)
        *reason = g_strdup("no cell could be built");
    else if (counted.first_off_card &&
             (require == REQUIRE_ALL || (require == REQUIRE_ANY && !counted.on_card)))
        *reason = explain_missing_card(&counted);
    else
        return BUILD_PASSED;
    return BUILD_ERROR;
}

BuildState build_verdict(const GPtrArray *cells, Require require, char **reason)
{
    g_autofree char *own = NULL, *unbuilt = unbuilt_values_describe(cells);
    BuildState state = judge_cells(cells, require, &own);
    *reason = own && unbuilt ? g_strconcat(own, "; ", unbuilt, NULL) : g_strdup(own ? own : unbuilt);
    return state;
}
