#include "daemon/cli/list_command.h"

#include "daemon/cli/api_client.h"
#include "daemon/cli/table.h"

#define USUAL_LIMIT 100

static void add_value(Table *table, const json_t *value)
{
    g_autofree char *number = json_is_integer(value) ? encode_document(value) : NULL;
    if (json_is_boolean(value))
        table_add(table, json_is_true(value) ? "yes" : "no", NULL);
    else
        table_add(table, number ? number : json_is_string(value) ? json_string_value(value) : "-", NULL);
}

static void print_table(const json_t *items, const char *const *columns)
{
    g_autoptr(Table) table = table_new();
    table_start_row(table);
    for (const char *const *column = columns; *column; column++) {
        g_autofree char *heading = g_strdelimit(g_ascii_strup(*column, -1), "_", ' ');
        table_add(table, heading, COLOUR_STRONG);
    }
    size_t i;
    const json_t *item;
    json_array_foreach (items, i, item) {
        table_start_row(table);
        for (const char *const *column = columns; *column; column++)
            add_value(table, json_object_get(item, *column));
    }
    table_print(table);
}

static gboolean print_list(const ListCommand *command, const json_t *list, gboolean json)
{
    if (list && json)
        cli_print_json(list);
    else if (list)
        print_table(json_object_get(list, "items"), command->columns);
    return list != NULL;
}

gboolean list_command_run(const ListCommand *command, int argc, char **argv, GError **error)
{
    gboolean json = FALSE;
    Usage usage = {"", command->summary, 0, 0, (const GOptionEntry[]){JSON_OPTION(&json), {0}}};
    g_autoptr(json_t) list =
        cli_parse(&usage, &argc, &argv, error) ? api_client_list(command->path, error) : NULL;
    return print_list(command, list, json);
}

static char *path_under(const char *project, const char *list)
{
    g_autofree char *escaped = api_client_escape(project);
    return g_strdup_printf("projects/%s/%s", escaped, list);
}

gboolean list_command_run_in_project(const ListCommand *command, int argc, char **argv, GError **error)
{
    gboolean json = FALSE;
    int limit = USUAL_LIMIT;
    const GOptionEntry options[] = {
        {"limit", 0, 0, G_OPTION_ARG_INT, &limit,
         "Only the newest N; " G_STRINGIFY(USUAL_LIMIT) " by default", "N"},
        JSON_OPTION(&json),
        {0},
    };
    if (!cli_parse(&(Usage){"PROJECT", command->summary, 1, 1, options}, &argc, &argv, error))
        return FALSE;
    g_autofree char *path = path_under(argv[1], command->path);
    g_autoptr(json_t) list = api_client_call("GET", NULL, error, "%s?limit=%d", path, limit);
    return print_list(command, list, json);
}

gboolean list_command_remove_from_project(const char *list, const Usage *usage, int argc, char **argv,
                                          GError **error)
{
    g_autofree char *path = cli_parse(usage, &argc, &argv, error) ? path_under(argv[1], list) : NULL;
    return path && api_client_delete(path, argv[2], error);
}
