#include "matrix/triage/parsed_line.h"

#include "matrix/model/each.h"
#include "matrix/triage/rules.h"

#include <string.h>

#define MAX_PREFIXES 8

void parsed_line_init(ParsedLine *parsed, const Line *line, Matcher *matcher)
{
    /* Set the fields one by one, to avoid clearing the large `body`. */
    parsed->line = line;
    parsed->tag = -1;
    parsed->from = parsed->message = parsed->file = NULL;
    parsed->is_error = FALSE;
    parsed->file_line = 0;

    gsize at = 0;
    for (int prefixes = 0;; prefixes++) {
        parsed->indent = strspn(line->text + at, " \t");
        at += parsed->indent;
        if (prefixes == MAX_PREFIXES ||
            !matcher_find(matcher, builtin_rules_get()->prefix, line->text + at, line->length - at))
            break;
        parsed->tag = matcher_integer(matcher, "tag", parsed->tag);
        at += matcher_end(matcher);
    }
    parsed->offset = at;
    parsed->length = line_fold_quotes(line->text + at, line->length - at, parsed->body);
}

void parsed_line_parse_diagnostic(ParsedLine *parsed, Matcher *matcher)
{
    if (!parsed_line_matches(parsed, builtin_rules_get()->severity, matcher))
        return;
    EACH (const DiagnosticFormat, format, builtin_rules_get()->formats) {
        if (!parsed_line_matches(parsed, format->pattern, matcher))
            continue;
        g_autofree char *remark = matcher_group(matcher, "remark");
        parsed->from = format->from;
        parsed->is_error = !remark;
        parsed->file = matcher_group(matcher, "file");
        parsed->file_line = matcher_integer(matcher, "line", 0);
        parsed->message = parsed->body + matcher_end(matcher);
        return;
    }
}

void parsed_line_clear(ParsedLine *parsed)
{
    g_free(parsed->file);
}

gboolean parsed_line_matches(const ParsedLine *parsed, Pattern *pattern, Matcher *matcher)
{
    return matcher_find(matcher, pattern, parsed->body, parsed->length);
}
