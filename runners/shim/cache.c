#include "runners/shim/cache.h"

#include "runners/shim/compile_inputs.h"
#include "runners/shim/second_ptxas.h"
#include "runners/shim/shim.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* The shim asks ccache to compile key.c, which holds the key, into `entry`, which holds the parts below. The
 * compiler is a fake that only moves a new entry and its list of files into place. If there is no new entry,
 * the command is only a look-up. */
static char *const CCACHE_COMMAND[] = {"ccache", (WRAPPER_DIR_MOUNT "/" WRAPPER_DIR_FAKE_COMPILER),
                                       "-c",     "key.c",
                                       "-o",     "entry",
                                       "-MD",    "-MF",
                                       "files",  NULL};

typedef enum {
    PART_STATES,
    PART_PEAK_MEMORY,
    PART_CPU_TIME,
    PART_PTXAS_REPORT,
    PART_STDOUT,
    PART_STDERR,
    PART_DEPENDENCIES,
    PART_OUTPUT,
    PART_COUNT,
} EntryPart;

/* What compilers read from their environment, beyond what shows in a dry run. */
static const char *const VARIABLES[] = {"CPATH=",
                                        "C_INCLUDE_PATH=",
                                        "CPLUS_INCLUDE_PATH=",
                                        "COMPILER_PATH=",
                                        "LIBRARY_PATH=",
                                        "GCC_",
                                        "CCC_",
                                        "CLANG_",
                                        "NVVM_",
                                        "PATH=",
                                        "PWD=",
                                        "LD_",
                                        "LANG",
                                        "LC_",
                                        "TZ",
                                        NULL};

bool cache_is_on(void)
{
    return access(in_wrapper_dir(WRAPPER_DIR_CACHE_KEY), R_OK) == 0;
}

static bool write_key(const char *scratch, const char *program, const CompilerCall *call)
{
    Text text;
    FILE *key = text_open(&text);
    Set variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (starts_with_one_of(*variable, VARIABLES))
            set_add(&variables, *variable);
    fprintf(key, "%s\n%s\n%s\n%s\n%s\n", text_read(in_wrapper_dir(WRAPPER_DIR_CACHE_KEY)).data, program,
            getcwd(NULL, 0), set_to_text(&variables).data, call->dry_run);
    for (char **argument = call->arguments; *argument; argument++)
        fprintf(key, "%zu %s\n", strlen(*argument), *argument);
    fclose(key);
    text.data = compiler_call_blank_random_names(call, text.data);
    return text_write(format("%s/key.c", scratch), text);
}

static char *scope_folder(int number)
{
    return in_wrapper_dir(number ? format(WRAPPER_DIR_EXTRA_CACHE, number) : WRAPPER_DIR_CACHE);
}

static bool ask_ccache(const char *scratch, const char *folder, bool replace)
{
    pid_t child = fork();
    if (child == 0) {
        int nothing = open("/dev/null", O_RDWR);
        for (int file = 0; file < 3; file++)
            dup2(nothing, file);
        char **environment =
            (char *[]){format("CCACHE_CONFIGPATH=%s", in_wrapper_dir(WRAPPER_DIR_CCACHE_SETTINGS)),
                       format("CCACHE_DIR=%s", folder),
                       "HOME=/tmp",
                       format("CCACHE_TEMPDIR=%s", scratch),
                       replace ? "CCACHE_RECACHE=1" : NULL,
                       NULL};
        if (access(folder, W_OK) != 0)
            environment =
                words_insert(words_insert(environment, 0, "CCACHE_READONLY=1"), 0, "CCACHE_NOSTATS=1");
        if (chdir(scratch) == 0)
            execve(in_wrapper_dir(WRAPPER_DIR_CCACHE), CCACHE_COMMAND, environment);
        _exit(1);
    }
    int status;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static bool unpack(Text entry, Text *parts)
{
    size_t at = 0;
    for (EntryPart i = 0; i < PART_COUNT; i++) {
        if (entry.length - at < sizeof parts[i].length)
            return false;
        memcpy(&parts[i].length, entry.data + at, sizeof parts[i].length);
        at += sizeof parts[i].length;
        if (entry.length - at <= parts[i].length)
            return false;
        parts[i].data = entry.data + at;
        at += parts[i].length;
        if (entry.data[at++] != '\0')
            return false;
    }
    return true;
}

static bool pack(const char *path, const Text *parts)
{
    FILE *entry = fopen(path, "we");
    if (!entry)
        return false;
    for (EntryPart i = 0; i < PART_COUNT; i++) {
        fwrite(&parts[i].length, sizeof parts[i].length, 1, entry);
        fwrite(parts[i].data, 1, parts[i].length + 1, entry);
    }
    bool whole = !ferror(entry);
    return fclose(entry) == 0 && whole;
}

static bool is_refresh(void)
{
    return access(in_wrapper_dir(WRAPPER_DIR_REFRESH), F_OK) == 0;
}

/* Sets `outdated` if the first scope has an entry that is no longer valid. */
static bool look_up(const char *scratch, Text *parts, bool *outdated)
{
    const char *entry = format("%s/entry", scratch);
    for (int number = 0; access(scope_folder(number), F_OK) == 0; number++) {
        if (!ask_ccache(scratch, scope_folder(number), false))
            continue;
        if (unpack(text_read(entry), parts) && compile_inputs_are_unchanged(parts[PART_STATES]))
            return true;
        *outdated |= number == 0;
        unlink(entry);
    }
    return false;
}

static bool restore(const char *scratch, const CompilerCall *call, CompilerRun *run, bool *outdated)
{
    Text parts[PART_COUNT];
    if (!look_up(scratch, parts, outdated) || !second_ptxas_restore(parts[PART_PTXAS_REPORT]) ||
        (call->dependencies && !text_write(call->dependencies, parts[PART_DEPENDENCIES])) ||
        !text_write(call->output, parts[PART_OUTPUT]))
        return false;
    run_despite_closed_output();
    fwrite(parts[PART_STDOUT].data, 1, parts[PART_STDOUT].length, stdout);
    fflush(stdout);
    fwrite(parts[PART_STDERR].data, 1, parts[PART_STDERR].length, stderr);
    *run = (CompilerRun){.peak_memory = strtol(parts[PART_PEAK_MEMORY].data, NULL, 10),
                         .cpu_ms = strtol(parts[PART_CPU_TIME].data, NULL, 10)};
    return true;
}

static void store(const char *scratch, const CompileInputs *inputs, const CompilerRun *run, bool replace)
{
    const CompilerCall *call = inputs->call;
    char *peak = format("%ld", run->peak_memory), *cpu_time = format("%ld", run->cpu_ms);
    Text parts[] = {
        [PART_STATES] = inputs->states,
        [PART_PEAK_MEMORY] = {peak, strlen(peak)},
        [PART_CPU_TIME] = {cpu_time, strlen(cpu_time)},
        [PART_PTXAS_REPORT] = second_ptxas_run(),
        [PART_STDOUT] = run->printed[0],
        [PART_STDERR] = run->printed[1],
        [PART_DEPENDENCIES] = call->dependencies ? text_read(call->dependencies) : (Text){"", 0},
        [PART_OUTPUT] = text_read(call->output),
    };
    if (parts[PART_DEPENDENCIES].data && parts[PART_OUTPUT].data &&
        pack(format("%s/entry.new", scratch), parts) &&
        text_write(format("%s/files.new", scratch), inputs->files))
        ask_ccache(scratch, scope_folder(0), replace);
}

static CompilerRun compile_and_store(const char *scratch, const char *program, const CompilerCall *call,
                                     bool replace, CacheResult *result)
{
    if (access(scope_folder(0), W_OK) != 0)
        return run_compiler(program, call->arguments);
    CompileInputs inputs = {.call = call};
    FileObserver observer = {.handle = compile_inputs_add, .context = &inputs};
    CompilerRun run = run_compiler_observed(program, call->arguments, &observer);
    if (run.status != 0)
        return run;
    if (run.printed[0].length + run.printed[1].length <= MAX_CAPTURE_BYTES && compile_inputs_finish(&inputs))
        store(scratch, &inputs, &run, replace);
    else
        *result = CACHE_UNCACHEABLE;
    return run;
}

static void remove_scratch(const char *scratch)
{
    DIR *files = opendir(scratch);
    for (const struct dirent *file; files && (file = readdir(files));)
        unlinkat(dirfd(files), file->d_name, 0);
    if (files)
        closedir(files);
    rmdir(scratch);
}

CompilerRun cache_compile(const char *program, const CompilerCall *call, CacheResult *result)
{
    *result = CACHE_MISS;
    char scratch[] = "/dev/shm/heddle-XXXXXX";
    if (!mkdtemp(scratch) || !write_key(scratch, program, call))
        return run_compiler(program, call->arguments);
    CompilerRun run;
    /* Replace only when needed. Told to replace a result, newer versions of ccache also forget the results
     * for other contents of the same files. */
    bool replace = is_refresh();
    if (!replace && restore(scratch, call, &run, &replace))
        *result = CACHE_HIT;
    else
        run = compile_and_store(scratch, program, call, replace, result);
    remove_scratch(scratch);
    return run;
}
