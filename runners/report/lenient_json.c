#include "runners/report/lenient_json.h"

#include "matrix/model/error.h"
#include "runners/report/xml_report.h"

static const char *skip_string(const char *at)
{
    for (at++; *at && *at != '"'; at++)
        at += at[0] == '\\' && at[1];
    return *at ? at + 1 : at;
}

/* The length of a word such as NaN or -Infinity, or 0. */
static gsize measure_non_finite(const char *at)
{
    static const char *const WORDS[] = {"infinity", "inf", "nan"};
    gsize sign = *at == '-';
    for (gsize i = 0; g_ascii_isalpha(at[sign]) && i < G_N_ELEMENTS(WORDS); i++)
        if (g_ascii_strncasecmp(at + sign, WORDS[i], strlen(WORDS[i])) == 0)
            return sign + strlen(WORDS[i]);
    return 0;
}

/* Returns where to go on. A list of numbers leaves only its line ends, so that errors name the right line. */
static const char *open_list(GString *json, const char *at)
{
    g_string_append_c(json, *at++);
    const char *end = at + strspn(at, "0123456789.eE+-, \t\r\n");
    for (; *end == ']' && at < end; at++)
        if (*at == '\n')
            g_string_append_c(json, '\n');
    return at;
}

/* Returns how many values there are, roughly. Sets `open` to the number of lists and objects that do not end.
 */
static gsize rewrite(const char *at, GString *json, gssize *open)
{
    gsize values = 0;
    while (*at && values <= LENIENT_JSON_MAX_VALUES) {
        gsize word = measure_non_finite(at);
        gboolean opens = *at == '{' || *at == '[';
        values += opens || *at == ',';
        *open += opens - (*at == '}' || *at == ']');
        if (*at == '"') {
            const char *end = skip_string(at);
            g_string_append_len(json, at, end - at);
            at = end;
        } else if (word) {
            g_string_append(json, "null");
            at += word;
        } else if (*at == '[') {
            at = open_list(json, at);
        } else {
            g_string_append_c(json, *at++);
        }
    }
    return values;
}

json_t *lenient_json_load(const char *name, const char *text, gsize length, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(text, (gssize)length);
    g_autoptr(GString) rewritten = g_string_new(NULL);
    gssize open = 0;
    if (rewrite(valid, rewritten, &open) > LENIENT_JSON_MAX_VALUES) {
        heddle_fail(error, HEDDLE_ERROR_TOO_LARGE,
                    "%s: the report passes the limit of %d values; run fewer benchmarks", name,
                    LENIENT_JSON_MAX_VALUES);
        return NULL;
    }
    json_error_t problem;
    json_t *json =
        json_loadb(rewritten->str, rewritten->len, JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &problem);
    if (!json)
        heddle_fail(error, HEDDLE_ERROR_RECIPE, "%s:%d: %s", name, problem.line,
                    open > 0 && !strchr(rewritten->str + problem.position, '\n')
                        ? REPORT_CUT_SHORT
                        : "this is not JSON; keep the program's other output out of the report");
    return json;
}
