#include "matrix/model/path_filter.h"

#include <string.h>

typedef struct {
    gboolean whole;  /* the pattern matches the path */
    gboolean parent; /* it matches a folder that holds the path */
    gboolean longer; /* it may match a longer path that starts with this one */
} Match;

/* In the functions below, `ends[i]` says whether the pattern so far matches the first i bytes of the path.
 * With no backtracking, the time is at most the product of the two lengths. */

static void advance_folders(gboolean *ends, const char *path, gsize length)
{
    gboolean started = FALSE;
    for (gsize i = 0; i <= length; i++) {
        ends[i] |= started && path[i - 1] == '/';
        started |= ends[i];
    }
}

static void advance_star(gboolean *ends, const char *path, gsize length, gboolean crosses_slashes)
{
    for (gsize i = 1; i <= length; i++)
        ends[i] |= ends[i - 1] && (crosses_slashes || path[i - 1] != '/');
}

static gboolean continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Returns FALSE if nothing matches any more. */
static gboolean advance_one(gboolean *ends, const char *path, gsize length, char wanted)
{
    gboolean any = FALSE;
    for (gsize i = length + 1; i-- > 0;) {
        gboolean fits = ends[i] && i < length &&
                        (wanted == '?' ? path[i] != '/' && !continues_character(path[i]) : path[i] == wanted);
        ends[i] = FALSE;
        if (!fits)
            continue;
        gsize next = i + 1;
        while (wanted == '?' && continues_character(path[next]))
            next++;
        any = ends[next] = TRUE;
    }
    return any;
}

static Match match(const char *pattern, const char *path)
{
    gsize length = strlen(path);
    g_autofree gboolean *ends = g_new0(gboolean, length + 1);
    ends[0] = TRUE;
    Match found = {0};
    for (const char *at = pattern; *at; at++) {
        if ((at == pattern || at[-1] == '/') && g_str_has_prefix(at, "**/")) {
            found.longer = TRUE;
            advance_folders(ends, path, length);
            at += 2;
        } else if (*at == '*') {
            gboolean two = at[1] == '*';
            advance_star(ends, path, length, two);
            at += two;
            found.longer |= ends[length];
        } else {
            found.longer |= ends[length];
            if (!advance_one(ends, path, length, *at))
                return found;
        }
    }
    found.whole = ends[length];
    for (gsize i = 0; i < length; i++)
        found.parent |= ends[i] && path[i] == '/';
    return found;
}

static gboolean last_name_is_literal(const char *pattern)
{
    const char *slash = strrchr(pattern, '/');
    return !strpbrk(slash ? slash : pattern, "*?");
}

static gboolean decide(char *const *patterns, const char *path, gboolean is_folder)
{
    for (guint i = g_strv_length((char **)patterns); i-- > 0;) {
        gboolean negated = patterns[i][0] == '!';
        const char *pattern = patterns[i] + negated;
        Match found = match(pattern, path);
        if (!negated && (found.whole || found.parent || (is_folder && found.longer)))
            return TRUE;
        if (negated && ((found.parent && last_name_is_literal(pattern)) ||
                        (found.whole && (!is_folder || g_str_has_suffix(pattern, "**")))))
            return FALSE;
    }
    return FALSE;
}

gboolean path_filter_admits_file(char *const *patterns, const char *path)
{
    return decide(patterns, path, FALSE);
}

gboolean path_filter_may_admit_in(char *const *patterns, const char *folder)
{
    g_autofree char *path = g_strconcat(folder, "/", NULL);
    return decide(patterns, path, TRUE);
}
