#include "matrix/model/markdown_text.h"

#include <string.h>

#define MOST_SPAN_CHARACTERS 200
#define MOST_LINE_CHARACTERS 600

/* A word of letters, or a short number, with the punctuation around it. Seven hex letters could be a commit.
 */
#define ORDINARY_WORD \
    "\\A\\(?((?![A-Fa-f]{7})[A-Za-z]+(['-][A-Za-z]+)*|[0-9]{1,6}(\\.[0-9]{1,3}){0,2}%?)\\)?[,.;:]?\\z"

/* Format characters include those that reverse the direction of the text after them. */
static gboolean is_invisible(gunichar character)
{
    return g_unichar_iscntrl(character) || g_unichar_isspace(character) ||
           g_unichar_type(character) == G_UNICODE_FORMAT;
}

/* One line of valid UTF-8, with no space at either end. */
static char *to_one_line(const char *text, int most_characters)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    GString *line = g_string_new(NULL);
    const char *at = valid;
    for (int count = 0; *at && count < most_characters; count++, at = g_utf8_next_char(at))
        g_string_append_unichar(line, is_invisible(g_utf8_get_char(at)) ? ' ' : g_utf8_get_char(at));
    if (*at)
        g_string_append(line, "...");
    return g_strstrip(g_string_free(line, FALSE));
}

void markdown_append_code(GString *out, const char *text)
{
    g_autofree char *line = to_one_line(text, MOST_SPAN_CHARACTERS);
    g_autoptr(GString) code = g_string_new(g_strdelimit(line, "`", '\''));
    /* In a table, a bar would end the column. */
    g_string_replace(code, "|", "¦", 0);
    /* Some readers take a final backslash to escape the backtick. */
    gboolean padded = code->len == 0 || g_str_has_suffix(code->str, "\\");
    g_string_append_printf(out, padded ? "` %s `" : "`%s`", code->str);
}

void markdown_append_block(GString *out, const char *text)
{
    g_autofree char *line = to_one_line(text, MOST_LINE_CHARACTERS);
    /* GitLab looks for "/command" and ">>>" at the start of a line, before it parses the Markdown. */
    g_string_append_printf(out, "```text\n%s%s\n```\n\n", g_ascii_isalnum(*line) ? "" : " ",
                           g_strdelimit(line, "`", '\''));
}

static void append_word(GString *out, const char *word)
{
    if (g_regex_match_simple(ORDINARY_WORD, word, 0, 0)) {
        g_string_append(out, word);
        return;
    }
    gsize length = strlen(word);
    length -= length > 1 && strchr(",.;", word[length - 1]);
    g_autofree char *bare = g_strndup(word, length);
    markdown_append_code(out, bare);
    g_string_append(out, word + length);
}

/* The length of the "`quoted text`" that `text` starts with, or 0. It must end a word, so that two spans
 * never touch. */
static gsize measure_quote(const char *text)
{
    const char *end = *text == '`' ? strchr(text + 1, '`') : NULL;
    const char *after = end ? end + 1 + (end[1] && strchr(",.;:", end[1])) : NULL;
    return after && (!*after || *after == ' ') ? (gsize)(end + 1 - text) : 0;
}

void markdown_append_prose(GString *out, const char *text)
{
    g_autofree char *line = to_one_line(text, MOST_LINE_CHARACTERS);
    for (const char *at = line; *at; at += strspn(at, " ")) {
        if (at > line)
            g_string_append_c(out, ' ');
        gsize quoted = measure_quote(at), rest = strcspn(at + quoted, " ");
        g_autofree char *part = quoted ? g_strndup(at + 1, quoted - 2) : g_strndup(at, rest);
        (quoted ? markdown_append_code : append_word)(out, part);
        if (quoted)
            g_string_append_len(out, at + quoted, (gssize)rest);
        at += quoted + rest;
    }
}

void markdown_append_link_end(GString *out, const char *url)
{
    g_string_append(out, "](");
    g_string_append_uri_escaped(out, url, ":/?#=%[]", FALSE);
    g_string_append_c(out, ')');
}
