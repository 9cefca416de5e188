#include "runners/shim/compile_inputs.h"

#include "runners/shim/device_code.h"
#include "runners/shim/path_state.h"
#include "runners/shim/shim.h"

#include <fcntl.h>
#include <limits.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

#define KERNEL_FOLDERS LIST("/proc", "/sys", "/dev")
/* Compilers size their heaps and thread pools by these, and seed temporary names. The key has the CPU. */
#define HARMLESS_KERNEL_FILES                                                                              \
    LIST("/dev/null", "/dev/urandom", "/dev/tty", "/sys/", "/proc/sys/", "/proc/cpuinfo", "/proc/meminfo", \
         "/proc/stat", "/proc/filesystems", "/proc/self/maps", "/proc/self/stat", "/proc/self/auxv",       \
         "/proc/self/cgroup")

typedef struct {
    const char *path;
    size_t hash; /* of the path */
    FileUse uses;
    PathState before; /* just before the first use */
} UsedPath;

/* A compile uses thousands of paths that begin alike, so their hashes are much faster to compare. */
static int compare_paths(const void *a, const void *b)
{
    const UsedPath *first = a, *second = b;
    return first->hash != second->hash ? (first->hash < second->hash ? -1 : 1)
                                       : strcmp(first->path, second->path);
}

static size_t hash_path(const char *path)
{
    size_t hash = 0;
    for (; *path; path++)
        hash = hash * 33 + (unsigned char)*path;
    return hash;
}

static bool is_in(const char *path, const char *const *folders)
{
    for (; *folders; folders++) {
        size_t length = strlen(*folders);
        if (strncmp(path, *folders, length) == 0 && (path[length] == '/' || !path[length]))
            return true;
    }
    return false;
}

/* Whether the path is in nvcc's TMPDIR, which is its own and starts empty, or among the shim's own copies. */
static bool is_private(const char *path)
{
    static const char *folders[4] = {WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_TMPDIR,
                                     WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_DEVICE_CODE};
    if (!folders[2] && !(folders[2] = realpath(folders[0], NULL)))
        folders[2] = folders[0];
    return is_in(path, folders);
}

static bool is_kernel_file(const char *path)
{
    return is_in(path, KERNEL_FOLDERS) && !starts_with(path, "/dev/shm/");
}

static bool is_time_zone(const char *path)
{
    const char *zone = getenv("TZ"), *folder = getenv("TZDIR");
    return strstr(path, "/zoneinfo/") || strcmp(path, "/etc/localtime") == 0 ||
           (folder && *folder && starts_with(path, folder)) ||
           (zone && strcmp(path, zone + (*zone == ':')) == 0);
}

/* To expand __DATE__, __TIME__ or __TIMESTAMP__, a preprocessor turns a time into a date. glibc then loads
 * the time zone, which gcc and clang have no other use for. NVIDIA's programs always load it, but they get
 * text that is already preprocessed. */
static bool expands_time_macro(pid_t process, const char *path)
{
    if (!is_time_zone(path))
        return false;
    char program[PATH_MAX] = "";
    return readlink(format("/proc/%d/exe", process), program, sizeof program - 1) < 0 ||
           starts_with(basename(program), "cc1") || strstr(basename(program), "clang");
}

static bool is_result(const CompilerCall *call, const char *path)
{
    return strcmp(path, path_state_shorten(call->output)) == 0 ||
           (call->dependencies && strcmp(path, path_state_shorten(call->dependencies)) == 0);
}

static UsedPath *find(const CompileInputs *inputs, const char *path)
{
    UsedPath **found =
        tfind(&(UsedPath){.path = path, .hash = hash_path(path)}, &inputs->used, compare_paths);
    return found ? *found : NULL;
}

static UsedPath *find_or_add(CompileInputs *inputs, const char *path)
{
    UsedPath *used = find(inputs, path);
    if (used)
        return used;
    if (!(used = malloc(sizeof *used)))
        die("memory");
    *used = (UsedPath){
        .path = format("%s", path), .hash = hash_path(path), .before = path_state_read(path, DETAIL_NONE)};
    if (!tsearch(used, &inputs->used, compare_paths))
        die("memory");
    return used;
}

void compile_inputs_add(void *context, pid_t process, FileUse use, const char *path)
{
    CompileInputs *inputs = context;
    inputs->unknown |= use == FILE_UNKNOWN || (use == FILE_READ && expands_time_macro(process, path));
    if (inputs->unknown || is_private(path))
        return;
    if (is_kernel_file(path)) {
        inputs->unknown = use != FILE_LOOK && !starts_with_one_of(path, HARMLESS_KERNEL_FILES);
        return;
    }
    UsedPath *used = find_or_add(inputs, path_state_shorten(path));
    /* What a compile reads back from a file that it wrote is no input. */
    if (!(used->uses & FILE_WRITE))
        used->uses |= use;
}

static bool is_read_only(const char *path)
{
    struct statvfs status;
    return statvfs(path, &status) == 0 && status.f_flag & ST_RDONLY;
}

/* A toolchain's programs and libraries are too large to hash for each compile. */
static bool is_installed_binary(const char *path)
{
    char start[8] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool binary =
        read(file, start, sizeof start - 1) > 0 && starts_with_one_of(start, LIST("\177ELF", "!<arch>"));
    close(file);
    return binary && is_read_only(path);
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_ctim.tv_sec == b->st_ctim.tv_sec &&
           a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

/* False if ccache could not read the path back. */
static bool print_for_make(FILE *rule, const char *path)
{
    fputc(' ', rule);
    for (const char *at = path; *at; at++) {
        if (strchr(" #$", *at))
            fputc(*at == '$' ? '$' : '\\', rule);
        fputc(*at, rule);
    }
    return !strpbrk(path, ":\\\t\n\v\f\r");
}

typedef struct {
    CompileInputs *inputs;
    FILE *files, *states;
} Summary;

static bool add_input(const Summary *summary, const UsedPath *used)
{
    const PathState *before = &used->before;
    PathState now = path_state_read(used->path, DETAIL_NONE);
    bool regular = S_ISREG(now.status.st_mode), opened = used->uses & (FILE_READ | FILE_RUN);
    if (strcmp(before->description, now.description) != 0 ||
        ((regular || used->uses & FILE_LIST) && !is_same_version(&before->status, &now.status)))
        return false;
    /* A device, a pipe or a socket can give anything. */
    if (opened && now.real_path &&
        (is_kernel_file(now.real_path) || !(regular || S_ISDIR(now.status.st_mode))))
        return false;
    /* A program of the project's own may depend on any variable, or on the clock. */
    if (used->uses & FILE_RUN && regular && !is_read_only(used->path))
        return false;

    PathDetail detail = used->uses & FILE_LIST                                 ? DETAIL_ENTRIES
                        : opened && regular && is_installed_binary(used->path) ? DETAIL_TIMES
                                                                               : DETAIL_NONE;
    if (detail != DETAIL_NONE)
        now = path_state_read(used->path, detail);
    fprintf(summary->states, "%c%s%c%s%c", detail, used->path, '\0', now.description, '\0');
    return !opened || !regular || detail == DETAIL_TIMES ||
           print_for_make(summary->files, path_state_make_absolute(used->path));
}

static bool add_path(const Summary *summary, const UsedPath *used)
{
    const CompilerCall *call = summary->inputs->call;
    bool existed = used->before.real_path;
    if (is_result(call, used->path))
        return !(existed && used->uses & FILE_READ);
    if (compiler_call_is_probe_file(call, used->path))
        return true;
    /* A hit would not write it, so it must be a temporary file. */
    if (used->uses & FILE_WRITE)
        return !existed && access(used->path, F_OK) != 0;
    return add_input(summary, used);
}

static void visit_path(const void *node, VISIT visit, void *context)
{
    const Summary *summary = context;
    if ((visit == postorder || visit == leaf) && !summary->inputs->unknown)
        summary->inputs->unknown = !add_path(summary, *(const UsedPath *const *)node);
}

static bool was_written(const CompileInputs *inputs, const char *path)
{
    const UsedPath *used = find(inputs, path_state_shorten(path));
    return used && used->uses & FILE_WRITE;
}

bool compile_inputs_finish(CompileInputs *inputs)
{
    Summary summary = {inputs, text_open(&inputs->files), text_open(&inputs->states)};
    fputs("entry:", summary.files);
    twalk_r(inputs->used, visit_path, &summary);
    fputc('\n', summary.files);
    fclose(summary.files);
    fclose(summary.states);
    const CompilerCall *call = inputs->call;
    return !inputs->unknown && was_written(inputs, call->output) &&
           (!call->dependencies || was_written(inputs, call->dependencies));
}

/* Each state is a PathDetail, the path, a NUL, the description and a NUL. */
bool compile_inputs_are_unchanged(Text states)
{
    const char *end = states.data + states.length;
    for (const char *at = states.data; at < end;) {
        const char *description = at + strlen(at) + 1;
        if (description >= end || strcmp(path_state_read(at + 1, *at).description, description) != 0)
            return false;
        at = description + strlen(description) + 1;
    }
    return true;
}
