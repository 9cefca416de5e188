#include "matrix/triage/shell_crash.h"

#include <string.h>

/* `|| true` and `|| echo failed` drop the status. */
#define TESTS_STATUS                                                 \
    "(?:^|[;&|({]|\\bdo|\\bthen)\\s*(?:if|elif|while|until|!)\\s|&&" \
    "|\\|\\|(?!\\s*(?:true\\b|:|echo\\b|printf\\b|continue\\b))"
#define READS_STATUS "\\$\\{?(?:\\?|PIPESTATUS)"
#define STOPS_AT_FAILURE "(?m)^\\s*set +(?:[-\\w ]* )?-(?:[a-z]*e|[a-z]*o errexit)|\\A#!.* -[a-z]*e"
/* Such a line leaves the status as it is. */
#define PASSES_STATUS_ON "^\\s*(?:(?:fi|esac|;;|[)}])\\s*(?:\\d?[<>][^;&|]*(?:&\\d)?)?)?(?:#.*)?$"
#define OPENS_BLOCK "^\\s*(?:for|select|case|function)\\s|^\\s*[\\w:.-]+\\s*\\(\\)|\\{\\s*$"
#define BEFORE_COMMAND "(?:^|[;&|(){!]|\\b(?:if|elif|while|until|do|then|else|time)\\s)\\s*"
#define AFTER_COMMAND "\\s*(?:$|[;&|)}#<>]|\\d[<>])"
#define MAX_WORDS 50

/* Counted from 0. A command may go on over several lines. */
typedef struct {
    GStrv lines;
    int count;
} Script;

gboolean shell_crash_parse(const char *report, ShellCrash *crash)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("^" SHELL_CRASH_BASH " *(?:\\(core dumped\\) *)?(?<command>.*)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, report, 0, &match))
        return FALSE;
    g_autofree char *number = g_match_info_fetch_named(match, "line");
    *crash = (ShellCrash){g_match_info_fetch_named(match, "script"), g_ascii_strtoll(number, NULL, 10),
                          g_match_info_fetch_named(match, "command")};
    return TRUE;
}

void shell_crash_clear(ShellCrash *crash)
{
    g_free(crash->script);
    g_free(crash->command);
}

static gboolean has(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static gboolean goes_on(const char *line)
{
    return g_str_has_suffix(line, "\\") || g_str_has_suffix(line, "|") || g_str_has_suffix(line, "&&");
}

/* Joins the lines of the command that `line` is part of, and sets `next` to the line after it. */
static char *read_command(const Script *script, int line, int *next)
{
    while (line > 0 && goes_on(script->lines[line - 1]))
        line--;
    GString *text = g_string_new(NULL);
    do {
        const char *part = script->lines[line];
        g_string_append_len(text, part, (gssize)strlen(part) - g_str_has_suffix(part, "\\"));
        g_string_append_c(text, ' ');
    } while (goes_on(script->lines[line++]) && line < script->count);
    *next = line;
    return g_strchomp(g_string_free(text, FALSE));
}

/* bash prints a command as it was written, apart from its spaces and redirections. */
static GRegex *make_command_pattern(const char *command)
{
    g_autoptr(GString) pattern = g_string_new(NULL);
    g_auto(GStrv) words = g_regex_split_simple("\\s+", command, G_REGEX_RAW, 0);
    int count = 0;
    for (; count < MAX_WORDS && words[count] && *words[count] && !has("^[\\d&]?[<>]", words[count]);
         count++) {
        g_autofree char *literal = g_regex_escape_string(words[count], -1);
        g_string_append_printf(pattern, "%s%s", count ? "\\s+" : BEFORE_COMMAND, literal);
    }
    g_string_append(pattern, count < MAX_WORDS ? AFTER_COMMAND : "");
    return count ? g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL) : NULL;
}

/* For a command in a block, bash names the first line of a function, `for` or `case`, and the last line of
 * any other block. Returns `named` if the command is not found, or runs in the background. */
static int find_command(const Script *script, int named, const char *command)
{
    g_autoptr(GRegex) pattern = make_command_pattern(command);
    int step = has(OPENS_BLOCK, script->lines[named]) ? 1 : -1;
    for (int line = named, next; pattern && line >= 0 && line < script->count; line += step) {
        if (line != named && goes_on(script->lines[line]))
            continue;
        g_autofree char *text = read_command(script, line, &next);
        if (g_regex_match(pattern, text, 0, NULL) && !has("^\\s*#", text))
            return g_str_has_suffix(text, "&") || strstr(text, "<<") ? named : line;
    }
    return named;
}

/* Sets `ends_block` if a closing brace follows the command. */
static gboolean tests_status(const Script *script, int line, gboolean *ends_block)
{
    int next;
    g_autofree char *text = read_command(script, line, &next);
    *ends_block = has(";\\s*}$", text);
    for (; next < script->count && has(PASSES_STATUS_ON, script->lines[next]); next++)
        *ends_block |= has("^\\s*}", script->lines[next]);
    return has(TESTS_STATUS, text) || has(READS_STATUS, text) ||
           (next < script->count && has(READS_STATUS, script->lines[next]));
}

/* `start` is the function's first line, or that of its opening brace. */
static gboolean caller_tests_status(const Script *script, int start)
{
    const char *heading = script->lines[start - (start > 0 && has("^\\s*\\{\\s*$", script->lines[start]))];
    g_autoptr(GRegex) definition =
        g_regex_new("^\\s*(?|function\\s+([\\w:.-]+)|([\\w:.-]+)\\s*\\(\\))", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(definition, heading, 0, &match))
        return FALSE;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_autofree char *pattern = g_strconcat(BEFORE_COMMAND "\\Q", name, "\\E(?:[;&|]|$|\\s++(?!\\())", NULL);
    g_autoptr(GRegex) call = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    for (int line = 0; call && line < script->count; line++)
        if (g_regex_match(call, script->lines[line], 0, NULL) && tests_status(script, line, &(gboolean){0}))
            return TRUE;
    return FALSE;
}

gboolean shell_crash_is_expected(const ShellCrash *crash, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", 0);
    const Script script = {lines, (int)g_strv_length(lines)};
    if (crash->line < 1 || crash->line > script.count)
        return FALSE;
    int named = (int)crash->line - 1;
    gboolean ends_block;
    /* A script that stops at a failure has gone on, so something has tested the status. */
    return has(STOPS_AT_FAILURE, text) ||
           tests_status(&script, find_command(&script, named, crash->command), &ends_block) ||
           (ends_block && caller_tests_status(&script, named));
}
