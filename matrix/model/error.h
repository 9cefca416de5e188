/* Defines Heddle's only GError domain, and maps its codes to HTTP and exit statuses. A failed build is a
 * result, never a GError. */
#pragma once

#include <glib.h>

#define HEDDLE_ERROR heddle_error_quark()

typedef enum {
    HEDDLE_ERROR_USAGE,       /* the caller asked for something that makes no sense */
    HEDDLE_ERROR_RECIPE,      /* a recipe, lock or configuration file is wrong */
    HEDDLE_ERROR_NOT_FOUND,   /* no such project, build, ref or file */
    HEDDLE_ERROR_CONFLICT,    /* it exists already, or is in the wrong state */
    HEDDLE_ERROR_NO_TOKEN,    /* the token is missing or unknown */
    HEDDLE_ERROR_FORBIDDEN,   /* the token lacks the right */
    HEDDLE_ERROR_TOO_LARGE,   /* past a stated limit */
    HEDDLE_ERROR_UNAVAILABLE, /* a remote, a tool or the machine failed */
    HEDDLE_ERROR_INTERNAL,
} HeddleError;

typedef enum {
    EXIT_PASSED = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_UNKNOWN = 3,
} ExitStatus;

GQuark heddle_error_quark(void);

/* Sets a HEDDLE_ERROR and returns FALSE, so that a function can fail in one statement. */
gboolean heddle_fail(GError **error, HeddleError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Errors of other domains count as HEDDLE_ERROR_INTERNAL. */
HeddleError heddle_error_code(const GError *error);
unsigned heddle_error_http_status(const GError *error);
ExitStatus heddle_error_exit_status(const GError *error);
