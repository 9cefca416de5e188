/* heddle kernels */
#include "daemon/cli/commands.h"
#include "daemon/cli/kernel_sources.h"
#include "daemon/cli/table.h"
#include "matrix/model/each.h"
#include "matrix/model/kernel_name.h"
#include "matrix/model/kernel_query.h"
#include "matrix/model/text.h"
#include "matrix/verdict/budget_proposal.h"

#include <stdio.h>

#define USUAL_LIMIT 20
#define LIMIT_NOT_GIVEN G_MININT

typedef struct {
    char *search, *order;
    int limit; /* for each cell; 0 for none */
    gboolean budgets, json, full_names;
} Options;

static void options_clear(Options *options)
{
    g_free(options->search);
    g_free(options->order);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

static void add_row(Table *table, const Kernel *kernel, const Options *options)
{
    static const Figure COLUMNS[] = {FIGURE_SPILLS, FIGURE_STACK, FIGURE_REGISTERS, FIGURE_SHARED,
                                     FIGURE_CODE_SIZE};
    table_start_row(table);
    for (gsize i = 0; i < G_N_ELEMENTS(COLUMNS); i++) {
        gint64 value = kernel->figures.values[COLUMNS[i]];
        g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);
        table_add(table, value == FIGURE_UNKNOWN ? "-" : text,
                  COLUMNS[i] == FIGURE_SPILLS && value > 0 ? COLOUR_WARNING : NULL);
    }
    g_autofree char *name = options->full_names ? g_strdup(kernel->name) : kernel_name_shorten(kernel->name);
    table_add(table, kernel->sm, NULL);
    table_add(table, kernel->source, NULL);
    table_add(table, name, NULL);
}

static guint count_shown(const GPtrArray *found, const Options *options)
{
    return options->limit ? MIN(found->len, (guint)options->limit) : found->len;
}

static void print_cell(const CellKernels *cell, const Options *options)
{
    g_autoptr(GPtrArray) found = kernel_query_run(cell->list->kernels, options->search, options->order);
    gint64 built = kernel_list_count(cell->list).built;
    print_coloured(COLOUR_STRONG, "%s", cell->label);
    print_coloured(NULL, ": %s%" G_GINT64_FORMAT " kernel%s%s\n", cell->list->incomplete ? "at least " : "",
                   built, text_plural(built), built > 0 && found->len == 0 ? ", of which none matches" : "");
    if (cell->list->incomplete)
        print_coloured(COLOUR_WARNING, "Some of its device code could not be read, and has no figures.\n");
    if (found->len == 0)
        return;
    g_autoptr(Table) table = table_new();
    table_add_headings(table, "SPILLS", "STACK", "REGISTERS", "SHARED", "CODE", "SM", "SOURCE", "KERNEL",
                       NULL);
    guint shown = count_shown(found, options);
    for (guint i = 0; i < shown; i++)
        add_row(table, found->pdata[i], options);
    table_print(table);
    if (shown < found->len)
        print_coloured(COLOUR_FAINT, "and %u more; --limit 0 lists them all\n", found->len - shown);
}

static void print_json(const GPtrArray *cells, const Options *options)
{
    json_t *items = json_array();
    gboolean incomplete = FALSE;
    EACH (const CellKernels, cell, cells) {
        g_autoptr(GPtrArray) found = kernel_query_run(cell->list->kernels, options->search, options->order);
        incomplete |= cell->list->incomplete;
        for (guint i = 0; i < count_shown(found, options); i++) {
            json_t *item = kernel_to_json(found->pdata[i]);
            json_object_set_new(item, "cell", encode_id(cell->id));
            json_array_append_new(items, item);
        }
    }
    g_autoptr(json_t) json = json_pack("{so sb}", "items", items, "incomplete", incomplete);
    cli_print_json(json);
}

static json_t *budget_to_json(const Budget *budget)
{
    return json_pack("{so sI}", "kernels", encode_text(budget->kernels), "spills",
                     (json_int_t)budget->limits[FIGURE_SPILLS]);
}

static gboolean has_unknown_spills(const KernelList *list)
{
    EACH (const Kernel, kernel, list->kernels)
        if (kernel_figures_have_machine_code(&kernel->figures) &&
            kernel->figures.values[FIGURE_SPILLS] == FIGURE_UNKNOWN)
            return TRUE;
    return list->incomplete;
}

static gboolean print_budgets(const GPtrArray *cells, gboolean as_json, GError **error)
{
    g_autoptr(GPtrArray) kernels = g_ptr_array_new();
    EACH (const CellKernels, cell, cells) {
        g_autofree char *label = cli_printable(cell->label);
        if (has_unknown_spills(cell->list))
            fprintf(
                stderr,
                "warning: %s has device code whose spills are not known, which a budget may make an error\n",
                label);
        g_ptr_array_extend(kernels, cell->list->kernels, NULL, NULL);
    }
    g_autoptr(GPtrArray) budgets = budget_proposal_for_spills(kernels);
    if (budgets->len == 0)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                           "no kernel has machine code, so there is nothing to limit");
    if (as_json) {
        g_autoptr(json_t) json = json_pack("{so}", "budgets", encode_list(budgets, (Encoder)budget_to_json));
        cli_print_json(json);
        return TRUE;
    }
    puts("budgets:");
    EACH (const Budget, budget, budgets) {
        /* A string of JSON is one of YAML too. */
        g_autoptr(json_t) pattern = encode_text(budget->kernels);
        g_autofree char *quoted = json_dumps(pattern, JSON_ENCODE_ANY);
        print_coloured(NULL, "  - {kernels: %s, spills: %" G_GINT64_FORMAT "}\n", quoted,
                       budget->limits[FIGURE_SPILLS]);
    }
    return TRUE;
}

static gboolean check_options(Options *options, GError **error)
{
    if (options->budgets && (options->search || options->order || options->limit != LIMIT_NOT_GIVEN))
        return heddle_fail(error, HEDDLE_ERROR_USAGE,
                           "--budgets covers every kernel, so it takes no --search, --sort or --limit");
    if (options->limit == LIMIT_NOT_GIVEN)
        options->limit = options->json ? 0 : USUAL_LIMIT;
    if (options->limit < 0)
        return heddle_fail(error, HEDDLE_ERROR_USAGE, "--limit is a number of kernels, or 0 for all");
    options->order = options->order ? options->order : g_strdup("worst");
    g_autofree char *orders = g_strjoinv(", ", (char **)KERNEL_ORDER_NAMES);
    return g_strv_contains(KERNEL_ORDER_NAMES, options->order) ||
           heddle_fail(error, HEDDLE_ERROR_USAGE, "cannot sort by \"%s\"; choose from %s", options->order,
                       orders);
}

ExitStatus command_kernels(int argc, char **argv, GError **error)
{
    g_auto(Options) options = {.limit = LIMIT_NOT_GIVEN};
    gint64 build = 0;
    const GOptionEntry entries[] = {
        {"build", 0, 0, G_OPTION_ARG_INT64, &build, "Each cell of this build of the daemon", "ID"},
        {"search", 0, 0, G_OPTION_ARG_STRING, &options.search,
         "Only kernels with these words in their name or source", "WORDS"},
        {"sort", 0, 0, G_OPTION_ARG_STRING, &options.order,
         "By worst (the default), name, spills, stack, registers, shared or code_size", "ORDER"},
        {"limit", 0, 0, G_OPTION_ARG_INT, &options.limit,
         "Only the first N of each cell; " G_STRINGIFY(USUAL_LIMIT) " by default in a table, and 0 for all",
         "N"},
        {"full-names", 0, 0, G_OPTION_ARG_NONE, &options.full_names, "Do not shorten long names", NULL},
        {"budgets", 0, 0, G_OPTION_ARG_NONE, &options.budgets,
         "Print budgets for the recipe that these kernels meet, and that forbid new spills", NULL},
        JSON_OPTION(&options.json),
        {0},
    };
    Usage usage = {
        "[CELL|PATH...]",
        "Lists kernels with their spills, stack, registers, shared memory and code size, worst first.\n"
        "CELL is a cell of the daemon. PATH is the folder of a `heddle run`, or one of its kernels/ID.json.\n"
        "With neither, it takes the latest `heddle run`.",
        0, -1, entries};
    if (!cli_parse(&usage, &argc, &argv, error) || !check_options(&options, error))
        return EXIT_USAGE;
    g_autoptr(GPtrArray) cells = kernel_sources_load(argv + 1, argc - 1, build, error);
    if (!cells)
        return EXIT_UNKNOWN;
    if (options.budgets)
        return print_budgets(cells, options.json, error) ? EXIT_PASSED : EXIT_UNKNOWN;
    if (options.json) {
        print_json(cells, &options);
        return EXIT_PASSED;
    }
    for (guint i = 0; i < cells->len; i++) {
        if (i > 0)
            putchar('\n');
        print_cell(cells->pdata[i], &options);
    }
    return EXIT_PASSED;
}
