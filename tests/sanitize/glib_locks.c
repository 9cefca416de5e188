/* GLib builds its locks and queues on futexes, which ThreadSanitizer cannot see. The linker sends our calls
 * of each function here through its wrapper, which tells the sanitizer what the call orders. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

extern __typeof__(g_mutex_lock) __real_g_mutex_lock, __real_g_mutex_unlock;
extern __typeof__(g_mutex_trylock) __real_g_mutex_trylock;
extern __typeof__(g_cond_wait) __real_g_cond_wait;
extern __typeof__(g_cond_wait_until) __real_g_cond_wait_until;
extern __typeof__(g_async_queue_push) __real_g_async_queue_push, __real_g_async_queue_push_front;
extern __typeof__(g_async_queue_pop) __real_g_async_queue_pop;
extern __typeof__(g_once_init_enter) __real_g_once_init_enter;
extern __typeof__(g_once_init_leave) __real_g_once_init_leave;
extern __typeof__(g_thread_pool_new) __real_g_thread_pool_new;
extern __typeof__(g_thread_pool_push) __real_g_thread_pool_push;
extern __typeof__(g_thread_pool_free) __real_g_thread_pool_free;
extern __typeof__(g_idle_add_full) __real_g_idle_add_full;

void __wrap_g_mutex_lock(GMutex *mutex)
{
    __real_g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

gboolean __wrap_g_mutex_trylock(GMutex *mutex)
{
    gboolean taken = __real_g_mutex_trylock(mutex);
    if (taken)
        __tsan_acquire(mutex);
    return taken;
}

void __wrap_g_mutex_unlock(GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_mutex_unlock(mutex);
}

void __wrap_g_cond_wait(GCond *condition, GMutex *mutex)
{
    __tsan_release(mutex);
    __real_g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

gboolean __wrap_g_cond_wait_until(GCond *condition, GMutex *mutex, gint64 end)
{
    __tsan_release(mutex);
    gboolean signalled = __real_g_cond_wait_until(condition, mutex, end);
    __tsan_acquire(mutex);
    return signalled;
}

/* A queue orders only the handling of each item, so that it hides no race between its other users. */
void __wrap_g_async_queue_push(GAsyncQueue *queue, gpointer item)
{
    __tsan_release(item);
    __real_g_async_queue_push(queue, item);
}

void __wrap_g_async_queue_push_front(GAsyncQueue *queue, gpointer item)
{
    __tsan_release(item);
    __real_g_async_queue_push_front(queue, item);
}

gpointer __wrap_g_async_queue_pop(GAsyncQueue *queue)
{
    gpointer item = __real_g_async_queue_pop(queue);
    __tsan_acquire(item);
    return item;
}

gboolean __wrap_g_once_init_enter(volatile void *once)
{
    gboolean first = __real_g_once_init_enter(once);
    __tsan_acquire((void *)once);
    return first;
}

void __wrap_g_once_init_leave(volatile void *once, gsize value)
{
    __tsan_release((void *)once);
    __real_g_once_init_leave(once, value);
}

typedef struct {
    GFunc work;
    gpointer context;
} Worker;

static void work_in_order(gpointer item, gpointer context)
{
    __tsan_acquire(item);
    Worker *worker = context;
    __tsan_acquire(worker);
    worker->work(item, worker->context);
    __tsan_release(worker);
}

GThreadPool *__wrap_g_thread_pool_new(GFunc work, gpointer context, int threads, gboolean exclusive,
                                      GError **error)
{
    Worker *worker = g_memdup2(&(Worker){work, context}, sizeof(Worker));
    return __real_g_thread_pool_new(work_in_order, worker, threads, exclusive, error);
}

gboolean __wrap_g_thread_pool_push(GThreadPool *pool, gpointer item, GError **error)
{
    __tsan_release(item);
    return __real_g_thread_pool_push(pool, item, error);
}

void __wrap_g_thread_pool_free(GThreadPool *pool, gboolean at_once, gboolean wait)
{
    Worker *worker = pool->user_data;
    __real_g_thread_pool_free(pool, at_once, wait);
    __tsan_acquire(worker);
    if (wait)
        g_free(worker);
}

typedef struct {
    GSourceFunc call;
    gpointer context;
} IdleCall;

static gboolean call_in_order(gpointer context)
{
    __tsan_acquire(context);
    const IdleCall *idle = context;
    return idle->call(idle->context);
}

guint __wrap_g_idle_add_full(int priority, GSourceFunc call, gpointer context, GDestroyNotify notify)
{
    g_assert(!notify);
    IdleCall *idle = g_memdup2(&(IdleCall){call, context}, sizeof(IdleCall));
    __tsan_release(idle);
    return __real_g_idle_add_full(priority, call_in_order, idle, g_free);
}
