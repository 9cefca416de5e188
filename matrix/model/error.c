#include "matrix/model/error.h"

static const struct {
    unsigned http;
    ExitStatus exit;
} STATUSES[] = {
    [HEDDLE_ERROR_USAGE] = {400, EXIT_USAGE},      [HEDDLE_ERROR_RECIPE] = {422, EXIT_USAGE},
    [HEDDLE_ERROR_NOT_FOUND] = {404, EXIT_USAGE},  [HEDDLE_ERROR_CONFLICT] = {409, EXIT_USAGE},
    [HEDDLE_ERROR_NO_TOKEN] = {401, EXIT_USAGE},   [HEDDLE_ERROR_FORBIDDEN] = {403, EXIT_USAGE},
    [HEDDLE_ERROR_TOO_LARGE] = {413, EXIT_USAGE},  [HEDDLE_ERROR_UNAVAILABLE] = {503, EXIT_UNKNOWN},
    [HEDDLE_ERROR_INTERNAL] = {500, EXIT_UNKNOWN},
};

/* G_DEFINE_QUARK is not used, because it keeps the quark in a variable that threads would race for. */
GQuark heddle_error_quark(void)
{
    return g_quark_from_static_string("heddle_error");
}

gboolean heddle_fail(GError **error, HeddleError code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(HEDDLE_ERROR, code, format, arguments));
    va_end(arguments);
    return FALSE;
}

HeddleError heddle_error_code(const GError *error)
{
    return error->domain == HEDDLE_ERROR ? (HeddleError)error->code : HEDDLE_ERROR_INTERNAL;
}

unsigned heddle_error_http_status(const GError *error)
{
    return STATUSES[heddle_error_code(error)].http;
}

ExitStatus heddle_error_exit_status(const GError *error)
{
    return STATUSES[heddle_error_code(error)].exit;
}
