/* Runs a small kernel on each visible card through the driver API, and checks what it computed.
 *
 * This is a program of its own, which runs inside a step's sandbox. It needs no toolkit and none of Heddle's
 * libraries. It cannot be static, since it loads libcuda, so it asks only for symbols that glibc 2.17 has. */
#include "runners/gpu/trial_program/protocol.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__x86_64__)
#define OLDEST_GLIBC "GLIBC_2.2.5"
#else
#define OLDEST_GLIBC "GLIBC_2.17"
#endif
#define USE_OLDEST(name, symbol) __asm__(".symver " #name ", " #symbol "@" OLDEST_GLIBC)

/* glibc 2.34 gave these a new version, and C23 renames strtol. */
USE_OLDEST(dlopen, dlopen);
USE_OLDEST(dlsym, dlsym);
USE_OLDEST(dlerror, dlerror);
USE_OLDEST(old_strtol, strtol);
USE_OLDEST(old_start_main, __libc_start_main);
long old_strtol(const char *text, char **end, int base);
typedef int StartMain(void *main, int argc, char **argv, void *init, void *fini, void *loader_fini,
                      void *stack);
StartMain old_start_main, __wrap___libc_start_main;

/* The linker sends the start-up code's call here. */
int __wrap___libc_start_main(void *main, int argc, char **argv, void *init, void *fini, void *loader_fini,
                             void *stack)
{
    return old_start_main(main, argc, argv, init, fini, loader_fini, stack);
}

#define THREADS 64

/* values[i] = values[i] * values[i] + i, in PTX that every driver since CUDA 9 compiles for any card. */
static const char KERNEL[] = ".version 6.0\n"
                             ".target sm_30\n"
                             ".address_size 64\n"
                             ".visible .entry trial(.param .u64 values)\n"
                             "{\n"
                             "    .reg .u32 index, value;\n"
                             "    .reg .u64 address;\n"
                             "    ld.param.u64 address, [values];\n"
                             "    mov.u32 index, %tid.x;\n"
                             "    mad.wide.u32 address, index, 4, address;\n"
                             "    ld.u32 value, [address];\n"
                             "    mad.lo.u32 value, value, value, index;\n"
                             "    st.u32 [address], value;\n"
                             "    ret;\n"
                             "}\n";

static void *library;

static _Noreturn void fail_to_load(void)
{
    printf("\n" TRIAL_REPORT_PREFIX "0 %s\n", dlerror());
    exit(TRIAL_EXIT_NO_LIBRARY);
}

static void *find_function(const char *name)
{
    void *function = dlsym(library, name);
    if (!function)
        fail_to_load();
    return function;
}

static void check(const char *call, int code)
{
    if (code == 0)
        return;
    int (*get_name)(int, const char **) = dlsym(library, "cuGetErrorName");
    const char *name = NULL;
    if (get_name)
        get_name(code, &name);
    printf("\n" TRIAL_REPORT_PREFIX "%d %s gave error %d, %s\n", code, call, code,
           name ? name : "with no name");
    exit(TRIAL_EXIT_DRIVER_ERROR);
}

/* Calls the named driver function, which has the given parameter types. Exits if the call fails. */
#define CUDA(name, parameters, ...) check(#name, ((int(*) parameters)find_function(#name))(__VA_ARGS__))

static void run_kernel(uint32_t *values)
{
    void *module, *kernel;
    uint64_t on_card;
    size_t bytes = THREADS * sizeof *values;
    CUDA(cuModuleLoadData, (void **, const void *), &module, KERNEL);
    CUDA(cuModuleGetFunction, (void **, void *, const char *), &kernel, module, "trial");
    CUDA(cuMemAlloc_v2, (uint64_t *, size_t), &on_card, bytes);
    CUDA(cuMemcpyHtoD_v2, (uint64_t, const void *, size_t), on_card, values, bytes);
    CUDA(cuLaunchKernel,
         (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **,
          void **),
         kernel, 1, 1, 1, THREADS, 1, 1, 0, NULL, (void *[]){&on_card}, NULL);
    CUDA(cuMemcpyDtoH_v2, (void *, uint64_t, size_t), values, on_card, bytes);
}

static uint32_t input_at(uint32_t index)
{
    return 1000 + 7 * index;
}

static void try_card(int ordinal)
{
    int device;
    void *context;
    CUDA(cuDeviceGet, (int *, int), &device, ordinal);
    CUDA(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    CUDA(cuCtxSetCurrent, (void *), context);

    uint32_t values[THREADS];
    for (uint32_t i = 0; i < THREADS; i++)
        values[i] = input_at(i);
    run_kernel(values);
    for (uint32_t i = 0; i < THREADS; i++) {
        uint32_t expected = input_at(i) * input_at(i) + i;
        if (values[i] == expected)
            continue;
        printf("\n" TRIAL_REPORT_PREFIX "0 a kernel computed %u in place of %u\n", values[i], expected);
        exit(TRIAL_EXIT_WRONG_RESULT);
    }
    /* In exclusive-process mode, the step gets no context until this one is gone. */
    CUDA(cuDevicePrimaryCtxRelease, (int), device);
}

int main(int argc, char **argv)
{
    long cards = argc > 1 ? old_strtol(argv[1], NULL, 10) : 1;
    library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library)
        fail_to_load();
    CUDA(cuInit, (unsigned), 0);
    for (int ordinal = 0; ordinal < cards; ordinal++)
        try_card(ordinal);
    return 0;
}
