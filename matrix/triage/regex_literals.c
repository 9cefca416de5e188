/* A match of a sequence holds all its parts, so the literals of the rarest part are enough. A match of an
 * alternation holds only one branch, so the literals of every branch are needed. */
#include "matrix/triage/regex_literals.h"

#include "matrix/model/each.h"

#include <string.h>

/* A literal of this length is rare enough. Beyond it, fewer literals are better than longer ones. */
#define RARE_LENGTH 12

typedef struct {
    const char *at;
    gboolean unsupported;
} RegexReader;

static GPtrArray *read_alternation(RegexReader *reader);

gboolean literal_is_common(const char *text, gsize length)
{
    static const char COMMON[] =
        "] building cuda object cmakefiles/src/include/kernel.cu.o linking /usr/local/cuda/bin/nvcc "
        "-forward-unknown-to-host-compiler --generate-code=arch=compute_ -werror makefile entering directory "
        "leaving compiling warning: note: in function for the test failed error: is not no such file running";
    g_autofree char *lower = g_ascii_strdown(text, length);
    return strstr(COMMON, lower) != NULL;
}

static gsize score(const GPtrArray *literals)
{
    if (!literals)
        return 0;
    gsize shortest = RARE_LENGTH;
    gboolean any_common = FALSE;
    EACH (const char, literal, literals) {
        shortest = MIN(shortest, strlen(literal));
        any_common |= literal_is_common(literal, strlen(literal));
    }
    if (shortest < LITERAL_MIN_LENGTH)
        return 0;
    return (any_common ? 1 : shortest) * 64 - MIN(literals->len, 63);
}

/* Takes ownership of `candidate`. */
static void keep_better(GPtrArray **best, GPtrArray *candidate)
{
    g_autoptr(GPtrArray) worse = candidate;
    if (score(candidate) > score(*best)) {
        worse = *best;
        *best = candidate;
    }
}

static void end_run(GPtrArray **best, GString *run)
{
    GPtrArray *literals = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(literals, g_strdup(run->str));
    keep_better(best, literals);
    g_string_truncate(run, 0);
}

static void skip_class(RegexReader *reader)
{
    const char *at = reader->at + (*reader->at == '^');
    for (at += *at == ']'; *at && *at != ']'; at++) {
        reader->unsupported |= g_str_has_prefix(at, "[:");
        at += *at == '\\' && at[1];
    }
    reader->at = at + (*at != '\0');
}

/* Returns whether what follows the group's opening must be in the text. */
static gboolean read_group_opening(RegexReader *reader)
{
    const char *at = reader->at;
    if (*at != '?') {
        reader->unsupported |= *at == '*';
        return TRUE;
    }
    at += 1 + (at[1] == '<');
    if (*at == '=' || *at == '!') {
        reader->at = at + 1;
        return FALSE;
    }
    if (at[-1] == '<')
        at += strcspn(at, ">");
    else
        at += strspn(at, "-i");
    reader->unsupported |= !*at || !strchr(":>)", *at);
    reader->at = at + (*at == ':' || *at == '>');
    return TRUE;
}

/* Returns the character that the atom stands for, or 0. A group gives `inner` instead. */
static char read_atom(RegexReader *reader, GPtrArray **inner)
{
    char character = *reader->at++;
    if (character == '(') {
        gboolean required = read_group_opening(reader);
        *inner = read_alternation(reader);
        reader->at += *reader->at == ')';
        if (!required)
            g_clear_pointer(inner, g_ptr_array_unref);
        return 0;
    }
    if (character == '[')
        skip_class(reader);
    if (strchr("[.^$", character))
        return 0;
    if (character == '\\' && *reader->at) {
        character = *reader->at++;
        if (character == 'x' && g_ascii_isxdigit(reader->at[0]) && g_ascii_isxdigit(reader->at[1])) {
            reader->at += 2;
            return 0;
        }
        if (g_ascii_isalnum(character)) {
            reader->unsupported |= !strchr("bBdDsSwWt", character);
            return 0;
        }
    }
    /* A quote cannot be part of a literal, because the prefilter sees a line before its quotes are turned
     * into '. */
    return character == '\'' ? 0 : character;
}

/* Returns whether there is a quantifier, and in `optional` whether it allows none. */
static gboolean read_quantifier(RegexReader *reader, gboolean *optional)
{
    const char *at = reader->at;
    *optional = *at == '?' || *at == '*' || (*at == '{' && (at[1] < '1' || at[1] > '9'));
    if (*at == '{') {
        at += 1 + strspn(at + 1, "0123456789,");
        reader->unsupported |= *at != '}';
    } else if (!*optional && *at != '+') {
        return FALSE;
    }
    at += *at != '\0';
    reader->at = at + (*at == '?' || *at == '+');
    return TRUE;
}

static GPtrArray *read_sequence(RegexReader *reader)
{
    GPtrArray *best = NULL;
    g_autoptr(GString) run = g_string_new(NULL);
    while (*reader->at && *reader->at != '|' && *reader->at != ')') {
        g_autoptr(GPtrArray) inner = NULL;
        gboolean optional;
        char character = read_atom(reader, &inner);
        gboolean repeated = read_quantifier(reader, &optional);
        if (character && !optional)
            g_string_append_c(run, character);
        if (!character || repeated)
            end_run(&best, run);
        if (!optional)
            keep_better(&best, g_steal_pointer(&inner));
    }
    end_run(&best, run);
    return best;
}

static GPtrArray *read_alternation(RegexReader *reader)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    gboolean complete = TRUE;
    for (;; reader->at++) {
        GPtrArray *branch = read_sequence(reader);
        if (branch)
            g_ptr_array_extend_and_steal(all, branch);
        else
            complete = FALSE;
        if (*reader->at != '|')
            return complete ? g_steal_pointer(&all) : NULL;
    }
}

GPtrArray *regex_literals_required(const char *pattern)
{
    RegexReader reader = {pattern, strstr(pattern, "\\Q") != NULL};
    g_autoptr(GPtrArray) literals = read_alternation(&reader);
    return reader.unsupported || *reader.at ? NULL : g_steal_pointer(&literals);
}
