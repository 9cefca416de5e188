#include "daemon/cli/output.h"

#include "runners/system/proxy_variables.h"

#include <stdio.h>
#include <unistd.h>

void cli_print_json(const json_t *json)
{
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    putchar('\n');
}

char *cli_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text ? text : "", -1);
    proxy_variables_mask(&valid);
    GString *printable = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_iscntrl(character) && character != '\t' && character != '\n')
            g_string_append_printf(printable, "\\x%02x", character);
        else
            g_string_append_unichar(printable, character);
    }
    return g_string_free(printable, FALSE);
}

void cli_print_warnings(const json_t *reply)
{
    g_auto(GStrv) warnings = decode_strv(reply, "warnings");
    for (char **warning = warnings; *warning; warning++) {
        g_autofree char *printable = cli_printable(*warning);
        fprintf(stderr, "heddle: warning: %s\n", printable);
    }
}

gboolean cli_wants_colour(void)
{
    return isatty(STDOUT_FILENO) && !g_getenv("NO_COLOR") && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void print_coloured(const char *colour, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *printable = cli_printable(text);
    if (colour && cli_wants_colour())
        printf("\033[%sm%s\033[m", colour, printable);
    else
        fputs(printable, stdout);
}
