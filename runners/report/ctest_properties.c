#include "runners/report/ctest_properties.h"

#include "runners/report/file_walk.h"
#include "runners/system/untrusted_folder.h"

#include <string.h>

#define COMMAND "set_tests_properties("
#define MAX_SCRIPT_BYTES (64L * 1024 * 1024)

/* [=[text]=] */
static char *take_bracket_argument(const char **at, gsize level)
{
    g_autofree char *equals = g_strnfill(level, '=');
    g_autofree char *closing = g_strconcat("]", equals, "]", NULL);
    const char *start = *at + level + 2, *end = strstr(start, closing);
    if (!end) {
        *at += strlen(*at);
        return NULL;
    }
    *at = end + level + 2;
    return g_strndup(start, end - start);
}

/* Returns NULL at the end of the command. */
static char *take_argument(const char **at)
{
    *at += strspn(*at, " \t\r\n");
    if (!**at || **at == ')')
        return NULL;
    gsize level = strspn(*at + 1, "=");
    if (**at == '[' && (*at)[level + 1] == '[')
        return take_bracket_argument(at, level);

    gboolean quoted = **at == '"';
    GString *argument = g_string_new(NULL);
    for (*at += quoted; **at && !strchr(quoted ? "\"" : " \t\r\n)", **at); (*at)++) {
        *at += **at == '\\' && (*at)[1];
        g_string_append_c(argument, **at);
    }
    *at += quoted && **at;
    return g_string_free(argument, FALSE);
}

static gboolean is_true(const char *value)
{
    return g_regex_match_simple("^(?:1|ON|YES|TRUE|Y)$", value, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static void read_command(const char **at, GHashTable *names)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    for (char *argument; (argument = take_argument(at));)
        g_ptr_array_add(arguments, argument);
    guint tests;
    if (!g_ptr_array_find_with_equal_func(arguments, "PROPERTIES", g_str_equal, &tests))
        return;
    for (guint key = tests + 1; key + 1 < arguments->len; key++) {
        if (!g_str_equal(arguments->pdata[key], "WILL_FAIL"))
            continue;
        gboolean will_fail = is_true(arguments->pdata[key + 1]);
        for (guint test = 0; test < tests; test++) {
            if (will_fail)
                g_hash_table_add(names, g_strdup(arguments->pdata[test]));
            else
                g_hash_table_remove(names, arguments->pdata[test]);
        }
    }
}

void ctest_properties_find_will_fail(const char *script, GHashTable *names)
{
    for (const char *at = script; (at = strcasestr(at, COMMAND));) {
        at += strlen(COMMAND);
        read_command(&at, names);
    }
}

/* The tests that are discovered in a program have scripts of their own, under any name. */
static void read_script(const char *path, const char *name, gpointer names)
{
    if (!g_str_has_suffix(name, ".cmake"))
        return;
    g_autofree char *folder = g_path_get_dirname(path);
    gsize length;
    g_autofree char *script = untrusted_folder_read(folder, name, MAX_SCRIPT_BYTES, &length, NULL);
    if (script && strstr(script, "WILL_FAIL"))
        ctest_properties_find_will_fail(script, names);
}

GHashTable *ctest_properties_read_will_fail(const char *build_folder)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    file_walk(build_folder, read_script, names);
    return names;
}
