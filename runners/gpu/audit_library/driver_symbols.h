/* Points the driver's symbols at wrappers.
 *
 * The loader's own hook, la_symbind, misses a function whose address is taken, code that was built with
 * -fno-plt, as Rust's is, and before glibc 2.35 anything that is linked with -z now. All of these, and dlsym,
 * read the library's symbol table. So the loader is given a changed copy of that table. */
#pragma once

#include <link.h>
#include <stdbool.h>

/* For a libcuda that nothing has been bound to yet. Returns false if its calls will not be seen. */
bool driver_symbols_wrap(const struct link_map *library);
