#include "matrix/model/failure.h"

const char *const CATEGORY_NAMES[] = {
    "unsupported-gpu-arch",
    "gpu-arch-too-old",
    "unsupported-host-compiler",
    "unsupported-compiler-flag",
    "missing-header",
    "missing-dependency",
    "toolchain-mismatch",
    "removed-api",
    "redefinition",
    "compile-error",
    "compiler-crash",
    "out-of-memory",
    "kernel-resources",
    "link-error",
    "driver-mismatch",
    "no-kernel-image",
    "gpu-memory-error",
    "gpu-out-of-memory",
    "numerical-tolerance",
    "test-failure",
    "infrastructure",
    "wrong-target",
    "over-budget",
    "timeout",
    "unknown",
    NULL,
};
G_STATIC_ASSERT(G_N_ELEMENTS(CATEGORY_NAMES) == CATEGORY_UNKNOWN + 2);

const char *const FAILURE_ORIGIN_NAMES[] = {"output", "fail-pattern", "report", "runner", NULL};

gboolean category_is_assertion(Category category)
{
    return category == CATEGORY_TEST_FAILURE || category == CATEGORY_NUMERICAL_TOLERANCE;
}

Failure *failure_copy(const Failure *failure)
{
    Failure *copy = g_memdup2(failure, sizeof *failure);
    copy->signature = g_strdup(failure->signature);
    copy->text = g_strdup(failure->text);
    copy->file = g_strdup(failure->file);
    copy->hint = g_strdup(failure->hint);
    copy->step = g_strdup(failure->step);
    copy->test = g_strdup(failure->test);
    copy->missing = g_strdup(failure->missing);
    return copy;
}

void failure_free(Failure *failure)
{
    if (!failure)
        return;
    g_free(failure->signature);
    g_free(failure->text);
    g_free(failure->file);
    g_free(failure->hint);
    g_free(failure->step);
    g_free(failure->test);
    g_free(failure->missing);
    g_free(failure);
}

json_t *failure_to_json(const Failure *failure)
{
    /* NaN and infinity have no JSON form: json_real refuses them, and "o?" then writes null. */
    return json_pack("{so ss sI so so so so so so? so?}", "signature", encode_text(failure->signature),
                     "category", CATEGORY_NAMES[failure->category], "line", (json_int_t)failure->line, "text",
                     encode_text(failure->text), "file", encode_text(failure->file), "hint",
                     encode_text(failure->hint), "step", encode_text(failure->step), "test",
                     encode_text(failure->test), "observed",
                     failure->has_tolerance ? json_real(failure->observed) : NULL, "limit",
                     failure->has_tolerance ? json_real(failure->limit) : NULL);
}

json_t *failure_to_stored_json(const Failure *failure)
{
    json_t *json = failure_to_json(failure);
    json_object_set_new(json, "origin", json_string(FAILURE_ORIGIN_NAMES[failure->origin]));
    return json;
}

Failure *failure_from_json(const json_t *json)
{
    Failure *failure = g_new(Failure, 1);
    *failure = (Failure){
        .signature = decode_text(json, "signature"),
        .category = decode_name(CATEGORY_NAMES, peek_text(json, "category"), CATEGORY_UNKNOWN),
        .line = decode_integer(json, "line"),
        .text = decode_text(json, "text"),
        .file = decode_text(json, "file"),
        .hint = decode_text(json, "hint"),
        .step = decode_text(json, "step"),
        .test = decode_text(json, "test"),
        .has_tolerance = json_is_number(json_object_get(json, "observed")),
        .observed = json_number_value(json_object_get(json, "observed")),
        .limit = json_number_value(json_object_get(json, "limit")),
        .origin = decode_name(FAILURE_ORIGIN_NAMES, peek_text(json, "origin"), ORIGIN_OUTPUT),
    };
    return failure;
}
