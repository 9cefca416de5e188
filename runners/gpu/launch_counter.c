#include "runners/gpu/launch_counter.h"

#include "matrix/model/each.h"
#include "runners/gpu/audit_library/counts_file.h"
#include "runners/sandbox/process_tree.h"
#include "runners/system/fs.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <stdio.h>
#include <unistd.h>

/* A step can write any number into the file. No sum of counts that are cut to this can overflow. */
#define MAX_COUNT ((guint64)1 << 40)
#define SPARE_ENTRIES 16384

typedef struct {
    guint64 hash;
    const Kernel *kernel;
} BuiltKernel;

struct LaunchCounter {
    char *path, *library_inside;
    int file;
    gint64 build_start;
    GArray *built;        /* BuiltKernel, one for each symbol, in the order of the file's entries */
    GHashTable *counting; /* the ids of processes that have both the driver and the file */
    char *unobserved_program;
};

static int compare_hashes(gconstpointer first, gconstpointer second)
{
    const BuiltKernel *a = first, *b = second;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

static GArray *list_built(const KernelList *kernels)
{
    GArray *built = g_array_new(FALSE, FALSE, sizeof(BuiltKernel));
    if (!kernels)
        return built;
    g_autoptr(GHashTable) symbols = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Kernel, kernel, kernels->kernels)
        if (g_hash_table_add(symbols, kernel->symbol))
            g_array_append_vals(built, &(BuiltKernel){counts_hash_name(kernel->symbol), kernel}, 1);
    g_array_sort(built, compare_hashes);
    return built;
}

static gboolean write_library(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, AUDIT_LIBRARY_NAME, NULL);
    g_autoptr(GBytes) library = g_resources_lookup_data("/heddle/build/audit.so", 0, error);
    return library &&
           g_file_set_contents_full(path, g_bytes_get_data(library, NULL), (gssize)g_bytes_get_size(library),
                                    G_FILE_SET_CONTENTS_NONE, 0755, error);
}

LaunchCounter *launch_counter_new(Sandbox *sandbox, const char *folder, const char *folder_inside,
                                  const KernelList *kernels, gint64 build_start, GError **error)
{
    g_autoptr(LaunchCounter) counter = g_new(LaunchCounter, 1);
    *counter = (LaunchCounter){
        .path = g_build_filename(folder, COUNTS_FILE_NAME, NULL),
        .library_inside = g_build_filename(folder_inside, AUDIT_LIBRARY_NAME, NULL),
        .build_start = build_start,
        .built = list_built(kernels),
        .counting = g_hash_table_new(NULL, NULL),
    };
    counter->file = open(counter->path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (counter->file < 0) {
        fs_fail(error, "write", counter->path);
        return NULL;
    }
    g_autofree char *inside = g_build_filename(folder_inside, COUNTS_FILE_NAME, NULL);
    sandbox_mount(sandbox, MOUNT_WRITABLE, counter->path, inside);
    return write_library(folder, error) ? g_steal_pointer(&counter) : NULL;
}

void launch_counter_free(LaunchCounter *counter)
{
    if (counter->file >= 0)
        close(counter->file);
    g_free(counter->path);
    g_free(counter->library_inside);
    g_array_unref(counter->built);
    g_hash_table_unref(counter->counting);
    g_free(counter->unobserved_program);
    g_free(counter);
}

const char *launch_counter_library(const LaunchCounter *counter)
{
    return counter->library_inside;
}

static gsize file_bytes(const LaunchCounter *counter)
{
    return sizeof(CountsFile) +
           (KERNEL_FIRST_BUILT + counter->built->len + SPARE_ENTRIES) * sizeof(CountsEntry);
}

/* Every byte is written, because a program that stores into a hole on a full disk gets SIGBUS. */
gboolean launch_counter_reset(LaunchCounter *counter, GError **error)
{
    g_hash_table_remove_all(counter->counting);
    g_clear_pointer(&counter->unobserved_program, g_free);
    gsize bytes = file_bytes(counter);
    g_autofree CountsFile *file = g_malloc0(bytes);
    file->build_start = counter->build_start;
    file->spare_entries = SPARE_ENTRIES;
    for (guint i = 0; i < counter->built->len; i++)
        file->entries[KERNEL_FIRST_BUILT + i].name_hash = g_array_index(counter->built, BuiltKernel, i).hash;
    return (ftruncate(counter->file, (off_t)bytes) == 0 &&
            pwrite(counter->file, file, bytes, 0) == (gssize)bytes) ||
           fs_fail(error, "write", counter->path);
}

typedef struct {
    gboolean driver, counts;
    gboolean stack; /* it comes after the libraries, so the list was not cut short by an exit or an exec */
} Mappings;

static Mappings read_mappings(int pid)
{
    Mappings found = {0};
    g_autofree char *path = g_strdup_printf("/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");
    if (!maps)
        return found;
    g_autofree char *line = NULL;
    for (size_t size = 0; getline(&line, &size, maps) > 0;) {
        const char *name = strrchr(line, '/');
        found.driver |= name && g_str_has_prefix(name, "/libcuda.so");
        found.counts |= name && g_str_has_prefix(name, "/" COUNTS_FILE_NAME);
        found.stack |= !name && g_str_has_suffix(line, "[stack]\n");
    }
    fclose(maps);
    return found;
}

static void check_process(int pid, const char *name, gpointer context)
{
    LaunchCounter *counter = context;
    if (counter->unobserved_program || g_hash_table_contains(counter->counting, GINT_TO_POINTER(pid)))
        return;
    Mappings found = read_mappings(pid);
    if (found.driver && found.counts)
        g_hash_table_add(counter->counting, GINT_TO_POINTER(pid));
    else if (found.driver && found.stack)
        counter->unobserved_program =
            g_strcanon(g_strdup(name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._+-", '?');
}

void launch_counter_check_processes(LaunchCounter *counter)
{
    if (!counter->unobserved_program)
        process_tree_visit(check_process, counter);
}

static const Kernel *find_built(const LaunchCounter *counter, KernelId id)
{
    return id >= KERNEL_FIRST_BUILT && id - KERNEL_FIRST_BUILT < counter->built->len
               ? g_array_index(counter->built, BuiltKernel, id - KERNEL_FIRST_BUILT).kernel
               : NULL;
}

static Refusal read_refusal(const LaunchCounter *counter, const CountsFile *file)
{
    g_autofree char *name = g_strndup(file->error_name, sizeof file->error_name);
    const Kernel *kernel = find_built(counter, file->refused_kernel);
    gboolean is_name = g_regex_match_simple("\\ACUDA_ERROR_[A-Z0-9_]+\\z", name, G_REGEX_RAW, 0);
    return (Refusal){(int)file->error, is_name ? g_steal_pointer(&name) : NULL,
                     kernel ? g_strdup(kernel->name) : NULL};
}

static gint64 read_launches(const CountsFile *file, KernelId id)
{
    return (gint64)MIN(file->entries[id].launches, MAX_COUNT);
}

static void add_launches(gint64 *sum, gint64 launches)
{
    *sum = MIN(*sum + launches, (gint64)MAX_COUNT);
}

/* `kernel` is NULL for one that the cell did not build. */
static void count_kernel(LaunchCounts *counts, GHashTable *by_symbol, const Kernel *kernel, gint64 launches)
{
    add_launches(kernel ? &counts->of_built_kernels : &counts->of_other_kernels, launches);
    if (kernel && launches)
        g_hash_table_insert(by_symbol, kernel->symbol, g_memdup2(&launches, sizeof launches));
}

static void count_spare_entries(const LaunchCounter *counter, const CountsFile *file,
                                const KernelList *of_step, LaunchCounts *counts, GHashTable *by_symbol)
{
    g_autoptr(GArray) compiled = list_built(of_step);
    KernelId first = KERNEL_FIRST_BUILT + counter->built->len;
    for (KernelId id = first; id < first + SPARE_ENTRIES; id++) {
        guint at;
        gboolean found = g_array_binary_search(compiled, &(BuiltKernel){file->entries[id].name_hash, NULL},
                                               compare_hashes, &at);
        count_kernel(counts, by_symbol, found ? g_array_index(compiled, BuiltKernel, at).kernel : NULL,
                     read_launches(file, id));
    }
    /* A kernel that got no entry may be one that the step compiled. */
    add_launches(compiled->len > 0 ? &counts->of_unknown_kernels : &counts->of_other_kernels,
                 read_launches(file, KERNEL_OTHER));
}

GHashTable *launch_counter_read(const LaunchCounter *counter, const KernelList *of_step, LaunchCounts *counts)
{
    GHashTable *by_symbol = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    counts->unobserved_program = g_strdup(counter->unobserved_program);
    gsize bytes = file_bytes(counter);
    g_autofree CountsFile *file = g_malloc(bytes);
    if (pread(counter->file, file, bytes, 0) != (gssize)bytes) {
        counts->incomplete = TRUE;
        return by_symbol;
    }
    counts->used_memory = file->used != 0;
    counts->incomplete = file->incomplete != 0;
    counts->refused = (gint64)MIN(file->refused, MAX_COUNT);
    if (counts->refused)
        counts->refusal = read_refusal(counter, file);
    counts->of_unknown_kernels = read_launches(file, KERNEL_UNKNOWN);
    counts->of_other_kernels = read_launches(file, KERNEL_PREBUILT);
    for (KernelId id = KERNEL_FIRST_BUILT; find_built(counter, id); id++)
        count_kernel(counts, by_symbol, find_built(counter, id), read_launches(file, id));
    count_spare_entries(counter, file, of_step, counts, by_symbol);
    return by_symbol;
}
