#include "daemon/cli/print_history.h"

#include "daemon/cli/output.h"
#include "matrix/model/text.h"

char *describe_regression_range(const json_t *regression)
{
    const char *bad = peek_text(regression, "first_bad"), *fix = peek_text(regression, "fixed_in");
    gint64 suspects = decode_integer(regression, "suspects");
    GString *words = g_string_new(NULL);
    if (suspects > 1)
        g_string_printf(words, "since one of the %" G_GINT64_FORMAT " commits in %.7s..%.7s", suspects,
                        peek_text(regression, "last_good"), bad);
    else
        g_string_printf(words, suspects ? "since %.7s" : "since the environment changed under %.7s", bad);
    if (fix)
        g_string_append_printf(words, ", fixed in %.7s", fix);
    else if (g_strcmp0(peek_text(regression, "state"), "dropped") == 0)
        g_string_append(words, json_object_get(regression, "changes") ? ", until it was no longer built"
                                                                      : ", until its cells left the matrix");
    else if (peek_text(regression, "accepted_by"))
        g_string_append_printf(words, ", accepted by %s", peek_text(regression, "accepted_by"));
    return g_string_free(words, FALSE);
}

void print_history_failure(const json_t *failure, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_coloured(COLOUR_BAD, "%s", peek_text(failure, "category"));
    print_coloured(NULL, " %s\n  %s\n", words, peek_text(failure, "text"));
    if (peek_text(failure, "hint"))
        print_coloured(NULL, "  %s\n", peek_text(failure, "hint"));
}

static void print_note(const json_t *note)
{
    const char *project = peek_text(note, "project");
    if (peek_text(note, "note"))
        print_coloured(NULL, "  Note in %s: %s\n", project, peek_text(note, "note"));
    if (peek_text(note, "issue"))
        print_coloured(NULL, "  Issue in %s: %s\n", project, peek_text(note, "issue"));
    if (decode_boolean(note, "muted"))
        print_coloured(NULL, "  Muted in %s until %.10s\n", project, peek_text(note, "muted_until"));
}

void print_history_signature(const json_t *signature)
{
    g_auto(GStrv) projects = decode_strv(signature, "projects");
    g_autofree char *names = g_strjoinv(", ", projects);
    gint64 builds = decode_integer(signature, "builds");
    print_coloured(NULL, "  Seen in %" G_GINT64_FORMAT " build%s of %s, first on %.10s and last on %.10s\n",
                   builds, text_plural(builds), names, peek_text(signature, "first_seen"),
                   peek_text(signature, "last_seen"));
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(signature, "regressions"), i, item) {
        g_autofree char *range = describe_regression_range(item);
        print_coloured(NULL, "  Regression %" G_GINT64_FORMAT " on %s of %s: %s\n",
                       decode_integer(item, "id"), peek_text(item, "branch"), peek_text(item, "project"),
                       range);
    }
    json_array_foreach (json_object_get(signature, "notes"), i, item)
        print_note(item);
}
