#include "matrix/verdict/reclassify_cell.h"

#include "matrix/model/each.h"
#include "matrix/verdict/old_outcome.h"
#include "matrix/verdict/report_failures.h"
#include "matrix/verdict/step_verdict.h"

void signature_rename_free(SignatureRename *rename)
{
    g_free(rename->from);
    g_free(rename->to);
    g_free(rename);
}

typedef struct {
    const OutputRange *range;
    OutputReader *reader;
    gboolean found; /* the log has a note after the output, so it has not expired or been replaced */
} OutputReplay;

static gboolean replay_piece(const LogPiece *piece, gpointer context)
{
    OutputReplay *replay = context;
    if (piece->line >= replay->range->end_line) {
        replay->found = log_piece_starts_with(piece, LOG_NOTE_PREFIX);
        return FALSE;
    }
    if (piece->line == replay->range->cut_line)
        output_reader_feed(replay->reader, "\n", piece->starts_line);
    else if (piece->line >= replay->range->first_line)
        output_reader_feed(replay->reader, piece->data, piece->length);
    return TRUE;
}

static gboolean points_at_note(const Failure *failure)
{
    return failure->origin == ORIGIN_RUNNER || failure->origin == ORIGIN_REPORT;
}

/* The notes of the new verdict are not in the log. A failure that needs one points at the note of the stored
 * failure of its test, or else at the first note. */
static void point_at_stored_notes(const Outcome *outcome, gint64 first_note, const GPtrArray *fresh)
{
    EACH (Failure, failure, fresh) {
        if (!points_at_note(failure))
            continue;
        gint64 line = first_note;
        EACH (const Failure, old, outcome->failures)
            if (old->origin == failure->origin && g_strcmp0(old->test, failure->test) == 0 &&
                (line == first_note || old->line == failure->line))
                line = old->line;
        failure->line = line;
    }
}

/* Whether a failure that came from a report took the place of this one from the output. */
static gboolean replaces(const Outcome *outcome, const Failure *reported, const Failure *logged)
{
    if (logged->origin != ORIGIN_OUTPUT || !logged->test)
        return FALSE;
    if (g_strcmp0(logged->test, reported->test) == 0)
        return TRUE;
    /* The output may name a test program, where the report's failure names a case in that program. */
    EACH (const TestResult, test, outcome->tests)
        if (g_strcmp0(test->signature, reported->signature) == 0 && logged->symptoms[SYMPTOM_BARE_RESULT] &&
            test_names_match(logged->test, test->name))
            return TRUE;
    return FALSE;
}

/* Where the observations behind the runner's and the reports' failures were not stored, those failures stay
 * as they are, each at its position. */
static void keep_noted_failures(const Outcome *outcome, GPtrArray *fresh)
{
    for (guint i = fresh->len; i-- > 0;)
        if (points_at_note(fresh->pdata[i]))
            g_ptr_array_remove_index(fresh, i);
    if (outcome_root_cause(outcome)->origin == ORIGIN_REPORT && fresh->len > 0 &&
        ((const Failure *)fresh->pdata[0])->category == CATEGORY_UNKNOWN)
        g_ptr_array_remove_index(fresh, 0);

    for (guint at = 0; at < outcome->failures->len; at++) {
        const Failure *old = outcome->failures->pdata[at];
        if (!points_at_note(old))
            continue;
        for (guint i = fresh->len; i-- > 0;)
            if (old->origin == ORIGIN_REPORT && replaces(outcome, old, fresh->pdata[i]))
                g_ptr_array_remove_index(fresh, i);
        g_ptr_array_insert(fresh, (int)MIN(at, fresh->len), failure_copy(old));
    }
}

static gboolean are_on_same_lines(const GPtrArray *a, const GPtrArray *b)
{
    gboolean same = a->len == b->len;
    for (guint i = 0; same && i < a->len; i++)
        same = ((const Failure *)a->pdata[i])->line == ((const Failure *)b->pdata[i])->line;
    return same;
}

static gboolean are_equal(const GPtrArray *a, const GPtrArray *b)
{
    /* Stored text has been made valid UTF-8, so compare it as it would be stored. */
    g_autoptr(json_t) first = encode_list(a, (Encoder)failure_to_json);
    g_autoptr(json_t) second = encode_list(b, (Encoder)failure_to_json);
    return json_equal(first, second);
}

static const Failure *find_replacement(const GPtrArray *fresh, const Failure *old, gboolean is_root_cause)
{
    if (is_root_cause && !old->test)
        return fresh->pdata[0];
    EACH (const Failure, failure, fresh)
        if (g_str_equal(failure->signature, old->signature))
            return failure;
    EACH (const Failure, failure, fresh)
        if (failure->test && old->test ? g_str_equal(failure->test, old->test) : failure->line == old->line)
            return failure;
    return is_root_cause ? fresh->pdata[0] : NULL;
}

static void rename_signature(char **signature, const SignatureRename *rename)
{
    if (g_strcmp0(*signature, rename->from) == 0) {
        g_free(*signature);
        *signature = g_strdup(rename->to);
    }
}

static void rename_signatures(const Outcome *outcome, const GPtrArray *fresh, GPtrArray *renames)
{
    EACH (const Failure, old, outcome->failures) {
        const Failure *replacement = find_replacement(fresh, old, old == outcome_root_cause(outcome));
        if (!replacement || g_str_equal(replacement->signature, old->signature))
            continue;
        SignatureRename *rename = g_new(SignatureRename, 1);
        *rename = (SignatureRename){g_strdup(old->signature), g_strdup(replacement->signature)};
        g_ptr_array_add(renames, rename);
        EACH (ArchOutcome, arch, outcome->architectures)
            rename_signature(&arch->signature, rename);
        EACH (TestResult, test, outcome->tests)
            rename_signature(&test->signature, rename);
    }
}

static ReclassifyResult replace_failures(Outcome *outcome, const StepObservations *observed, GPtrArray *fresh,
                                         GPtrArray *renames)
{
    const ReportSummary *reports = &observed->reports;
    if (!outcome->observations || (reports->failed > 0 && reports->failed_cases->len == 0))
        keep_noted_failures(outcome, fresh);
    else
        point_at_stored_notes(outcome, observed->output.end_line, fresh);

    /* The live run also read what a cut log lacks. So from such a log, take only a new description of the
     * same lines. */
    if (fresh->len == 0 || (observed->output.cut_line && !are_on_same_lines(outcome->failures, fresh)) ||
        are_equal(outcome->failures, fresh))
        return RECLASSIFY_UNCHANGED;
    rename_signatures(outcome, fresh, renames);
    g_ptr_array_unref(outcome->failures);
    outcome->failures = g_ptr_array_ref(fresh);
    return RECLASSIFY_CHANGED;
}

ReclassifyResult reclassify_cell(Cell *cell, const Recipe *recipe, const StoredLog *log, GPtrArray *renames,
                                 GError **error)
{
    Outcome *outcome = &cell->outcome;
    g_autoptr(StepObservations) inferred =
        outcome->observations ? NULL : old_outcome_upgrade(outcome, log, error);
    const StepObservations *observed = outcome->observations ? outcome->observations : inferred;
    if (!observed)
        return RECLASSIFY_ERROR;
    if (!observed->step || !observed->output.first_line)
        return RECLASSIFY_UNCHANGED;

    g_autoptr(Recipe) own = recipe ? recipe_for_cell(recipe, cell->axes) : NULL;
    g_autoptr(OutputReader) reader =
        output_reader_new(own, cell->axes, observed->step, observed->output.first_line);
    OutputReplay replay = {&observed->output, reader, FALSE};
    if (!stored_log_read(log, replay_piece, &replay, error))
        return RECLASSIFY_ERROR;
    if (!replay.found)
        return RECLASSIFY_UNCHANGED;
    g_autoptr(StepFindings) findings = output_reader_finish(reader, observed, (LogCut){0});
    g_autoptr(StepVerdict) verdict = step_verdict_decide(observed, findings);
    return replace_failures(outcome, observed, verdict->failures, renames);
}
