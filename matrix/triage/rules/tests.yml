# Why a test failed. Inside a named test, the signature is the category and that name.

# A case's parameters may well hold a tolerance.
- {match: '^\[ +FAILED +\] \S+, where ', does: ignore}
- match:
    - 'The difference between .* is \S+, (?:which exceeds|where)'
    - '(?:Tensor-likes|Scalars|Tensors|[Aa]rrays|[Vv]alues) (?:are )?not (?:close|almost equal)|Not equal to tolerance|Items are not equal to \d+ significant'
    - '^assert (?:not )?.*(?:\xc2\xb1|approx\()|^(?:AssertionError: )?assert .*\b(?:allclose|isclose)\b'
    - '{number}f? == Approx\( |{number}f? is within \S+ (?:ULPs )?of \S|{number}f? are within \S+ of each other'
    - '(?:^| - )(?:AssertionError: )?assert (?:\w+\.?\w*\()?{number}(?:\)|,.*\))? <=? (?:0\.\d+|\d(?:\.\d+)?e-\d+)$|(?:^| - )AssertionError: .*(?i:toleranc|similarity|\b[ar]tol\b|not close|max\w* (?:abs\w* )?(?:diff|err))'
    - '^Expected: \(.*(?:{measure}|abs\(|[Nn]orm).*\) <=? \(.*\), actual: {number} vs '
    - ' != \S+ within \S+ (?:places|delta)|difference\S* .*exceeds|assert_(?:abs_diff|relative|ulps|approx)_eq!'
  category: numerical-tolerance
- match:
    - '(?i)^(?<message>.*\b(?:exceed(?:s|ed|ing)?|above|beyond|outside(?: of)?|out of|not within|greater than|larger than|over) (?:the |a )?(?:\w+ )?(?:toleranc|atol\b|rtol\b|epsilon).*)'
    - '(?i)^(?<message>.*(?<![a-z])(?:error|err |err:|err=|diff|residual|deviation).*\d.* (?:exceeds (?:the )?(?:[ar]?tol|threshold|limit|allowed|eps)|>=?(?: tol| atol| rtol| threshold| limit| allowed| eps)).*)'
    - '(?i)^(?<message>.*(?<![a-z])(?:fail(?:ed|ure)?\b(?!-)|mismatch|too (?:large|high|big)).*{bound}[^0-9]{0,12}\d.*)'
    - '(?i)^(?<message>.*(?:tolerance (?:check )?(?:exceeded|failed|violat)|{bound}[^0-9]{0,12}\d.*\b(?-i:FAIL(?:ED)?)\b).*)'
    - 'Jacobian mismatch for output'
  category: numerical-tolerance
- match: ['^(?:Mismatched elements: |(?:Greatest|Max) (?:absolute|relative) difference)', '\b(?:CHECK|REQUIRE)\w*\(.*Approx\(']
  category: numerical-tolerance
  rank: suspect
  vague: true

# Numbers with a fraction that were compared for equality, or against a small limit.
- match: ['^Which is: -?\d+\.\d{4,}', '^Which is: -?\d\.\d+e-\d+']
  amends: test-failure
  category: numerical-tolerance
- {match: '^Expected: .*(?:is approximately|are almost the same|absolute error <=)', amends: test-failure, category: numerical-tolerance}
- {match: '^\+ +where False = .*(?:allclose|isclose)', amends: test-failure, category: numerical-tolerance}
- {after: expansion, match: '^{number}f? <=? 0\.\d+f?$', category: numerical-tolerance}

- {match: '== cudaSuccess \((?<subject>[1-9]\d*) vs\. 0\)', category: test-failure, rank: suspect, lookup: error-codes}
- {match: '^worker "\w+" crashed while running', category: test-failure, rank: suspect}
- match: ['^(?<file>\S+?):\d+: Failure$', '^unknown file: Failure$']
  category: test-failure
  rank: suspect
  vague: true
  opens: assertion
- match:
    - 'ERROR: (?<message>(?:Address|Leak|Memory|Thread)Sanitizer: [\w-]+)|WARNING: (?<message>(?:Memory|Thread)Sanitizer: [a-z -]+)'
    - '^(?<file>\S+):\d+:\d+: runtime error: (?<message>[^:]*)'
  category: test-failure
  certain: true
  per: file
- match:
    - '^(?:\S+ error: )?(?<message>(?:Expected equality of these values|Value of: |Expected: \().*)'
    - '^(?:\w+\.)*AssertionError\b:? ?(?<message>.*)|Assertion "(?<subject>.*)" failed|^(?<message>assertion (?:".*" )?failed.*)|Assertion failed: (?<message>.*)'
    - '\bCheck failed: (?<message>.*)|^Failed: (?<message>DID NOT RAISE.*)|^\[ +ERROR +\] --- (?<message>.*)'
  category: test-failure
  rank: suspect
  per: file
- {within: pytest-failures, match: '^(?:assert|Failed:|fixture) (?<message>.*)', category: test-failure, rank: suspect}
# Outside its section, pytest's assertion can be told from source code only by the values in it.
- {match: '^assert (?<message>(?:\(*-?\d|False\b|None\b|\[-?\d|(?:tensor|array)\(\[?-?\d).*)', category: test-failure, rank: suspect}
