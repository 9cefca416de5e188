#include "runners/toolchain/inventory_pins.h"

#include "matrix/model/each.h"
#include "runners/toolchain/compiler.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/toolchains.h"

static void add_compiler(json_t *pins, const Compiler *compiler)
{
    g_autofree char *key = compiler_key(compiler);
    if (!compiler->of_image)
        json_object_set(pins, key, compiler->pin);
}

/* A lock file pins only the digest. What `setup` installs is for a cell's manifest to record. */
static void add_image(json_t *pins, const Image *image, gboolean with_packages)
{
    if (!image || !image->pin)
        return;
    g_autofree char *key = image_pin_key(image->reference);
    json_t *pin = json_copy(image->pin);
    if (!with_packages)
        json_object_del(pin, "packages");
    json_object_set_new(pins, key, pin);
}

/* Where one pin serves every cell, it keeps the key that format 1 has for it. */
static void add_package_sets(json_t *pins, const GPtrArray *sets)
{
    g_autoptr(json_t) by_key = json_object();
    json_t *last = NULL;
    EACH (const PackageSet, set, sets) {
        g_autofree char *key = package_pin_key(set->pin);
        json_object_set(by_key, key, last = set->pin);
    }
    if (json_object_size(by_key) == 1 && !peek_text(last, "cuda"))
        json_object_set(pins, PACKAGES_KEY, last);
    else
        json_object_update(pins, by_key);
}

/* A lock has one pin for each name, so a compiler that serves any cell in place of the system's is pinned for
 * all. */
json_t *inventory_pins(const Inventory *inventory)
{
    g_autoptr(GPtrArray) roots = g_ptr_array_new(), sets = g_ptr_array_new();
    g_ptr_array_add(roots, (gpointer)inventory);
    g_ptr_array_extend(roots, inventory->in_images, NULL, NULL);
    json_t *pins = json_object();
    EACH (const Inventory, root, roots) {
        EACH (const Toolkit, toolkit, root->toolkits)
            if (!toolkit->of_image)
                json_object_set(pins, toolkit->name, toolkit->pin);
        EACH (const Compiler, compiler, root->compilers)
            add_compiler(pins, compiler);
        EACH (const Compiler, compiler, root->fallbacks)
            add_compiler(pins, compiler);
        add_image(pins, root->image, FALSE);
        g_ptr_array_extend(sets, root->package_sets, NULL, NULL);
    }
    add_package_sets(pins, sets);
    return pins;
}

/* The cell's packages have the same key in every manifest, so that two manifests compare file by file. */
json_t *toolchains_lock_cell(const Inventory *inventory, const Axes *axes)
{
    json_t *pins = json_object();
    g_autofree char *name = g_strconcat("cuda-", axes_get(axes, AXIS_CUDA), NULL);
    const Compiler *compiler = inventory_cell_compiler(inventory, axes);
    EACH (const Toolkit, toolkit, inventory->toolkits)
        if (g_str_equal(toolkit->name, name) && !toolkit->of_image)
            json_object_set(pins, name, toolkit->pin);
    if (compiler)
        add_compiler(pins, compiler);
    if (inventory->packages)
        json_object_set(pins, PACKAGES_KEY, inventory->packages->pin);
    add_image(pins, inventory->image, TRUE);
    json_t *lock = lock_file_new();
    lock_file_set_pins(lock, pins);
    return lock;
}
