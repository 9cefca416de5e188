/* Suggests the right name for a misspelt one. */
#pragma once

#include <glib.h>

/* The name that `typed` most likely stands for, or NULL if none is close. `names` ends with NULL. */
const char *suggest_name_closest(const char *typed, const char *const *names);

/* `did you mean "compiler"?`, or else `expected one of: cuda, compiler, cpu`. The caller frees it. */
char *suggest_name(const char *typed, const char *const *names);
/* `cuda, compiler, cpu`, cut short if there are many. The caller frees it. */
char *suggest_name_list(const char *const *names);
