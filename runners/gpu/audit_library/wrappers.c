#include "runners/gpu/audit_library/wrappers.h"

#include "runners/gpu/audit_library/counts.h"
#include "runners/gpu/audit_library/freestanding.h"

#define PARAMETERS \
    void *a, void *b, void *c, void *d, void *e, void *f, void *g, void *h, void *i, void *j, void *k, void *l
typedef int (*DriverFunction)(PARAMETERS);

/* Driver 580 takes about a third of these. */
#define WRAPPER_COUNT 512

static struct {
    void *real;
    const Driver *driver;
    Hook hook;
    bool per_thread_stream;
} slots[WRAPPER_COUNT];
static unsigned slots_taken;

int call_driver(const Call *call)
{
    void *const *a = call->arguments;
    return ((DriverFunction)call->real)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                                        a[11]);
}

__attribute__((noinline)) static int run_hook(unsigned slot, void *const arguments[MAX_ARGUMENTS])
{
    return slots[slot].hook(
        &(Call){slots[slot].driver, slots[slot].real, slots[slot].per_thread_stream, arguments});
}

/* C cannot make a function at run time, so there is one for each slot. They are numbered in octal. */
/* clang-format off */
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIXTY_FOUR(X, n) \
    EIGHT(X, n##0) EIGHT(X, n##1) EIGHT(X, n##2) EIGHT(X, n##3) \
    EIGHT(X, n##4) EIGHT(X, n##5) EIGHT(X, n##6) EIGHT(X, n##7)
#define EACH_SLOT(X) \
    SIXTY_FOUR(X, 00) SIXTY_FOUR(X, 01) SIXTY_FOUR(X, 02) SIXTY_FOUR(X, 03) \
    SIXTY_FOUR(X, 04) SIXTY_FOUR(X, 05) SIXTY_FOUR(X, 06) SIXTY_FOUR(X, 07)
#define DEFINE_WRAPPER(n) \
    static int wrapper_##n(PARAMETERS) { return run_hook(n, (void *[]){a, b, c, d, e, f, g, h, i, j, k, l}); }
#define LIST_WRAPPER(n) wrapper_##n,

EACH_SLOT(DEFINE_WRAPPER)
static const DriverFunction WRAPPERS[WRAPPER_COUNT] = {EACH_SLOT(LIST_WRAPPER)};
/* clang-format on */

void *wrappers_get(const Driver *driver, void *real, Hook hook, bool per_thread_stream)
{
    unsigned taken = __atomic_load_n(&slots_taken, __ATOMIC_RELAXED);
    for (unsigned slot = 0; slot < taken && slot < WRAPPER_COUNT; slot++) {
        /* The driver's cuGetProcAddress may itself have been linked to a wrapper. */
        if (real == (void *)WRAPPERS[slot])
            return real;
        if (__atomic_load_n(&slots[slot].real, __ATOMIC_ACQUIRE) == real && slots[slot].driver == driver)
            return (void *)WRAPPERS[slot];
    }
    unsigned slot = taken < WRAPPER_COUNT ? __atomic_fetch_add(&slots_taken, 1, __ATOMIC_RELAXED) : taken;
    if (slot >= WRAPPER_COUNT) {
        counts_mark_incomplete();
        return real;
    }
    slots[slot].driver = driver;
    slots[slot].hook = hook;
    slots[slot].per_thread_stream = per_thread_stream;
    __atomic_store_n(&slots[slot].real, real, __ATOMIC_RELEASE);
    return (void *)WRAPPERS[slot];
}
