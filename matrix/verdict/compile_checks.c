#include "matrix/verdict/compile_checks.h"

#include "matrix/model/each.h"
#include "matrix/verdict/build_evidence.h"

gboolean compile_checks_fetch(const CompileRecords *records, FailedCheck *check)
{
    EACH (const Compile, compile, records->cuda)
        if (compile->succeeded)
            return build_target_fail(
                check, "compiled in fetch",
                "fetch runs once for all cells. Only download there, and compile in the build step.",
                "fetch compiled %s, so every cell would hold one toolchain's code", compile->source);
    return TRUE;
}

/* "12.2" is the release of "12.2.0", and not of "12.20.0". */
static gboolean is_release_of(const char *release, const char *version)
{
    return g_str_has_prefix(version, release) && !g_ascii_isdigit(version[strlen(release)]);
}

static gboolean has_other_toolkit(const BuildTarget *target, const Compile *compile)
{
    return compile->toolkit && !is_release_of(axes_get(target->axes, AXIS_CUDA), compile->toolkit);
}

char *compile_checks_explain_replaced_toolkit(const BuildTarget *target, const CompileRecords *records)
{
    EACH (const Compile, compile, records->all)
        if (compile->own_toolkit && has_other_toolkit(target, compile))
            return g_strdup_printf("%s was compiled by CUDA %s, not %s: the toolkit was replaced during the "
                                   "build. Run the build again",
                                   build_target_name_source(target, compile), compile->toolkit,
                                   axes_get(target->axes, AXIS_CUDA));
    return NULL;
}

static const char *family_of(const Compiler *compiler)
{
    return compiler->family == COMPILER_CLANG ? "clang" : "gcc";
}

static gboolean has_other_host_compiler(const BuildTarget *target, const Compile *compile)
{
    return compile->host_family && (!g_str_equal(compile->host_family, family_of(target->compiler)) ||
                                    !is_release_of(compile->host_version, target->compiler->version));
}

static gboolean fail_host_compiler(const BuildTarget *target, const Compile *compile, FailedCheck *check)
{
    const Compiler *own = target->compiler;
    return build_target_fail(
        check, "host compiler",
        compile->by_clang ? "The build picks its own clang. Have it call $CUDACXX."
        : compile->is_cuda
            ? "The build picks its own host compiler. Give nvcc -ccbin \"$CUDAHOSTCXX\", or no -ccbin at all."
            : "The build picks its own compiler. Have it call $CC and $CXX, or list the source in "
              "`verify.ignore`.",
        "%s was compiled with %s (%s %s for %s) as host compiler, not with %s %s for %s",
        build_target_name_source(target, compile), compile->host_program ? compile->host_program : "another",
        compile->host_family, compile->host_version, compile->cpu ? compile->cpu : own->cpu, family_of(own),
        own->version, own->cpu);
}

static gboolean has_compile_by_nvcc(const CompileRecords *records)
{
    EACH (const Compile, compile, records->cuda)
        if (compile->succeeded && !compile->by_clang)
            return TRUE;
    return FALSE;
}

/* A label with no device names no device compiler, so such a cell may use clang beside nvcc. */
static gboolean has_other_device_compiler(const BuildTarget *target, const CompileRecords *records,
                                          const Compile *compile)
{
    if (target->device == DEVICE_COMPILER_UNNAMED)
        return compile->by_clang && target->verify && !has_compile_by_nvcc(records);
    return compile->is_cuda && compile->by_clang != (target->device == DEVICE_COMPILER_CLANG);
}

static gboolean fail_device_compiler(const BuildTarget *target, const Compile *compile, FailedCheck *check)
{
    return build_target_fail(
        check, "device compiler",
        compile->by_clang ? "Have the build call $CUDACXX. To compile CUDA with clang, give the cell "
                            "`device: clang` in the matrix, and a clang as its `compiler`."
                          : "In a cell with `device: clang`, have the build call $CUDACXX with "
                            "$CLANG_GENCODE. If it needs nvcc, give the cell `device: nvcc`.",
        "the device code of %s was compiled with %s, not with %s", build_target_name_source(target, compile),
        compile->by_clang ? DEVICE_CLANG : DEVICE_NVCC, compile->by_clang ? DEVICE_NVCC : DEVICE_CLANG);
}

static gboolean has_cuda_for_own_cpu(const BuildTarget *target, const CompileRecords *records)
{
    EACH (const Compile, compile, records->cuda)
        if (compile->succeeded && !build_target_is_other_cpu(target, compile))
            return TRUE;
    return FALSE;
}

/* A compile for another CPU makes a tool or a firmware, unless it is all the CUDA code that there is. */
static gboolean check_compile(const BuildTarget *target, const CompileRecords *records,
                              const Compile *compile, FailedCheck *check)
{
    if (build_target_is_other_cpu(target, compile))
        return !compile->is_cuda || has_cuda_for_own_cpu(target, records) ||
               fail_host_compiler(target, compile, check);
    if (has_other_device_compiler(target, records, compile))
        return fail_device_compiler(target, compile, check);
    if (target->verify && has_other_toolkit(target, compile))
        return build_target_fail(
            check, "toolkit",
            compile->by_clang
                ? "The build brings its own toolkit. Give clang --cuda-path=$CUDA_HOME, or no --cuda-path at "
                  "all."
                : "The build brings its own toolkit. Have it call $CUDACXX, or the nvcc on PATH.",
            "%s was compiled by CUDA %s, not %s", build_target_name_source(target, compile), compile->toolkit,
            axes_get(target->axes, AXIS_CUDA));
    return !has_other_host_compiler(target, compile) || fail_host_compiler(target, compile, check);
}

static gboolean is_in_own_folder(const BuildTarget *target, const char *path)
{
    for (const char *const *folder = target->own_folders; *folder; folder++)
        if (g_str_has_prefix(path, *folder) && path[strlen(*folder)] == '/')
            return TRUE;
    return FALSE;
}

gboolean compile_checks_toolchain(const BuildTarget *target, const CompileRecords *records,
                                  FailedCheck *check)
{
    /* A test may try the project with whichever compilers it finds. */
    EACH (const Compile, compile, records->all)
        if (compile->succeeded && (compile->is_cuda || !compile->is_test) &&
            !build_target_ignores(target, compile) && !check_compile(target, records, compile, check))
            return FALSE;
    EACH (const char, library, records->libraries)
        if (!is_in_own_folder(target, library))
            return build_target_fail(
                check, "host library",
                "Name the library in `needs`, so that the cell's toolkit has it, and link with "
                "-L$CUDA_HOME/lib64.",
                "the build linked the machine's %s, which is no part of the cell's CUDA %s", library,
                axes_get(target->axes, AXIS_CUDA));
    return TRUE;
}

static const char *identify(const Compile *compile)
{
    return compile->tracked ? compile->tracked : compile->source;
}

/* The Compiles of sources that failed and never succeeded, one for each source. A source that failed as CUDA
 * and then compiled for the host alone is one of them. */
static GPtrArray *find_lasting_failures(const BuildTarget *target, const CompileRecords *records)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) done_as_cuda = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Compile, compile, records->all) {
        if (compile->succeeded)
            g_hash_table_add(done, (char *)identify(compile));
        if (compile->succeeded && compile->is_cuda)
            g_hash_table_add(done_as_cuda, (char *)identify(compile));
    }
    GPtrArray *failures = g_ptr_array_new();
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (Compile, compile, records->all)
        if (!compile->is_test &&
            !g_hash_table_contains(compile->is_cuda ? done_as_cuda : done, identify(compile)) &&
            !build_target_ignores(target, compile) && g_hash_table_add(listed, (char *)identify(compile)))
            g_ptr_array_add(failures, compile);
    return failures;
}

static int compare_sources(gconstpointer a, gconstpointer b)
{
    return strcmp(identify(*(Compile *const *)a), identify(*(Compile *const *)b));
}

/* A probe may link too, but not the project's own objects. */
static gboolean links_tracked_source(const BuildTarget *target, const Compile *link)
{
    EACH (const Compile, object, link->objects)
        if (object->tracked && !build_target_ignores(target, object))
            return !build_target_ignores(target, link);
    return FALSE;
}

GPtrArray *compile_checks_find_unbuilt(const BuildTarget *target, const CompileRecords *records)
{
    g_autoptr(GPtrArray) failures = find_lasting_failures(target, records);
    GPtrArray *unbuilt = g_ptr_array_new();
    EACH (Compile, compile, failures)
        if (target->verify && compile->tracked)
            g_ptr_array_add(unbuilt, compile);
    /* A link may have failed only for want of those objects. */
    gboolean all_compiled = unbuilt->len == 0;
    EACH (Compile, link, records->failed_links)
        if (target->verify && all_compiled && links_tracked_source(target, link))
            g_ptr_array_add(unbuilt, link);
    /* A parallel build ends its compiles in any order, and the first of these becomes the cell's cause. */
    g_ptr_array_sort(unbuilt, compare_sources);
    return unbuilt;
}

static gboolean targeted_the_cell(const BuildTarget *target, const CompileRecords *records)
{
    g_auto(GStrv) architectures = axes_architectures(target->axes);
    EACH (const Compile, compile, records->cuda)
        for (GStrv sm = architectures; *sm; sm++)
            if (build_evidence_targets(compile, *sm) && !build_target_ignores(target, compile))
                return TRUE;
    return FALSE;
}

static gboolean fail_architecture(const BuildTarget *target, Compile *compile, FailedCheck *check)
{
    g_autoptr(GPtrArray) only = g_ptr_array_new();
    g_ptr_array_add(only, compile);
    g_autofree char *tried = build_evidence_list_architectures(only);
    return build_target_fail(check, "architecture", build_evidence_hint(target),
                             "%s failed to compile for %s, and nothing was compiled for sm_%s",
                             build_target_name_source(target, compile), tried,
                             axes_get(target->axes, AXIS_SM));
}

gboolean compile_checks_failures(const BuildTarget *target, const CompileRecords *records, FailedCheck *check)
{
    g_autoptr(GPtrArray) failures = find_lasting_failures(target, records);
    gboolean missed_the_cell = target->verify && !targeted_the_cell(target, records);
    g_autoptr(GPtrArray) suspects = g_ptr_array_new();
    EACH (Compile, compile, failures) {
        /* A generated source after which the build went on was a probe. */
        if (!compile->tracked && compile != records->all->pdata[records->all->len - 1])
            continue;
        gboolean other_compiler =
            !build_target_is_other_cpu(target, compile) &&
            (has_other_host_compiler(target, compile) || has_other_device_compiler(target, records, compile));
        /* One failure with the cell's own toolchain and sm is enough to show that the project is broken. */
        if (!other_compiler && !(compile->is_cuda && missed_the_cell))
            return TRUE;
        g_ptr_array_add(suspects, compile);
    }
    if (suspects->len == 0)
        return TRUE;
    g_ptr_array_sort(suspects, compare_sources);
    Compile *first = suspects->pdata[0];
    if (has_other_device_compiler(target, records, first))
        return fail_device_compiler(target, first, check);
    return first->is_cuda && missed_the_cell ? fail_architecture(target, first, check)
                                             : fail_host_compiler(target, first, check);
}
