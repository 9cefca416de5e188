#include "runners/gpu/audit_library/freestanding.h"

#include <sys/mman.h>
#include <sys/syscall.h>

long system_call(long number, long a, long b, long c, long d, long e, long f)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                     x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = f;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#else
#error "CUDA runs only on x86_64 and aarch64"
#endif
}

void *pages_allocate(size_t bytes)
{
    long address =
        system_call(SYS_mmap, 0, (long)bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return address < 0 ? NULL : (void *)address;
}

void pages_free(void *pages, size_t bytes)
{
    system_call(SYS_munmap, (long)pages, (long)bytes, 0, 0, 0, 0);
}

size_t text_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

const char *text_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return NULL;
    return text;
}

char *bytes_copy(void *to, const void *from, size_t count)
{
    char *target = to;
    for (const char *source = from; count > 0; count--)
        *target++ = *source++;
    return target;
}

const char *environment_find(char *const *environment, const char *name)
{
    const char *value = NULL;
    for (; *environment && !value; environment++)
        value = text_after(*environment, name);
    return value;
}
