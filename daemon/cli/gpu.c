/* heddle gpu */
#include "daemon/cli/api_client.h"
#include "daemon/cli/commands.h"
#include "daemon/cli/table.h"
#include "daemon/config/config.h"
#include "matrix/gpu/sharing.h"
#include "runners/gpu/card_query.h"
#include "runners/gpu/quarantine.h"

#include <stdio.h>

/* The command must also work with no daemon, for someone who only uses `heddle run`. */
static gboolean has_daemon(const Config *config)
{
    g_autofree char *url_file = g_build_filename(config->home, DAEMON_URL_FILE, NULL);
    return g_getenv("HEDDLE_URL") || g_file_test(url_file, G_FILE_TEST_EXISTS);
}

static json_t *describe_cards(const Config *config, GError **error)
{
    if (has_daemon(config))
        return api_client_call("GET", NULL, error, "gpus");
    g_autoptr(json_t) queried = card_query_run();
    g_autoptr(GpuInventory) gpu_inventory = card_query_read(queried, config->home, config->allowed_gpus);
    return gpu_inventory_describe(gpu_inventory, config->home);
}

static char *describe_state(const json_t *card)
{
    const char *state = peek_text(card, "state");
    const char *reason = peek_text(json_object_get(card, "quarantine"), "reason");
    if (!reason)
        reason = peek_text(json_object_get(card, "health"), "fault");
    gint64 cell = decode_integer(json_object_get(card, "lease"), "cell");
    if (reason)
        return g_strdup_printf("%s: %s", state, reason);
    const json_t *blocker = json_object_get(card, "process");
    if (json_is_object(blocker)) {
        g_autofree char *process = sharing_name_process(&(GpuProcess){
            .pid = (int)decode_integer(blocker, "pid"), .name = (char *)peek_text(blocker, "name")});
        return g_strdup_printf("%s: %s", state, process);
    }
    return cell ? g_strdup_printf("%s to cell %" G_GINT64_FORMAT, state, cell) : g_strdup(state);
}

static void print_cards(const json_t *list)
{
    if (peek_text(list, "problem")) {
        print_coloured(NULL, "No cards: %s\n", peek_text(list, "problem"));
        return;
    }
    print_coloured(NULL, "Driver %s, for CUDA up to %s\n", peek_text(list, "driver"),
                   peek_text(list, "cuda"));
    g_autoptr(Table) table = table_new();
    table_add_headings(table, "INDEX", "UUID", "MODEL", "SM", "MEMORY", "STATE", NULL);
    size_t i;
    const json_t *card;
    json_array_foreach (json_object_get(list, "items"), i, card) {
        g_autofree char *index = g_strdup_printf("%" G_GINT64_FORMAT, decode_integer(card, "index"));
        g_autofree char *memory = g_format_size_full(decode_integer(card, "memory"), G_FORMAT_SIZE_IEC_UNITS);
        g_autofree char *state = describe_state(card);
        const char *texts[] = {
            index, peek_text(card, "uuid"), peek_text(card, "model"), peek_text(card, "sm"), memory, state};
        table_start_row(table);
        for (gsize column = 0; column < G_N_ELEMENTS(texts); column++)
            table_add(table, texts[column], NULL);
    }
    table_print(table);
}

static gboolean list(int argc, char **argv, GError **error)
{
    gboolean json = FALSE;
    Usage usage = {"", "Lists the daemon's cards, or with no daemon this machine's.", 0, 0,
                   (const GOptionEntry[]){JSON_OPTION(&json), {0}}};
    g_autoptr(Config) config = cli_parse(&usage, &argc, &argv, error) ? config_load(NULL, error) : NULL;
    g_autoptr(json_t) cards = config ? describe_cards(config, error) : NULL;
    if (cards && json)
        cli_print_json(cards);
    else if (cards)
        print_cards(cards);
    return cards != NULL;
}

static gboolean release(int argc, char **argv, GError **error)
{
    Usage usage = {"UUID", "Takes a card out of quarantine.", 1, 1, NULL};
    g_autoptr(Config) config = cli_parse(&usage, &argc, &argv, error) ? config_load(NULL, error) : NULL;
    if (!config || !has_daemon(config))
        return config && quarantine_release(config->home, argv[1], error);
    g_autofree char *uuid = api_client_escape(argv[1]);
    g_autoptr(json_t) answer = api_client_call("POST", NULL, error, "gpus/%s/release", uuid);
    return answer != NULL;
}

ExitStatus command_gpu(int argc, char **argv, GError **error)
{
    static const CliAction ACTIONS[] = {
        {"list", list, "List the cards, with their leases and health"},
        {"release", release, "Take a card out of quarantine"},
        {0},
    };
    return cli_run_action(ACTIONS, argc, argv, error);
}
