#include "runners/shim/isolation.h"

#include "runners/shim/run_compiler.h"
#include "runners/shim/shim.h"

#include <fcntl.h>
#include <ftw.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <unistd.h>

/* How the temporary files of process 1 begin, in an empty folder. */
#define FIXED_TEMPORARY_NAME WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_TMPDIR "/tmpxft_00000001_00000000"

static char private_folder[] = "/dev/shm/heddle-XXXXXX";

static bool write_setting(const char *path, char *text)
{
    return text_write(path, (Text){text, strlen(text)});
}

/* AppArmor may allow the unshare and refuse what follows. This process then stays in a user namespace with no
 * mapped ids, which does not change the files that it can use. */
static bool enter_namespace(void)
{
    char *users = format("%1$d %1$d 1", (int)getuid()), *groups = format("%1$d %1$d 1", (int)getgid());
    return unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 && write_setting("/proc/self/setgroups", "deny") &&
           write_setting("/proc/self/uid_map", users) && write_setting("/proc/self/gid_map", groups);
}

bool isolation_uncover(const char *real, const char *covered)
{
    return enter_namespace() && mount(real, covered, NULL, MS_BIND, NULL) == 0;
}

static bool enter_private_temporary(void)
{
    return enter_namespace() &&
           mount("tmpfs", in_wrapper_dir(WRAPPER_DIR_TEMPORARY), "tmpfs", MS_NOSUID | MS_NODEV, NULL) == 0 &&
           mkdir(in_wrapper_dir(WRAPPER_DIR_TEMPORARY_FILES), 0700) == 0;
}

/* The library is not used with the sandbox off, where paths differ anyway. It is also not used with `nvcc
 * --run`, so that the project's program runs as it would without Heddle. */
static bool may_preload(char **arguments)
{
    return !getenv(WRAPPER_DIR_VARIABLE) && !dry_run_has_option(arguments, "run");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    return position->level > 0 ? remove(path) : 0;
}

static void empty_private_folder(void)
{
    nftw(private_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool open_private_folder(void)
{
    int folder = mkdtemp(private_folder) ? open(private_folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    return folder >= 0 && fcntl(folder, F_DUPFD, SHIM_TMPDIR_DESCRIPTOR) == SHIM_TMPDIR_DESCRIPTOR;
}

/* In a dry run the host compiler reads a temporary file. So a dry run shows that the library has an effect on
 * nvcc, and that no wrapper around the host compiler closes the folder's descriptor. */
static bool preload_works(char **arguments)
{
    DryRun trial = dry_run(arguments);
    empty_private_folder();
    return trial.whole && (strstr(trial.steps, FIXED_TEMPORARY_NAME) || !strstr(trial.steps, "tmpxft_"));
}

static void restore_variable(const char *name, const char *value)
{
    if (value)
        setenv(name, value, true);
    else
        unsetenv(name);
}

/* Whether a namespace alone is not enough. nvcc's threads race for process ids, and line tables hold the
 * times of headers, which a namespace does not change. */
static bool always_needs_preload(const DryRun *plan)
{
    return plan->threaded || strstr(plan->steps, " -generate-line-info ") ||
           strstr(plan->steps, " --debug_mode ");
}

/* The library counts processes, so that their ids match those of a call that has a namespace and no
 * library. */
static bool begin_preload(char **arguments, const DryRun *plan)
{
    const char *temporary = getenv("TMPDIR"), *libraries = getenv("LD_PRELOAD");
    setenv("TMPDIR", in_wrapper_dir(WRAPPER_DIR_TMPDIR), true);
    /* The cache's key covers LD_PRELOAD, so a compile in a plain namespace never gets a result that was made
     * with the library. */
    run_with_library(VIEW_PRELOAD);
    if (open_private_folder() && preload_works(arguments) &&
        (always_needs_preload(plan) || mkdir(PRELOAD_PROCESSES, 0700) == 0))
        return true;
    restore_variable("TMPDIR", temporary);
    restore_variable("LD_PRELOAD", libraries);
    isolation_end(ISOLATION_PRELOAD);
    return false;
}

Isolation isolation_begin(char **arguments, const DryRun *plan)
{
    if (!enter_private_temporary())
        return may_preload(arguments) && begin_preload(arguments, plan) ? ISOLATION_PRELOAD : ISOLATION_NONE;
    setenv("TMPDIR", in_wrapper_dir(WRAPPER_DIR_TMPDIR), true);
    if (always_needs_preload(plan) && may_preload(arguments))
        run_with_library(VIEW_PRELOAD);
    return ISOLATION_NAMESPACE;
}

void isolation_pin_time(Isolation isolation, const char *source)
{
    struct stat status;
    if (isolation == ISOLATION_NONE || stat(source, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    Text text = text_read(source);
    if (!text.data || strstr(text.data, "__TIMESTAMP__"))
        return;
    /* Different sources that are compiled at the same path must not get the same symbols. */
    unsigned hash = 0;
    for (size_t i = 0; i < text.length; i++)
        hash = hash * 31 + (unsigned char)text.data[i];
    struct timespec time = {.tv_sec = 1 + hash % 1000000000};
    char *copy = format("%s/" PRELOAD_SOURCE_COPY, in_wrapper_dir(WRAPPER_DIR_TMPDIR),
                        (unsigned long)status.st_dev, (unsigned long)status.st_ino);
    if (text_write(copy, text) && utimensat(AT_FDCWD, copy, (struct timespec[]){time, time}, 0) == 0 &&
        isolation == ISOLATION_NAMESPACE)
        mount(copy, source, NULL, MS_BIND, NULL);
}

void isolation_end(Isolation isolation)
{
    if (isolation != ISOLATION_PRELOAD)
        return;
    empty_private_folder();
    rmdir(private_folder);
}
