#include "runners/toolchain/package_solver.h"

#include "matrix/model/error.h"
#include "runners/toolchain/conda.h"

#include <string.h>

/* A driver that is new enough for every release, and no driver. */
#define ANY_DRIVER "999"
#define NO_DRIVER ""
#define CUDA_BUILD "[build=*cuda*]"

void package_solution_clear(PackageSolution *solution)
{
    g_strfreev(solution->specs);
    g_free(solution->unsupported);
}

static void append_spec(GStrv *specs, const char *spec)
{
    guint count = g_strv_length(*specs);
    *specs = g_renew(char *, *specs, count + 2);
    (*specs)[count] = g_strdup(spec);
    (*specs)[count + 1] = NULL;
}

/* If possible this narrows the package's own spec, because the solver explains one spec better than two.
 * Returns FALSE if the specs ask for the CUDA build already. */
static gboolean ask_for_cuda_build(GStrv *specs, const char *name)
{
    char **own = NULL;
    for (char **spec = *specs; *spec; spec++) {
        if (strcspn(*spec, "=<>!~[") != strlen(name) || !g_str_has_prefix(*spec, name))
            continue;
        if (g_str_has_suffix(*spec, CUDA_BUILD))
            return FALSE;
        if (!g_regex_match_simple("[\\w*]=", *spec + strlen(name), 0, 0))
            own = spec; /* it names no build */
    }
    g_autofree char *narrow = g_strconcat(own ? *own : name, CUDA_BUILD, NULL);
    if (!own) {
        append_spec(specs, narrow);
        return TRUE;
    }
    g_free(*own);
    *own = g_steal_pointer(&narrow);
    return TRUE;
}

static gboolean can_solve(const ToolchainSettings *settings, char *const *specs, GError **error)
{
    g_autoptr(json_t) files = conda_solve(settings, specs, ANY_DRIVER, error);
    return files != NULL;
}

/* The solver may take a package's CPU build, above all where it has no CUDA build for the release. This
 * forbids that for each package that has CUDA builds at all, and sets `changed` if there was one. */
static gboolean forbid_cpu_builds(const ToolchainSettings *settings, const PackageSet *set, json_t *files,
                                  GStrv *specs, gboolean *changed, GError **error)
{
    g_auto(GStrv) names = package_files_cpu_builds(files, set->specs);
    for (GStrv name = names; *name; name++) {
        g_autofree char *spec = g_strconcat(*name, CUDA_BUILD, NULL);
        g_autoptr(GError) problem = NULL;
        if (can_solve(settings, (char *[]){spec, NULL}, &problem))
            *changed |= ask_for_cuda_build(specs, *name);
        else if (problem->code != HEDDLE_ERROR_NOT_FOUND)
            return heddle_fail(error, problem->code, "%s", problem->message);
    }
    return TRUE;
}

/* A failed solve proves that the release is the obstacle only if the channel knows the release, and has the
 * same specs for some other release. The second also shows that the channel's index loads. */
static gboolean check_proof(const ToolchainSettings *settings, char *const *specs, char *release_spec,
                            GError **error)
{
    return (!release_spec || can_solve(settings, (char *[]){release_spec, NULL}, error)) &&
           can_solve(settings, specs, error);
}

static gboolean solve_for_release(const ToolchainSettings *settings, const PackageSet *set,
                                  PackageSolution *solution, GError **error)
{
    gboolean uses_cuda = !g_str_equal(set->cuda, CUDA_NONE);
    g_autofree char *release_spec = uses_cuda ? g_strconcat("cuda-version=", set->cuda, NULL) : NULL;
    g_auto(GStrv) specs = g_strdupv(set->specs);
    solution->driver = uses_cuda ? set->cuda : NO_DRIVER;
    for (gboolean changed = TRUE; changed;) {
        g_strfreev(solution->specs);
        solution->specs = g_strdupv(specs);
        if (release_spec)
            append_spec(&solution->specs, release_spec);
        g_autoptr(GError) problem = NULL;
        g_autoptr(json_t) files = conda_solve(settings, solution->specs, solution->driver, &problem);
        if (!files && problem->code != HEDDLE_ERROR_NOT_FOUND)
            return heddle_fail(error, problem->code, "%s", problem->message);
        if (!files) {
            solution->unsupported = g_utf8_make_valid(problem->message, -1);
            return check_proof(settings, specs, release_spec, error);
        }
        changed = FALSE;
        if (uses_cuda && !forbid_cpu_builds(settings, set, files, &specs, &changed, error))
            return FALSE;
    }
    return TRUE;
}

gboolean package_solve(const ToolchainSettings *settings, const PackageSet *set, PackageSolution *solution,
                       GError **error)
{
    *solution = (PackageSolution){.specs = g_strdupv(set->specs), .driver = ANY_DRIVER};
    g_autoptr(json_t) files = conda_solve(settings, set->specs, ANY_DRIVER, error);
    if (!files)
        return FALSE;
    solution->serves_any_toolkit = package_files_suit(files, set->specs, NULL);
    return solution->serves_any_toolkit || solve_for_release(settings, set, solution, error);
}
