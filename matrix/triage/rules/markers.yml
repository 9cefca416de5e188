# Markers: the lines where tests start and end, and where a build recovered from its errors.

# pytest's sections. A failure's section lists source code, which is indented, and then the E lines.
- {match: '^={3,} (?:FAILURES|ERRORS) ={3,}', does: end-test, section: pytest-failures}
- {match: '^={3,} (?:PASSES|XFAILURES|XPASSES|RERUNS|warnings summary|rerun test summary info)\b', does: end-test, section: muted}
- {match: '^={3,} (?:short test summary info|slowest \d* ?durations) ', does: end-test, section: none}
- {match: '^={3,} test session starts', does: move-on, section: none}
- {match: '^(?:=+ )?(?=.*\b\d+ (?:failed|errors?)\b)\d+ \w+(?:, \d+ \w+)*(?: in [\d.]+ ?s(?:econds)?\b)', does: end-test, section: none}
- {match: '^(?:=+ )?\d+ (?:passed|skipped|xfailed)(?:, \d+ \w+)* in [\d.]+ ?s', does: move-on, section: none}
- {within: muted, match: '', does: ignore}
- {within: pytest-failures, match: '^_+ \S+\.py _+$', does: end-test}
- {match: '^_+ ERROR at teardown of (?<test>.*?) _+$', within: pytest-failures, does: fail-test, prints: true, opens: listing, category: test-failure}
- {match: '^_+ (?:ERROR (?:collecting|at \w+ of) )?(?<test>[^\s_].*?) _+$', within: pytest-failures, does: fail-test, once: true, prints: true, opens: listing, category: test-failure}
- {match: '^_*____ (?:ERROR (?:collecting|at \w+ of) )?(?<test>[Tt]est.*?) _+$', does: fail-test, once: true, prints: true, opens: listing, section: pytest-failures, category: test-failure}
- {within: pytest-failures, match: '^(?<source>(?:\S*[/\\])?(?:test\w*|\w+_test)\.py):\d+:(?: in \S+| \w+)?$', does: place-test, opens: listing}
- {after: listing, match: '^(?:-{3,} Captured|Traceback \(most)', does: ignore}
- {after: listing, indented: true, match: '', does: ignore, opens: listing}
- {after: listing, match: '^(?:\w+ += |_ _ |\S+:\d+:(?: in \S+| \w+)?$)', does: ignore, opens: listing}
- {within: pytest-failures, match: '^(?:The above exception was|During handling of the above)', does: ignore, opens: listing}
- {match: '^FAILED (?<source>\S+?\.py)::(?<node>[^\s\[]+(?:\[.*?\])?) - AssertionError: *$', does: fail-test, prints: true, category: test-failure}
- match:
    - '^(?:FAILED|ERROR) (?:\[[\d.]+s\] )?(?<source>\S+?\.py)::(?<node>[^\s\[]+(?:\[.*?\](?= - |$))?)'
    - '^(?:\[ *\d+%\] )(?:FAILED|ERROR) (?<source>\S+?\.py)::(?<node>.+)'
    - '^(?<source>\S+?\.py)::(?<node>.+?) (?:FAILED|ERROR)\b(?!:)'
    - '^ERROR (?<test>\S+\.py)(?: - |$)'
  does: fail-test
  category: test-failure
- {match: '^(?<source>\S+?\.py)::(?<node>.+?) Fatal Python error', does: fail-test, category: test-failure}
# With -s, a test's result comes after what it printed.
- {match: '^PASSED(?: +\[ *\d+%\])?$', does: move-on}
- {match: ['^(?:XFAIL|XPASS|SKIPPED|PASSED|RERUN)\b', '\.py::.* (?:XFAIL|XPASS|SKIPPED|PASSED|RERUN)\b'], does: ignore}

# Quoted text: the source under a diagnostic or a Python frame, and the body of a CMake warning.
- {after: excerpt, match: '^arch_list\[-1\]', does: ignore, opens: arch-list}
- {after: arch-list, match: '^[~^]+$', does: ignore, opens: arch-list}
- {after: excerpt, indented: true, match: '^(?!argument types|function "|-->|detected during|.*{telltale}|.*\b(?:error|fatal)\b[^"]*: )', does: ignore}
- {after: excerpt, match: '^(?=.*+(?<=[;{}]))(?!.*{telltale}|.*\b(?:error|fatal)\b[^"]*: )', does: ignore}
- {match: '^File ".*", line \d+', does: ignore, opens: excerpt}
- {match: '^CMake (?:Deprecation )?Warning\b', does: ignore, opens: cmake-warning}
- {after: cmake-warning, indented: true, match: '', does: ignore, opens: cmake-warning}

# GoogleTest, and cmocka which writes the same.
- {match: '\[ RUN +\] (?<test>\S+)', does: start-test}
- {match: '\[ +(?: OK \]|SKIPPED \]) (?<test>[^\s,]+)', does: pass-test}
- {match: '\[ +FAILED +\] (?!\d+ test|\w+: \d+ test)(?<test>[^\s,]+)', does: fail-test, category: test-failure}

# CTest. A failed program's output comes after its result, or with -V before it, behind the test's number.
- {match: '^Start +(?<tag>\d+): (?<test>.+)', does: start-test, program: true, section: none}
- {match: 'Test +#\d+: (?<test>.+?) \.* *(?:Passed|\*\*\*Skipped|\*\*\*Not Run \(Disabled\)) +[\d.]+ sec', does: pass-test, program: true, section: none}
- match: ['Test +#\d+: (?<test>.+?) \.*\*\*\*Timeout', '^\d+ - (?<test>.+) \(Timeout\)']
  does: fail-test
  program: true
  prints: true
  rank: cause
  category: timeout
  hint: &hang The test ran out of time. A kernel that hangs often has a __syncthreads() or a warp-wide call that some threads never reach
- match: 'Test +#\d+: (?<test>.+?) \.*(?:\w[\w ]*)?\*\*\*Exception'
  does: fail-test
  program: true
  prints: true
  rank: suspect
  vague: true
  category: test-failure
- {match: 'Test +#\d+: (?<test>.+?) \.*\*\*\*(?:Failed|Not Run)', does: fail-test, program: true, prints: true, section: none, category: test-failure}
- {match: '^The following tests FAILED:', does: end-test, program: true, section: ctest-summary}
- {within: ctest-summary, match: '^\d+ - (?<test>.+) \([\w ]+\)(?: +[\w -]+)?$', does: fail-test, program: true, category: test-failure}
- {match: '^100% tests passed', does: move-on, program: true, section: none}
- {match: '^\d+% tests passed, ', does: end-test, program: true, section: none}

# Meson, Bazel and Automake.
- {match: '^\d+/\d+ (?<test>.+?) +RUNNING\b', does: start-test, program: true}
- {match: '^\d+/\d+ (?<test>.+?) *(?: OK | SKIP | EXPECTEDFAIL ) *[\d.]+ ?s', does: pass-test, program: true}
- match: ['^\d+/\d+ (?<test>.+?) +TIMEOUT +[\d.]+ ?s', '^(?<test>@?\w*//\S+) +TIMEOUT in ', '^TIMEOUT: (?<test>@?\w*//\S+)']
  does: fail-test
  program: true
  rank: cause
  category: timeout
  hint: *hang
- {match: '^\d+/\d+ (?<test>.+?) +(?:FAIL|ERROR|UNEXPECTEDPASS) +[\d.]+ ?s', does: fail-test, program: true, prints: true, category: test-failure}
- {match: ['^Summary of Failures:', '^Expected Fail: +\d+'], does: end-test, program: true}
- {match: ['^FAIL: (?<test>@?\w*//\S+)', '^(?<test>@?\w*//\S+) +FAILED in '], does: fail-test, program: true, category: test-failure}
- {match: '^=+ Test output for (?<test>\S+?)(?: \(.*\))?:$', does: start-test, program: true}
- {match: '^(?<test>@?\w*//\S+) +(?:\(cached\) )?(?:PASSED|FLAKY)\b', does: pass-test, program: true}

# unittest, Rust, Go and TAP.
- {match: '^(?:FAIL|ERROR): (?<test>\w+) \([\w.]+\)', does: fail-test, prints: true, category: test-failure}
- {match: '^Ran \d+ tests? in ', does: end-test, opens: unittest-count}
- {match: ['^failures:$', '^test result: FAILED'], does: end-test}
- {match: '^test (?<test>.+?)(?: - should panic)? \.\.\. (?:ok|ignored)', does: pass-test}
- {match: '^test (?<test>.+?)(?: - should panic)? \.\.\. FAILED', does: fail-test, category: test-failure}
- {match: '^---- (?<test>.+) stdout ----', does: start-test}
- {match: '^thread "(?!main"|<unnamed>"|rustc")(?<test>[\w:]+)"(?: \(\d+\))? panicked at \S+:$', does: start-test, opens: assertion}
- {match: '^=== RUN +(?<test>\S+)', does: start-test}
- {match: '^--- (?:PASS|SKIP): (?<test>\S+)', does: pass-test}
- {match: ['^--- FAIL: (?<test>\S+)', '^not ok \d+ (?:- )?(?!.*# TODO)(?<test>.+)'], does: fail-test, category: test-failure}
- {match: '^FAIL: (?<test>[\w./-]+)$', does: fail-test, program: true, category: test-failure}

# Catch2 names a case between two rules of dashes. doctest and Boost.Test name it with the failure.
- {match: '(?:is a Catch2? v[\d.]+\S* host application)', does: ignore, section: catch, marks: true}
- {after: dashes, match: '^(?!-{4}|\S+:\d+$|\S+\(\d+\)$)(?<test>.+)', does: start-test}
- {within: catch, match: '^-{79}$', does: ignore, opens: dashes}
- {match: '^(?<file>\S+?)[:(]\d+\)?: FAILED:', does: fail-test, prints: true, rank: suspect, category: test-failure}
- {match: '^\S+?[:(]\d+\)?: (?:FAILED - but was ok|PASSED|SKIPPED):', does: ignore}
- {match: '^with expansion:', does: ignore, opens: expansion}
- {match: '^TEST CASE: +(?<test>.+)', does: start-test, marks: true}
- {match: '^(?:Allowed to fail|Failed (?:exactly \d+ times )?as expected) so marking it as not failed', does: forgive, since: mark}
- {match: '^(?<file>\S+?)[:(]\d+\)?: (?:FATAL )?ERROR: (?:CHECK|REQUIRE|test case)', does: fail-test, prints: true, rank: suspect, category: test-failure}
- {match: '^(?<file>.+?)[:(]\d+\)?: (?:fatal )?error: in "(?<test>[^"]+)": ', does: fail-test, rank: suspect, category: test-failure}
- {within: catch, match: '^test cases: +\d+(?: \| +\d+ (?:passed|skipped))* \| +\d+ failed as expected', does: forgive, since: mark, section: none}
- {match: '^(?:test cases|assertions): +\d+ \|', does: end-test, section: none}

- match:
    - '^\d+ errors? (?:detected in the compilation|generated)'
    - '^\d+ catastrophic errors? detected'
    - '^[Cc]ompilation terminated\.'
  does: end-unit

- {match: '\] Error \d+ \(ignored\)', does: forgive, since: nearby}
- {match: '^\+ (?:true|:)$', does: forgive, since: command}

# An error that did not stop CMake from configuring came from an optional check.
- {match: '^-- The \w+ compiler identification is (?!unknown)', does: move-on, marks: true}
- {after: package-probe, match: '^-- (?! |Configuring incomplete)', does: move-on}
- {after: package-probe, match: '^CMake Error at (?!\S*FindPkgConfig\.cmake).+:\d+ \((?i:message)\):$', does: move-on, opens: cmake-message}
- {match: '^-- Build files have been written', does: forgive, since: mark}

# pip tries a package again in another way, and a whole job may succeed whatever its steps said.
- {match: '^Building wheels for collected packages', does: ignore, marks: true}
- {match: '^Successfully installed ', does: forgive, since: mark}
- {match: '^(?:Job succeeded|Finished: SUCCESS)$', does: forgive, since: start}

# A step that succeeded, or the start of a later one.
- match: '^\+ (?:\w+=\S* )*(?:\./\S+|(?:\S*/)?(?:cmake|make|ninja|meson|ctest|cargo|bazel|pytest|python[\d.]*|pip3?|{compiler}))(?: |$)'
  does: move-on
- match:
    - '^\[100%\] Built target'
    - '^Successfully (?:built|tagged) |^naming to \S+ .*done$|^\S+: Successfully installed |^Installation (?:complete|finished|successful)'
    - '^Finished .*target\(s\)'
    - '^test result: ok\.'
    - '^Build completed successfully|INFO: Build completed successfully'
    - '^Build succeeded\.|^BUILD SUCCESS'
    - '^Status: SUCCESS|^\*\*\* No errors detected'
    - '^(?:Test passed|Test PASSED|Result = PASS)'
    - '^Test project |^100%: Checks: \d+, Failures: 0, Errors: 0|(?:exit(?:ed with)?|finished with exit) (?:code|status):? 0\W*$'
  does: move-on
- {match: '(?i)^(?:=+ )?all (?:\d+ )?(?:tests|checks) passed', does: move-on, section: none}
- {after: unittest-count, match: '^OK\b', does: move-on}

# The author of a bug report says that the log is of a failure.
- match:
    - '(?:^|[ (])(?:I|i|[Ww]e)(?:"\w+)? (?:\w+ ){0,2}(?:get|got|see|hit|ha[vd]|encounter|receiv|fac[ei]|r[au]n into|me[te])\w* .{0,50}(?:[Ee]rror|failure|problem|issue|crash|exception)'
    - '\b(?:following|this|these|same|below) (?:\w+ )?(?:errors?|failures?|exception)(?: messages?)?(?: occur\w*)?:$|\b(?:following|same|below|[Tt]his) error\b|\berror (?:occurs|occurred ")|with an error$'
    - '\b(?:fail(?:s|ed|ing)?|crash(?:es|ed|ing)?) (?:with (?:the |an? )?(?:error message|following)|as follows|like this)|\b(?:errors?|failures?) (?:like|such as)\b|\bbelow error'
    - '(?:^|[ (])(?:I get|I got|I keep|I have|I tried|I am |I"m (?:getting|trying|having|seeing)|I"ve (?:tried|been)|[Ww]hen [Ii] |[Pp]lease help|Any (?:advice|idea|help))'
    - '^(?:#{1,4} |(?=.*\*\*)).{0,30}(?:[Dd]escribe the bug|[Ee]rror (?:message|log|output)|[Ll]og output|[Ss]teps to reproduce|To Reproduce|Bug [Dd]escription)'
  does: complain
