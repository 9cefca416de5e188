/* Finds host compilers and probes their versions. `folder` is the toolchains' folder, which holds the probe
 * cache. */
#pragma once

#include "matrix/plan/inventory.h"

/* A glob, below /, for where distributions put compilers. */
#define COMPILER_PREFIXES "{usr,usr/local,opt/rh/*toolset-*/root/usr}"

/* The Compilers in PREFIX/bin, each name and CPU once, with no pin. A clang appears for each CPU whose
 * libraries and linker are in the prefix. */
GPtrArray *compilers_in(const char *folder, const char *prefix);
/* "gcc-12" for the compiler at this path, or NULL. The caller frees it. */
char *compiler_name_of(const char *folder, const char *program);
/* "gcc-12/aarch64". The caller frees it. */
char *compiler_key(const Compiler *compiler);
/* Where one of the compiler's paths is on this machine. The caller frees it. */
char *compiler_path(const Compiler *compiler, const char *path);
json_t *compiler_machine_pin(const char *folder, const Compiler *compiler, GError **error);
