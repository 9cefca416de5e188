# The formats of lines, whatever they say. In every pattern of this folder, " stands for any quote, a list for
# the alternation of its items, and {name} for one of these terms.
terms:
  path: '(?<![^\s"(\[>])(?:[A-Za-z]:[\\/][^:"*?<>|]*?|[^\s:"(\[]+)'
  header: '[\w./\\+-]+\.(?:h|hh|hpp|hxx|h\+\+|cuh|inl|inc|ipp|tcc|def|mod)'
  object: '[^\s\]"]+\.(?:o|obj|lo|ptx|cubin|fatbin|gch|pch|ii)'
  number: '[-+]?(?:(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf)\b)'
  linker: '(?:[\w.+-]*-)?(?:ld(?:\.\w+)?|lld(?:-link)?|ld64|mold|nvlink|collect2|LINK|lto-wrapper|lto1)(?:-\d+)?(?:\.exe)?'
  compiler: '(?:[\w.+-]*-)?(?:gcc|g\+\+|cc|c\+\+|clang(?:\+\+|-cl)?|cc1\w*|nvcc|cicc|ptxas|cudafe\+\+|fatbinary|as|cl|c1xx|nvc(?:\+\+)?|nvrtc|gfortran|f951|hipcc|icpx|rustc)(?:-[\d.]+)?(?:\.exe)?'
  make: '[\w./-]*make(?:\.exe)?(?:\[\d+\])?: \*\*\*'
  exception: '(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception|Exit|Interrupt|NotFound|Expired|Failure|Failed)'
  host-header: '/include/(?:[\w-]+/)?c\+\+/|/lib(?:64)?/(?:gcc|clang)/|/usr/include/(?:[\w-]+/)?(?:bits/|(?:stdlib|stdio|wchar|math)\.h)|/sysroot/usr/include/|[\\/]MSVC[\\/]'
  package: '[A-Za-z_](?:[\w+]|[-.](?=[A-Za-z]))*'
  own-data: '(?:Key|Index|Type|Attribute|Name)Error|\b(?:key|argument|allocation|element|entry|column|tensor|node|id|index|value|field|parameter|layer|operator|variable)s?(?: "?[^\s"]+"?)? (?:was |is )?(?:not found|missing|does not exist)'
  telltale: '\b(?:nvcuda|wmma|cuCtxCreate\w*|cudaMem(?:Advise|Prefetch)\w*|cudaGraphAdd\w+|cudaStreamGetCapture\w+)\b'
  bound: 'tolerance| tol\b|\(tol\b|atol\b|rtol\b|(?:max|abs|rel|l2)\w*(?: error|_error| err |_err |_err=|_err:|.diff)'
  measure: '(?i:(?<![a-z])(?:err(?:or)?s?(?![a-z])|diff|residual|deviation|drift|rmse|n?mse\b|l2[ _]?norm))'

# What wrappers put before a tool's own words, in any order and number. Each takes one space with it, so that
# the tool's indentation survives.
prefix: >-
  (?x)^(?:
    \xef\xbb\xbf | \xff\xfe | \xfe\xff
  | (?:[^\t]{1,100}\t){2}(?=(?:\xef\xbb\xbf)?\d{4}-\d\d-\d\dT)
  | \[?(?:\d{4}[-/]\d\d[-/]\d\d[T\x20_]|[A-Z][a-z]{2}\x20[\x20\d]\d\x20)?\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|\x20?[-+]\d\d:?\d\d|\x20UTC)?\]?[WiE]?:?
    (?:\x20\d\d[OE]\+?|\x20std(?:out|err)\x20[FP]|\x20\S+\x20[\w.-]+\[\d+\]:)?(?:\s|$)
  | \[\s*\+?\d+\.\d+s?\]\x20? | \d+(?::\d\d)?\.\d+s?(?:\x20(?![=!<>]=?\x20|is\x20|and\x20)|$)
  | \#\d+\x20(?:\d+\.\d+(?:\x20|$))? | \#\#\[(?!warning)\w+\] | ::error[^:]*:: | `+ | section_(?:start|end):\S+
  | (?<tag>\d+):(?:\x20|$) | \d+> | (?:\w[\w.+-]*)?>(?:\x20|$)
  | \[(?!(?i:warn|debug|fail))[A-Za-z][\w.:/@+=,-]*(?:\x20[\w.:/@+=,-]+){0,3}\]:?(?:\x20|$) | \[\d+(?:,\d+)?\](?:<std\w+>)?:\x20?
  | \([\w\x20.:-]*pid=\d+[^)]*\)\x20? | Step\x20\#\d+(?:\x20-\x20\S+)?:\x20
  | (?:[A-Za-z][\w.-]*\s+)?\|(?:\x20|$) | \xe2\x94[\x82\x83\x8c]\x20? | npm\x20(?:ERR!|error)\x20
  | cargo::?warning= | warning:\x20[\w-]+@[\w.+-]+:\x20 | remote:\x20
  | (?:ERROR|INFO)\x20(?=\d{4}-\d\d-\d\dT) | E\d{4}\x20[\d:.]+\x20+\d+\x20\S+:\d+\]\x20? | ERROR\x20[\d-]+\x20[\d:.,]+\x20\[\S+:\d+\](?:\x20|$)
  | >>\x20\d+\x20{2,4} | \d+\x20{4}(?=[^\s\d|]) | ==>\x20 | [-*]\x20(?=FAILED\x20|ERROR\x20) | \*\*(?=\w)
  | E(?:\s+|$)
  )

# Every diagnostic has this, and it is quicker to look for than each format.
severity: '(?i:error|fatal|warning|note|remark|info|help|message)(?:\[\w+\]| #?[A-Z]*\d+(?:-D)?)? *:|internal compiler|sorry, '

# The start of an ordinary warning, of which a log can have very many. Such a line is searched only for markers
# and for the word "error", which the output of a parallel compile may have mixed into it.
plain-warning: '^[\w./+-]+\.[A-Za-z+]+(?:\(\d+\)|(?::\d+){1,2}): (?:warning|note)(?: #\d+(?:-D)?)?: '

# The message starts where the match ends. A diagnostic that captures `remark` is no error.
diagnostics:
  # An uncaught exception may word its message as a compiler would.
  - from: other
    match: '^(?=(?:what\(\): |libc\+\+abi\S*: )(?!.*\(\d+\): ).*: error: )'
  - from: other
    match: ': error: (?=\(-\d)'
  - from: other
    match: '(?<file>{path}meson\.build|^meson\.build):(?<line>\d+):\d+: (?:ERROR|(?<remark>WARNING)): '
  - from: compiler
    match: '(?<file>{path}|\{standard input\}):(?<line>\d+)(?::\d+)?: ?(?:(?:[Ff]atal )?[Ee]rror: |(?=internal compiler error|sorry, unimplemented)|(?<remark>[Ww]arning|note|remark): )'
  - from: compiler frontend
    match: '(?<file>{path})\((?<line>\d+)\)(?: ?:)? (?:(?:catastrophic |internal )?[Ee]rror|(?<remark>[Ww]arning|note|remark))(?: #\d+(?:-D)?)? ?: '
  - from: compiler
    match: '(?<file>{path})\((?<line>\d+)(?:,\d+)?\) ?: (?:(?:fatal )?error|(?<remark>warning|note|message))(?: [A-Z]+\d+)? ?: '
  - from: compiler frontend
    match: '"(?<file>[^"]+)", line (?<line>\d+): (?:(?:catastrophic )?error|(?<remark>warning))(?: #\d+(?:-D)?)?: '
  - from: compiler
    match: 'ptxas (?:application ptx input|(?<file>\S+)), line \d+; (?:error|fatal|(?<remark>warning|info)) *: '
  - from: linker
    match: '(?:^|[\s/\\]){linker} ?:? (?:(?:fatal )?error|fatal|(?<remark>warning|info|note))(?: LNK\d+)? *: '
  - from: linker
    match: '^\S+ ?: (?:(?:fatal )?error|(?<remark>warning)) LNK\d+: '
  - from: compiler
    match: '(?:^|[\s/\\])(?:{compiler}|<(?:command[- ]line|built-in)>(?::\d+)*) ?:? (?:(?:fatal |Command line )?error|fatal|(?=internal compiler error)|(?<remark>(?:Command line )?warning|info|note))(?: [A-Z]\d+)?(?: *: |(?=internal))'
  - from: compiler
    match: '^(?:error\[E\d+\]|(?:[Cc]atastrophic|fatal) error): |\berror C\d{4} ?: '
  - from: compiler frontend
    match: '^(?:Command-line|Internal) error: '
  - from: other
    match: '^(?:[\w./+-]+: )?(?:error: |fatal: |(?<remark>warning|note|help): )'

# Source code and commands. They may contain the words of an error, but report none.
noise:
  - '^(?:\[\d+/\d+\] )?(?:ccache )?(?:\S*/)?{compiler} +-\S+ (?!.*(?:: error|: fatal| fatal  ))'
  - '^\[ *\d+(?:%|/\d+)\] (?:Building|Linking|Compiling) [^:]*$'
  - '^\d+ +\| |^\|\s|^\++ (?! *where )|^(?:\$|>>>) |^#\$ |^= (?:help|note: "#\[)|^running: "|^#\s*(?:include|error|define|if)'
  - '^(?:raise|return|except|throw|if|def|with|printf|fprintf|print|echo|static_assert)\b[ (].*[):;,("]$'
  - '^(?:\d+ +)?(?:printf|fprintf|std::cerr|std::cout)\b'
  - '^assert [a-z_].*, f?".*"$'
  - '^(?:export )?[A-Z_]+=|^-- (?:Could NOT find|Looking for|Performing Test|Check|Detecting)|^checking '

# Words that show that the fault in a line is not fatal.
hedge: >-
  ^(?!(?:{exception}):|.*Retry\(total=0|.*NCCL WARN|FAILED |.*Assertion|=====+ \w+: Race)(?:.{0,60}?(?:\b(?:WARN(?:ING)?|INFO|DEBUG|NOTE)\b|[Ww]arning:|^\[(?i:warn|debug)|^ERROR +\S+:\S+\.py:\d+ |^(?:::|##\[)warning|\b[WI]\d{4}\b|^W:|\[W[:\d ]|^[WI] \w+/|: [WI] \w+/)|\S.*\.py:\d+: \w*Warning: |.*(?i:\bretrying\b|will retry|trying again|fall(?:ing|s)? ?back|as expected|\bexpected (?:error|failure)|\(expected|\bignor(?:ed|ing)\b|\bskipp(?:ed|ing)\b|\bcontinuing\b|\boptional\b|non-?fatal|\bdisabling\b|will (?:not be used|be disabled)|\bnot an error|\bharmless\b|using (?:the )?cpu))

# What a person wrote around a log.
prose:
  - '^(?:.*[ (])?(?:I|You|[Mm]y|[Ww]e|[Aa]nyone|[Tt]hanks)(?:"\w+)? [a-z]+ \w'
  - '^(?:#{1,4} |\*\*|- \[[ x]\]|(?:Title|Subject): )|\w \w+ \w+ ?\?$|\w:?\*\*$'

# A build script says in its own words why it stopped. These keywords give such a line its category.
topics:
  - category: no-kernel-image
    match: '(?i)(?:not|n.t) (?:been )?(?:compiled|built?) (?:for|with) .{0,30}(?:\barch|compute[ _]cap|\bsm_?\d\d|this (?:gpu|device|card))|(?:compiled|built) for .*(?:\bsm_?\d|compute[ _]cap|architecture).* (?:but|while|running on|incompatible)|mismatch of arch|arch\w* mismatch|no (?:\w+ )?(?:kernels?|device code|cubin|binary) .{0,30}(?:for|with) .{0,20}(?:gpu|device|\barch|\bsm_?\d)'
  - category: gpu-arch-too-old
    match:
      - '(?i)(?:requires?|required|needs?|at least|minimum|only (?:support\w*|available|works)) .{0,40}(?:(?:compute|cuda|device)[ _]cap|capability|\b(?:sm|compute|cc)[_ ]?\d\.?\d|Pascal|Volta|Turing|Ampere|Hopper|Blackwell)'
      - '(?i)(?:capability|\b(?:sm|compute)_?\d\d+a?|Pascal|Volta|Turing|Ampere|Hopper).{0,25}(?:or (?:higher|newer|later|above|greater)|and (?:up|above|newer)|required|too (?:old|low)|>=)|(?:gpu|device|card) (?:is too old|does(?: not|n.t) support)'
  - category: driver-mismatch
    match: '(?i)^(?=.*\bdrivers?\b)(?=.*(?:nvidia|cuda|gpu|nvml|nvenc|optix))(?=.*(?:initialization failed|too (?:old|low)|older|insufficient|update|upgrade|mismatch|incompatible|not (?:loaded|running|installed|found|compatible|support)|minimum|at least|or (?:newer|later|higher)))'
  - category: unsupported-gpu-arch
    match: '(?i)^(?=.*(?:compute[ _]cap|\b(?:sm|compute)_\d|(?:gpu|cuda)[ _]arch|-arch\b|\barch \d\d|(?:gpu|cuda|nvcc|nvidia).*architecture|architecture.*(?:gpu|cuda|nvcc|\b\d\d\b)))(?=.*(?:support|unknown|invalid|valid|must|cannot|detect|empty|not set|specif))'
  - category: unsupported-host-compiler
    match: '(?i)(?:\bgcc|g\+\+|\bclang|\bmsvc|visual studio|(?:host|c\+\+|cxx) compiler)(?![\w/]).{0,60}(?:not support|unsupported|too (?:old|new)|incompatible|not compatible|at least|or (?:newer|later|higher)|[<>]=? ?\d)|(?:unsupported|incompatible|invalid|not support\w*|requires?) (?:\w+ ){0,3}(?:gcc|g\+\+|clang|msvc|visual studio|compiler)\b|no known features for'
  - category: toolchain-mismatch
    match:
      - '(?i)^(?=.*(?:cuda|nvcc(?! fatal *: \W-)|cudnn|toolkit|nccl|tensorrt|ptxas|torch|thrust|\bcub\b|cccl|cublas))(?=.*(?:version.*mismatch|mismatch.*version|(?:not|n.t) match.*version|version.*(?:not|n.t) match|incompatible|not compatible|too (?:old|new|low)|(?:at least|[<>]=?) ?(?:cuda )?v?\d+\.\d|\d\+? (?:or|and) (?:newer|later|higher|above|greater)|unsupported.*version|version.*(?:not supported|unsupported)))'
      - '(?i)(?:compiled|built|linked) (?:with|against|for|using) .{0,40}\d.* (?:but|while|whereas) .*\d|version.* (?:older|newer) than|expect\w* .{0,20}version.* (?:got|found|but) |\bABI\b.{0,20}(?:mismatch|incompatib)|version (?:mismatch|conflict)|version.{0,30} must match|(?:from|to) different (?:\w+ )?(?:installations|versions|toolkits|releases)|(?:needs?|requires?) (?:an? )?(?:newer|older|later) version|(?:compiler|nvcc) .{0,40}(?:is broken|not .{0,15}(?:functional|work))'
  - category: unsupported-compiler-flag
    match: '(?i)compiler .*(?:does not|doesn.t) (?:support|accept) \W?-|(?:unknown|unrecognized|unsupported|invalid) (?:compiler |linker |codegen |debugging )(?:flag|option|switch)|Unrecognized option: --|unknown architectural extension|(?:CUDA|CXX|C)_STANDARD is set to invalid'
  - category: gpu-out-of-memory
    match: '(?i)^(?=.*(?:gpu|cuda|device|vram|RESOURCE_EXHAUSTED))(?=.*(?:no (?:available|free) (?:\w+ )?memory|(?:fail\w*|unable|could not|cannot) (?:to )?allocate|alloc\w* .{0,20}fail|(?:not enough|insufficient|out of) (?:\w+ ){0,2}memory|\bOOM\b))'
  - category: out-of-memory
    match: '(?i)(?:not enough|insufficient|out of) memory|(?:fail\w*|unable|could not|cannot) (?:to )?allocate(?! resources)|bad_alloc|\bOOM\b|\bSIGKILL\b|signal:? Killed'
  - category: kernel-resources
    match: '(?i)(?:too (?:much|many|large)|exceed\w*|insufficient|not enough) .{0,40}(?:shared mem|registers|threads per block|block size|team size)|(?:shared mem|registers|threads per block|block size|team size).{0,40}(?:too (?:large|big)|exceed|\bbut .*(?:only|at most|limit)|\bmax(?:imum)? (?:is|of) )'
  - category: gpu-memory-error
    match: '(?i)^(?=.*(?:gpu|cuda|device|kernel|warp))(?=.*(?:out.of.bounds (?:read|write|access)|illegal (?:address|access|memory)|memory (?:access )?fault))'
  - category: compiler-crash
    match: '(?i)(?:compiler|nvcc|ptxas|nvvm|llvm).{0,40}(?:crash|segfault|signal|internal error)|\bpass ?(?:manager|pipeline)\b.{0,20}fail'
  - category: infrastructure
    match:
      - '(?i)(?:fail\w*|unable|could not|couldn.t|cannot|error)\b.{0,20}\b(?:download|clon(?:e|ing)|fetch|pull|upload|connect|authenticat)|(?:download|connect|handshake)\w* .*(?:fail|closed|lost|timed out)|Permission denied|Operation not permitted|Access is denied'
      - '(?i)\b(?:SSL|TLS|GPG|HTTP|URL|Proxy|Connection|network|socket) ?error|\bunauthorized|forbidden|rate limit|(?:could not|unable to) (?:get|acquire) .{0,20}lock|short write|wrote only|write error|unexpected (?:EOF|end of file) in archive|stdin: unexpected end|\bcorrupt(?:ed)?$|cache storage|/dev/shm|\b(?:srun|sbatch|salloc|sccache): |\bdaemon\b|\bnvml error|\bno (?:\w+ )?(?:gpus?|cuda devices?) (?:\w+ )?(?:found|detected|available|present)'
  - category: link-error
    match: '\bLink(?:er)?Error|(?i:link(?:ing|er) (?:\w+ )?failed|symbol .{0,40}not (?:found|defined)|does not (?:define|export) )'
  - category: compile-error
    match: 'Compil(?:e|ation)(?:Error|Exception)|_COMPIL(?:E|ATION)\b|(?i:syntax error|missing separator|undefined variable|infinite recursion|(?:incorrect|wrong) number of arguments|failed to (?:parse|render|compile)|compilation failed)|^error: .*\b(?:template|typedef|qualifier|declar\w+|identifier|constexpr|overload\w*|expression|namespace|constructor|mismatched types)\b'
  - category: timeout
    match: '(?i)\btimed out\b|TimeoutError|timeout (?:exceeded|expired|reached|after)|deadline.exceeded|exceeded (?:the |its )?time|\bstuck\b|\bdeadlock(?! avoided)|\bhung\b'
  - category: missing-header
    match: '(?i)(?:not|n.t|unable to|failed to) (?:find|locate|open) (?:\S+ ){0,3}"?{header}\b|{header}"? (?:\w+ ){0,2}not found'
  - category: removed-api
    match: '(?i)(?:has been|was|were) removed|no longer (?:support|available|exists)'
  - category: missing-dependency
    match: '(?i)^(?!.*{own-data}).*(?:not (?:be )?(?:found|located)|NOTFOUND|(?:could ?n.t|could not|cannot|can.t|unable to|failed to|did not) (?:find|locate|load|import|detect|satisfy|resolve)|\b(?:is|are) (?:required|needed)|\brequires\b(?! .{0,25}arguments?\b)|missing(?! \d)|not (?:be installed|installed|set|available)|module\S* (?:is|are) unknown|refusing to evaluate|not specified|could not open (?:input|options)|does(?: not|n.t) (?:exist|appear to|contain a toolchain)|no such file|please (?:install|set|specify)|must (?:install|be set|be installed)|checking for|submodule|\bno \S+(?: \S+)? (?:was |is )?(?:found|detected)|No SOURCES given|NotPresent|invalid command|subproject|(?:not|n.t) (?:compiled|built?|configured) .{0,20}with|(?:compiled|built) without|unmet dep|unsatisf|ImportError|DLL load failed)'

# The first line of a message that only leads in to the next.
lead-in: ':$|^\S+(?: \S+){0,2}$'

# An error that may only follow from a warning about the card or its driver.
wants-card: '(?i)\b(?:cuda|gpus?|accelerators?)\b|^AssertionError:?$'

# The start of an error that a program has only logged. It may well go on.
logged: '(?:^|[ :])E(?:\d{4} [\d:.]+ | [a-z]\w$)'

# A failed check that shows measured numbers is about their precision.
imprecision:
  - '\bnot (?:less|smaller) than (?:or equal to )?(?:0\.\d|\d(?:\.\d+)?e-\d)'
  - '(?:\d\.\d{4,}|\de-\d+)\)? (?:is )?(?:not )?(?:[<>]=?|(?:smaller|less|greater|larger) than) \(?(?:0\.\d|\d(?:\.\d+)?e-\d)'
  - '{measure}.{0,30}(?:(?<![\d:.])\d++\.\d{3,}+(?!\.\d)|\de-\d)'
  - '(?i)\b(?:rel\w*|abs\w*|max\w*|mean|rms)[ ._]{measure}\W{1,5}\d+\.\d|\bulps?\b.*\d|(?:snr|ssim|similarity|correlation)\b.{0,12}\d\.\d'
  - '^assert (?:\w+\()?\d+\.\d{3}.* <=? .*\d\.\d|^Value of: .*(?i:approx|all_?close|is_?close|\bnear)'
  - '(?i)^(?=.*(?:mismatch|differ|wrong|incorrect|\bgot\b|expected|actual| vs |!=)).*(?:\d\.\d{3}|\de-\d|\bnan\b).*(?:\d\.\d|\de-\d|\bnan\b)'

# Where in the source a program says it failed.
place: '(?<file>{path}\.(?:cu|cuh|cpp|cc|cxx|c|h|hpp|rs|py))(?::| line |, line |\(|",? line )\d+'

# Lines that say nothing of why a tool gave up.
routine:
  - '^\[ *\d+(?:%|/\d+)\]|^-- |^\++ |^\./|^\W*$|Entering directory|Leaving directory|^FAILED: '
  - '^\S+(?: \S+)*? -{1,2}\w|^(?:cd|:) |^(?:Building|Compiling|Linking|Running|Remark|note|File) |^Traceback'

# A last line that shows that a log with no wrapper ended well.
finale:
  - '^(?:\S*/)?(?:{compiler} .* -o |(?:ar|ranlib|cp|install|copying|ln|strip) )|^\[(?:100%|(\d+)/\1)\] |^Finished |Leaving directory'
  - '^(?!.*(?i:\bnot\b))(?:\S+ ){0,6}(?:PASS(?:ED)?|OK|ok|passed|succeeded|[Dd]one|SUCCESS|[Ss]uccess(?:fully)?)[.!]*$|\b0 (?:errors|failed|failures)\b'

# `observed` and `limit` are absolute, `relative` and `rtol` relative, and `got` and `wanted` the values.
margins:
  - 'Greatest absolute difference: (?<observed>{number}).*\(up to (?<limit>{number}) allowed'
  - '^Absolute difference: (?<observed>{number}) \(up to (?<limit>{number}) allowed'
  - '(?:Greatest r|^R)elative difference: (?<relative>{number}).*\(up to (?<rtol>{number}) allowed'
  - 'The difference between .* is (?<observed>{number}),(?: which exceeds (?<limit>{number}),)?'
  - ' evaluates to (?<limit>{number})\.$'
  - '(?<got>{number})\)? == (?<wanted>{number}) (?:\xc2\xb1|\+-) (?<limit>{number})'
  - '(?<got>{number})f? is within (?<limit>{number}) of (?<wanted>{number})'
  - '(?<got>{number})f? and (?<wanted>{number})f? are within (?<rtol>{number}) of each other'
  - '(?<got>{number})f? == Approx\( (?<wanted>{number}) \)'
  - '\)\.(?:epsilon\((?<rtol>{number})|margin\((?<limit>{number}))'
  - '(?:actual: |^assert (?:\w+\.?\w*\()?|^)(?<observed>{number})f?(?:\)|,.*\))? (?:vs|<=?) (?<limit>{number})'
  - 'greatest difference was (?<observed>{number})'
  - 'within (?<limit>{number}) delta \((?<observed>{number}) difference'
  - 'Relative difference exceeds tolerance \[(?<relative>{number}) > (?<rtol>{number})\]'
  - '(?i)\brel(?:ative|\.)?[ _](?:err(?:or)?|diff(?:erence)?)[a-z ]{0,20}[ :=]+(?<relative>{number})'
  - '(?i)(?<!relative )(?<!rel[ _])(?<![a-z])(?:err(?:or)?|diff(?:erence)?|residual|deviation|drift|[nr]?mse)(?: among violations| is| of| was)?[ :=]+(?<observed>{number})'
  - '(?i)\brtol[ :=]+(?<rtol>{number})'
  - '(?i)\batol[ :=]+(?<limit>{number})'
  - '(?i)(?:\b(?:tol(?:erance)?|threshold|limit|(?<!\.)eps(?:ilon)?|exceeds|allowed)(?: of| is)?[ :=(]+|\d >=? )(?<limit>(?<rtol>{number}))'

# What a step's verdict needs to know of a failure's line, beyond its category: `Symptom` in matrix/model/failure.h.
symptoms:
  no-access: '^(?!.*No space left).*(?i:resol[uv]|network|download|connect|clone|\bcuda|gpu|nvidia|read-only|permission denied)'
  wrong-cpu: 'Exec format error'
  stub-driver: '(?i)stub'
  bare-result: '\*\*\*'
  # The rules of the kind `network` give this symptom too.
  no-network: '^(?!.*No space left).*(?i:resol(?:ve|ving|ution)|network|download|\bclone\b|https?://)'
  no-card: '(?i)no CUDA-capable device|No_?Device|No CUDA GPUs|No devices were found|no NVIDIA driver|driver version is insufficient|InsufficientDriver|libcuda\.so|stub library'
