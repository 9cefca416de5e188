# What the subject of a failure says about its cause. The first entry whose names match, and which the cell's
# axes do not rule out, gives the category and the hint. Names are globs; one with :: also matches the scope.
#   removed: applies from this CUDA version on     added: applies before this CUDA version
#   sm: applies below this architecture            only: applies on any other CPU

symbols:
  - names: [cudaDeviceProp::clockRate, cudaDeviceProp::memoryClockRate, cudaDeviceProp::computeMode,
            cudaDeviceProp::deviceOverlap, cudaDeviceProp::kernelExecTimeoutEnabled, cudaDeviceProp::maxTexture1DLinear,
            cudaDeviceProp::singleToDoublePrecisionPerfRatio, cudaDeviceProp::cooperativeMultiDeviceLaunch]
    removed: 13.0
    category: removed-api
    hint: CUDA 13.0 removed $subject from cudaDeviceProp. Most such fields have an attribute for cudaDeviceGetAttribute
  - names: [cudaThreadSynchronize, cudaThreadExit, cudaThreadGetLimit, cudaThreadSetLimit, cudaThreadGetCacheConfig,
            cudaThreadSetCacheConfig]
    removed: 13.0
    category: removed-api
    hint: CUDA 13.0 removed $subject. Call its cudaDevice counterpart; that of cudaThreadExit is cudaDeviceReset
  - names: [cudaLaunchCooperativeKernelMultiDevice, cudaLaunchParams, cudaDevAttrCooperativeMultiDeviceLaunch,
            this_multi_grid, multi_grid_group, cudaSetDoubleForDevice, cudaSetDoubleForHost]
    removed: 13.0
    category: removed-api
    hint: CUDA 13.0 removed $subject, with nothing in its place
  - names: [cudaGetDeviceProperties_v2, cudaStreamGetCaptureInfo_v2, cudaStreamGetCaptureInfo_v3, cudaMemAdvise_v2,
            cudaMemPrefetchAsync_v2, cudaGraphAddDependencies_v2, cudaGraphAddNode_v2, cudaGraphGetEdges_v2,
            cudaEventElapsedTime_v2, cudaStreamUpdateCaptureDependencies_v2]
    removed: 13.0
    category: removed-api
    hint: CUDA 13.0 removed $subject. The name without the suffix now takes its parameters
  - names: [CUFFT_INCOMPLETE_PARAMETER_LIST, CUFFT_PARSE_ERROR, CUFFT_LICENSE_ERROR]
    removed: 13.0
    category: removed-api
    hint: The cuFFT of CUDA 13.0 removed $subject
  - names: [PFN_cuTensorMapEncodeTiled, PFN_cuTensorMapEncodeIm2col, PFN_cuGetProcAddress, PFN_cuGetErrorString]
    removed: 13.0
    category: removed-api
    hint: CUDA 13.0 keeps only the versioned names of these types, such as $subject_v12000 in cudaTypedefs.h
  - names: [cub::Sum, cub::Max, cub::Min, cub::Equality, cub::Inequality, cub::Difference, cub::Division,
            cub::CountingInputIterator, cub::TransformInputIterator, cub::ConstantInputIterator,
            cub::DiscardOutputIterator, cub::DeviceSpmv, cub::GridBarrier, cub::LaneId, cub::WarpId,
            cub::CTA_SYNC, cub::WARP_SYNC, cub::BFI, cub::IADD3, cub::Int2Type, cub::FpLimits, CUB_MAX, CUB_MIN,
            thrust::identity, thrust::unary_function, thrust::binary_function, thrust::optional,
            thrust::not1, thrust::not2, thrust::async, thrust::null_type, thrust::void_t, thrust::remove_cvref_t]
    removed: 13.0
    category: removed-api
    hint: The Thrust and CUB of CUDA 13 have no $subject. Most of what they dropped is now in libcu++ or among Thrust's iterators
  - names: ["thrust::*", "cub::*"]
    hint: Thrust and CUB change with each toolkit, and their headers include less of each other than they did. Include the header of $subject; if there is none, it was removed
  - names: [cudaPointerAttributes::memoryType, cudaPointerAttributes::isManaged, cudaConfigureCall, cudaSetupArgument, cudaLaunch]
    category: removed-api
    hint: CUDA 10.1 or 11.0 removed $subject
  - names: [texture, surface, textureReference, surfaceReference, "cudaBindTexture*", cudaUnbindTexture,
            cudaBindSurfaceToArray, cudaGetTextureReference, cudaGetSurfaceReference, cudaGetTextureAlignmentOffset]
    removed: 12.0
    category: removed-api
    hint: CUDA 12.0 removed texture and surface references. Use cudaCreateTextureObject or cudaCreateSurfaceObject
  - names: ["cusparse?csrmv", "cusparse?csrmm", "cusparse?csrmm2", "cusparse?csrgemm", "cusparse?csrgeam", "cusparse?csrsm_*", "cusparse?axpyi", "cusparse?doti",
            "cusparse?csr2csc", "cusparse?csrsv_*",
            "cusparse?hyb*", cusparseHybMat_t, cusparseSolveAnalysisInfo_t, "cusparse?csrsv2_*", "cusparse?csrsm2_*",
            "cusparse?csrgemm2*", csrsv2Info_t, csrsm2Info_t, csrgemm2Info_t, "cusparse?gthr", "cusparse?csr2dense",
            "cusparse?dense2csr", CUSPARSE_MV_ALG_DEFAULT, CUSPARSE_MM_ALG_DEFAULT, "CUSPARSE_CSRMV_ALG*", "CUSPARSE_COOMM_ALG*"]
    category: removed-api
    hint: cuSPARSE dropped $subject in CUDA 11 or 12. Use the generic API, such as cusparseSpMV and cusparseSpSV
  - names: ["CUDNN_CONVOLUTION_*_PREFER_FASTEST", "CUDNN_CONVOLUTION_*_SPECIFY_WORKSPACE_LIMIT", "CUDNN_CONVOLUTION_*_NO_WORKSPACE",
            "cudnnGetConvolution*Algorithm", cudnnSetRNNDescriptor, cudnnSetRNNDescriptor_v6, "cudnnRNNForward?*", cudnnRNNBackwardData]
    category: removed-api
    hint: cuDNN 8 or 9 removed $subject. Look for its _v7 or _v8 successor
  - names: ["IBuilder*::setMax*", "IBuilder*::buildCudaEngine", "IBuilder::buildEngineWithConfig", "ICudaEngine::*Binding*",
            "IExecutionContext::enqueue", "IExecutionContext::enqueueV2", "IExecutionContext::*Binding*", "INetworkDefinition::add*"]
    category: removed-api
    hint: TensorRT 8 or 10 removed $subject. Their migration guides name its successor
  - names: [AT_CHECK, "THC*", "THFloat*", "THError", "THArgCheck"]
    category: removed-api
    hint: PyTorch removed $subject. Use TORCH_CHECK, C10_CUDA_CHECK and the ATen API
  - names: [std::auto_ptr, std::random_shuffle, std::unary_function, std::binary_function, std::bind1st, std::bind2nd,
            std::ptr_fun, std::mem_fun, std::result_of, std::result_of_t]
    category: removed-api
    hint: C++17 or C++20 removed std::$subject
  - names: [__shfl, __shfl_up, __shfl_down, __shfl_xor, __ballot, __any, __all]
    category: removed-api
    hint: sm_70 and later have only the _sync forms of the warp intrinsics, which take a mask of the threads

  - names: ["__reduce_*_sync", "__nv_associate_access_property*"]
    sm: 80
    category: gpu-arch-too-old
    hint: $subject needs sm_80. Guard it with `#if __CUDA_ARCH__ >= 800`, or leave older architectures out of the matrix
  - names: ["__h*_nan", "__hfma*_relu", __hmax, __hmin, __hmax2, __hmin2, __bfloat162bfloat162, __halves2bfloat162, precision::tf32]
    sm: 80
    category: gpu-arch-too-old
    hint: Older toolkits have $subject only from sm_80 on. Guard it with `#if __CUDA_ARCH__ >= 800`
  - names: ["__cluster*", this_cluster, cluster_group, "cp_async_bulk*"]
    sm: 90
    category: gpu-arch-too-old
    hint: $subject needs sm_90. Guard it with `#if __CUDA_ARCH__ >= 900`, or leave older architectures out of the matrix
  - names: [__nanosleep, __match_any_sync, __match_all_sync, nvcuda, wmma, labeled_partition, binary_partition]
    sm: 70
    category: gpu-arch-too-old
    hint: $subject needs sm_70. Guard it with `#if __CUDA_ARCH__ >= 700`, or leave older architectures out of the matrix
  - names: [__dp4a, __dp2a_lo, __dp2a_hi]
    sm: 61
    category: gpu-arch-too-old
    hint: $subject needs sm_61. Guard it with `#if __CUDA_ARCH__ >= 610`, or leave older architectures out of the matrix
  - names: ["atomic*_system", "atomic*_block"]
    sm: 60
    category: gpu-arch-too-old
    hint: $subject needs sm_60. With no -arch, nvcc before 13.0 builds for sm_52
  - names: ["__hadd*", "__hsub*", "__hmul*", "__hfma*", "__hdiv", __h2div, "__hneg*", "__heq*", "__hne*", "__hgt*", "__hge*",
            "__hlt*", "__hle*", "__habs*", "__hisnan*", hexp, hlog, hsqrt, hrsqrt, hrcp, hsin, hcos, h2exp, h2log, h2sqrt, h2rcp]
    sm: 53
    category: gpu-arch-too-old
    hint: Half-precision arithmetic needs <cuda_fp16.h> and sm_53. With no -arch, nvcc before 13.0 builds for sm_52

  - names: ["__nv_fp4*", "__nv_fp6*", "__nv_fp8_e8m0"]
    added: 12.8
    hint: $subject came with CUDA 12.8. Guard it with CUDART_VERSION, or leave older toolkits out of the matrix
  - names: ["cuda::*", "cuda?*", "CU_*", "CUBLAS*", "cublas*", "CUDNN*", "cudnn*", "CUSPARSE*", "cusparse*", "CUFFT*", "cusolver*", "nvml*"]
    hint: This toolkit's headers have no $subject. It may belong to a newer or an older CUDA, or its header is not included
  - names: ["__builtin_ia32_*", "_Float??", "_Float???", "__builtin_dynamic_object_size"]
    category: unsupported-host-compiler
    hint: nvcc's front end does not know this built-in of the host compiler. Use an older host compiler or a newer toolkit
  - names: ["uint*_t", "int*_t"]
    hint: Include <cstdint>. Since gcc 13, other standard headers no longer bring it in
  - names: ["std::*"]
    hint: Include the header of std::$subject, and check that -std is new enough for it
  - names: ["__m128*", "__m256*", "__m512*", "_mm_*", "_mm256_*", "_mm512_*"]
    only: x86_64
    hint: $subject exists only on x86. Guard it with `#ifdef __x86_64__`

# The scope is the type that the first argument points to.
atomics:
  - {names: ["double::atomicAdd*"], sm: 60, category: gpu-arch-too-old, hint: "atomicAdd on double needs sm_60. With no -arch, nvcc before 13.0 builds for sm_52"}
  - {names: ["*half2::atomicAdd"], sm: 60, category: gpu-arch-too-old, hint: atomicAdd on __half2 needs sm_60}
  - {names: ["*half::atomicAdd", "short::atomicCAS"], sm: 70, category: gpu-arch-too-old, hint: $subject on 16 bits needs sm_70}
  - {names: ["*bfloat16*::atomicAdd"], sm: 80, category: gpu-arch-too-old, hint: atomicAdd on bfloat16 needs sm_80}
  - {names: ["float2::atomicAdd", "float4::atomicAdd"], sm: 90, category: gpu-arch-too-old, hint: atomicAdd on vectors needs sm_90}
  - {names: ["*int128*::atomicExch", "*int128*::atomicCAS"], sm: 90, category: gpu-arch-too-old, hint: $subject on 128 bits needs sm_90}

calls:
  - names: [cudaMemAdvise, cudaMemPrefetchAsync, cuCtxCreate_v4, cudaGraphAddDependencies, cudaGraphGetEdges,
            cudaGraphAddNode, cudaStreamGetCaptureInfo, cudaGraphNodeGetDependencies, cudaGraphNodeGetDependentNodes]
    removed: 13.0
    category: removed-api
    hint: CUDA 13.0 changed the parameters of $subject. Choose between the two forms with CUDART_VERSION

definitions:
  - names: [atomicAdd]
    hint: The toolkit has atomicAdd for double from sm_60 on. Put the project's own under `#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 600`
  - names: ["__h*"]
    hint: CUDA 12.2 gave $subject to the host and to older architectures. Guard the project's own with CUDART_VERSION too

headers:
  - names: ["nvToolsExt*.h"]
    removed: 12.9
    hint: "CUDA 12.9 dropped NVTX v2: include <nvtx3/$subject>"
  - {names: ["nvToolsExt*.h", "nvtx3/*"], hint: "$subject is in the toolkit's NVTX component: add nvtx to the recipe's `needs`, and the toolkit's include folder to host compiles"}
  - names: [cuda_surface_types.h, cuda_texture_types.h, surface_functions.h, texture_fetch_functions.h]
    removed: 13.0
    hint: CUDA 13.0 dropped $subject. cuda_runtime.h declares what is left of it
  - names: ["thrust/async/*", thrust/optional.h, thrust/future.h, thrust/event.h, thrust/limits.h, cub/device/device_spmv.cuh,
            cub/grid/grid_barrier.cuh, cub/host/mutex.cuh, cub/iterator/constant_input_iterator.cuh,
            cub/iterator/counting_input_iterator.cuh, cub/iterator/transform_input_iterator.cuh, cub/iterator/discard_output_iterator.cuh]
    removed: 13.0
    hint: The Thrust and CUB of CUDA 13 dropped $subject
  - {names: ["thrust/*", "cub/*", "cuda/*"], removed: 13.0, hint: "CUDA 13.0 moved Thrust, CUB and libcu++ to include/cccl. nvcc looks there; a host compiler needs that -I"}
  - {names: ["THC/*", "TH/*"], hint: PyTorch removed its TH and THC headers. Use ATen/cuda/CUDAContext.h and c10/cuda}
  - {names: ["cublas*", "cusparse*", "cusolver*", "cufft*", "curand*", "npp*", nvrtc.h, nvml.h, "nvjpeg*", "cupti*", cuda_profiler_api.h],
     hint: "$subject is in a toolkit component that is not installed: add it to the recipe's `needs`"}
  - {names: ["cudnn*", nccl.h, "NvInfer*", "cutensor*"], hint: "$subject is not part of the toolkit: add its library to the recipe's `packages`"}
  - {names: [cuda.h, "cuda_*.h", "crt/*", driver_types.h], hint: "Only nvcc finds $subject by itself. A host compiler needs -I$CUDA_HOME/include, or CMake's CUDA::cudart"}
  - {names: ["helper_*.h"], hint: "$subject belongs to NVIDIA's cuda-samples, which the toolkit no longer ships"}
  - {names: ["*mmintrin.h", x86intrin.h, cpuid.h], only: x86_64, hint: "$subject exists only on x86. Guard it with `#ifdef __x86_64__`"}
  - {names: [Python.h], hint: Install Python's development files}

programs:
  - {names: [nvcc], hint: "No CUDA toolkit was found. Put its bin folder on PATH"}
  - {names: [nvidia-smi], hint: "nvidia-smi comes with the driver. A build machine may have no card, so do not ask it for the architecture"}
  - {names: ["clang-offload-*", clang-linker-wrapper, clang-nvlink-wrapper], hint: "clang needs $subject for relocatable device code. Debian and Ubuntu have it in the package clang-tools-VERSION"}

libraries:
  - {names: [cuda, nvidia-ml], hint: "lib$subject comes with the driver. Where there is none, link against the toolkit's stub with -L$CUDA_HOME/lib64/stubs"}
  - {names: [nvToolsExt], hint: CUDA 12.9 dropped libnvToolsExt. NVTX v3 is only headers and needs no library}
  - {names: ["cudart*", cudadevrt], hint: "Add the toolkit's lib64 folder with -L, or link with nvcc"}
  - {names: ["cublas*", "cusparse*", "cusolver*", "cufft*", "curand*", "npp*", "nvrtc*"], hint: "Add the component that holds lib$subject to the recipe's `needs`, and the toolkit's lib64 folder with -L"}

shared-libraries:
  - {names: [cuda, nvidia-ml], hint: "lib$subject comes with the driver, which this machine or container lacks"}
  - {names: [cudart, "cublas*", cusparse, cusolver, cufft, nvrtc], hint: "The number after .so is the CUDA version that it was built for. Install that version's lib$subject, or put its folder in LD_LIBRARY_PATH"}

linked-symbols:
  - {names: ["__cudaRegisterLinkedBinary*"], hint: "Objects built with -rdc need a device link. Link with nvcc, or set CMake's CUDA_RESOLVE_DEVICE_SYMBOLS"}
  - {names: ["cuda*", "__cuda*"], hint: "Link the CUDA runtime with -lcudart, of the same toolkit as the headers, after the objects that need it"}
  - {names: ["*__cxx11*", "*abi:cxx11*"], hint: Check that every library is built with the same _GLIBCXX_USE_CXX11_ABI}
  - {names: ["_ZN3c10*", "_ZN2at*", "_ZN5torch*"], hint: The extension was built against another PyTorch. Build it again}

architectures:
  - {names: ["", "compute_", "native"], hint: The architecture is empty. The build probably asked a card that is not there; name it instead}
  - {names: ["1?", "2?", "30"], hint: No current toolkit can target sm_$subject. Take it out of the project's list}
  - {names: ["3?"], hint: CUDA 12.0 dropped sm_$subject; the last toolkit that has it is 11.8}
  - {names: ["5?", "6?", "70", "72"], hint: CUDA 13.0 dropped sm_$subject; the last toolkit that has it is 12.9}
  - {names: ["86"], hint: sm_86 needs CUDA 11.1 or later}
  - {names: ["89", "90"], hint: sm_$subject needs CUDA 11.8 or later}
  - {names: ["90a"], hint: sm_90a needs CUDA 12.0 or later}
  - {names: ["101*"], hint: sm_101 exists only in CUDA 12.8 and 12.9; 13.0 calls it sm_110}
  - {names: ["100", "100a", "120", "120a"], hint: sm_$subject needs CUDA 12.8 or later}
  - {names: ["103*", "121*", "100f", "120f"], hint: sm_$subject needs CUDA 12.9 or later}
  - {names: ["110*", "88"], hint: sm_$subject needs CUDA 13.0 or later}

flags:
  - names: ["-mavx*", "-msse*", "-mssse*", -mf16c, -mfma, "-mbmi*", -mpopcnt, -m64, -m32, -maes, -mpclmul, "-mfpmath*"]
    only: x86_64
    hint: $subject is for x86 only. Add it only when the target CPU is x86_64
  - {names: ["-Wl,*"], hint: "nvcc does not know -Wl. Write -Xlinker, or pass -forward-unknown-to-host-compiler"}

# The numbers that the runtime and the driver have shared since CUDA 10.1.
error-codes:
  - {names: ["2"], category: gpu-out-of-memory, hint: Error 2 is cudaErrorMemoryAllocation}
  - {names: ["9", "701", "720"], category: kernel-resources, hint: Error $subject is a launch that asks for more than the card has}
  - {names: ["34", "35", "36", "218", "222", "803", "804"], category: driver-mismatch, hint: Error $subject means that the driver does not fit the toolkit}
  - {names: ["98", "200", "209"], category: no-kernel-image, hint: Error $subject means that the binary has no code for this card}
  - {names: ["46", "100", "101", "214", "802"], category: infrastructure, hint: Error $subject means that the card is absent or cannot be used}
  - {names: ["700", "710", "714", "715", "716", "717", "718", "719"], category: gpu-memory-error, hint: Error $subject is a fault in a kernel. Run it under compute-sanitizer}
  - {names: ["702"], category: timeout, hint: Error 702 is a kernel that the display's watchdog ended}

# For failures that have no hint of their own.
advice:
  out-of-memory: Run fewer jobs at once, build fewer architectures in one call, split the file, or raise limits.memory
  numerical-tolerance: The result is off by more than the test allows. Architectures differ in fused multiply-add, TF32 and the order of reductions, so check whether the limit is too tight before the kernel
  timeout: Raise limits.time if it was only slow. The end of the log says what it was doing
  wrong-target: The project overrides what it was given. Have it take the architectures from CUDAARCHS, and the compilers from CUDACXX and CUDAHOSTCXX
