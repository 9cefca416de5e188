/* What a cell's build is meant to make, for the rules that hold its compiles to that. */
#pragma once

#include "matrix/model/compile.h"
#include "matrix/model/device_compiler.h"
#include "matrix/model/observations.h"
#include "matrix/plan/inventory.h"

/* It borrows all its members. */
typedef struct {
    const Axes *axes;
    const Compiler *compiler;
    gboolean verify;           /* the recipe's */
    const char *const *ignore; /* the recipe's `verify.ignore` */
    const char *project; /* the folder that those patterns start in, as a path like a Compile's source */
    const char *const *own_folders; /* the checkout, the home, the toolchain: all that is not the machine's */
    DeviceCompiler device;
} BuildTarget;

/* The source as messages name it: its path from the project's folder, if it is in there. */
const char *build_target_name_source(const BuildTarget *target, const Compile *compile);
/* Whether `verify.ignore` matches a path from the project's folder, or a folder above that path. */
gboolean build_target_ignores_path(const BuildTarget *target, const char *path);
gboolean build_target_ignores(const BuildTarget *target, const Compile *compile);
/* Whether the compile is for another CPU than the cell's, as a cross build's own tools are. */
gboolean build_target_is_other_cpu(const BuildTarget *target, const Compile *compile);

/* Fills `check` with a failure of the category wrong-target, and returns FALSE. */
gboolean build_target_fail(FailedCheck *check, const char *subject, const char *hint, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
