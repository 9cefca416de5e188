#include "runners/shim/dry_run.h"

#include "runners/shim/shim.h"
#include "runners/shim/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define FLAGS_BEFORE "NVCC_PREPEND_FLAGS"
#define FLAGS_AFTER "NVCC_APPEND_FLAGS"
#define ONE_THREAD "--threads=1"
/* Each step that runs in a thread has its output sent to files. */
#define SIGN_OF_THREADS "_stdout 2>"

static const char *flags_in(const char *variable)
{
    const char *flags = getenv(variable);
    return flags ? flags : "";
}

/* The last --threads option counts. That is the one in NVCC_APPEND_FLAGS, but toolkits before 11.5 do not
 * read that variable, so add an argument too. */
static char **in_one_thread(char **arguments)
{
    setenv(FLAGS_AFTER, format("%s " ONE_THREAD, flags_in(FLAGS_AFTER)), true);
    return words_insert(arguments, words_count(arguments), ONE_THREAD);
}

static char *ask(const char *program, char *option, char **arguments, bool one_thread, bool *whole)
{
    int channel[2];
    pid_t child;
    if (pipe2(channel, O_CLOEXEC) < 0 || (child = fork()) < 0)
        die("a new process");
    if (child == 0) {
        int nothing = open("/dev/null", O_RDWR);
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
        dup2(channel[1], STDERR_FILENO);
        execv(program, words_insert(one_thread ? in_one_thread(arguments) : arguments, 1, option));
        die(program);
    }
    close(channel[1]);
    Text text;
    FILE *copy = text_open(&text);
    char buffer[8192];
    for (ssize_t length; (length = read(channel[0], buffer, sizeof buffer)) > 0;)
        fwrite(buffer, 1, length, copy);
    fclose(copy);
    close(channel[0]);
    int status;
    *whole = waitpid(child, &status, 0) == child && status == 0;
    return text.data;
}

/* With --threads, nvcc lists the steps in any order, and older toolkits stop after the first few. So such a
 * call is repeated with one thread. */
DryRun dry_run(char **arguments)
{
    DryRun run;
    const char *nvcc = in_wrapper_dir(WRAPPER_DIR_REAL_NVCC);
    run.steps = ask(nvcc, "--dryrun", arguments, false, &run.whole);
    run.threaded = strstr(run.steps, SIGN_OF_THREADS);
    if (run.threaded)
        run.steps = ask(nvcc, "--dryrun", arguments, true, &run.whole);
    return run;
}

char *dry_run_of_clang(const char *program, char **arguments)
{
    bool whole;
    return ask(program, "-###", words_insert(arguments, 1, "-v"), false, &whole);
}

bool dry_run_has_option(char **arguments, const char *name)
{
    const char *option = format("--%s", name);
    while (*++arguments)
        if (strcmp(*arguments, option) == 0 || strcmp(*arguments, option + 1) == 0)
            return true;
    return strstr(flags_in(FLAGS_BEFORE), option + 1) || strstr(flags_in(FLAGS_AFTER), option + 1);
}
