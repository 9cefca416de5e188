#include "daemon/cli/print_changes.h"

#include "daemon/cli/output.h"
#include "matrix/model/kernel_name.h"
#include "matrix/model/text.h"

#include <stdio.h>

static gboolean have_equal(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static void print_subject(const json_t *change)
{
    g_autofree char *subject = kernel_name_shorten(peek_text(change, "subject"));
    print_coloured(decode_boolean(change, "regressed") ? COLOUR_BAD : NULL, "  %s", subject);
    gint64 count = decode_integer(change, "count");
    if (count > 1)
        printf(", %" G_GINT64_FORMAT " %s", count, peek_text(change, "source") ? "kernels" : "artifacts");
}

static void print_where(const json_t *change)
{
    const json_t *where = json_object_get(change, "where");
    if (!json_is_object(where) || json_object_size(where) > 0)
        print_coloured(NULL, " where %s", peek_text(change, "summary"));
}

/* Prints the change at `first` with the later ones of its family, and marks them. */
static void print_family(const json_t *changes, size_t first, gboolean *printed)
{
    const json_t *lead = json_array_get(changes, first), *previous = NULL;
    print_subject(lead);
    for (size_t i = first; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        if (!have_equal(change, lead, "family") ||
            !json_object_get(change, "benchmark") != !json_object_get(lead, "benchmark"))
            continue;
        gboolean elsewhere = previous && !have_equal(change, previous, "summary");
        if (elsewhere)
            print_where(previous);
        print_coloured(NULL, "%s %s", !previous ? ":" : elsewhere ? ";" : ",", peek_text(change, "text"));
        gint64 count = decode_integer(change, "count");
        if (!have_equal(change, lead, "subject") || !have_equal(change, lead, "count"))
            printf(" (%" G_GINT64_FORMAT " kernel%s)", count, text_plural(count));
        printed[i] = TRUE;
        previous = change;
    }
    print_where(previous);
    putchar('\n');
}

void print_changes(const json_t *owner, guint most_lines)
{
    const json_t *changes = json_object_get(owner, "changes");
    g_autofree gboolean *printed = g_new0(gboolean, json_array_size(changes) + 1);
    gint64 left = decode_integer(owner, "changes_left_out");
    guint lines = 0;
    for (size_t i = 0; i < json_array_size(changes); i++) {
        if (!printed[i] && lines++ < most_lines)
            print_family(changes, i, printed);
        left += !printed[i];
    }
    if (left > 0)
        print_coloured(COLOUR_FAINT, "  and %" G_GINT64_FORMAT " more change%s\n", left, text_plural(left));
}
