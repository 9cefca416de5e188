#include "daemon/scheduler/recorder.h"

struct Recorder {
    GThreadPool *thread;
};

typedef struct {
    RecorderStep *work, *done;
    gpointer context;
} RecorderTask;

static gboolean on_done(gpointer data)
{
    g_autofree RecorderTask *task = data;
    task->done(task->context);
    return G_SOURCE_REMOVE;
}

static void run_task(gpointer data, G_GNUC_UNUSED gpointer context)
{
    RecorderTask *task = data;
    task->work(task->context);
    g_idle_add_full(G_PRIORITY_DEFAULT, on_done, task, NULL);
}

Recorder *recorder_new(void)
{
    return g_memdup2(&(Recorder){g_thread_pool_new(run_task, NULL, 1, FALSE, NULL)}, sizeof(Recorder));
}

void recorder_free(Recorder *recorder)
{
    g_thread_pool_free(recorder->thread, FALSE, TRUE);
    g_free(recorder);
}

void recorder_run(Recorder *recorder, RecorderStep *work, RecorderStep *done, gpointer context)
{
    g_thread_pool_push(recorder->thread,
                       g_memdup2(&(RecorderTask){work, done, context}, sizeof(RecorderTask)), NULL);
}
