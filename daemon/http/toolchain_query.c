#include "daemon/http/toolchain_query.h"

#include "matrix/model/error.h"

#include <gio/gio.h>

#define DEADLINE_SECONDS 30
#define FRESH_FOR (5 * G_TIME_SPAN_SECOND)

static gboolean on_deadline(gpointer cancellable)
{
    g_cancellable_cancel(cancellable);
    return G_SOURCE_REMOVE;
}

static void on_answer(G_GNUC_UNUSED GObject *child, GAsyncResult *result, gpointer destination)
{
    *(GAsyncResult **)destination = g_object_ref(result);
}

/* A handler's thread has no main loop, so this function runs its own. */
static char *await_output(GSubprocess *child)
{
    g_autoptr(GMainContext) context = g_main_context_new();
    g_autoptr(GMainContextPusher) pusher = g_main_context_pusher_new(context);
    g_autoptr(GCancellable) cancellable = g_cancellable_new();
    g_autoptr(GSource) deadline = g_timeout_source_new_seconds(DEADLINE_SECONDS);
    g_source_set_callback(deadline, on_deadline, cancellable, NULL);
    g_source_attach(deadline, context);

    g_autoptr(GAsyncResult) result = NULL;
    g_subprocess_communicate_utf8_async(child, NULL, cancellable, on_answer, &result);
    while (!result)
        g_main_context_iteration(context, TRUE);
    char *output = NULL;
    if (!g_subprocess_communicate_utf8_finish(child, result, &output, NULL, NULL))
        g_subprocess_force_exit(child);
    return output;
}

static json_t *ask_child(const Config *config)
{
    g_autoptr(GSubprocessLauncher) launcher = g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE);
    g_subprocess_launcher_setenv(launcher, "HEDDLE_TOOLCHAINS", config->toolchains_folder, TRUE);
    g_autoptr(GSubprocess) child =
        g_subprocess_launcher_spawn(launcher, NULL, "/proc/self/exe", "toolchain", "list", "--json", NULL);
    g_autofree char *output = child ? await_output(child) : NULL;
    return output ? json_loads(output, 0, NULL) : NULL;
}

json_t *toolchain_query_list(const Config *config, GError **error)
{
    static GMutex lock;
    static json_t *latest;
    static gint64 stale_at;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (g_get_monotonic_time() >= stale_at) {
        json_decref(latest);
        latest = ask_child(config);
        stale_at = g_get_monotonic_time() + FRESH_FOR;
    }
    if (!latest)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                    "the toolchains could not be listed; run `heddle doctor` on the daemon's machine");
    return json_deep_copy(latest);
}
