#include "runners/checkout/blob_queue.h"

#define MAX_WAITING_BYTES (8L * 1024 * 1024)
#define BYTES_OF_EMPTY_TASK 256

typedef struct {
    git_odb_object *blob;
    gconstpointer item;
    gsize bytes;
} BlobTask;

struct BlobQueue {
    BlobConsumer *consume;
    gpointer context;
    GThread *thread;
    GError *error; /* the thread's, until it has ended */
    GMutex mutex;  /* for all below */
    GCond changed;
    GQueue tasks;
    GQueue done; /* for the caller to free, since a blob may be in several queues */
    gsize waiting_bytes;
    gboolean closed;
};

static void free_done(BlobQueue *queue)
{
    for (BlobTask *task; (task = g_queue_pop_head(&queue->done)); g_free(task))
        git_odb_object_free(task->blob);
}

/* `last` may be NULL. Returns NULL at the end. */
static BlobTask *take_next_task(BlobQueue *queue, BlobTask *last)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->mutex);
    if (last)
        g_queue_push_tail(&queue->done, last);
    while (queue->tasks.length == 0 && !queue->closed)
        g_cond_wait(&queue->changed, &queue->mutex);
    BlobTask *task = g_queue_pop_head(&queue->tasks);
    gboolean was_full = queue->waiting_bytes > MAX_WAITING_BYTES / 2;
    queue->waiting_bytes -= task ? task->bytes : 0;
    if (was_full && queue->waiting_bytes <= MAX_WAITING_BYTES / 2)
        g_cond_broadcast(&queue->changed);
    return task;
}

static gpointer consume_all(gpointer context)
{
    BlobQueue *queue = context;
    for (BlobTask *task = NULL; (task = take_next_task(queue, task));)
        if (!queue->error)
            queue->consume(task->blob, task->item, queue->context, &queue->error);
    return NULL;
}

BlobQueue *blob_queue_new(BlobConsumer *consume, gpointer context)
{
    BlobQueue *queue = g_new(BlobQueue, 1);
    *queue = (BlobQueue){.consume = consume, .context = context};
    g_mutex_init(&queue->mutex);
    g_cond_init(&queue->changed);
    return queue;
}

void blob_queue_free(BlobQueue *queue)
{
    blob_queue_finish(queue, NULL);
    g_mutex_clear(&queue->mutex);
    g_cond_clear(&queue->changed);
    g_free(queue);
}

void blob_queue_push(BlobQueue *queue, git_odb_object *blob, gconstpointer item)
{
    if (!queue->thread)
        queue->thread = g_thread_new("blobs", consume_all, queue);
    BlobTask *task = g_new(BlobTask, 1);
    *task = (BlobTask){NULL, item, BYTES_OF_EMPTY_TASK + (blob ? git_odb_object_size(blob) : 0)};
    if (blob)
        git_odb_object_dup(&task->blob, blob);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&queue->mutex);
    queue->waiting_bytes += task->bytes;
    g_queue_push_tail(&queue->tasks, task);
    if (queue->tasks.length == 1)
        g_cond_broadcast(&queue->changed);
    /* Waiting for half saves a wake-up for each blob. */
    if (queue->waiting_bytes > MAX_WAITING_BYTES)
        while (queue->waiting_bytes > MAX_WAITING_BYTES / 2)
            g_cond_wait(&queue->changed, &queue->mutex);
    free_done(queue);
}

gboolean blob_queue_finish(BlobQueue *queue, GError **error)
{
    g_mutex_lock(&queue->mutex);
    queue->closed = TRUE;
    g_cond_broadcast(&queue->changed);
    g_mutex_unlock(&queue->mutex);
    if (queue->thread)
        g_thread_join(g_steal_pointer(&queue->thread));
    free_done(queue);
    if (!queue->error)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&queue->error));
    return FALSE;
}
