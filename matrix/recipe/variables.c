#include "matrix/recipe/variables.h"

// clang-format off
const char *const STEP_VARIABLES[] = {
    "CI", "USER", "LANG", "TZ", "TERM", "HOME", "TMPDIR", "PATH", "SOURCE_DATE_EPOCH",
    "HEDDLE_JOBS", "CMAKE_BUILD_PARALLEL_LEVEL", "MAX_JOBS", "CARGO_BUILD_JOBS",
    "CC", "CXX", "CUDAHOSTCXX", "CUDACXX", "CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH",
    "OMPI_CC", "OMPI_CXX", "MPICH_CC", "MPICH_CXX", "I_MPI_CC", "I_MPI_CXX",
    "CUDAARCHS", "TORCH_CUDA_ARCH_LIST", "NVCC_GENCODE", "CUDA_COMPUTE_CAP", "CLANG_GENCODE", "HEDDLE_DEVICE",
    "CMAKE_TOOLCHAIN_FILE", "HEDDLE_MESON_CROSS_FILE", "HEDDLE_EMULATOR",
    "CMAKE_PREFIX_PATH", "PKG_CONFIG_PATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "LIBRARY_PATH", "LD_RUN_PATH",
    "CUDAToolkit_ROOT",
    "OMPI_CC", "OMPI_CXX", "MPICH_CC", "MPICH_CXX", "I_MPI_CC", "I_MPI_CXX",
    "http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
    NULL,
};
// clang-format on

gboolean variable_next(const char *text, VariableUse *use)
{
    for (const char *dollar = strchr(text, '$'); dollar; dollar = strchr(dollar + 1, '$')) {
        gboolean braced = dollar[1] == '{';
        const char *name = dollar + 1 + braced;
        gsize length = dollar[1] == '$' ? 1 : strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_");
        if (length == 0 || g_ascii_isdigit(*name) || (braced && name[length] != '}'))
            continue;
        *use = (VariableUse){dollar, name + length + braced, name, length};
        return TRUE;
    }
    return FALSE;
}

char *variable_of_axis(const char *axis)
{
    g_autofree char *upper = g_strdelimit(g_ascii_strup(axis, -1), "-", '_');
    return g_strconcat(axis_is_built_in(axis) ? "HEDDLE_" : "HEDDLE_VAR_", upper, NULL);
}

static const char *value_of(const VariableUse *use, const Axes *axes)
{
    for (guint i = 0; i < axes->names->len; i++) {
        g_autofree char *variable = variable_of_axis(axes->names->pdata[i]);
        if (strlen(variable) == use->length && strncmp(variable, use->name, use->length) == 0)
            return axes->values->pdata[i];
    }
    return NULL;
}

char *variables_expand_axes(const char *text, const Axes *axes)
{
    GString *expanded = g_string_new(NULL);
    for (VariableUse use; variable_next(text, &use); text = use.end) {
        const char *value = value_of(&use, axes);
        g_string_append_len(expanded, text, (value ? use.start : use.end) - text);
        g_string_append(expanded, value ? value : "");
    }
    return g_string_free(g_string_append(expanded, text), FALSE);
}
