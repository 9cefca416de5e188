# Toolkit, host compiler, flags and architectures that do not go together, and compilers that crash.

- match:
    - 'Unsupported gpu architecture "(?:compute|sm|lto)_(?<subject>\w*)"'
    - 'Value "(?:compute|sm|lto)_(?<subject>[^"]*)" is not defined for option'
    - '[Uu]nsupported (?:CUDA )?gpu architecture:? "?(?:compute_|sm_)?(?<subject>[^"\s]*)'
    - 'Value "(?<subject>[^"]*)" is not defined for option "(?:gpu-architecture|gpu-name|gpu-code|arch)"'
    - 'Unknown CUDA arch \((?<subject>[^)]*)\)|Unknown CUDA Architecture Name (?<subject>\S+)|Unknown arch name "(?:sm_)?(?<subject>\w+)'
    - '(?<words>invalid value) for --gpu-architecture|GPU arch sm_(?<subject>\w+) is supported by CUDA versions'
    - 'Unsupported \.target "sm_(?<subject>\w+)"|"sm_(?<subject>\w+)" is not a recognized processor'
    - '(?<words>SM version specified by \.target is higher)|nvlink (?:fatal|error) *: .*(?<words>arch does not match target)|does not support (?:-gpu=)?cc(?<subject>\d+)'
    - '^CMAKE_CUDA_ARCHITECTURES:$|CUDA_ARCHITECTURES (?:is empty for target|must be (?:non-empty|valid) if set|is set to "(?<subject>native)", but no)'
    - 'nvcc fatal *: (?!Unsupported gpu|Value "|Unknown option|.*conflicts with)(?<message>.*(?:architecture|code generation|-arch\b|-gencode|-generate-code).*)'
  category: unsupported-gpu-arch
  lookup: architectures
  hint: This toolkit does not know that architecture. `nvcc --list-gpu-arch` lists the ones it does
- {after: arch-list, match: '^IndexError', category: unsupported-gpu-arch, kind: no-arch-list, hint: "PyTorch found no card to ask for its architecture. Set TORCH_CUDA_ARCH_LIST"}

- match: 'Instruction "(?<subject>\w+)" without "\.sync" is not supported'
  category: removed-api
  hint: sm_70 and later have only $subject.sync, which takes a mask of the threads
- match:
    - '(?:Feature|Instruction|Modifier|Operation) "(?<subject>[^"]+)"[^"]*(?:"[^"]*"[^"]*)? (?:requires \.target|not supported on \.target|cannot be compiled for architecture)'
    - 'error *: (?<message>.*) (?:requires \.target|on) sm_\d+'
    - '(?:Unresolved extern function|Undefined reference to) "(?<subject>\w+?)_(?:is_)?(?:not_supported_before|requires)_(?i:sm)_?\d'
  category: gpu-arch-too-old
  cascade: drowns
  hint: The architecture lacks $subject. Guard the code with __CUDA_ARCH__, or leave this sm out of the matrix
- from: compiler
  match:
    - '^(?<message>.*(?i:only (?:supported|available) (?:for|on|with)|requires?|needs|must be compiled (?:for|with)|not (?:supported|available) (?:on|for|below|before)) .{0,40}(?i:\b(?:sm|compute)_?\d\d|compute capabilit|CUDA_ARCH|Pascal|Volta|Turing|Ampere|Hopper).*)'
    - '^(?<message>.*(?i:\b(?:sm|compute)_?\d\d+a?|compute capability [\d.]+) (?:or (?:higher|newer|later|above|greater)|and (?:up|above)|(?:is )?required).*)'
    - '^(?<message>.*(?:not supported|not available|cannot) .*(?:for|on) (?:this|the) (?:GPU |target )?architecture)|^(?<message>.* only allowed on the compute_\d+ architecture or above)'
    - '"(?<subject>__nvvm_\w+)" needs target feature'
  category: gpu-arch-too-old
  cascade: derails
  hint: The code needs a newer architecture. Guard it with __CUDA_ARCH__, or leave this sm out of the matrix
- from: compiler
  match: '^more than one conversion function from "(?:const )?(?<subject>__half|half|__nv_bfloat16|nv_bfloat16)" to a built-in type'
  category: gpu-arch-too-old
  cascade: derails
  hint: Before CUDA 12.2, arithmetic on __half needs sm_53 and on __nv_bfloat16 sm_80. -D__CUDA_NO_HALF_OPERATORS__ takes it away too
- after: excerpt
  match: '\b(?<subject>nvcuda|wmma)\b'
  amends: compile-error
  category: gpu-arch-too-old
  cascade: drowns
  hint: <mma.h> declares nothing below sm_70. Guard the code with `#if __CUDA_ARCH__ >= 700`
- after: excerpt
  match: '\b(?<subject>wmma::fragment)<.*(?:bfloat16|tf32|double)'
  amends: incomplete-type
  category: gpu-arch-too-old
  cascade: drowns
  hint: Fragments of bfloat16, tf32 and double need sm_80. Guard the code with `#if __CUDA_ARCH__ >= 800`
- match: '(?<words>only supports Ampere GPUs or newer|(?:only supported on|requires?) (?:GPUs|devices|a GPU) with compute capability|GPU (?:architecture )?is too old|too old to be supported by|CU[A-Z]+_STATUS_ARCH_MISMATCH)'
  category: gpu-arch-too-old
  hint: The card is older than the code allows

- match: 'unsupported (?<subject>GNU|clang|Microsoft Visual Studio|ICC|pgc\+\+|NVC\+\+|xlC|libc\+\+) (?:version|configuration)|(?<subject>libc\+\+) is not supported on x86'
  category: unsupported-host-compiler
  cascade: drowns
  hint: This toolkit refuses the host compiler; its crt/host_config.h has the range. Give nvcc an older one with -ccbin or CUDAHOSTCXX
- match:
    - 'nvcc fatal *: (?<message>.*(?:[Hh]ost compiler (?:targets unsupported|.* is not supported)|Unsupported host compiler|version .* of the host compiler|Microsoft Visual Studio configuration).*)'
    - 'current installed version of \S+ \([\d.]+\) is (?<words>greater|less) than the \w+ required version'
    - '(?i:(?:GCC|clang|g\+\+) (?:version )?(?:[<>]=? ?)?[\d.]+\+? (?:or (?:later|newer|higher) )?is (?:required|not supported|too old))|STL100\d: Unexpected compiler version|too old version of GCC|need GCC \d+ or later'
  category: unsupported-host-compiler
  hint: Choose a host compiler that both the toolkit and the project accept
- from: compiler
  file: '{host-header}'
  match:
    - '^identifier "(?<subject>_\w+|nullptr|typeof)" is undefined|^(?:unknown type name|use of undeclared identifier) "(?<subject>_\w+)'
    - '^"(?<subject>_\w+)" (?:does not name|was not declared|is not a member)'
    - '^(?<words>parameter packs not expanded|type name is not allowed|user-defined literal operator|extra text after|vector_size attribute)'
    - '^(?<message>(?:expected (?:an? |primary-|nested-|unqualified-)|invalid (?:combination of type|type specifier|argument to attribute)).*)'
    - '^(?<message>(?:argument of type|more than one conversion function|no suitable conversion function) .*(?:__half|void \*|__m\d+|_Float).*)'
    - '^(?<message>attribute "\w+" does not take|exception specification is incompatible|(?:__float128|"?_Float\d+x?"?) .*)'
    - '^(?:variable|type name|incomplete type|invalid redeclaration of type name) "[\w:]*(?<subject>_Float\w*)'
  category: unsupported-host-compiler
  kind: host-headers
  per: file
  cascade: drowns
  hint: &host-headers nvcc cannot parse the host compiler's own headers. Use an older host compiler or a newer toolkit, and check that no macro of the project renames a built-in type
# Any other error there is the host compiler's too, unless the project's code instantiated the template.
- from: frontend
  file: '{host-header}'
  match: '^(?!static assertion|no (?:instance|operator|suitable|default)|.*(?:incomplete type|deleted function|is inaccessible)|calling a|cannot open|#error)(?<message>.+?)(?: \(declared at .*)?$'
  category: unsupported-host-compiler
  kind: host-template
  per: file
  cascade: drowns
  hint: *host-headers
- {match: '^detected during', amends: host-template, category: compile-error, per: file, cascade: derails}
- from: compiler
  file: '/crt/math_functions\.h'
  match: '^exception specification is incompatible'
  category: unsupported-host-compiler
  kind: glibc-math
  cascade: drowns
  hint: glibc 2.41 and later declare functions such as sinpi and rsqrt that older toolkits declare differently. Use a newer toolkit or an older sysroot

- match:
    - '(?<words>Unsupported \.version)|requires (?<words>PTX ISA \.version)|PTX (?<words>\.version) [\d.]+ does not support \.target'
    - 'nvlink (?:fatal|error) *: .*(?<words>newer than toolkit|ABI version|different toolkit)'
    - '(?<words>CUDA compiler and CUDA toolkit headers are incompatible)|fatbinary fatal *: (?<words>Unknown option|fatbinary elf mismatch)'
    - '(?<words>in PATH different than the one specified)|(?<words>Compiler nvcc) can ?not compile|error: CUDA version.* is (?<words>newer than the latest|only partially) '
    - '(?:ptxas|cicc|cudafe).*(?<words>Invalid record|Unknown attribute kind)|macro "(?<words>__cudaLaunch)" (?:passed|requires)'
  category: toolchain-mismatch
  cascade: drowns
  hint: Parts of two CUDA toolkits are mixed, or this one is too old for the code. Check that nvcc, ptxas, the headers and every prebuilt object come from the same one
- match: '(?<words>version of CUB) in your include path is not compatible'
  category: toolchain-mismatch
  cascade: drowns
  hint: CUB and Thrust must come from one release. Drop the project's own copy of CUB from the include path
- match:
    - 'detected CUDA version .* mismatches the version'
    - 'Installed CUDA version \S+ does not match the version|compiled with different CUDA (?:major )?versions|being compiled with a version of Cuda that does not match'
  category: toolchain-mismatch
  kind: framework-cuda
  hint: The framework was built for another major CUDA version than this nvcc. Install the build of it that matches the toolkit
- match:
    - 'version "(?<subject>GLIBCXX|GLIBC|CXXABI|GOMP|lib\w+\.so)[\w.]*" not found|(?:undefined symbol: |undefined reference to ")(?<subject>__nvJitLink)\w+'
    - '(?<words>cuDNN version incompatibility|Loaded runtime CuDNN library|CUDNN_STATUS_(?:SUBLIBRARY_)?VERSION_MISMATCH|FindCUDA says CUDA version is|Found two conflicting CUDA installs)'
    - '(?<words>bytecode stream) .*generated with (?:LTO version|GCC compiler)|(?<words>compiled by an incompatible version of rustc)|(?<words>compiled using NumPy 1\.x|numpy\.dtype size changed)'
    - '(?<words>generated by an? (?:older|newer) version of protoc|Protobuf C\+\+ gencode is built with an incompatible)|mismatch detected for "(?<subject>\w+)"'
  category: toolchain-mismatch
  hint: It was built against one version of a library and now meets another. Check PATH and LD_LIBRARY_PATH for a second copy
- from: compiler
  match: '^(?:#error |static.assert\w* failed\W*)?"?(?<message>.*(?i:(?:requires?|needs|minimum|at least) .{0,20}CUDA(?: Toolkit| version)? ?(?:>=? ?)?\d|CUDA(?: Toolkit| version)? (?:>=? ?)?[\d.]+\+? (?:or \w+ )?(?:is )?(?:required|needed|not supported)|CUDA versions? (?:below|older|prior)).*)'
  category: toolchain-mismatch
  cascade: derails
  hint: The code asks for another CUDA version. Leave this one out of the matrix

- match:
    - 'unrecognized command.line option "(?<subject>[^"]+)"'
    - '(?:nvcc|ptxas|nvlink) (?:fatal|error) *: Unknown option "(?<subject>[^"]+)"'
    - 'error: (?:unknown (?:argument|warning option)|unsupported option|argument unused during compilation|optimization flag):? "(?<subject>[^"]+)"'
    - '(?:{linker}|\bas): (?:error: )?(?:unrecognized (?:option|emulation mode:)|unknown (?:argument|option):?) "?(?<subject>[^"\s]+)|{linker}: (?:error: )?(?<subject>-\S+): unknown option'
    - 'error: "(?<subject>-W[^"]+)": no option|-Error-Unknown switch: (?<subject>\S+)|Command line error D\d+ ?: [^"]*"(?<subject>[^"]+)"'
  category: unsupported-compiler-flag
  lookup: flags
  hint: This compiler has no $subject. Add the flag only where it is known; nvcc passes flags on with -Xcompiler and -Xlinker
- match:
    - '(?:unknown|bad) (?:value|architecture) [("]+(?<subject>[^")]+)[)"]+ for "?-m\w+|unknown target CPU "(?<subject>[^"]+)"'
    - 'unsupported argument "(?<subject>[^"]+)" to option|does not support "-m\w+=(?<subject>[^"]+)"|invalid feature modifier "?(?<subject>[\w+.-]+)'
    - 'nvcc fatal *: Value "(?<subject>[^"]+)" is not defined for option|invalid value "(?<subject>[^"]+)" in "-'
    - 'unrecognized argument (?:to|in) (?:option )?"(?<subject>-[^"]+)"|invalid linker name in argument "(?<subject>[^"]+)"'
    - '(?:ptxas|nvlink) (?:fatal|error) *: .*(?:value|argument) "?(?<subject>[^" ]+)"? .*for option'
    - 'requires the language dialect "(?<subject>\w+)"'
  category: unsupported-compiler-flag
  hint: This compiler does not know the value $subject. It is meant for another CPU, or for a newer compiler
- match:
    - 'nvcc fatal *: (?!Could not open)(?<message>.*(?:argument|keyword|[Oo]ption|single input file|know what to do with|Unknown value|expected a number|not allowed|must be|conflicts with).*)'
    - 'error: (?<message>(?:command.line option|invalid argument|argument to) "-.*|unrecognized debug output level.*|missing argument to .*)'
    - 'NVRTC_ERROR_(?<message>INVALID_OPTION)'
    - '^Command-line error(?: #\d+)?: (?!.*cannot open)(?<message>.+)|^(?:\S*/)?+{linker}: (?:error: )?(?<message>-\S+ (?:and -\S+ )?(?:may not be used|are incompatible).*)'
    - '^(?:\S*/)?+{compiler}: (?:fatal )?error: (?!.*No such file|.*(?:failed|killed|signal))(?<message>.*(?:^|[ "])--?[A-Za-z].*)'
  category: unsupported-compiler-flag
  hint: The compiler refuses its command line. If it is nvcc, a host flag needs -Xcompiler, which splits its value at commas and spaces

- match:
    - '(?<subject>[\w+]+?)(?:\.exe)?"+ died (?:due to signal(?! (?:1|2|15|24|25)\b)|with status) |"(?<subject>[\w+]+)" core dumped'
    - 'signal terminated program (?<subject>[\w+]+)|\b(?<subject>ld) terminated with signal|-Fatal-\S*?(?<subject>\w+) TERMINATED by signal'
  category: compiler-crash
  hint: &crash The compiler crashed. Try another toolkit or a lower -O level; `nvcc --keep` saves the input for a bug report
- match:
    - '(?i:internal compiler error)(?: \(codegen\))?:? *(?<message>.*)|[Ii]nternal error ?:? (?<message>assertion failed.*)|fatal error C1001'
    - '(?:ptxas|nvlink) (?:fatal|error) *: (?:\(C\d+\) )?(?<message>(?:Internal|Unexpected|Optimizer).*)|LLVM ERROR: (?<message>.*)|error in backend: (?<message>.*)'
    - 'PLEASE submit a bug report|frontend command failed (?:due to signal|with exit code)|unable to execute command: (?:Segmentation|Abort|Bus|Illegal)|the compiler unexpectedly panicked'
    - '^(?:\S*/)?(?:cicc|ptxas|cudafe\+\+|nvlink|clang[\w+.-]*|llc|opt): .*Assertion "(?<subject>.*)" failed'
    - 'Broken (?:module|function) found|: parse (?<message>Invalid .*|Explicit .*)'
  category: compiler-crash
  per: file
  cascade: drowns
  hint: *crash
# A bare signal means that the compiler died, if an object file was being built.
- match: '^(?:\S+: line \d+: +\d+ )?(?:Segmentation fault|Aborted|Illegal instruction|Bus error|Floating point exception)(?:$|  | \(core)'
  within: object-output
  category: compiler-crash
  per: file
  hint: *crash
- match:
    - '{make} \[(?:\S+ )?(?<file>{object})\] (?:Error 13[24569]$|Segmentation fault|Aborted|Illegal instruction|Bus error)'
    - '^FAILED: \[code=13[24569]\] (?<file>{object})|^# --error 0x8[46b] |"rustc .*\(signal: \d+, SIG|command "\S*/{compiler}" failed with exit (?:code|status) (?:139|-11)'
    - '^ERROR: .* Compiling (?<file>\S+) .*failed: \((?:Segmentation fault|Aborted|Exit 139)\)'
  amends: signal
  category: compiler-crash
  rank: suspect
  per: file
  hint: *crash

- match:
    - '(?:Entry function|[Ff]unction|File) ?"?(?<subject>[^"\s]*)"? uses too much (?<words>[\w ]+?) ?(?:\(|$)'
    - '[Ee]ntry function "(?<subject>[^"]+)" with max regcount of \d+ calls'
    - 'ptxas (?:fatal|error) *: (?:\(C\d+\) )?(?<message>(?:Register allocation failed|Insufficient registers|Registers are spilled|Local memory used|Too (?:big|many)|Stack size for|Value of (?:threads per SM|\w+ for entry)|Max(?:imum)? (?:threads|number of)).*)'
    - '(?i:formal parameter space overflowed) .*?(?:in function (?<subject>\w+)|$)'
  category: kernel-resources
  hint: A kernel needs more than the architecture gives it. Static shared memory ends at 48 KB (more must be dynamic) and constant memory at 64 KB
