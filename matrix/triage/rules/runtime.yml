# The CUDA runtime, the driver and compute-sanitizer. Programs put these messages inside their own, so the
# rules here ignore the text around them.

- match: 'no kernel image is available|cudaErrorNoKernelImageForDevice|CUDA_ERROR_NO_BINARY_FOR_GPU|invalid device function|cudaErrorInvalidDeviceFunction|device kernel image is invalid|CUDA_ERROR_INVALID_IMAGE|cudaErrorInvalidKernelImage|named symbol not found'
  category: no-kernel-image
  hint: &no-image The binary has no code for this card, and no PTX that it could compile. Add the card's architecture, or code=compute_XX for PTX
- {match: 'invalid device symbol|cudaErrorInvalidSymbol', category: no-kernel-image, kind: no-symbol, rank: suspect, per: place, hint: "The binary has no code for this card, or the call was given something that is not a __device__ variable"}
- {match: 'is not compatible with the current PyTorch installation', category: no-kernel-image, rank: suspect, fleeting: true, hint: *no-image}

- match: 'driver version is insufficient|cudaErrorInsufficientDriver|NVIDIA driver on your system is too old|unsatisfied condition:(?: cuda>=| *$)|cudaErrorCallRequiresNewerDriver|not supported in the installed CUDA driver'
  category: driver-mismatch
  kind: old-driver
  hint: The driver is older than the toolkit, or there is none. CUDA 12 needs driver 525 and CUDA 13 needs 580
- match: 'PTX was compiled with an unsupported toolchain|cudaErrorUnsupportedPtxVersion|CUDA_ERROR_UNSUPPORTED_PTX_VERSION'
  category: driver-mismatch
  kind: new-ptx
  hint: The driver cannot compile PTX from a newer toolkit. Build native code for this card, or update the driver
- match: 'PTX JIT compilation failed|CUDA_ERROR_INVALID_PTX|cudaErrorInvalidPtx|PTX JIT compiler library not found|JIT_COMPILER_NOT_FOUND'
  category: driver-mismatch
  kind: ptx-jit
  hint: The driver could not compile the PTX. It may be older than the toolkit, or the PTX may be for a newer card
- match:
    - '(?i:driver/library version mismatch)|unsupported display driver / cuda driver combination|SYSTEM_DRIVER_MISMATCH|cudaErrorSystemDriverMismatch'
    - 'forward compatibility was attempted on non supported HW|COMPAT_NOT_SUPPORTED_ON_DEVICE|kernel version \S+ does not match DSO version|NVRM: API mismatch'
  category: driver-mismatch
  hint: The driver's libraries and its kernel module differ. Reboot after a driver update, and keep cuda-compat off the library path
- match: 'CUDA driver is a stub library|cudaErrorStubLibrary|CUDA_ERROR_STUB_LIBRARY'
  category: driver-mismatch
  kind: stub-driver
  hint: The program loaded the toolkit's stubs/libcuda.so, which is only for linking. Take that folder off the library path and the RPATH
- match: 'Found no NVIDIA driver|couldn.t communicate with the NVIDIA driver|(?i:driver not loaded)'
  category: driver-mismatch
  kind: no-driver
  hint: No NVIDIA driver is loaded on this machine, or the container cannot see it

- match:
    - '^=====+ (?:Error: )?(?<words>Invalid \w+ (?:read|write|atomic|access)|Invalid arguments|Use.(?:after.free|before.alloc)|Unused memory|Warp \w+ \w+|Hardware exception|Double free|Invalid (?:free|address|PC)|Uninitialized __\w+__ memory read|Race reported|Barrier error detected|Leaked|Malloc/Free error|Out-of-range \w+|Misaligned \w+|Illegal instruction|Stack overflow|Host API memory access error)'
    - '^=====+ (?i:error): (?:Potential )?(?<words>\w+ hazard) detected'
  category: gpu-memory-error
  kind: sanitizer
  certain: true
  hint: compute-sanitizer caught the kernel that the next lines name. Build with -lineinfo to get its source line
- {match: '^=====+ (?i:warning): (?<words>Race reported)', category: gpu-memory-error, kind: sanitizer, rank: suspect}
- match: '^=====+ +(?:at|and \w+ access at) (?:0x\w+ in (?:(?<file>\S+):\d+:)?)?(?<name>.+?)(?:\+0x\w+)?(?: in (?<file>\S+):\d+)?(?: \[.*)?$'
  amends: sanitizer
- match: 'block: \[[\d,]+\], thread: \[[\d,]+\],? Assertion "(?<subject>.*)" failed'
  category: gpu-memory-error
  kind: device-assertion
  hint: An assert in a kernel failed, often on an index out of range. Every later CUDA call of the process then fails too
- match:
    - '(?<words>illegal)(?: memory access|_ADDRESS|Address)|(?:cudaError|CUDA_ERROR_)(?<words>Illegal|ILLEGAL)(?:Address|_ADDRESS)|CUDA Exception: (?<words>[\w -]+)'
    - '(?:[:("] ?|^)(?<words>misaligned) address(?! 0x)|(?:cudaError|CUDA_ERROR_)(?<words>Misaligned|MISALIGNED)'
    - 'device-side (?<words>assert) triggered|(?:cudaError|CUDA_ERROR_)(?<words>Assert|ASSERT)\b'
    - 'an illegal (?<words>instruction) was encountered|(?:cudaErrorIllegal|CUDA_ERROR_ILLEGAL_)(?<words>Instruction|INSTRUCTION)'
    - '(?<words>hardware stack error|operation not supported on global/shared address space|invalid program counter|invalid address space)'
    - '(?:cudaError|CUDA_ERROR_)(?<words>Invalid(?:Pc|AddressSpace)|INVALID_(?:PC|ADDRESS_SPACE)|HardwareStackError)|NVRM: Xid \([^)]*\): (?<words>13|31|43)\b'
  category: gpu-memory-error
  per: place
  hint: &sanitize A kernel faulted, perhaps well before the call that reports it. Run it under compute-sanitizer, or with CUDA_LAUNCH_BLOCKING=1
- match: 'unspecified launch failure|cudaErrorLaunchFailure|CUDA_ERROR_LAUNCH_FAILED'
  category: gpu-memory-error
  kind: launch-failure
  rank: suspect
  per: place
  hint: *sanitize

- match:
    - '(?<words>too many resources requested for launch)|cudaErrorLaunchOutOfResources|CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES'
    - '(?<words>invalid configuration argument|too many blocks in cooperative launch)|cudaErrorInvalidConfiguration|cudaErrorCooperativeLaunchTooLarge'
    - '(?=.*(?:invalid argument|[Ii]nvalid_?[Vv]alue|INVALID_VALUE)).*(?<words>MaxDynamicSharedMemory|MAX_DYNAMIC_SHARED|shared memory)'
    - 'out of resource: (?<words>shared memory|threads|tensor memory)'
  category: kernel-resources
  per: place
  hint: The launch asks for more threads, registers or shared memory than the card has, or for an empty grid. Use smaller blocks, or __launch_bounds__
- match: '(?<words>Torch not compiled with CUDA enabled)'
  category: missing-dependency
  hint: This PyTorch is a CPU build. Install one that was built for CUDA
