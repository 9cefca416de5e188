#include "matrix/model/observations.h"

#include "matrix/model/each.h"
#include "matrix/model/outcome.h"

/* Every read of a cell parses its outcome, so the failed cases in it must stay small. */
#define MAX_STORED_CASE_BYTES (64L * 1024)

static const char *const EXIT_REASON_NAMES[] = {
    "exited", "never-started", "out-of-memory", "out-of-processes", "out-of-time", "cancelled", NULL};

static void failed_case_free(FailedCase *failed)
{
    g_free(failed->name);
    g_free(failed->message);
    g_free(failed->detail);
    g_free(failed);
}

void failed_check_clear(FailedCheck *check)
{
    g_free(check->subject);
    g_free(check->message);
    g_free(check->hint);
}

StepObservations *step_observations_new(const char *step)
{
    StepObservations *observed = g_new0(StepObservations, 1);
    observed->step = g_strdup(step);
    observed->reports.failed_cases = g_ptr_array_new_with_free_func((GDestroyNotify)failed_case_free);
    return observed;
}

void step_observations_free(StepObservations *observed)
{
    g_free(observed->step);
    g_free(observed->limit.process);
    g_free(observed->limit.source);
    failed_check_clear(&observed->check);
    g_free(observed->unbuilt_source);
    g_free(observed->missed_input);
    g_free(observed->unusable.path);
    g_free(observed->reports.error);
    g_ptr_array_unref(observed->reports.failed_cases);
    g_clear_pointer(&observed->card, card_observations_free);
    g_free(observed);
}

void step_observations_add_failed_case(StepObservations *observed, const FailedCase *failed)
{
    FailedCase *copy = g_new(FailedCase, 1);
    *copy = (FailedCase){g_strdup(failed->name), failed->is_program, g_strdup(failed->message),
                         g_strdup(failed->detail)};
    g_ptr_array_add(observed->reports.failed_cases, copy);
}

gboolean step_observations_are_of_tests(const StepObservations *observed)
{
    return g_strcmp0(observed->step, STEP_TEST) == 0 || g_strcmp0(observed->step, STEP_GPU_TEST) == 0;
}

static json_t *output_to_json(const OutputRange *output)
{
    return json_pack("{sI sI sI sb}", "first_line", (json_int_t)output->first_line, "end_line",
                     (json_int_t)output->end_line, "cut_line", (json_int_t)output->cut_line, "is_empty",
                     output->is_empty);
}

static OutputRange output_from_json(const json_t *json)
{
    return (OutputRange){decode_integer(json, "first_line"), decode_integer(json, "end_line"),
                         decode_integer(json, "cut_line"), decode_boolean(json, "is_empty")};
}

static json_t *limit_to_json(const LimitHit *limit)
{
    return json_pack("{sI sb sb so so}", "value", (json_int_t)limit->value, "below_recipe",
                     limit->below_recipe, "not_reached", limit->not_reached, "process",
                     encode_text(limit->process), "source", encode_text(limit->source));
}

static LimitHit limit_from_json(const json_t *json)
{
    return (LimitHit){decode_integer(json, "value"), decode_boolean(json, "below_recipe"),
                      decode_boolean(json, "not_reached"), decode_text(json, "process"),
                      decode_text(json, "source")};
}

static json_t *check_to_json(const FailedCheck *check)
{
    return json_pack("{ss so so so}", "category", CATEGORY_NAMES[check->category], "subject",
                     encode_text(check->subject), "message", encode_text(check->message), "hint",
                     encode_text(check->hint));
}

static FailedCheck check_from_json(const json_t *json)
{
    return (FailedCheck){decode_name(CATEGORY_NAMES, peek_text(json, "category"), CATEGORY_UNKNOWN),
                         decode_text(json, "subject"), decode_text(json, "message"),
                         decode_text(json, "hint")};
}

static json_t *unusable_to_json(const UnusableFile *file)
{
    return json_pack("{so sI}", "path", encode_text(file->path), "line", (json_int_t)file->line);
}

static UnusableFile unusable_from_json(const json_t *json)
{
    return (UnusableFile){decode_text(json, "path"), decode_integer(json, "line")};
}

static json_t *failed_case_to_json(const FailedCase *failed)
{
    return json_pack("{so sb so so}", "name", encode_text(failed->name), "is_program", failed->is_program,
                     "message", encode_text(failed->message), "detail", encode_text(failed->detail));
}

static gpointer failed_case_from_json(const json_t *json)
{
    FailedCase *failed = g_new(FailedCase, 1);
    *failed = (FailedCase){decode_text(json, "name"), decode_boolean(json, "is_program"),
                           decode_text(json, "message"), decode_text(json, "detail")};
    return failed;
}

static json_t *reports_to_json(const ReportSummary *reports)
{
    gsize bytes = 0;
    EACH (const FailedCase, failed, reports->failed_cases)
        bytes += strlen(failed->name) + (failed->message ? strlen(failed->message) : 0) +
                 (failed->detail ? strlen(failed->detail) : 0);
    return json_pack("{sb so sI sI sI so}", "expected", reports->expected, "error",
                     encode_text(reports->error), "passed", (json_int_t)reports->passed, "failed",
                     (json_int_t)reports->failed, "skipped", (json_int_t)reports->skipped, "failed_cases",
                     bytes > MAX_STORED_CASE_BYTES
                         ? json_array()
                         : encode_list(reports->failed_cases, (Encoder)failed_case_to_json));
}

static ReportSummary reports_from_json(const json_t *json)
{
    return (ReportSummary){
        .expected = decode_boolean(json, "expected"),
        .error = decode_text(json, "error"),
        .passed = decode_integer(json, "passed"),
        .failed = decode_integer(json, "failed"),
        .skipped = decode_integer(json, "skipped"),
        .failed_cases =
            decode_list(json, "failed_cases", failed_case_from_json, (GDestroyNotify)failed_case_free),
    };
}

static json_t *ctest_to_json(const CtestFindings *ctest)
{
    if (ctest->ran + ctest->ran_no_case + ctest->failed == 0)
        return NULL;
    return json_pack("{sI sI sI}", "ran", (json_int_t)ctest->ran, "ran_no_case",
                     (json_int_t)ctest->ran_no_case, "failed", (json_int_t)ctest->failed);
}

static CtestFindings ctest_from_json(const json_t *json)
{
    return (CtestFindings){decode_integer(json, "ran"), decode_integer(json, "ran_no_case"),
                           decode_integer(json, "failed")};
}

json_t *step_observations_to_json(const StepObservations *observed)
{
    return json_pack(
        "{so ss si so so* so* so* so* so* sb sb sb sb sb so* so* so* so* so* ss*}", "step",
        encode_text(observed->step), "exit_reason", EXIT_REASON_NAMES[observed->exit_reason], "status",
        observed->status, "output", output_to_json(&observed->output), "limit",
        observed->exit_reason == EXIT_REASON_EXITED ? NULL : limit_to_json(&observed->limit), "check",
        observed->check.message ? check_to_json(&observed->check) : NULL, "unusable",
        observed->unusable.path ? unusable_to_json(&observed->unusable) : NULL, "reports",
        observed->reports.expected || observed->reports.failed ? reports_to_json(&observed->reports) : NULL,
        "ctest", ctest_to_json(&observed->ctest), "prints_committed_logs", observed->prints_committed_logs,
        "untrusted", observed->untrusted, "cross", observed->cross, "on_card", observed->on_card,
        "under_sanitizer", observed->under_sanitizer, "card", card_observations_to_json(observed->card),
        "unbuilt_source", observed->unbuilt_source ? encode_text(observed->unbuilt_source) : NULL,
        "unbuilt_is_link", observed->unbuilt_is_link ? json_true() : NULL, "expected_crashes",
        observed->expected_crashes ? json_integer(observed->expected_crashes) : NULL, "only_inputs",
        observed->only_inputs ? json_true() : NULL, "missed_input", observed->missed_input);
}

StepObservations *step_observations_from_json(const json_t *json)
{
    StepObservations *observed = g_new(StepObservations, 1);
    *observed = (StepObservations){
        .step = decode_text(json, "step"),
        .exit_reason = decode_name(EXIT_REASON_NAMES, peek_text(json, "exit_reason"), EXIT_REASON_EXITED),
        .status = (int)decode_integer(json, "status"),
        .output = output_from_json(json_object_get(json, "output")),
        .limit = limit_from_json(json_object_get(json, "limit")),
        .unbuilt_source = decode_text(json, "unbuilt_source"),
        .unbuilt_is_link = decode_boolean(json, "unbuilt_is_link"),
        .check = check_from_json(json_object_get(json, "check")),
        .unusable = unusable_from_json(json_object_get(json, "unusable")),
        .reports = reports_from_json(json_object_get(json, "reports")),
        .ctest = ctest_from_json(json_object_get(json, "ctest")),
        .prints_committed_logs = decode_boolean(json, "prints_committed_logs"),
        .expected_crashes = decode_integer(json, "expected_crashes"),
        .untrusted = decode_boolean(json, "untrusted"),
        .cross = decode_boolean(json, "cross"),
        .on_card = decode_boolean(json, "on_card"),
        .under_sanitizer = decode_boolean(json, "under_sanitizer"),
        .only_inputs = decode_boolean(json, "only_inputs"),
        .missed_input = decode_text(json, "missed_input"),
        .card = card_observations_from_json(json_object_get(json, "card")),
    };
    return observed;
}
