#include "runners/toolchain/conda_report.h"

/* conda's exceptions. mamba and micromamba list `solver_problems` instead. */
static const char *const UNSOLVABLE[] = {"PackagesNotFoundError",      "PackagesNotFoundInChannelsError",
                                         "ResolvePackageNotFound",     "UnsatisfiableError",
                                         "LibMambaUnsatisfiableError", NULL};

gboolean conda_report_is_unsolvable(const json_t *report)
{
    const char *exception = peek_text(report, "exception_name");
    return json_object_get(report, "solver_problems") ||
           (exception && g_strv_contains(UNSOLVABLE, exception));
}

char *conda_report_message(const json_t *report)
{
    if (peek_text(report, "message"))
        return decode_text(report, "message");
    g_autoptr(GString) text = g_string_new(NULL);
    size_t i;
    const json_t *entry;
    /* After the solver's explanation, the last entry only repeats its first line. */
    gboolean unsolvable = conda_report_is_unsolvable(report);
    json_array_foreach (json_object_get(report, "log_history"), i, entry) {
        const char *level = peek_text(entry, "level"), *message = peek_text(entry, "message");
        if (message && (g_strcmp0(level, "error") == 0 || (!unsolvable && g_strcmp0(level, "critical") == 0)))
            g_string_append_printf(text, "%s%s", text->len ? "\n" : "", message);
    }
    return text->len ? g_strdup(text->str) : NULL;
}

json_t *conda_report_packages(const json_t *report)
{
    const json_t *links = json_object_get(json_object_get(report, "actions"), "LINK"), *link;
    json_t *packages = json_array_size(links) ? json_object() : NULL;
    size_t i;
    json_array_foreach (links, i, link) {
        g_autofree char *file = g_strdup_printf("/%s-%s-%s", peek_text(link, "name"),
                                                peek_text(link, "version"), peek_text(link, "build_string"));
        json_object_set_new(packages, file, json_null());
    }
    return packages;
}
