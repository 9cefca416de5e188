#include "matrix/plan/inventory.h"

#include "matrix/model/each.h"

static const char *const FAMILY_NAMES[] = {"gcc", "clang", NULL};

void toolkit_free(Toolkit *toolkit)
{
    if (!toolkit)
        return;
    g_free(toolkit->name);
    g_free(toolkit->release);
    g_free(toolkit->version);
    g_free(toolkit->root);
    g_free(toolkit->include_dir);
    g_free(toolkit->lib_dir);
    g_strfreev(toolkit->archs);
    g_strfreev(toolkit->components);
    g_free(toolkit->cross_dir);
    json_decref(toolkit->pin);
    g_free(toolkit);
}

void compiler_free(Compiler *compiler)
{
    if (!compiler)
        return;
    g_free(compiler->name);
    g_free(compiler->cpu);
    g_free(compiler->version);
    g_free(compiler->root);
    g_free(compiler->cc);
    g_free(compiler->cxx);
    g_free(compiler->binutils);
    g_free(compiler->sysroot);
    g_strfreev(compiler->flags);
    json_decref(compiler->pin);
    g_free(compiler->fallback_for);
    g_free(compiler);
}

Inventory *inventory_new(const char *cpu)
{
    Inventory *inventory = g_new0(Inventory, 1);
    inventory->cpu = g_strdup(cpu);
    inventory->in_images = g_ptr_array_new_with_free_func((GDestroyNotify)inventory_free);
    inventory->toolkits = g_ptr_array_new_with_free_func((GDestroyNotify)toolkit_free);
    inventory->compilers = g_ptr_array_new_with_free_func((GDestroyNotify)compiler_free);
    inventory->fallbacks = g_ptr_array_new_with_free_func((GDestroyNotify)compiler_free);
    inventory->clang_support = g_ptr_array_new_with_free_func((GDestroyNotify)clang_support_free);
    inventory->package_sets = g_ptr_array_new_with_free_func((GDestroyNotify)package_set_free);
    inventory->problems = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return inventory;
}

void inventory_free(Inventory *inventory)
{
    if (!inventory)
        return;
    g_free(inventory->cpu);
    image_free(inventory->image);
    g_strfreev(inventory->image_cuda);
    g_ptr_array_unref(inventory->in_images);
    g_ptr_array_unref(inventory->toolkits);
    g_ptr_array_unref(inventory->compilers);
    g_ptr_array_unref(inventory->fallbacks);
    g_ptr_array_unref(inventory->clang_support);
    g_free(inventory->default_cuda);
    g_free(inventory->default_compiler);
    g_free(inventory->default_sm);
    json_decref(inventory->last_axes);
    g_ptr_array_unref(inventory->package_sets);
    g_clear_pointer(&inventory->of_cells, g_hash_table_unref);
    g_hash_table_unref(inventory->problems);
    g_strfreev(inventory->host_tools);
    g_free(inventory);
}

const Toolkit *inventory_find_toolkit(const Inventory *inventory, const char *release)
{
    EACH (const Toolkit, toolkit, inventory->toolkits)
        if (g_strcmp0(toolkit->release, release) == 0)
            return toolkit;
    return NULL;
}

const Compiler *inventory_find_compiler(const Inventory *inventory, const char *name, const char *cpu)
{
    EACH (const Compiler, compiler, inventory->compilers)
        if (g_strcmp0(compiler->name, name) == 0 && g_strcmp0(compiler->cpu, cpu) == 0)
            return compiler;
    return NULL;
}

const Compiler *inventory_cell_compiler(const Inventory *inventory, const Axes *axes)
{
    const char *name = axes_get(axes, AXIS_COMPILER), *cpu = axes_get(axes, AXIS_CPU);
    EACH (const Compiler, fallback, inventory->fallbacks)
        if (g_strcmp0(fallback->name, name) == 0 && g_strcmp0(fallback->cpu, cpu) == 0 &&
            g_strcmp0(fallback->fallback_for, axes_get(axes, AXIS_CUDA)) == 0)
            return fallback;
    return inventory_find_compiler(inventory, name, cpu);
}

char *inventory_pair_key(const char *release, const char *compiler, const char *cpu)
{
    return g_strdup_printf("cuda-%s/%s/%s", release, compiler, cpu);
}

void inventory_use_only_packages(Inventory *inventory)
{
    const PackageSet *set = inventory->package_sets->len ? inventory->package_sets->pdata[0] : NULL;
    if (!set || set->problem)
        return;
    inventory->packages = set;
    inventory->packages_root = set->root;
    for (GStrv tool = set->tools; *tool; tool++)
        inventory->host_tools = g_environ_unsetenv(inventory->host_tools, *tool);
}

static Inventory *copy_with_only(const Inventory *inventory, const PackageSet *set)
{
    g_autoptr(GPtrArray) sets = g_ptr_array_new();
    if (set)
        g_ptr_array_add(sets, (gpointer)set);
    Inventory narrow = *inventory;
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    narrow.package_sets = sets;
    narrow.in_images = none;
    g_autoptr(json_t) json = inventory_to_json(&narrow);
    Inventory *copy = inventory_from_json(json);
    inventory_use_only_packages(copy);
    return copy;
}

Inventory *inventory_of_root(const Inventory *inventory, const Recipe *own, const Axes *axes)
{
    g_autoptr(Image) wanted = image_new(own, axes);
    if (g_strcmp0(wanted ? wanted->key : NULL, inventory->image ? inventory->image->key : NULL) == 0)
        return (Inventory *)inventory;
    EACH (Inventory, in_image, inventory->in_images)
        if (wanted && g_str_equal(in_image->image->key, wanted->key))
            return in_image;
    return NULL;
}

Inventory *inventory_for_cell(Inventory *inventory, const Recipe *recipe, const Axes *axes)
{
    if (inventory->package_sets->len == 0 && inventory->in_images->len == 0)
        return inventory;
    g_autoptr(Recipe) own = recipe_for_cell(recipe, axes);
    Inventory *root = inventory_of_root(inventory, own, axes);
    inventory = root ? root : inventory;
    g_autoptr(PackageSet) wanted = package_set_new(own, axes);
    const char *key = wanted ? wanted->key : "";
    if (!inventory->of_cells)
        inventory->of_cells =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)inventory_free);
    if (!g_hash_table_contains(inventory->of_cells, key))
        g_hash_table_insert(inventory->of_cells, g_strdup(key),
                            copy_with_only(inventory, package_sets_find(inventory->package_sets, key)));
    return g_hash_table_lookup(inventory->of_cells, key);
}

static json_t *toolkit_to_json(const Toolkit *toolkit)
{
    return json_pack("{ss? ss? ss? ss? ss? ss? so so si si si si ss? sb sO? sb}", "name", toolkit->name,
                     "release", toolkit->release, "version", toolkit->version, "root", toolkit->root,
                     "include_dir", toolkit->include_dir, "lib_dir", toolkit->lib_dir, "archs",
                     encode_strv(toolkit->archs), "components", encode_strv(toolkit->components),
                     "oldest_gcc", toolkit->oldest_gcc, "newest_gcc", toolkit->newest_gcc, "oldest_clang",
                     toolkit->oldest_clang, "newest_clang", toolkit->newest_clang, "cross_dir",
                     toolkit->cross_dir, "cross_runs", toolkit->cross_runs, "pin", toolkit->pin, "of_image",
                     toolkit->of_image);
}

static json_t *decode_object(const json_t *json, const char *key)
{
    json_t *member = json_object_get(json, key);
    return json_is_object(member) ? json_incref(member) : NULL;
}

static Toolkit *toolkit_from_json(const json_t *json)
{
    Toolkit *toolkit = g_new(Toolkit, 1);
    *toolkit = (Toolkit){
        .name = decode_text(json, "name"),
        .release = decode_text(json, "release"),
        .version = decode_text(json, "version"),
        .root = decode_text(json, "root"),
        .include_dir = decode_text(json, "include_dir"),
        .lib_dir = decode_text(json, "lib_dir"),
        .archs = decode_strv(json, "archs"),
        .components = decode_strv(json, "components"),
        .oldest_gcc = decode_integer(json, "oldest_gcc"),
        .newest_gcc = decode_integer(json, "newest_gcc"),
        .oldest_clang = decode_integer(json, "oldest_clang"),
        .newest_clang = decode_integer(json, "newest_clang"),
        .cross_dir = decode_text(json, "cross_dir"),
        .cross_runs = decode_boolean(json, "cross_runs"),
        .pin = decode_object(json, "pin"),
        .of_image = decode_boolean(json, "of_image"),
    };
    return toolkit;
}

static json_t *compiler_to_json(const Compiler *compiler)
{
    return json_pack("{ss? ss? ss si ss? ss? ss? ss? ss? ss? so sO? sb ss*}", "name", compiler->name, "cpu",
                     compiler->cpu, "family", FAMILY_NAMES[compiler->family], "major", compiler->major,
                     "version", compiler->version, "root", compiler->root, "cc", compiler->cc, "cxx",
                     compiler->cxx, "binutils", compiler->binutils, "sysroot", compiler->sysroot, "flags",
                     encode_strv(compiler->flags), "pin", compiler->pin, "of_image", compiler->of_image,
                     "fallback_for", compiler->fallback_for);
}

static Compiler *compiler_from_json(const json_t *json)
{
    Compiler *compiler = g_new(Compiler, 1);
    *compiler = (Compiler){
        .name = decode_text(json, "name"),
        .cpu = decode_text(json, "cpu"),
        .family = decode_name(FAMILY_NAMES, peek_text(json, "family"), COMPILER_GCC),
        .major = decode_integer(json, "major"),
        .version = decode_text(json, "version"),
        .root = decode_text(json, "root"),
        .cc = decode_text(json, "cc"),
        .cxx = decode_text(json, "cxx"),
        .binutils = decode_text(json, "binutils"),
        .sysroot = decode_text(json, "sysroot"),
        .flags = decode_strv(json, "flags"),
        .pin = decode_object(json, "pin"),
        .of_image = decode_boolean(json, "of_image"),
        .fallback_for = decode_text(json, "fallback_for"),
    };
    return compiler;
}

json_t *inventory_to_json(const Inventory *inventory)
{
    json_t *problems = json_object();
    GHashTableIter iterator;
    gpointer name, problem;
    g_hash_table_iter_init(&iterator, inventory->problems);
    while (g_hash_table_iter_next(&iterator, &name, &problem))
        json_object_set_new(problems, name, encode_text(problem));

    return json_pack("{ss so so so ss? ss? ss? so sb so so so so* so so}", "cpu", inventory->cpu, "toolkits",
                     encode_list(inventory->toolkits, (Encoder)toolkit_to_json), "compilers",
                     encode_list(inventory->compilers, (Encoder)compiler_to_json), "fallbacks",
                     encode_list(inventory->fallbacks, (Encoder)compiler_to_json), "default_cuda",
                     inventory->default_cuda, "default_compiler", inventory->default_compiler, "default_sm",
                     inventory->default_sm, "package_sets",
                     encode_list(inventory->package_sets, (Encoder)package_set_to_json), "of_one_cell",
                     inventory->packages != NULL, "problems", problems, "host_tools",
                     encode_variables(inventory->host_tools), "clang_support",
                     encode_list(inventory->clang_support, (Encoder)clang_support_to_json), "image",
                     inventory->image ? image_to_json(inventory->image) : NULL, "image_cuda",
                     encode_strv(inventory->image_cuda), "in_images",
                     encode_list(inventory->in_images, (Encoder)inventory_to_json));
}

Inventory *inventory_from_json(const json_t *json)
{
    Inventory *inventory = inventory_new(peek_text(json, "cpu"));
    inventory->image = image_from_json(json_object_get(json, "image"));
    inventory->image_cuda = decode_strv(json, "image_cuda");
    inventory->default_cuda = decode_text(json, "default_cuda");
    inventory->default_compiler = decode_text(json, "default_compiler");
    inventory->default_sm = decode_text(json, "default_sm");
    inventory->host_tools = decode_variables(json, "host_tools");

    size_t i;
    const char *name;
    json_t *item;
    json_array_foreach (json_object_get(json, "in_images"), i, item)
        g_ptr_array_add(inventory->in_images, inventory_from_json(item));
    json_array_foreach (json_object_get(json, "toolkits"), i, item)
        g_ptr_array_add(inventory->toolkits, toolkit_from_json(item));
    json_array_foreach (json_object_get(json, "compilers"), i, item)
        g_ptr_array_add(inventory->compilers, compiler_from_json(item));
    json_array_foreach (json_object_get(json, "fallbacks"), i, item)
        g_ptr_array_add(inventory->fallbacks, compiler_from_json(item));
    json_array_foreach (json_object_get(json, "clang_support"), i, item)
        g_ptr_array_add(inventory->clang_support, clang_support_from_json(item));
    json_array_foreach (json_object_get(json, "package_sets"), i, item)
        g_ptr_array_add(inventory->package_sets, package_set_from_json(item));
    if (decode_boolean(json, "of_one_cell"))
        inventory_use_only_packages(inventory);
    json_object_foreach (json_object_get(json, "problems"), name, item)
        g_hash_table_insert(inventory->problems, g_strdup(name), g_strdup(json_string_value(item)));
    return inventory;
}
