#include "runners/gpu/quarantine.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/system/clock.h"
#include "runners/system/fs.h"

#include <errno.h>
#include <unistd.h>

#define FOLDER "quarantine"

static char *record_path(const char *home, const char *uuid)
{
    g_autofree char *lower = g_ascii_strdown(uuid, -1);
    g_autofree char *name = g_strdelimit(g_strconcat(lower, ".json", NULL), "/", '-');
    return g_build_filename(home, FOLDER, name, NULL);
}

gboolean quarantine_add(const char *home, const Card *card, const char *reason, GError **error)
{
    g_autofree char *folder = g_build_filename(home, FOLDER, NULL), *path = record_path(home, card->uuid);
    g_autoptr(json_t) record =
        json_pack("{so si so so sI}", "uuid", encode_text(card->uuid), "index", card->index, "model",
                  encode_text(card->model), "reason", encode_text(reason), "since", (json_int_t)clock_now());
    g_autofree char *text = encode_document(record);
    return (g_mkdir_with_parents(folder, 0700) == 0 || fs_fail(error, "make", folder)) &&
           g_file_set_contents(path, text, -1, error);
}

gboolean quarantine_release(const char *home, const char *uuid, GError **error)
{
    g_autofree char *path = record_path(home, uuid);
    if (unlink(path) == 0)
        return TRUE;
    if (errno == ENOENT || errno == ENAMETOOLONG)
        return heddle_fail(error, HEDDLE_ERROR_NOT_FOUND,
                           "no card with the UUID \"%s\" is in quarantine; see `heddle gpu list`", uuid);
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot remove %s: %s", path, g_strerror(errno));
}

static Card *find_recorded_card(const GpuInventory *gpu_inventory, const json_t *record)
{
    Card *named = gpu_inventory_find(gpu_inventory, peek_text(record, "uuid"));
    if (named)
        return named;
    EACH (Card, card, gpu_inventory->cards) {
        if (card->uuid || card->index != decode_integer(record, "index"))
            continue;
        card->uuid = decode_text(record, "uuid");
        if (!card->model)
            card->model = decode_text(record, "model");
        return card;
    }
    return NULL;
}

void quarantine_look_up(const char *home, GpuInventory *gpu_inventory)
{
    g_autofree char *folder = g_build_filename(home, FOLDER, NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_autoptr(json_t) record = json_load_file(path, 0, NULL);
        Card *card = peek_text(record, "uuid") ? find_recorded_card(gpu_inventory, record) : NULL;
        if (card && !card->quarantine) {
            card->quarantine = decode_text(record, "reason");
            card->quarantined_at = decode_integer(record, "since");
        }
    }
}
