/* The name by which users know a kernel. */
#pragma once

#include <glib.h>

/* With -rdc, a kernel that is private to its source has this prefix, then a length, then an id of that length
 * between two underscores, then its usual symbol. */
#define PRIVATE_SYMBOL_PREFIX "__nv_static_"

/* The demangled symbol, such as "blur<64>(float*, int)". It has no return type, and nothing that changes with
 * the commit, the toolkit or the architecture: no hash of an anonymous namespace and no version tag of CUB,
 * Thrust or libcu++. A symbol that cannot be demangled is its own name. Sets `is_template` if the kernel is
 * an instance of a template. The caller frees the name. */
char *kernel_name_from_symbol(const char *symbol, gboolean *is_template);

/* For a message or a table: valid UTF-8, with "..." in place of the end of a long name. The caller frees it.
 */
char *kernel_name_shorten(const char *name);
