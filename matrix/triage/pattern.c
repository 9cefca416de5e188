#include "matrix/triage/pattern.h"

#include "matrix/model/error.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#define MAX_GROUPS 32
#define MAX_BACKTRACKS 100000
#define MAX_LIMIT_HITS 16

struct Pattern {
    char *source;
    gsize compiled;
    pcre2_code *code; /* NULL if it does not compile */
    int problem;
    PCRE2_SIZE problem_at;
};

struct Matcher {
    pcre2_match_data *data;
    pcre2_match_context *limits;
    GHashTable *limit_hits; /* Pattern -> how often it hit the limit; NULL until one has */
    const pcre2_code *code;
    const char *text;
    int groups; /* how many groups there are, counting the whole match */
};

Pattern *pattern_new(const char *source)
{
    Pattern *pattern = g_new0(Pattern, 1);
    pattern->source = g_strdup(source);
    return pattern;
}

void pattern_free(Pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_code_free(pattern->code);
    g_free(pattern->source);
    g_free(pattern);
}

const char *pattern_source(const Pattern *pattern)
{
    return pattern->source;
}

static const pcre2_code *compile(Pattern *pattern)
{
    if (g_once_init_enter(&pattern->compiled)) {
        /* A log can hold any bytes, so (*UTF) is refused: PCRE2 would assume that they are valid UTF-8. */
        pattern->code =
            pcre2_compile((PCRE2_SPTR)pattern->source, PCRE2_ZERO_TERMINATED,
                          PCRE2_DUPNAMES | PCRE2_NEVER_UTF, &pattern->problem, &pattern->problem_at, NULL);
        if (pattern->code)
            pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE);
        g_once_init_leave(&pattern->compiled, 1);
    }
    return pattern->code;
}

gboolean pattern_check(Pattern *pattern, GError **error)
{
    if (compile(pattern))
        return TRUE;
    PCRE2_UCHAR reason[256];
    pcre2_get_error_message(pattern->problem, reason, sizeof reason);
    return heddle_fail(
        error, HEDDLE_ERROR_RECIPE,
        "\"%s\" is not a regular expression: %s at character %zu; write \\ before punctuation that "
        "stands for itself",
        pattern->source, (const char *)reason, pattern->problem_at);
}

Matcher *matcher_new(void)
{
    Matcher *matcher = g_new0(Matcher, 1);
    matcher->data = pcre2_match_data_create(MAX_GROUPS, NULL);
    matcher->limits = pcre2_match_context_create(NULL);
    pcre2_set_match_limit(matcher->limits, MAX_BACKTRACKS);
    return matcher;
}

void matcher_free(Matcher *matcher)
{
    if (!matcher)
        return;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->limits);
    g_clear_pointer(&matcher->limit_hits, g_hash_table_unref);
    g_free(matcher);
}

gboolean matcher_find(Matcher *matcher, Pattern *pattern, const char *text, gsize length)
{
    guint limit_hits =
        matcher->limit_hits ? GPOINTER_TO_UINT(g_hash_table_lookup(matcher->limit_hits, pattern)) : 0;
    if (limit_hits == MAX_LIMIT_HITS)
        return FALSE;
    matcher->code = compile(pattern);
    matcher->text = text;
    int result = pcre2_match(matcher->code, (PCRE2_SPTR)text, length, 0, 0, matcher->data, matcher->limits);
    if (result == PCRE2_ERROR_MATCHLIMIT) {
        matcher->limit_hits = matcher->limit_hits ? matcher->limit_hits : g_hash_table_new(NULL, NULL);
        g_hash_table_insert(matcher->limit_hits, pattern, GUINT_TO_POINTER(limit_hits + 1));
    }
    matcher->groups = result == 0 ? MAX_GROUPS : result;
    return result >= 0;
}

gsize matcher_start(const Matcher *matcher)
{
    return pcre2_get_ovector_pointer(matcher->data)[0];
}

gsize matcher_end(const Matcher *matcher)
{
    return pcre2_get_ovector_pointer(matcher->data)[1];
}

static char *numbered_group(const Matcher *matcher, int number)
{
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(matcher->data) + 2 * number;
    if (number >= matcher->groups || span[0] == PCRE2_UNSET)
        return NULL;
    return g_strndup(matcher->text + span[0], span[1] - span[0]);
}

char *matcher_group(const Matcher *matcher, const char *name)
{
    PCRE2_SPTR entry, last;
    int size = pcre2_substring_nametable_scan(matcher->code, (PCRE2_SPTR)name, &entry, &last);
    for (; size > 0 && entry <= last; entry += size) {
        char *group = numbered_group(matcher, entry[0] << 8 | entry[1]);
        if (group)
            return group;
    }
    return NULL;
}

gint64 matcher_integer(const Matcher *matcher, const char *name, gint64 otherwise)
{
    g_autofree char *digits = matcher_group(matcher, name);
    return digits ? g_ascii_strtoll(digits, NULL, 10) : otherwise;
}

char *matcher_groups(const Matcher *matcher)
{
    GString *joined = g_string_new(NULL);
    for (int number = 1; number < matcher->groups; number++) {
        g_autofree char *group = numbered_group(matcher, number);
        if (group)
            g_string_append_printf(joined, "%s%s", joined->len ? " " : "", group);
    }
    return g_string_free(joined, FALSE);
}
