#include "runners/job/prepare/last_axes.h"

#include "matrix/plan/axis_defaults.h"
#include "runners/job/workspace.h"

#define LAST_AXES_FILE "last-axes.json"
/* Past this number, all are dropped. Nothing tells us that a ref has gone for good. */
#define MAX_REFS 1024

void last_axes_load(const char *folder, const char *const *refs, Inventory *inventory)
{
    g_autofree char *path = g_build_filename(folder, LAST_AXES_FILE, NULL);
    g_autoptr(json_t) by_ref = json_load_file(path, 0, NULL);
    inventory->last_axes = json_object();
    for (; *refs; refs++)
        json_object_update_missing(inventory->last_axes, json_object_get(by_ref, *refs));
}

void last_axes_save(const char *folder, const char *ref, const Recipe *recipe, const Inventory *inventory)
{
    g_autofree char *path = g_build_filename(folder, LAST_AXES_FILE, NULL);
    g_autoptr(json_t) by_ref = json_load_file(path, 0, NULL),
                      now = axis_defaults_of_images(recipe, inventory);
    if (json_equal(json_object_get(by_ref, ref), now))
        return;
    g_autoptr(json_t) kept = json_pack("{sO}", ref, now);
    if (json_object_size(by_ref) < MAX_REFS)
        json_object_update_missing(kept, by_ref);
    g_autofree char *text = kept ? encode_document(kept) : NULL;
    if (text && workspace_make_folder(folder, NULL))
        g_file_set_contents(path, text, -1, NULL);
}
