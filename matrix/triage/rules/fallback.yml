# The last rules to be tried: errors known only by their format, and then any line that mentions trouble.

- {from: linker, match: '^(?<message>.+)', category: link-error, vague: true}
- {match: '^nvcc fatal *: (?<message>.+)', category: unsupported-compiler-flag, by-topic: true}
- {from: compiler, match: '^(?<message>.+?)(?:[;,] did you mean.*| \(declared at .*| \[[^\]]*proj\])?$', category: compile-error, per: file, vague: true}
- {match: '(?:(?:^|[\s/-])ld: |/ld:(?=\w)|ld\.bfd: |ld\.gold: )(?!warning|note|skipping|.*: (?:in function|warning))(?<message>.+)', category: link-error, rank: suspect}
- {match: '^--> (?<file>\S+?):\d+:\d+$', amends: undeclared}
- {match: '^--> (?<file>\S+?):\d+:\d+$', amends: compile-error}

# A container that does not start is the machine's fault, and a later line may say which fault.
- match: 'Error response from daemon|OCI runtime \w+ failed|nvidia-container-cli: (?:\w+ )?error'
  category: infrastructure
  kind: container
  rank: suspect
  by-topic: true
- {match: 'ERROR: failed to (?:build: failed to )?solve: (?<message>.+)', suggests: infrastructure, rank: suspect, opens: message}
- match: '(?<words>NO_PUBKEY|EXPKEYSIG|is not signed|GPG check FAILED|does not have a Release file|index files failed to download|Mirror sync in progress|Release file for .* is (?:not valid yet|expired))'
  category: infrastructure
  rank: suspect

- match:
    - '(?i)(?:\berror|RuntimeError|OSError|^Exception): (?!.*{own-data})(?<message>.*(?:not (?:be )?found|(?:could ?n.t|could not|cannot|unable to) (?:find|locate)|is required|not installed).*)'
    - '^configure: error: (?<message>.*)|^(?<message>.*\bOs \{ code: 2, kind: NotFound.*)'
  category: missing-dependency
  by-topic: true
  rank: suspect
- {match: 'is not able to compile a simple test program', suggests: toolchain-mismatch, rank: suspect, vague: true}
- {after: cmake-lookup, match: '^(?<message>.+)', category: missing-dependency, rank: suspect, certain: true, by-topic: true, opens: cmake-text}
- {after: cmake-probe, match: '^(?<message>.+)', category: toolchain-mismatch, rank: suspect, certain: true, by-topic: true, opens: cmake-text}
- {after: cmake-message, match: '^(?<message>.+)', suggests: compile-error, rank: suspect, certain: true, opens: cmake-text}
- {after: cmake-error, match: '^(?<message>.+)', category: compile-error, rank: suspect, certain: true, by-topic: true, opens: cmake-text}
- {match: 'CMake Error(?: at \S.*?:\d+(?: \(\w+\))?)?: (?<message>.+)', suggests: compile-error, rank: suspect, certain: true, opens: cmake-text}
- {after: cmake-text, match: '^(?!Call Stack|-- )', does: read-on, opens: cmake-text}
- {match: ['^\S*[Mm]akefile[\w.]*:\d+: \*\*\* (?<message>.+)', '{make} (?<message>.+)', '^ninja: (?:error|fatal): (?<message>.+)'], suggests: compile-error, rank: suspect, certain: true}
- {after: assertion, match: '^(?<message>.+)', category: test-failure, rank: suspect}
- {after: panic, match: '^(?<message>.+)', suggests: test-failure, rank: suspect, opens: message}
- {match: '^thread ".*panicked at \S+:$', rank: clue, vague: true, opens: panic}

# Bazel's own errors name a line of a build script, or come from its fail().
- match: '^(?:ERROR: )?(?<file>\S+(?:\.bzl|\.bazel|/BUILD|/WORKSPACE)):\d+:\d+: (?!Traceback|in <|in \w+$)(?<message>.+)|^Error in \w+: (?<message>.+)'
  category: compile-error
  by-topic: true
  rank: suspect
  opens: message
- match:
    - '(?i)(?:fail\w*|unable|could not|couldn.t|cannot) (?:to )?alloc\w* .{0,30}(?:device|gpu|cuda) (?:memory|buffer)'
    - '(?i)(?:cuda|gpu|device)\b.{0,20}(?:failed to alloc|not enough (?:\w+ ){0,2}memory)|cudaMalloc\w* failed'
  category: gpu-out-of-memory
  rank: suspect
  per: place
# The look-ahead keeps "cuda", which is in nearly every line of a build, out of the prefilter.
- match: '(?i)\b(?=cuda)\w{4}(?: \w+){0,3} ?(?:error|failure)(?: code)?[ :=(#]+(?<subject>[1-9]\d{0,2})(?:\W*$|\. | (?:at|in) \S+$)|\bcu(?:da)?(?-i:[A-Z])\w+\b.{0,40}(?: returned| failed)(?: with)?(?: error| code| status)*[ :=(]+(?<subject>[1-9]\d{0,2})(?:\W*$|, )'
  category: test-failure
  rank: suspect
  lookup: error-codes
- match:
    - '\b(?<subject>CU(?:BLAS|DNN|SPARSE|SOLVER|RAND|TENSOR)_STATUS_(?!SUCCESS)\w+|CUFFT_(?:INTERNAL_ERROR|EXEC_FAILED|INVALID_\w+)|NVRTC_ERROR_\w+|CUDA_ERROR_\w+|nccl(?:Unhandled\w+|Internal|Remote)Error)'
    - '(?i:cuda error|cuda runtime error|cuda failure|nccl error|nccl failure)(?: at| in|:| \d| \(| ")(?!.*no error)(?<message>.*)|GPUassert: (?<message>.*)'
    - '^(?=.*(?i:error|fail))(?<message>.*(?:invalid argument|invalid resource handle|invalid device pointer|initialization error|operation not permitted when stream is capturing|\bcudaError[A-Z]\w+).*)'
    - '(?i)^(?<message>.*\b(?:cublas|cudnn|cufft|cusparse|cusolver|curand|nvrtc|cuda driver|cuda api) (?:error|failure)(?: at| in|:| \d| \().*)'
  category: test-failure
  rank: suspect
  per: file
- match:
    - '^(?<message>{exception}:(?: .*|$))|^(?<message>[\w.]+(?:\.errors|\.exceptions)\.[A-Z]\w+: .*)'
    - '^F(?:\d{4} [\d:.]+ +\d+)? \S+(?:\.cc:|\.cpp:|\.cu:|\.hpp:)\d+\] (?<message>.*)|^Exception in thread .*?: (?<message>.*)'
    - '^what\(\): +(?<message>.*)|^thread ".*panicked at (?<message>".*)|^panic: (?<message>.*)|terminating (?:with|due to) uncaught exception (?<message>.*)'
  suggests: test-failure
  rank: suspect
  opens: message
- {match: ':\d+: error: (?<message>\(-\d+.*)', suggests: test-failure, rank: suspect}
- {after: message, indented: true, match: '', does: read-on, opens: message}
- {match: '(?:^|[ \[])FATAL(?: ERROR)?[:\]] *(?<message>.+)|^Fatal error: (?<message>.+)', suggests: test-failure, rank: suspect}
# A project's own assertion macro prints its name and its source location.
- match: '^\W*(?:\S+:\d+: )?(?<message>[A-Z_]*ASSERT[A-Z_]*(?:\(.*\) failed| FAILED|:? \S+:\d+).*)'
  category: test-failure
  rank: suspect
  per: file
- {match: '^(?<message>(?:double free or corruption|corrupted (?:size|double-linked)|(?:free|malloc|realloc|munmap_chunk)\(\): |\*\*\* (?:stack smashing|buffer overflow) detected).*)', category: test-failure, kind: signal, rank: suspect}
- {match: 'Fatal Python error: (?<message>.*)', category: test-failure, rank: suspect}
- {match: '^terminate called (?<message>.*)', suggests: test-failure, rank: suspect, vague: true}
- match:
    - '^(?:\S+: line \d+: +\d+ )?(?:Segmentation fault|Illegal instruction|Bus error|Floating point exception)(?:$|  | \(core)'
    - '^(?:\[\d+\] +\d+|zsh:) (?:segmentation fault|abort\b|bus error|illegal hardware instruction|IOT instruction)|(?:received signal|\(signal: \d+,) (?<subject>SIG(?:SEGV|ABRT|BUS|ILL|FPE))'
  category: test-failure
  kind: signal
  rank: suspect
  vague: true
- match: '(?:^|\] )Signal: (?<words>\w[\w ]+) \(|(?:exited on|[Cc]aught|killed by|terminated by) signal \d+ \((?<words>[\w ]+)'
  suggests: test-failure
  kind: signal
  rank: suspect
  vague: true
- {match: '^(?:\S+: line \d+: +\d+ )?Aborted(?:$|  | \(core)', kind: signal, suggests: test-failure, rank: suspect, vague: true}
- match: '^(?<message>(?:\[?FAIL(?:ED|URE)?\]?[:! ]|(?:\S+ ){0,6}(?:[Tt]est\w*|Result =|[Vv]erification|[Vv]alidation|\S+:|\.\.\.) FAIL(?:ED)?\b).*|Test failed.*|.*: Failed \((?:exit )?code -?\d+\))'
  category: test-failure
  rank: suspect
  vague: true
- {from: other, file: 'meson\.build', match: '^(?<message>.+)', category: compile-error, rank: suspect, certain: true, by-topic: true}
- match:
    - '(?i)^(?=.*\d >=? \d)(?<message>.*(?:error |error:|error=| err |_err\b|diff|residual|deviation|rmse|nmse|norm).*)'
    - '(?i)^(?<message>.*{measure}.*\d.*(?:toleranc| tol|\(tol|atol|rtol|threshold|limit|allowed|epsilon).*\d.*)'
  category: numerical-tolerance
  rank: clue
  measured: true
- {match: '^(?<message>Hunk #\d+ FAILED|error: patch failed: .*)', rank: clue, hint: A patch no longer applies to the source}
- {match: '^MPI_ABORT was invoked', kind: signal, suggests: test-failure, rank: suspect, vague: true}
- {match: '^(?<message>.*: Permission denied.*)', category: infrastructure, rank: clue}
- {match: '(?i)^(?<message>.*\b(?:verification|validation|check|test|comparison) failed\b.*|(?:incorrect|mismatch|wrong result)(?::| at ).*)', category: test-failure, rank: clue}
- {match: '^fatal: (?:not a git repository|No names found|No tags can)', rank: clue, vague: true}
- {match: '^(?<message>(?:Could not|Cannot|Unable to) (?:find|locate) .*)', category: missing-dependency, rank: clue}
- {match: '^(?<message>.*: No such file or directory.*)', category: missing-dependency, rank: clue}
- {from: other, match: '^(?<message>.+)', rank: clue, opens: error}
# Only the next line shows that a bare "error:" is rustc's.
- {after: error, match: '^--> (?<file>\S+?):\d+:\d+$', previous: true, category: compile-error, per: file}
- {match: '^(?<message>(?:E: )?Could not get lock .*)', category: infrastructure, rank: clue}
- {match: '^(?:\S+: |- )?(?:ERROR|Error|FATAL|Fatal)(?: [Ee]rror| ERROR)?\b(?:[:!]| -) *(?<message>.+)|^(?:ERROR|FATAL) (?<message>[A-Z].+)', rank: clue}
- {match: ': error: (?<message>(?:unrecognized arguments|the following arguments are required).*)|^(?<message>Error \w+ing .+)', rank: clue}
# A program that gives up says where in its source, or which call failed.
- match:
    - '^(?<message>\S+\.(?:cu|cuh|cpp|cc|c|h|hpp):\d+:? .*(?i:error|fail| not ).*)'
    - '^(?<message>(?:Couldn.t|Could not|Cannot|Failed to|Unable to) \w+ .*(?i:error|fail|: ).*)'
    - '(?<message>\b{exception}: .*)'
    - '^(?:\S+ ){1,4}(?:[Ee]rror|[Ff]ailed|[Ff]ailure): (?<message>\S.*)'
    - '(?:\[E[:\d ].{0,40}(?:\.cpp:|\.cc:|\.hpp:)\d+.*?| ERROR|\[error)\] (?<message>.+)|level=(?:error|fatal) (?<message>.+)'
  suggests: test-failure
  rank: clue

- match: '(?i)^(?<message>.*(?<![\w/.=-])(?<!\b0 )(?<!no )(?:error|fatal|fail(?:ed|ure|s)?|cannot|can.t find|could not|couldn.t|unable to|not found|wrote only|insufficient|not enough|allows only|exceeds|outside (?:of )?the|(?:below|above) (?:the )?threshold|ulp dist\w*|similarity|corrupt\w*|does not|was not |wasn.t|too (?:old|low|large|many)|timed out|no such|denied|invalid|mismatch|differs?|wrong|incorrect|unexpected|expected|unsupported|not supported|abort(?:ed|ing)?)(?![\w/=-]|\.\w).*)'
  rank: clue
  vague: true
