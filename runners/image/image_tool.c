#include "runners/image/image_tool.h"

#include "matrix/model/error.h"
#include "matrix/model/text.h"
#include "runners/system/fs.h"
#include "runners/system/proxy_variables.h"
#include "runners/system/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define WATCH_MS 100
#define KEPT_BYTES 8192
#define MAX_MESSAGE_BYTES 600

/* skopeo and umoci exit with 1 whatever went wrong. These are the error codes of the OCI distribution
 * specification, HTTP's statuses and Go's names for errno, as they print them. The first match decides. */
static const struct {
    ToolFailure failure;
    const char *pattern;
} FAILURES[] = {
    {TOOL_DISK_FULL, "(no space left on device|disk quota exceeded)"},
    {TOOL_WRONG_DIGEST,
     "(?i)(digest did not match|digest mismatch|does not match (provided manifest )?digest)"},
    {TOOL_UNKNOWN_IMAGE, "(manifest unknown|name unknown|(?:StatusCode: |status:? )404|: not found)"},
    {TOOL_REFUSED,
     "(\\bunauthorized: |\\bdenied: |invalid username/password|\\b40[13] \\(?(Unauthorized|Forbidden))"},
    {TOOL_UNREACHABLE, "(dial tcp|i/o timeout|handshake timeout|deadline exceeded|connection reset|"
                       "too ?many ?requests|(?:StatusCode: |status:? |registry )5\\d\\d\\b)"},
};

typedef struct {
    int output, private_file, messages[2];
} ToolFiles;

static void tool_files_clear(ToolFiles *files)
{
    const int all[] = {files->output, files->private_file, files->messages[0], files->messages[1]};
    for (gsize i = 0; i < G_N_ELEMENTS(all); i++)
        if (all[i] >= 0)
            close(all[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ToolFiles, tool_files_clear)

static gboolean set_up(G_GNUC_UNUSED gconstpointer context)
{
    /* A layer need not list every folder, and the modes of the rest must not depend on who pulls. */
    umask(022);
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0;
}

static GPid start(const ImageTool *tool, ToolFiles *files, GError **error)
{
    const char *text = tool->private_text ? tool->private_text : "";
    if ((files->output = memfd_create("output", MFD_CLOEXEC)) < 0 ||
        (files->private_file = memfd_create("private", MFD_CLOEXEC)) < 0 ||
        pwrite(files->private_file, text, strlen(text), 0) < 0 || pipe2(files->messages, O_CLOEXEC) != 0) {
        fs_fail(error, "start", tool->arguments[0]);
        return -1;
    }
    const SpawnFile given[] = {
        {files->output, STDOUT_FILENO}, {files->messages[1], STDERR_FILENO}, {files->private_file, 3}};
    GPid child = spawn_start(
        &(SpawnRequest){tool->arguments, tool->environment, given, G_N_ELEMENTS(given), set_up, NULL}, error);
    close(files->messages[1]);
    files->messages[1] = -1;
    return child;
}

/* Keeps the end of the program's messages. Returns when the program ends, or FALSE if the watcher fails. */
static gboolean follow(const ImageTool *tool, GPid child, int messages, GString *printed, GError **error)
{
    for (gint64 due = 0;;) {
        if (poll(&(struct pollfd){messages, POLLIN, 0}, 1, WATCH_MS) > 0) {
            char buffer[KEPT_BYTES];
            ssize_t length = TEMP_FAILURE_RETRY(read(messages, buffer, sizeof buffer));
            if (length <= 0)
                return TRUE;
            if (tool->echo)
                fwrite(buffer, 1, length, stderr);
            g_string_erase(printed, 0, MAX((gssize)printed->len - KEPT_BYTES, 0));
            g_string_append_len(printed, buffer, length);
        }
        if (!tool->watch || g_get_monotonic_time() < due)
            continue;
        due = g_get_monotonic_time() + WATCH_MS * G_TIME_SPAN_MILLISECOND;
        if (!tool->watch(child, tool->context, error))
            return FALSE;
    }
}

/* The last line, without the fields of skopeo's log or the mark of umoci's. A registry wrote part of it. */
static char *last_message(char *printed)
{
    const char *newline = strrchr(g_strchomp(printed), '\n');
    g_autofree char *line = g_utf8_make_valid(newline ? newline + 1 : printed, -1);
    g_autofree char *quoted = text_find("^time=.*? msg=\"(?:Error parsing image name \\S+ )?(.*)\"$", line);
    g_autofree char *plain = quoted ? g_strcompress(quoted) : text_find("^\\W*(.*)", line);
    proxy_variables_mask(&plain);
    for (char *at = plain; *at; at++)
        if (g_ascii_iscntrl(*at))
            *at = ' ';
    return g_utf8_make_valid(plain, (gssize)strnlen(plain, MAX_MESSAGE_BYTES));
}

static ToolFailure classify(const char *message)
{
    for (gsize i = 0; i < G_N_ELEMENTS(FAILURES); i++)
        if (g_regex_match_simple(FAILURES[i].pattern, message, 0, 0))
            return FAILURES[i].failure;
    return TOOL_FAILED;
}

GBytes *image_tool_run(ImageTool *tool, GError **error)
{
    tool->failure = TOOL_FAILED;
    g_auto(ToolFiles) files = {-1, -1, {-1, -1}};
    GPid child = start(tool, &files, error);
    if (child < 0)
        return NULL;
    g_autoptr(GString) printed = g_string_new(NULL);
    gboolean ended = follow(tool, child, files.messages[0], printed, error);
    if (!ended)
        kill(child, SIGKILL);
    int status = -1;
    TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    if (ended && status != 0) {
        g_autofree char *message = last_message(printed->str);
        tool->failure = classify(message);
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s",
                    WIFSIGNALED(status) ? g_strsignal(WTERMSIG(status))
                    : *message          ? message
                                        : "it failed with no message");
    }
    g_autoptr(GMappedFile) output =
        ended && status == 0 ? g_mapped_file_new_from_fd(files.output, FALSE, error) : NULL;
    return output ? g_mapped_file_get_bytes(output) : NULL;
}

const char *image_tools_find_missing(void)
{
    g_autofree char *skopeo = g_find_program_in_path("skopeo"), *umoci = g_find_program_in_path("umoci");
    return !skopeo ? "skopeo" : !umoci ? "umoci" : NULL;
}
