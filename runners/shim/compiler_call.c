#include "runners/shim/compiler_call.h"

#include "runners/shim/shim.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

#define SOURCE_ENDINGS LIST(".cu", ".c", ".cc", ".cpp", ".cxx", ".c++", ".C")
#define MAKES_OBJECT LIST("-c", "--compile", "-dc", "--device-c", "-dw", "--device-w")
#define MAKES_DEVICE_CODE                                                                   \
    LIST("-ptx", "--ptx", "-cubin", "--cubin", "-fatbin", "--fatbin", "--cuda-device-only", \
         "--offload-device-only")
#define COMPILES_NOTHING \
    LIST("-E", "--preprocess", "-M", "-MM", "--generate-dependencies", "--generate-nonsystem-dependencies")
#define LISTS_ALL LIST("-MD", "--generate-dependencies-with-compile")
#define LISTS_SOME LIST("-MMD", "--generate-nonsystem-dependencies-with-compile")
#define TAKES_NO_SOURCE                                                                               \
    LIST("-MT", "-MQ", "--dependency-target-name", "-include", "--pre-include", "-imacros", "-ccbin", \
         "--compiler-bindir", "-optf", "--options-file")
#define LANGUAGES LIST("c", "c++", "cu", "cuda")

/* These two compiles take most of CMake's configure step. CMake only reads strings from their output. So a
 * cached output may come from a folder with another name, and may lack the files that --keep leaves next to
 * it. */
#define CMAKE_ID_SOURCE "CMakeCUDACompilerId.cu"
#define CMAKE_ABI_SOURCE "CMakeCUDACompilerABI.cu"

/* Options that run foreign code, report times, move the output, or make the result depend on the times of
 * files or on the machine's cards. An option that only reads or writes more files needs no entry, since the
 * shim observes that. */
static const char *const UNCACHEABLE[] = {
    "-Xclang",
    "-wrapper",
    "-fplugin",
    "-fpass-plugin",
    "-fmodule",
    "-include-pch",
    "-odir",
    "--output-directory",
    "-time",
    "--time",
    "-ftime-report",
    "--cuda-gpu-arch=native",
    "--offload-arch=native",
    "--offload=",
    "-fopenmp-targets",
    NULL,
};

/* Reads "-o FILE", "-o=FILE" and, if `joined` is set, "-oFILE". Moves `argument` past the value. */
static bool take_value(char ***argument, const char *const *names, bool joined, const char **value)
{
    const char *word = **argument;
    for (; *names; names++) {
        if (!starts_with(word, *names))
            continue;
        const char *rest = word + strlen(*names);
        if (!*rest && (*argument)[1])
            *value = *++*argument;
        else if (*rest && (joined || *rest == '='))
            *value = rest + !joined;
        else
            continue;
        return true;
    }
    return false;
}

static char *with_ending(const char *path, const char *ending)
{
    const char *dot = strrchr(basename(path), '.');
    return format("%.*s%s", dot ? (int)(dot - path) : (int)strlen(path), path, ending);
}

static void blank_after(char *text, const char *prefix, size_t count)
{
    while ((text = strstr(text, prefix))) {
        text += strlen(prefix);
        memset(text, '0', strnlen(text, count));
    }
}

static bool has_source(const CompilerCall *call, const char *name)
{
    return call->source && strcmp(basename(call->source), name) == 0;
}

char *compiler_call_blank_random_names(const CompilerCall *call, const char *text)
{
    char *copy = format("%s", text);
    blank_after(copy, "tmpxft_", 8);
    if (has_source(call, CMAKE_ABI_SOURCE)) {
        blank_after(copy, "cmTC_", 5);
        blank_after(copy, "TryCompile-", 6);
    }
    return copy;
}

/* The first probe keeps its intermediate files in tmp/. The second has its options in a folder with a random
 * name, and the dry run covers those. */
bool compiler_call_is_probe_file(const CompilerCall *call, const char *path)
{
    return (has_source(call, CMAKE_ID_SOURCE) && starts_with(path, "tmp/")) ||
           (has_source(call, CMAKE_ABI_SOURCE) && starts_with(path, "CMakeFiles/cmTC_"));
}

static char **split_words(char **arguments, const char *dry_run)
{
    size_t count = words_count(arguments);
    char **words = calloc(count + strlen(dry_run) / 2 + 2, sizeof *words);
    memcpy(words, arguments, count * sizeof *words);
    for (char *word = strtok(format("%s", dry_run), " \n\""); word; word = strtok(NULL, " \n\""))
        words[count++] = word;
    return words;
}

/* Whether nvcc uses the cell's own host compiler. The cell's lock covers no other compiler. */
static bool has_own_host(const char *dry_run)
{
    if (strstr(dry_run, "\n#$ \"" WRAPPER_DIR_MOUNT "/bin\"/"))
        return true;
    static const char *const BARE[] = {"gcc", "g++", "cc", "c++", "clang", "clang++", NULL};
    const char *const *name = BARE;
    while (*name && !strstr(dry_run, format("\n#$ %s ", *name)))
        name++;
    const char *path = strstr(dry_run, "\n#$ PATH=");
    if (!*name || !path)
        return false;
    path += strlen("\n#$ PATH=");
    char *folders = strndup(path, strcspn(path, "\n"));
    for (char *folder = strtok(folders, ":"); folder; folder = strtok(NULL, ":"))
        if (access(format("%s/%s", folder, *name), X_OK) == 0)
            return strcmp(folder, WRAPPER_DIR_MOUNT "/bin") == 0;
    return false;
}

/* The dry run also shows options that came through an options file or the environment. With --keep, the
 * preprocessed files have no temporary name. */
static bool dry_run_matches_arguments(const CompilerCall *call)
{
    return (strstr(call->dry_run, "tmpxft_") || !strstr(call->dry_run, " -E ") ||
            has_source(call, CMAKE_ID_SOURCE)) &&
           !strstr(call->dry_run, " -M") &&
           !call->dependencies == !strstr(call->dry_run, "-- Filter Dependencies --") &&
           has_own_host(call->dry_run);
}

static bool is_file(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* An output that is a link cannot be cached: some compilers write through a link and some replace it. */
static bool is_plain_output(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_nlink == 1);
}

/* What the arguments ask for, besides what a CompilerCall holds. */
typedef struct {
    int sources, other_files, outputs;
    const char *other_file, *language;
    bool object, device_code, preprocesses, lists, shapes_list;
} ParsedArguments;

static ParsedArguments read_arguments(CompilerCall *call, bool host)
{
    ParsedArguments parsed = {0};
    for (char **argument = call->arguments + 1; *argument; argument++) {
        const char *word = *argument, *dot = strrchr(word, '.'), *ignored;
        parsed.shapes_list |= starts_with(word, "-M");
        if (take_value(&argument, LIST("--output-file", "--output", "-o"), host, &call->output)) {
            parsed.outputs++;
            continue;
        }
        if (take_value(&argument, LIST("--dependency-output", "-MF"), host, &call->dependencies) ||
            take_value(&argument, LIST("--x", "-x"), host, &parsed.language) ||
            take_value(&argument, TAKES_NO_SOURCE, false, &ignored))
            continue;
        parsed.preprocesses |= is_one_of(word, COMPILES_NOTHING);
        parsed.object |= is_one_of(word, MAKES_OBJECT);
        parsed.device_code |= is_one_of(word, MAKES_DEVICE_CODE);
        parsed.lists |= is_one_of(word, LISTS_ALL) || is_one_of(word, LISTS_SOME);
        if (*word != '-' && dot && is_one_of(dot, SOURCE_ENDINGS)) {
            call->source = word;
            parsed.sources++;
        } else if (*word != '-' && is_file(word)) {
            parsed.other_file = word;
            parsed.other_files++;
        }
    }
    if (parsed.language && parsed.sources == 0 && parsed.other_files == 1) {
        call->source = parsed.other_file;
        parsed.sources = 1;
        parsed.other_files = 0;
    }
    return parsed;
}

/* With no -o, each further file gets an object of its own. */
static bool makes_one_file(const CompilerCall *call, const ParsedArguments *parsed)
{
    return parsed->sources == 1 && (parsed->device_code ? call->output != NULL : parsed->object) &&
           (parsed->outputs == 1 || parsed->outputs + parsed->other_files == 0) &&
           (parsed->lists || !(call->dependencies || parsed->shapes_list));
}

CompilerCall compiler_call_read(char **arguments, const char *dry_run)
{
    CompilerCall call = {.arguments = arguments, .dry_run = dry_run ? dry_run : ""};
    ParsedArguments parsed = read_arguments(&call, !dry_run);
    if (parsed.preprocesses)
        return (CompilerCall){.arguments = arguments};
    if (!parsed.object && !call.output && has_source(&call, CMAKE_ID_SOURCE)) {
        parsed.object = true;
        call.output = "a.out";
    }
    if (!makes_one_file(&call, &parsed) || (parsed.language && !is_one_of(parsed.language, LANGUAGES)))
        return call;

    call.output = call.output ? call.output : with_ending(basename(call.source), ".o");
    if (parsed.lists && !call.dependencies)
        call.dependencies = with_ending(call.output, ".d");
    call.words = split_words(arguments, call.dry_run);
    call.cacheable = !getenv("DEPENDENCIES_OUTPUT") && !getenv("SUNPRO_DEPENDENCIES") &&
                     is_plain_output(call.output) && (!dry_run || dry_run_matches_arguments(&call));
    for (char **word = call.words; *word; word++)
        call.cacheable &= !starts_with_one_of(*word, UNCACHEABLE);
    return call;
}
