#include "matrix/model/kernel.h"

#include "matrix/model/each.h"
#include "matrix/model/kernel_name.h"
#include "matrix/model/linked_kernels.h"

#define SOURCE_OF_LINK "(device link)"

static void kernel_free(Kernel *kernel)
{
    g_free(kernel->name);
    g_free(kernel->source);
    g_free(kernel->sm);
    g_free(kernel->symbol);
    g_free(kernel);
}

KernelList *kernel_list_new(void)
{
    KernelList *list = g_new0(KernelList, 1);
    list->kernels = g_ptr_array_new_with_free_func((GDestroyNotify)kernel_free);
    return list;
}

void kernel_list_free(KernelList *list)
{
    g_ptr_array_unref(list->kernels);
    g_free(list->unreadable);
    g_free(list);
}

static Kernel *add_kernel(KernelList *list, Kernel fields)
{
    Kernel *kernel = g_new(Kernel, 1);
    *kernel = fields;
    kernel->launches = LAUNCHES_UNKNOWN;
    g_ptr_array_add(list->kernels, kernel);
    return kernel;
}

/* PTX beside machine code for the same or a later architecture is only another form of that code. */
static gboolean is_fallback(const DeviceCode *code, const DeviceImage *image)
{
    if (image->kind != DEVICE_IMAGE_PTX)
        return FALSE;
    EACH (const DeviceImage, other, code->images)
        if (other->kind != DEVICE_IMAGE_PTX && other->kernels->len > 0 &&
            g_ascii_strtoll(other->sm, NULL, 10) >= g_ascii_strtoll(image->sm, NULL, 10))
            return TRUE;
    return FALSE;
}

typedef struct {
    KernelList *list;
    const LinkedKernels *linked;
    GHashTable *listed; /* maps a key for each entry of the list to the entry */
    GHashTable *merged; /* holds each of those keys with each code hash that the entry has taken in */
} Listing;

static void add_found(const Listing *listing, const char *source, const char *symbol, const char *sm,
                      const KernelFigures *figures)
{
    gboolean is_template;
    g_autofree char *name = kernel_name_from_symbol(symbol, &is_template);
    g_autofree char *key = g_strjoin(" ", sm, symbol, is_template ? NULL : source, NULL);
    Kernel *kernel = g_hash_table_lookup(listing->listed, key);
    if (!kernel) {
        kernel = add_kernel(listing->list, (Kernel){.name = g_steal_pointer(&name),
                                                    .source = g_strdup(source),
                                                    .sm = g_strdup(sm),
                                                    .symbol = g_strdup(symbol),
                                                    .figures = KERNEL_FIGURES_UNKNOWN});
        g_hash_table_insert(listing->listed, g_strdup(key), kernel);
    }
    gboolean is_new_code = g_hash_table_add(
        listing->merged, g_strdup_printf("%p %" G_GUINT64_FORMAT, (void *)kernel, figures->code_hash));
    kernel_figures_merge(&kernel->figures, figures, is_new_code);
}

static void add_image(const Listing *listing, const char *source, const DeviceImage *image)
{
    EACH (const ImageKernel, found, image->kernels) {
        g_autoptr(GArray) results = linked_kernels_resolve(listing->linked, image, found);
        for (guint i = 0; i < results->len; i++) {
            const FinalKernel *result = &g_array_index(results, FinalKernel, i);
            add_found(listing, source, found->symbol, result->sm, &result->figures);
        }
    }
}

static gboolean has_unknown_image(const DeviceCode *code, DeviceImageKind kind)
{
    for (guint i = 0; code && i < code->images->len; i++) {
        const DeviceImage *image = code->images->pdata[i];
        if (image->kind == kind && image->functions == PRESENCE_UNKNOWN && !image->has_no_kernels)
            return TRUE;
    }
    return FALSE;
}

static void note_unreadable(KernelList *list, const SourceCode *source)
{
    const DeviceCode *code = source->code;
    gboolean may_hide_machine_code =
        !code || code->unreadable || has_unknown_image(code, DEVICE_IMAGE_MACHINE_CODE);
    list->incomplete |= may_hide_machine_code || has_unknown_image(code, DEVICE_IMAGE_PTX) ||
                        has_unknown_image(code, DEVICE_IMAGE_LTO);
    if (list->unreadable || !may_hide_machine_code)
        return;
    const char *reason = code ? code->unreadable : NULL;
    list->unreadable = g_strdup_printf("the device code of %s cannot be read%s%s",
                                       source->source ? source->source : "a device link",
                                       reason ? ", because " : "", reason ? reason : "");
}

/* Code for link-time optimisation may show its kernels only once it is linked. */
static void add_kernels_without_source(const Listing *listing, const SourceCode *sources, gsize count)
{
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Kernel, kernel, listing->list->kernels)
        g_hash_table_add(symbols, kernel->symbol);
    for (gsize i = 0; i < count; i++) {
        if (sources[i].source || !sources[i].code)
            continue;
        EACH (const DeviceImage, image, sources[i].code->images)
            EACH (const ImageKernel, found, image->kernels)
                if (!g_hash_table_contains(symbols, found->symbol))
                    add_found(listing, SOURCE_OF_LINK, found->symbol, image->sm, &found->figures);
    }
}

static int compare_sources(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(((const SourceCode *)a)->source, ((const SourceCode *)b)->source);
}

static int compare_identities(const Kernel *a, const Kernel *b)
{
    int order = g_strcmp0(a->name, b->name);
    return order ? order : g_strcmp0(a->source, b->source);
}

static int compare_kernels(gconstpointer first, gconstpointer second)
{
    const Kernel *a = *(Kernel *const *)first, *b = *(Kernel *const *)second;
    int order = compare_identities(a, b);
    order = order ? order : strverscmp(a->sm, b->sm);
    return order ? order : strcmp(a->symbol, b->symbol);
}

KernelList *kernel_list_from_sources(const SourceCode *sources, gsize count)
{
    KernelList *list = kernel_list_new();
    g_autoptr(LinkedKernels) linked = linked_kernels_new();
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) merged = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const Listing listing = {list, linked, listed, merged};
    gboolean has_hidden_kernels = FALSE;
    /* The links come first. */
    g_autoptr(GArray) sorted = g_array_new(FALSE, FALSE, sizeof *sources);
    g_array_sort(g_array_append_vals(sorted, sources, count), compare_sources);
    for (gsize i = 0; i < count; i++) {
        const SourceCode *source = &g_array_index(sorted, SourceCode, i);
        note_unreadable(list, source);
        has_hidden_kernels |= has_unknown_image(source->code, DEVICE_IMAGE_LTO);
        if (source->code && !source->source)
            linked_kernels_add(linked, source->code);
        if (!source->code || !source->source)
            continue;
        EACH (const DeviceImage, image, source->code->images)
            if (!is_fallback(source->code, image))
                add_image(&listing, source->source, image);
    }
    if (has_hidden_kernels)
        add_kernels_without_source(&listing, sources, count);
    g_ptr_array_sort(list->kernels, compare_kernels);
    return list;
}

void kernel_list_merge(KernelList *list, const KernelList *more)
{
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    EACH (const Kernel, kernel, list->kernels)
        g_hash_table_add(listed, g_strjoin(" ", kernel->sm, kernel->symbol, NULL));
    EACH (const Kernel, kernel, more->kernels) {
        g_autofree char *key = g_strjoin(" ", kernel->sm, kernel->symbol, NULL);
        if (!g_hash_table_contains(listed, key))
            add_kernel(list, (Kernel){.name = g_strdup(kernel->name),
                                      .source = g_strdup(kernel->source),
                                      .sm = g_strdup(kernel->sm),
                                      .symbol = g_strdup(kernel->symbol),
                                      .figures = kernel->figures});
    }
    list->incomplete |= more->incomplete;
    g_ptr_array_sort(list->kernels, compare_kernels);
}

/* Moves `position` past the entries of one kernel, and returns the entry with the most launches. */
static Kernel *take_kernel(const KernelList *list, guint *position)
{
    Kernel **kernels = (Kernel **)list->kernels->pdata, *most = kernels[*position];
    for (; *position < list->kernels->len && compare_identities(most, kernels[*position]) == 0; ++*position)
        if (kernels[*position]->launches > most->launches)
            most = kernels[*position];
    return most;
}

KernelCounts kernel_list_count(const KernelList *list)
{
    KernelCounts counts = {.incomplete = list && list->incomplete, .hashed = list && list->kernels->len > 0};
    for (guint i = 0; list && i < list->kernels->len; i++)
        counts.hashed &= ((const Kernel *)list->kernels->pdata[i])->figures.code_hash != 0;
    for (guint position = 0; list && position < list->kernels->len;) {
        gint64 launches = take_kernel(list, &position)->launches;
        counts.built++;
        counts.ran += launches > 0;
        counts.not_run += launches == 0;
    }
    return counts;
}

GPtrArray *kernel_list_find_not_run(const KernelList *list)
{
    GPtrArray *not_run = g_ptr_array_new();
    for (guint position = 0; position < list->kernels->len;) {
        Kernel *kernel = take_kernel(list, &position);
        if (kernel->launches == 0)
            g_ptr_array_add(not_run, kernel);
    }
    return not_run;
}

json_t *kernel_to_stored_json(const Kernel *kernel)
{
    json_t *json = json_pack("{so so so}", "name", encode_text(kernel->name), "source",
                             encode_text(kernel->source), "sm", encode_text(kernel->sm));
    kernel_figures_add_to_json(&kernel->figures, json);
    return json;
}

Kernel *kernel_list_add_stored(KernelList *list, const json_t *json)
{
    return add_kernel(list, (Kernel){.name = decode_text(json, "name"),
                                     .source = decode_text(json, "source"),
                                     .sm = decode_text(json, "sm"),
                                     .figures = kernel_figures_from_json(json)});
}

json_t *kernel_to_json(const Kernel *kernel)
{
    json_t *json = kernel_to_stored_json(kernel);
    json_object_set_new(json, "launches",
                        kernel->launches == LAUNCHES_UNKNOWN ? json_null() : json_integer(kernel->launches));
    return json;
}

json_t *kernel_counts_to_json(const KernelCounts *counts)
{
    return json_pack("{sI sI sI sb sb}", "built", (json_int_t)counts->built, "ran", (json_int_t)counts->ran,
                     "not_run", (json_int_t)counts->not_run, "incomplete", counts->incomplete, "hashed",
                     counts->hashed);
}

KernelCounts kernel_counts_from_json(const json_t *json)
{
    return (KernelCounts){decode_integer(json, "built"), decode_integer(json, "ran"),
                          decode_integer(json, "not_run"), decode_boolean(json, "incomplete"),
                          decode_boolean(json, "hashed")};
}

static json_t *kernel_to_job_json(const Kernel *kernel)
{
    json_t *json = kernel_to_json(kernel);
    json_object_set_new(json, "symbol", encode_text(kernel->symbol));
    return json;
}

json_t *kernel_list_to_json(const KernelList *list)
{
    return list ? json_pack("{so sb}", "items", encode_list(list->kernels, (Encoder)kernel_to_job_json),
                            "incomplete", list->incomplete)
                : NULL;
}

KernelList *kernel_list_from_json(const json_t *json)
{
    if (!json_is_object(json))
        return NULL;
    KernelList *list = kernel_list_new();
    list->incomplete = decode_boolean(json, "incomplete");
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(json, "items"), i, item) {
        Kernel *kernel = kernel_list_add_stored(list, item);
        kernel->symbol = decode_text(item, "symbol");
        if (json_is_integer(json_object_get(item, "launches")))
            kernel->launches = decode_integer(item, "launches");
    }
    return list;
}
