#include "runners/shim/callers.h"

#include "runners/shim/text.h"

#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_CALLERS 100
#define MAX_FILE_BYTES (256 * 1024)
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef enum {
    CALLER_OTHER,
    CALLER_BUILDS,
    CALLER_CONFIGURES,
    CALLER_TESTS,
    CALLER_IS_JOB, /* with the sandbox off, Heddle's own processes are in sight */
} Caller;

/* Files in /proc have no size. The text lasts until the next call. */
static Text read_proc(const char *process, const char *name)
{
    static char buffer[MAX_FILE_BYTES + 1];
    int file = open(format("/proc/%s/%s", process, name), O_RDONLY | O_CLOEXEC);
    ssize_t length = read(file, buffer, MAX_FILE_BYTES);
    close(file);
    Text text = {buffer, length > 0 ? length : 0};
    buffer[text.length] = '\0';
    return text;
}

/* getppid would not do: in a pid namespace of nvcc's, its numbers are not those of /proc. */
static char *parent_of(const char *process)
{
    const char *after_name = strrchr(read_proc(process, "stat").data, ')');
    char *parent = NULL;
    return after_name && sscanf(after_name, ") %*c %m[0-9]", &parent) == 1 ? parent : NULL;
}

static char **command_of(const char *process)
{
    Text line = read_proc(process, "cmdline");
    char **words = calloc(line.length + 2, sizeof *words);
    size_t count = 0;
    for (size_t at = 0; at < line.length; at += strlen(line.data + at) + 1)
        words[count++] = line.data + at;
    return words;
}

/* `python3 -m lit` and `sh ./configure` are commands of lit and configure. */
static char **skip_interpreter(char **command)
{
    const char *name = basename(*command);
    if (!starts_with(name, "python") && !is_one_of(name, WORDS("sh", "bash", "dash")))
        return command;
    do
        command++;
    while (*command && **command == '-' && strcmp(*command, "-c") != 0);
    return command;
}

static Caller classify_cmake(char **arguments)
{
    if (*arguments && is_one_of(*arguments, WORDS("--build", "--workflow", "--install")))
        return CALLER_BUILDS;
    for (; *arguments; arguments++)
        if (strcmp(*arguments, "-E") == 0 || starts_with(*arguments, "-P"))
            return CALLER_OTHER;
    return CALLER_CONFIGURES;
}

/* A dashboard client, such as `ctest -S` or `ctest -T Build`, builds the project too. While it does, it has
 * the build's log open. */
static bool ctest_is_building(const char *process)
{
    glob_t links = {0};
    glob(format("/proc/%s/fd/*", process), GLOB_NOSORT, NULL, &links);
    bool found = false;
    for (size_t i = 0; i < links.gl_pathc && !found; i++) {
        char path[PATH_MAX] = "";
        found = readlink(links.gl_pathv[i], path, sizeof path - 1) > 0 &&
                strstr(path, "/Testing/Temporary/LastBuild");
    }
    globfree(&links);
    return found;
}

static Caller classify(const char *process)
{
    char **command = command_of(process);
    if (!*command || !*(command = skip_interpreter(command)))
        return CALLER_OTHER;
    const char *name = basename(*command), *first = command[1] ? command[1] : "";
    if (is_one_of(first, WORDS("_job", "_nursery")))
        return CALLER_IS_JOB;
    if (is_one_of(name, WORDS("cmake", "cmake3")))
        return classify_cmake(command + 1);
    bool is_meson = is_one_of(name, WORDS("meson", "meson.py"));
    if (is_one_of(name, WORDS("ctest", "ctest3")))
        return ctest_is_building(process) ? CALLER_BUILDS : CALLER_TESTS;
    if (is_one_of(name, WORDS("lit", "lit.py", "llvm-lit")) || (is_meson && strcmp(first, "test") == 0))
        return CALLER_TESTS;
    return strcmp(name, "configure") == 0 || (is_meson && strcmp(first, "setup") == 0) ? CALLER_CONFIGURES
                                                                                       : CALLER_OTHER;
}

/* A configure step may build a dependency with `cmake --build`, so the nearer of the two decides. A test that
 * expects a compile to fail runs `cmake --build` too, so a test runner counts at any distance. */
const char *callers_find_purpose(void)
{
    const char *purpose = "build", *process = "self";
    bool builds = false;
    for (int i = 0; i < MAX_CALLERS && (process = parent_of(process)); i++) {
        Caller caller = classify(process);
        if (caller == CALLER_IS_JOB)
            break;
        if (caller == CALLER_CONFIGURES && !builds)
            return "configure";
        builds |= caller == CALLER_BUILDS;
        purpose = caller == CALLER_TESTS ? "test" : purpose;
    }
    return purpose;
}
