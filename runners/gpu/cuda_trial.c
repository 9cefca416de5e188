#include "runners/gpu/cuda_trial.h"

#include "matrix/model/text.h"
#include "runners/gpu/trial_program/protocol.h"
#include "runners/sandbox/supervise.h"

#include <gio/gio.h>

#define MAX_OUTPUT_BYTES 4096
/* This is not the recipe's limit, because a limit that kills a step must not kill the trial too. */
#define MEMORY_LIMIT ((gint64)8 << 30)
/* What a shell exits with when it cannot run a program, or find it. */
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

gboolean cuda_trial_write_program(const char *path, GError **error)
{
    g_autoptr(GBytes) program = g_resources_lookup_data("/heddle/build/cuda-trial", 0, error);
    return program &&
           g_file_set_contents_full(path, g_bytes_get_data(program, NULL), (gssize)g_bytes_get_size(program),
                                    G_FILE_SET_CONTENTS_NONE, 0755, error);
}

/* Nothing here comes from the recipe. The driver is also kept away from the folders that a step can write: it
 * would read its cache and settings in the home folder, and look for an MPS server in /tmp. */
static GStrv make_command(const CudaTrial *trial)
{
    g_auto(GStrv) uuids = g_strsplit(trial->uuids, ",", 0);
    g_autofree char *count = g_strdup_printf("%u", g_strv_length(uuids));
    g_autofree char *cards = g_strconcat("CUDA_VISIBLE_DEVICES=", trial->uuids, NULL);
    g_autofree char *libraries = g_strconcat("LD_LIBRARY_PATH=", trial->library_path, NULL);
    /* A shell starts the program, because env treats a path with "=" in it as a variable. */
    return g_strdupv((char *[]){"/usr/bin/env", cards, libraries, "HOME=/nonexistent", "CUDA_CACHE_DISABLE=1",
                                "CUDA_MPS_PIPE_DIRECTORY=/nonexistent", "/bin/sh", "-c", "exec \"$0\" \"$1\"",
                                (char *)trial->program, count, NULL});
}

static void keep_tail(const char *data, gsize length, gpointer context)
{
    GString *output = context;
    g_string_append_len(output, data, (gssize)length);
    if (output->len > MAX_OUTPUT_BYTES)
        g_string_erase(output, 0, (gssize)(output->len - MAX_OUTPUT_BYTES));
}

static TrialResult read_report(TrialEnd end, const char *output)
{
    g_autofree char *report = text_find("^" TRIAL_REPORT_PREFIX "(\\d+ .*)", output);
    if (!report)
        return (TrialResult){TRIAL_CRASHED, 0, g_strdup("the trial program gave no report")};
    char *detail;
    int code = (int)g_ascii_strtoll(report, &detail, 10);
    return (TrialResult){end, code, g_strdup(detail + 1)};
}

static TrialResult not_started(const char *why)
{
    return (TrialResult){TRIAL_NOT_STARTED, 0, g_strdup_printf("the trial program did not start (%s)", why)};
}

static TrialResult read_exit(int status, const char *output)
{
    switch (status) {
    case 0:
        return (TrialResult){.end = TRIAL_PASSED};
    case TRIAL_EXIT_NO_LIBRARY:
        return read_report(TRIAL_NO_LIBRARY, output);
    case TRIAL_EXIT_DRIVER_ERROR:
        return read_report(TRIAL_DRIVER_ERROR, output);
    case TRIAL_EXIT_WRONG_RESULT:
        return read_report(TRIAL_WRONG_RESULT, output);
    case STATUS_CANNOT_RUN:
    case STATUS_NOT_FOUND:
        return not_started(output);
    default:
        return (TrialResult){TRIAL_CRASHED, 0, g_strdup_printf("the trial crashed with status %d", status)};
    }
}

TrialResult cuda_trial_run(const CudaTrial *trial)
{
    g_auto(GStrv) command = make_command(trial);
    g_autoptr(GString) output = g_string_new(NULL);
    Supervision supervision = {
        .sandbox = trial->sandbox,
        .folder = "/",
        .command = (const char *const *)command,
        .memory_limit = MEMORY_LIMIT,
        .deadline = g_get_monotonic_time() + trial->seconds * G_TIME_SPAN_SECOND,
        .on_output = keep_tail,
        .context = output,
    };
    g_autoptr(GError) error = NULL;
    ExitInfo exit_info;
    if (!supervise(&supervision, &exit_info, &error))
        return not_started(error->message);
    exit_info_clear(&exit_info);

    g_autofree char *text = g_strstrip(g_utf8_make_valid(output->str, (gssize)output->len));
    if (exit_info.kind == EXIT_REASON_EXITED)
        return read_exit(exit_info.status, text);
    if (exit_info.kind == EXIT_REASON_NEVER_STARTED)
        return not_started(text);
    if (exit_info.kind == EXIT_REASON_OUT_OF_TIME)
        return (TrialResult){TRIAL_TIMED_OUT, 0,
                             g_strdup_printf("the driver gave no answer in %d s", trial->seconds)};
    return (TrialResult){TRIAL_CRASHED, 0, g_strdup("the trial was killed")};
}
