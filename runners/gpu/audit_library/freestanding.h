/* What the audit library needs of a C library. It links with none, so it loads under any version of glibc,
 * and never touches a program's errno, allocator or sanitizer. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MAX_PATH_BYTES 4096

/* Returns minus the error's number on failure. */
long system_call(long number, long a, long b, long c, long d, long e, long f);

/* Whole pages of zeros, or NULL. A page takes memory only once it is used. */
void *pages_allocate(size_t bytes);
void pages_free(void *pages, size_t bytes);

size_t text_length(const char *text);
/* The rest of the text if it starts with the prefix, else NULL. */
const char *text_after(const char *text, const char *prefix);
/* Returns the end of the copy, which has no NUL. */
char *bytes_copy(void *to, const void *from, size_t count);

/* The value of a variable, or NULL. `name` ends with "=". */
const char *environment_find(char *const *environment, const char *name);
