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
