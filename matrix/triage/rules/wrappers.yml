# Tools that pass on another's failure. They prove that the log is of a failure, and say nothing of why.

- {match: '^FAILED: (?:\[code=\d+\] )?(?<file>{object})(?: |$)', rank: wrapper, suggests: compile-error, per: file, prints: true, section: object-output}
- {match: '^FAILED: (?:\[code=\d+\] )?(?<message>\S*[/.]\S*|\S+$)', rank: wrapper, prints: true, section: none}
- {match: '^ninja: build stopped', rank: wrapper, section: none}
- {match: '{make} (?:Waiting for unfinished|Deleting file)', does: ignore}
- {match: '{make} \[(?:\S+ )?(?<message>(?:run[-_])?(?:check|test)[\w-]*)\] ', rank: wrapper, category: test-failure}
- {match: '{make} \[(?:\S+ )?(?<message>{object}\].*)', rank: wrapper, suggests: compile-error}
- {match: '{make} \[(?:\S+ )?(?<message>.*)', rank: wrapper}

# CMake's message starts on the line after its header, which names the command that raised it.
- match:
    - '^CMake Error at (?<file>.+?):\d+ \((?i:find_\w+|pkg_\w+|_pkg_\w+|project|enable_language|include|add_subdirectory|configure_file|file)\):$'
    - '^CMake Error at (?<file>(?:.*/)?(?:Find[\w+-]+|[\w+-]+(?:Config|-config|Targets|-targets))\.cmake):\d+ \((?i:message)\):$'
  rank: wrapper
  prints: true
  opens: cmake-lookup
- {match: '^CMake Error at (?<file>.+?):\d+ \((?i:try_compile|try_run|target_compile_features)\):$', rank: wrapper, prints: true, opens: cmake-probe}
- {match: '^CMake Error at (?<file>.+?):\d+ \((?i:message)\):$', rank: wrapper, prints: true, opens: cmake-message}
- {match: '^CMake Error (?:at|in) (?<file>.+?)(?::\d+(?: \(\w+\))?)?:$', rank: wrapper, prints: true, opens: cmake-error}
- after: cmake-message
  match: '^(?:The [\w+]+ compiler$|Compiling the \w+ compiler identification|(?:Build|CMake) step for|Error (?:generating|running)|Command failed)'
  rank: wrapper

# These print their own error first, and then the output of the tool that failed.
- match:
    - '^ERROR: .*?: (?<message>(?:Compiling|Linking|Executing|C\+\+ compilation|\w+ of rule) .*?) failed\b'
    - 'error: failed to run custom build command for "(?<subject>[\w-]+)'
    - 'error: (?:subprocess-exited-with-error|linking with "[^"]+" failed)|did not run successfully|ERROR: Command errored out'
  rank: wrapper
  suggests: compile-error
  prints: true
- {match: 'error: builder for (?<message>\S+) failed with exit code \d+$', rank: wrapper}
- match:
    - 'error: (?:builder for|Cannot build) (?<message>\S+)|process didn.t exit successfully(?!.*\(signal: )'
    - 'ProcessError: Command exited with status|^\d+ errors? found in build log|^\W*Begin stack trace'
  rank: wrapper
  prints: true
- match: '^ERROR: (?:.*: )?(?:An error occurred during the fetch of repository|fetching \w+ rule)|(?:^|: )Repository command failed'
  rank: wrapper
  suggests: missing-dependency
  prints: true
- match: 'collect2(?:\.exe)?: error: ld returned|linker command failed with exit code|fatal error LNK1120'
  rank: wrapper
  category: link-error
- match:
    - '^-- Configuring incomplete|not set, after EnableLanguage|^CMake Generate step failed'
    - 'error: (?:could not compile|aborting due to|metadata-generation-failed)|ERROR: Failed (?:building|to build)(?!.*: error: )'
  rank: wrapper
  suggests: compile-error
- match:
    - '^Errors while running CTest|due to previous errors?$|recipe for target .* failed$|failed with: BUILD_FAILED|Error is not recoverable'
    - 'Ptx assembly aborted|(?:ptxas|fatbinary|assembler|clang-offload-\w+) command failed with exit code|Failed to preprocess host compiler properties|^# --error 0x|(?i:^exit (?:status|code):? [1-9]|exited with (?:exit )?(?:code|status) [1-9])'
    - 'error: (?:test failed, to rerun|build failed|too many errors emitted)'
    - 'error: (?:legacy-install-failure|failed-wheel-build|[Cc]ommand .* (?:failed with exit|returned non-zero))'
    - 'ERROR: (?:Could not build wheels|Build did NOT complete|Job failed|failed to (?:build: failed to )?solve: (?:process|executor)|failed to build(?!: failed to solve)|process .* did not complete)'
    - 'CalledProcessError: |RuntimeError: (?:Error (?:compiling objects|building extension)|Ninja)|(?:Compile|Link|DistutilsExec|Exec)Error: command|ChildFailedError'
    - '^(?:FAILED: )?Build did NOT complete|^Target \S+ failed to build|error MSB(?:3721|6006|8066|3073)|^Build FAILED'
    - 'error: (?:build of|\d+ dependencies of derivation) |Process completed with exit code [1-9]|returned a non-zero code|script returned exit code [1-9]'
    - '^srun: error: .*Exited with exit code|^Finished: FAILURE|^Error limit reached|dpkg-buildpackage: error|Bad exit status from'
  rank: wrapper
- match:
    - '^(?:=+ )?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)(?:, \d+ \w+)* in [\d.]+ ?s|tests passed, [1-9]\d* tests failed|^test result: FAILED|^test cases: .* failed(?: \||$)'
    - '^(?:FAIL(?:ED)?|Test (?:failed|FAILED)|Result = FAIL)[.!]*$|^=====+ Target application returned an error'
    - '^=====+ ERROR SUMMARY: [1-9]|^FAILED \((?:failures|errors)=|^\d+ FAILED TESTS?$|^Status: FAILURE|^\*\*\* \d+ failures? (?:is|are) detected'
  rank: wrapper
  category: test-failure
