#include "matrix/model/suggest_name.h"

#include <string.h>

#define MAX_NAME_BYTES 64
#define MAX_LISTED 24

/* The edit distance between two names. Swapping two neighbouring letters is one edit, and a change of case
 * is none. */
static guint distance(const char *a, const char *b)
{
    gsize rows = strlen(a), columns = strlen(b);
    if (rows > MAX_NAME_BYTES || columns > MAX_NAME_BYTES)
        return G_MAXUINT;

    guint8 edits[MAX_NAME_BYTES + 1][MAX_NAME_BYTES + 1];
    for (gsize i = 0; i <= rows; i++) {
        for (gsize j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            int best = edits[i - 1][j - 1] + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));
            best = MIN(best, MIN(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    return edits[rows][columns];
}

const char *suggest_name_closest(const char *typed, const char *const *names)
{
    const char *closest = NULL;
    guint least = MAX(strlen(typed) / 3, 1) + 1;
    for (; *names; names++) {
        guint edits = distance(typed, *names);
        if (edits < least) {
            least = edits;
            closest = *names;
        }
    }
    return closest;
}

char *suggest_name(const char *typed, const char *const *names)
{
    const char *closest = suggest_name_closest(typed, names);
    if (closest)
        return g_strdup_printf("did you mean \"%s\"?", closest);
    g_autofree char *list = suggest_name_list(names);
    return g_strconcat("expected one of:", *names ? " " : "", list, NULL);
}

char *suggest_name_list(const char *const *names)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; names[i] && i <= MAX_LISTED; i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "", i < MAX_LISTED ? names[i] : "...");
    return g_string_free(text, FALSE);
}
