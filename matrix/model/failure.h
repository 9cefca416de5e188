/* Defines a failure: one thing that went wrong in a log. */
#pragma once

#include "matrix/model/json_codec.h"

/* How the runner's own lines in a log start. */
#define LOG_NOTE_PREFIX "heddle: "

typedef enum {
    CATEGORY_UNSUPPORTED_GPU_ARCH,
    CATEGORY_GPU_ARCH_TOO_OLD,
    CATEGORY_UNSUPPORTED_HOST_COMPILER,
    CATEGORY_UNSUPPORTED_COMPILER_FLAG,
    CATEGORY_MISSING_HEADER,
    CATEGORY_MISSING_DEPENDENCY,
    CATEGORY_TOOLCHAIN_MISMATCH,
    CATEGORY_REMOVED_API,
    CATEGORY_REDEFINITION,
    CATEGORY_COMPILE_ERROR,
    CATEGORY_COMPILER_CRASH,
    CATEGORY_OUT_OF_MEMORY,
    CATEGORY_KERNEL_RESOURCES,
    CATEGORY_LINK_ERROR,
    CATEGORY_DRIVER_MISMATCH,
    CATEGORY_NO_KERNEL_IMAGE,
    CATEGORY_GPU_MEMORY_ERROR,
    CATEGORY_GPU_OUT_OF_MEMORY,
    CATEGORY_NUMERICAL_TOLERANCE,
    CATEGORY_TEST_FAILURE,
    CATEGORY_INFRASTRUCTURE,
    CATEGORY_WRONG_TARGET,
    CATEGORY_OVER_BUDGET,
    CATEGORY_TIMEOUT,
    CATEGORY_UNKNOWN,
} Category;

extern const char *const CATEGORY_NAMES[];

/* Whether the category means a failed check in a test, with or without a tolerance. */
gboolean category_is_assertion(Category category);

/* How a failure became known. */
typedef enum {
    ORIGIN_OUTPUT,       /* a triage rule found it in the step's output */
    ORIGIN_FAIL_PATTERN, /* a line of the output matched the recipe's `fail` pattern */
    ORIGIN_REPORT,       /* a JUnit report lists it */
    ORIGIN_RUNNER,       /* the runner saw it: a limit, a failed check, or a bare exit status */
} FailureOrigin;

extern const char *const FAILURE_ORIGIN_NAMES[];

/* What a verdict needs to know of a failure's line, beyond its category. See `symptoms` in syntax.yml. */
typedef enum {
    SYMPTOM_NO_ACCESS,   /* the program could not reach a network, a card or a file */
    SYMPTOM_WRONG_CPU,   /* it was built for another CPU */
    SYMPTOM_STUB_DRIVER, /* it loaded the toolkit's stub in place of the driver */
    SYMPTOM_BARE_RESULT, /* CTest says that a test failed, but not why */
    SYMPTOM_NO_NETWORK,  /* it could not reach a server */
    SYMPTOM_NO_CARD,     /* it found no card or no driver */
    SYMPTOM_COUNT,
} Symptom;

typedef struct {
    char *signature;
    Category category;
    gint64 line; /* in the log, from 1 */
    char *text;  /* that one line */
    char *file;  /* the source file, or NULL */
    char *hint;  /* or NULL */
    char *step;  /* the step that printed it; NULL in a log that Heddle did not write */
    char *test;  /* the failing test, or NULL */
    /* For a tolerance failure, where the log gives them. */
    gboolean has_tolerance;
    double observed;
    double limit;
    FailureOrigin origin;
    /* These are set by the triage, and not stored. */
    gboolean symptoms[SYMPTOM_COUNT];
    char *missing; /* the header, library or package that was not found, or NULL */
} Failure;

Failure *failure_copy(const Failure *failure);
void failure_free(Failure *failure);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Failure, failure_free)

/* As users see it. */
json_t *failure_to_json(const Failure *failure);
/* The same with its origin. */
json_t *failure_to_stored_json(const Failure *failure);
Failure *failure_from_json(const json_t *json);
