#include "runners/toolchain/debian_toolkit.h"

#include "matrix/model/text.h"
#include "runners/system/fs.h"
#include "runners/toolchain/toolkit.h"

#define HEADERS                                                                                  \
    "include/{builtin_types.h,channel_descriptor.h,common_functions.h,cooperative_groups*,crt,"  \
    "cuComplex.h,cub,cublas*,cuda*,cufft*,cufile.h,cupti*,curand*,cusolver*,cusparse*,device_*," \
    "driver_*,fatbinary_section.h,generated_cuda*,host_config.h,host_defines.h,library_types.h," \
    "math_constants.h,math_functions.h,mma.h,npp*,nv,nv_decode.h,nvFatbin.h,nvJitLink.h,"        \
    "nvPTXCompiler.h,nvToolsExt*,nvblas.h,nvfunctional,nvjpeg.h,nvml.h,nvrtc.h,nvtx3,nvvm.h,"    \
    "sm_[0-9]*,surface_*,texture_*,thrust,vector_*}"
/* The driver's libcuda is left out. Only its stub belongs to the toolkit. */
#define LIBRARIES                                                                                        \
    "{stubs,lib{cublas,cudadevrt,cudart,cufft,cufile,cufilt,culibos,cupti,curand,cusolver,cusparse,npp," \
    "nvJitLink,nvToolsExt,nvblas,nvfatbin,nvjpeg,nvptxcompiler,nvrtc}*}"

static const struct {
    const char *pattern; /* below usr */
    const char *folder;  /* below the new root */
} PARTS[] = {
    {DEBIAN_TOOLKIT "/bin/{nvcc,crt}", "bin"},
    {"bin/{__nvcc_device_query,bin2c,cu++filt,cudafe++,cuobjdump,fatbinary,nvdisasm,nvlink,nvprune,ptxas}",
     "bin"},
    {DEBIAN_TOOLKIT "/bin/cicc", "nvvm/bin"},
    {DEBIAN_TOOLKIT "/libdevice", "nvvm"},
    {HEADERS, "include"},
};

/* The distribution's own profile names /usr, and puts its own choice of gcc first on PATH. */
static const char PROFILE[] =
    "TOP = $(_HERE_)/..\n"
    "CICC_PATH = $(TOP)/nvvm/bin\n"
    "NVVMIR_LIBRARY_DIR = $(TOP)/nvvm/libdevice\n"
    "LD_LIBRARY_PATH += $(TOP)/nvvm/lib64:\n"
    "PATH += $(CICC_PATH):$(_HERE_):\n"
    "INCLUDES += \"-I$(TOP)/$(_TARGET_DIR_)/include\" $(_SPACE_)\n"
    "LIBRARIES =+ $(_SPACE_) \"-L$(TOP)/$(_TARGET_DIR_)/lib/stubs\" \"-L$(TOP)/$(_TARGET_DIR_)/lib\"\n";

char *debian_toolkit_find_usr(const char *folder)
{
    if (fs_exists(folder, DEBIAN_TOOLKIT "/bin/nvcc"))
        return g_strdup(folder);
    if (fs_exists(folder, "usr/" DEBIAN_TOOLKIT "/bin/nvcc"))
        return g_build_filename(folder, "usr", NULL);
    return text_find("^(.+)/" DEBIAN_TOOLKIT "$", folder);
}

gboolean debian_toolkit_gather(const char *usr, const char *root, GError **error)
{
    g_printerr("Gathering the toolkit that is spread over %s; add it again after an upgrade\n", usr);
    for (gsize i = 0; i < G_N_ELEMENTS(PARTS); i++)
        if (!fs_copy(usr, PARTS[i].pattern, root, PARTS[i].folder, error))
            return FALSE;

    g_autofree char *native = g_build_filename(usr, "lib", platform_native()->triple, NULL);
    g_autofree char *other = g_build_filename(usr, "lib", platform_other()->triple, NULL);
    g_autofree char *other_lib = g_build_filename("targets", platform_other()->targets[0], "lib", NULL);
    g_autofree char *profile = g_build_filename(root, "bin", "nvcc.profile", NULL);
    return fs_copy(native, LIBRARIES, root, "lib", error) &&
           fs_copy(native, "libnvvm.*", root, "nvvm/lib64", error) &&
           (!fs_exists(other, "libcudart_static.a") || fs_copy(other, LIBRARIES, root, other_lib, error)) &&
           g_file_set_contents(profile, PROFILE, -1, error) && toolkit_link_targets(root, error);
}
