#include "matrix/recipe/toolkit_components.h"

const Component COMPONENTS[] = {
    {"cublas", "cublas_v2.h", {"libcublas-dev"}, {"libcublas"}, "cublas\\w*\\.h", NULL},
    {"cufft", "cufft.h", {"libcufft-dev"}, {"libcufft"}, "cufft\\w*\\.h", NULL},
    {"cufile", "cufile.h", {"libcufile-dev"}, {"libcufile"}, "cufile\\.h", NULL},
    {"cupti", "cupti.h", {"cuda-cupti-dev"}, {"cuda_cupti"}, "cupti\\w*\\.h", NULL},
    {"curand", "curand.h", {"libcurand-dev"}, {"libcurand"}, "curand\\w*\\.h", NULL},
    {"cusolver",
     "cusolverDn.h",
     {"libcusolver-dev", "libcublas-dev", "libcusparse-dev"},
     {"libcusolver", "libcublas", "libcusparse", "libnvjitlink"},
     "cusolver\\w*\\.h",
     NULL},
    {"cusparse",
     "cusparse.h",
     {"libcusparse-dev"},
     {"libcusparse", "libnvjitlink"},
     "cusparse(_v2)?\\.h",
     NULL},
    {"npp", "npp.h", {"libnpp-dev"}, {"libnpp"}, "npp\\w*\\.h", NULL},
    {"nvfatbin", "nvFatbin.h", {"libnvfatbin-dev"}, {"libnvfatbin"}, "nvFatbin\\.h", NULL},
    {"nvjitlink", "nvJitLink.h", {"libnvjitlink-dev"}, {"libnvjitlink"}, "nvJitLink\\.h", NULL},
    {"nvjpeg", "nvjpeg.h", {"libnvjpeg-dev"}, {"libnvjpeg"}, "nvjpeg\\.h", NULL},
    {"nvml", "nvml.h", {"cuda-nvml-dev"}, {"cuda_nvml_dev"}, "nvml\\.h", NULL},
    {"nvrtc", "nvrtc.h", {"cuda-nvrtc-dev"}, {"cuda_nvrtc"}, "nvrtc\\.h", NULL},
    {"nvtx", "nvtx3/nvToolsExt.h", {"cuda-nvtx-dev"}, {"cuda_nvtx"}, "nvtx3/.*|nvToolsExt\\w*\\.h", NULL},
    {"profiler",
     "cuda_profiler_api.h",
     {"cuda-profiler-api"},
     {"cuda_profiler_api"},
     "cuda_profiler_api\\.h|cudaProfiler\\.h",
     "cuda_nvprof"},
    {0},
};

const Component *component_find(const char *name)
{
    for (const Component *component = COMPONENTS; component->name; component++)
        if (g_str_equal(component->name, name))
            return component;
    return NULL;
}
