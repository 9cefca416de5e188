/* `heddle _complete WORD...`. Each shell's completion calls it with the words up to the cursor. It prints the
 * completions of the last word, each as NAME, a tab and a summary. They are all read from --help, so a new
 * command or option cannot be missing here. If nothing is printed, the shell offers file names. */
#include "daemon/cli/commands.h"
#include "runners/system/subprocess.h"

#include <stdio.h>

#define NAME_LINE "^  ([a-z][a-z-]*) +(.*)"
#define OPTION_LINE "^  (?:-\\w, )?(--[a-z][a-z-]*)\\S* +(.*)"

/* Returns the --help of the command or action that the first `depth` words name, or with 0 of the program. */
static char *ask_for_help(char **words, int depth)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "/proc/self/exe");
    for (int i = 0; i < depth; i++)
        g_strv_builder_add(builder, words[i]);
    g_strv_builder_add(builder, "--help");
    g_auto(GStrv) line = g_strv_builder_end(builder);
    return subprocess_run((const char *const *)line, NULL);
}

/* Only the help that lists commands or actions has text after "Usage:" on the same line. */
static gboolean lists_names(const char *help)
{
    return help && strstr(help, "Usage: ");
}

static void print_matches(const char *help, const char *pattern, const char *start)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, help, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_auto(GStrv) groups = g_match_info_fetch_all(match);
        if (g_str_has_prefix(groups[1], start))
            printf("%s\t%s\n", groups[1], groups[2]);
    }
}

ExitStatus command_complete_role(int argc, char **argv, G_GNUC_UNUSED GError **error)
{
    char **words = argv + 1;
    const char *current = argc > 1 ? argv[argc - 1] : "";
    g_autofree char *help = ask_for_help(words, 0);
    for (int depth = 0; depth < argc - 2 && lists_names(help); depth++) {
        /* Run only commands that the help lists. A hidden worker role would ignore --help and start to
         * work. */
        g_autofree char *entry = g_strdup_printf("\n  %s ", words[depth]);
        if (!strstr(help, entry))
            return EXIT_PASSED;
        g_free(help);
        help = ask_for_help(words, depth + 1);
    }
    if (lists_names(help)) {
        print_matches(help, NAME_LINE, current);
        if (*current == '-')
            print_matches("  --help Say what there is", OPTION_LINE, current);
    } else if (help && *current == '-') {
        print_matches(help, OPTION_LINE, current);
    }
    return EXIT_PASSED;
}
