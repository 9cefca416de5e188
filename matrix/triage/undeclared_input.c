#include "matrix/triage/undeclared_input.h"

#include <string.h>

#define MAX_LINES 20
#define MAX_LINE_BYTES 2000
#define COMPLAINT                                                                                            \
    "no such file|not found|does(?: not|n't) exist|no module named|no rule to make|missing|(?:cannot|can't|" \
    "could not|couldn't|unable to|failed to|error) (?:open|read|load|find|access|stat|locat|change)"
/* A path before a line number is where the complaint comes from. */
#define PATH "[\\w./+@\\x80-\\xff-]++(?!:\\d|\\(\\d|: line \\d|\", line \\d)"
#define MODULE "No module named '?([\\w.]+)"

/* Whether the path is `tail`, or ends with it after a slash. */
static gboolean ends_with_names(const char *path, const char *tail)
{
    gsize length = strlen(path), tail_length = strlen(tail);
    return g_str_has_suffix(path, tail) && (length == tail_length || path[length - tail_length - 1] == '/');
}

/* A step may have changed its folder, so a relative path is compared with the end of each path. */
static const char *find_path(const char *word, GStrv left_out)
{
    g_autofree char *path = g_canonicalize_filename(word, "/");
    const char *best = NULL;
    for (; *left_out && path[1]; left_out++) {
        gboolean matches = *word == '/' ? g_str_has_prefix(path, "/src/") && g_str_equal(path + 5, *left_out)
                                        : ends_with_names(*left_out, path + 1);
        if (matches && (!best || strlen(*left_out) < strlen(best)))
            best = *left_out;
    }
    return best;
}

static const char *find_module(const char *line, GStrv left_out)
{
    g_autoptr(GRegex) regex = g_regex_new(MODULE, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, line, 0, &match))
        return NULL;
    g_autofree char *folder = g_strdelimit(g_match_info_fetch(match, 1), ".", '/');
    g_autofree char *file = g_strconcat(folder, ".py", NULL);
    return find_path(file, left_out) ?: find_path(folder, left_out);
}

/* A plain word such as "test" counts only where programs put a file's name: in quotes, or before a colon. */
static gboolean looks_like_path(const char *word, const char *after)
{
    return strpbrk(word, "./") || strchr("'\":", *after);
}

static const char *find_in_line(const char *line, GStrv left_out)
{
    g_autoptr(GRegex) regex = g_regex_new("(?<![\\w./+@-])" PATH, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    const char *found = find_module(line, left_out);
    for (g_regex_match(regex, line, 0, &match); !found && g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *word = g_match_info_fetch(match, 0);
        int end = 0;
        g_match_info_fetch_pos(match, 0, NULL, &end);
        /* The full stop of a sentence. */
        if (g_str_has_suffix(word, "."))
            word[strlen(word) - 1] = '\0';
        if (looks_like_path(word, line + end))
            found = find_path(word, left_out);
    }
    return found;
}

const char *undeclared_input_find(const char *output, gsize length, GStrv left_out)
{
    g_autoptr(GRegex) complaint = g_regex_new(COMPLAINT, G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    const char *found = NULL, *end = output + length;
    for (int lines = 0; !found && output < end && lines < MAX_LINES;) {
        const char *next = memchr(output, '\n', (gsize)(end - output)) ?: end;
        g_autofree char *line = g_strndup(output, MIN((gsize)(next - output), MAX_LINE_BYTES));
        output = next + (next < end);
        if (!g_regex_match(complaint, line, 0, NULL))
            continue;
        found = find_in_line(line, left_out);
        lines++;
    }
    return found;
}
