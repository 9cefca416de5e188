#include "runners/image/setup_worker.h"

#include "matrix/model/error.h"
#include "matrix/model/secret_mask.h"
#include "runners/image/image_tool.h"
#include "runners/image/package_list.h"
#include "runners/sandbox/supervise.h"
#include "runners/system/file_tree.h"
#include "runners/system/fs.h"
#include "runners/system/proxy_variables.h"

#include <stdio.h>

/* What is kept of the output, which goes to each of the image's cells. */
#define HEAD_BYTES (32 << 10)
#define TAIL_BYTES (224 << 10)
/* Below /dev, so that no mount point stays in the layer, and `rm -r /tmp` removes no script. */
#define SCRIPTS "/dev/heddle"
#define TEMPORARY "/tmp"

json_t *setup_worker_run(const ImageDraft *draft, char *const *environment, const char *script,
                         const SetupLimits *limits, gboolean echo, SetupFailure **failure, GError **error)
{
    g_autofree char *scratch = g_build_filename(draft->folder, "scratch", NULL);
    g_autoptr(json_t) request = json_pack(
        "{so so so so so}", "root", encode_text(draft->root), "scratch", encode_text(scratch), "environment",
        encode_strv(environment), "script", encode_text(script), "limits", setup_limits_to_json(limits));
    g_autofree char *text = encode_document(request);
    ImageTool tool = {.arguments = (const char *[]){"/proc/self/exe", ROLE_IMAGE_SETUP, NULL},
                      .private_text = text,
                      .echo = echo};
    g_autoptr(GBytes) output = image_tool_run(&tool, error);
    file_tree_remove(scratch);
    if (!output)
        return NULL;
    g_autoptr(json_t) answer = json_loadb(g_bytes_get_data(output, NULL), g_bytes_get_size(output), 0, NULL);
    *failure = setup_failure_from_json(json_object_get(answer, "failure"));
    json_t *packages = json_incref(json_object_get(answer, "packages"));
    if (!packages && !*failure)
        heddle_fail(error, HEDDLE_ERROR_INTERNAL, "the process that ran it gave no answer");
    return packages;
}

typedef struct {
    GString *head, *tail;
    gboolean cut;
} Output;

static void output_clear(Output *output)
{
    g_string_free(output->head, TRUE);
    g_string_free(output->tail, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Output, output_clear)

static void keep_output(const char *data, gsize length, gpointer context)
{
    Output *output = context;
    fwrite(data, 1, length, stderr);
    gsize early = MIN(length, HEAD_BYTES - output->head->len);
    g_string_append_len(output->head, data, (gssize)early);
    g_string_append_len(output->tail, data + early, (gssize)(length - early));
    if (output->tail->len > 2 * TAIL_BYTES) {
        g_string_erase(output->tail, 0, (gssize)(output->tail->len - TAIL_BYTES));
        output->cut = TRUE;
    }
}

static char *output_text(Output *output)
{
    if (output->cut)
        g_string_append(output->head, "\n[a part of the output is left out]\n");
    g_string_append_len(output->head, output->tail->str, (gssize)output->tail->len);
    return g_utf8_make_valid(output->head->str, (gssize)output->head->len);
}

static void append_exports(GString *launcher, char *const *variables)
{
    for (; *variables; variables++) {
        g_autofree char *quoted = g_shell_quote(*variables);
        if (root_fs_passes_variable(*variables))
            g_string_append_printf(launcher, "export %s\n", quoted);
    }
}

/* The variables are in a file, because a proxy's may hold a password and anyone can read a command line. */
static char *make_launcher(const RootFs *root)
{
    g_autofree char *path = g_strconcat("PATH=", root->path, NULL);
    g_auto(GStrv) proxies = proxy_variables_list();
    static const char *const EXCEPTIONS[] = {"no_proxy", "NO_PROXY"};
    for (gsize i = 0; i < G_N_ELEMENTS(EXCEPTIONS); i++)
        if (g_getenv(EXCEPTIONS[i]))
            proxies = g_environ_setenv(proxies, EXCEPTIONS[i], g_getenv(EXCEPTIONS[i]), TRUE);
    GString *launcher = g_string_new(SUPERVISE_ANNOUNCEMENT "umask 022\n");
    append_exports(launcher, (char *[]){"HOME=/root", "DEBIAN_FRONTEND=noninteractive", NULL});
    append_exports(launcher, root->environment);
    append_exports(launcher, (char *[]){path, "APT_CONFIG=" SCRIPTS "/apt.conf", NULL});
    append_exports(launcher, proxies);
    /* The script may be there to install bash. */
    g_string_append(launcher,
                    "[ -x /bin/bash ] && exec /bin/bash -eo pipefail \"$1\"\nexec /bin/sh -e \"$1\"\n");
    return g_string_free(launcher, FALSE);
}

static gboolean write_script(const char *folder, const char *name, const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0644, error);
}

static gboolean fill_sandbox(Sandbox *sandbox, const json_t *request, GError **error)
{
    g_autofree char *scripts = g_build_filename(peek_text(request, "scratch"), "scripts", NULL);
    g_autofree char *temporary = g_build_filename(peek_text(request, "scratch"), "tmp", NULL);
    g_autofree char *launcher = make_launcher(sandbox_root(sandbox));
    sandbox_allow_network(sandbox);
    sandbox_mount(sandbox, MOUNT_READ_ONLY, scripts, SCRIPTS);
    sandbox_mount(sandbox, MOUNT_WRITABLE, temporary, TEMPORARY);
    /* apt checks that it has become the user _apt, which does not exist here. */
    return fs_make_folder(scripts, error) && fs_make_folder(temporary, error) &&
           write_script(scripts, "apt.conf", "APT::Sandbox::User \"root\";\n", error) &&
           write_script(scripts, "launch", launcher, error) &&
           write_script(scripts, "packages", PACKAGE_LIST_SCRIPT, error) &&
           write_script(scripts, "setup", peek_text(request, "script"), error);
}

static void keep_listing(const char *data, gsize length, gpointer listing)
{
    if (((GString *)listing)->len < PACKAGE_LIST_MAX_BYTES)
        g_string_append_len(listing, data, (gssize)length);
}

static json_t *list_packages(Supervision supervision)
{
    g_autoptr(GString) listing = g_string_new(NULL);
    supervision.command = (const char *[]){"/bin/sh", SCRIPTS "/launch", SCRIPTS "/packages", NULL};
    supervision.on_output = keep_listing;
    supervision.context = listing;
    g_auto(ExitInfo) exit_info = {0};
    supervise(&supervision, &exit_info, NULL);
    return package_list_parse(listing->str);
}

static json_t *answer_failure(const ExitInfo *exit_info, const SetupLimits *limits, Output *output)
{
    g_autofree char *text = output_text(output);
    SetupFailure failure = {text, exit_info->kind, exit_info->status, 0, exit_info->below_limit};
    if (exit_info->kind == EXIT_REASON_OUT_OF_MEMORY)
        failure.limit = limits->memory;
    else if (exit_info->kind == EXIT_REASON_OUT_OF_TIME)
        failure.limit = limits->time;
    else if (exit_info->kind == EXIT_REASON_OUT_OF_PROCESSES)
        failure.limit = limits->processes;
    return json_pack("{so}", "failure", setup_failure_to_json(&failure));
}

json_t *setup_worker_answer(GError **error)
{
    g_autoptr(json_t) request = json_load_file(TOOL_PRIVATE_FILE, 0, NULL);
    if (!peek_text(request, "root")) {
        heddle_fail(error, HEDDLE_ERROR_USAGE, ROLE_IMAGE_SETUP " is for Heddle's own use");
        return NULL;
    }
    supervise_prepare();
    g_auto(GStrv) environment = decode_strv(request, "environment");
    RootFs root = root_fs_of_image(peek_text(request, "root"), environment);
    root.writable = TRUE;
    /* A layer serves every project, so it must not depend on the operator's mounts. */
    const SandboxSettings bare = {.enabled = TRUE};
    g_autoptr(Sandbox) sandbox = sandbox_new_in(&bare, &root);
    if (!fill_sandbox(sandbox, request, error))
        return NULL;

    const SetupLimits limits = setup_limits_from_json(json_object_get(request, "limits"));
    g_auto(Output) output = {g_string_new(NULL), g_string_new(NULL), FALSE};
    g_auto(GStrv) masked = proxy_variables_secrets(NULL);
    g_autoptr(SecretMask) mask = secret_mask_new(masked, keep_output, &output);
    Supervision supervision = {
        .sandbox = sandbox,
        .folder = "/",
        .command = (const char *[]){"/bin/sh", SCRIPTS "/launch", SCRIPTS "/setup", NULL},
        .announces_start = TRUE,
        .memory_limit = limits.memory,
        .process_limit = limits.processes,
        .deadline = g_get_monotonic_time() + limits.time * G_TIME_SPAN_SECOND,
        .on_output = secret_mask_feed,
        .context = mask,
    };
    g_autoptr(json_t) before = list_packages(supervision);
    g_auto(ExitInfo) exit_info = {0};
    if (!supervise(&supervision, &exit_info, error))
        return NULL;
    secret_mask_flush(mask);
    if (exit_info.kind != EXIT_REASON_EXITED || exit_info.status != 0)
        return answer_failure(&exit_info, &limits, &output);
    supervision.deadline += G_TIME_SPAN_MINUTE;
    g_autoptr(json_t) after = list_packages(supervision);
    if (!supervise_is_cancelled())
        return json_pack("{so}", "packages", package_list_changes(before, after));
    heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "it was stopped");
    return NULL;
}
