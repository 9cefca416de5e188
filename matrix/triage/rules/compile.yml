# Compiler errors in source code. gcc, clang, nvcc's front end and MSVC word the same fault in four ways. One
# rule matches all four, so that they share a signature.

- from: compiler
  match:
    - '^(?<subject>{header}|[\w/]+): No such file or directory'
    - '^"(?<subject>[^"]+)" file not found'
    - '^(?:cannot|could not) open source file "(?<subject>[^"]+)"|^Cannot open (?:include|module) file:? "(?<subject>[^"]+)"'
  category: missing-header
  lookup: headers
  hint: &header Nothing on the include path has $subject. Install the package that holds it, or add its folder with -I
- match: ['(?:error: |^)(?<subject>{header}): No such file or directory', 'error: "(?<subject>{header})" file not found']
  category: missing-header
  lookup: headers
  hint: *header
# MSVC's numbers are the same in every language.
- {match: 'fatal error C1083: .*?(?<subject>{header})"?(?::[^:]*)?$', category: missing-header, lookup: headers, hint: *header}
- {match: 'fatal error C1083: ', category: missing-header}

- from: compiler
  match:
    - '^identifier "(?<name>[^"]+)" is undefined$'
    - '^"(?<name>[^"]+)" (?:was not declared|has not been declared|undeclared|does not name a (?:template )?type|is not a template$)'
    - '^(?:use of undeclared identifier|unknown type name|no template named|(?:implicit declaration of|call to undeclared) function) "(?<name>[^"]+)"(?! in)'
    - '^"(?<name>[^"]+)": (?:undeclared identifier|identifier not found)|^(?<name>\w+) is not a template$'
    - '^there are no arguments to "(?<name>[^"]+)" that depend'
    - '^cannot find (?:value|function|type|macro) "(?<name>[^"]+)"'
    - '^(?:class|namespace|struct|union|enum) "(?<scope>.+)" has no member(?: class)? "(?<name>[^"]+)"|^the global scope has no "(?<name>[^"]+)"'
    - '^"(?<scope>[^"]+)"(?: \{aka .*\})? has no member named "(?<name>[^"]+)"'
    - '^"(?<name>[^"]+)"(?::? is not a member of| in namespace) "(?<scope>[^"]+)"'
    - '^no (?:member|type|template) named "(?<name>[^"]+)" in (?:the global namespace|(?:namespace )?"(?<scope>[^"]+)")'
  category: compile-error
  kind: undeclared
  lookup: symbols
  cascade: derails
- from: compiler
  match: '^no instance of overloaded function "(?<name>atomic\w+)" matches'
  category: compile-error
  kind: atomic-overload
  lookup: atomics
- {match: '^argument types are: \((?:__)?(?:nv_)?(?<scope>[^*,]+)\*', amends: atomic-overload}
- from: compiler
  match:
    - '^no instance of (?:overloaded function|function template|constructor) "(?<name>[^"]+)" matches'
    - '^no matching (?:member )?function for call to "(?<name>[^"]+)"|^no matching constructor for initialization of "(?<name>[^"]+)"'
    - '^"(?<name>[^"]+)": no (?:matching overloaded function|overloaded function takes)'
  category: compile-error
  kind: no-overload
  lookup: calls
  vague: true
- from: compiler
  match: '^too (?:few|many) arguments to function ?"?(?<name>[^"]*)'
  category: compile-error
  kind: no-overload
  per: file
  lookup: calls
- from: compiler
  match: '(?:from|type|convert) "int" to "(?<subject>cudaMemLocation)"|(?:to|with parameter of type) "(?:const )?(?<subject>cudaGraphEdgeData) ?\*"'
  category: removed-api
  hint: CUDA 13.0 changed the parameters of the calls that now take a $subject. Pass one under `#if CUDART_VERSION >= 13000`
- from: compiler
  match: '^too (?<subject>few|many) arguments in function call'
  category: compile-error
  kind: argument-count
  per: file
  vague: true
- after: excerpt
  match: '\b(?<subject>cuCtxCreate|cudaMemAdvise|cudaMemPrefetchAsync|cudaGraphAddDependencies|cudaStreamGetCaptureInfo)'
  amends: argument-count
  category: removed-api
  hint: CUDA 13.0 changed the parameters of this call. Choose between the two forms with CUDART_VERSION
- from: compiler
  match: '(?:from|convert) "(?:const )?at::(?<subject>DeprecatedTypeProperties)" to'
  category: removed-api
  hint: PyTorch no longer takes tensor.type() in its dispatch macros. Pass tensor.scalar_type()

- from: compiler
  match:
    - '^(?:redefinition of|redeclaration of|conflicting (?:declaration(?: of C function)?|types for)|ambiguating new declaration of|multiple definition of|invalid redeclaration of (?:type name|member function)|class member cannot be redeclared) "(?<name>[^"]+)"'
    - '"(?<name>[^"]+)"(?: \(declared at [^)]*\))? (?:has already been (?:defined|declared)|already has a body|redeclared as different kind|cannot be overloaded|conflicts with a previous declaration)'
    - '^"(?<name>[^"]+)"(?: macro)?(?: redefined|: .*redefinition)|^incompatible redefinition of macro "(?<name>\w+)"'
    - '^declaration is incompatible with (?:previous )?"(?<name>[^"]+)"|^the name "(?<name>\w+)" is defined multiple times'
    - '^(?:[Dd]uplicate (?:member|explicit instantiation of|definition of \w+)|symbol(?= .*already defined)|more than one instance of overloaded function(?=.*"C" linkage)) "(?<name>[^"]+)"'
  category: redefinition
  lookup: definitions
  hint: $subject is defined twice. Check the guard around it; nvcc defines __clang__ or __GNUC__ for its host compiler, and __CUDA_ARCH__ only for the device
- from: compiler
  match:
    - '^(?:typedef redefinition|redefinition of default argument)'
    - '^(?<words>cannot overload functions distinguished by return type|functions that differ only in their return type)'
  category: redefinition
  hint: An earlier declaration says otherwise. The lines that follow say where it is
- from: compiler
  match: '^(?:use of overloaded operator "|ambiguous overload for "operator)(?<subject>[^"]+)".*(?:half|bfloat16)'
  category: redefinition
  kind: half-operator
  hint: &half-operator Two definitions of operator $subject fit. Since CUDA 12.2 the toolkit defines the __half and __nv_bfloat16 operators for the host and for every architecture, so guard the project's own
- from: compiler
  match: '^more than one operator "(?<subject>[^"]+)" matches|^(?:use of overloaded operator "|ambiguous overload for "operator)(?<subject>[^"]+)"'
  category: compile-error
  kind: ambiguous-operator
  per: file
- match: '^function "(?:\w+::)*operator[^"]*\((?:const )?(?:__half|__nv_bfloat16)2? ?&?, '
  amends: ambiguous-operator
  category: redefinition
  kind: half-operator
  hint: *half-operator

- from: compiler
  match: '^(?:calling a __host__ function ?\(|identifier )"(?<name>cudaDeviceSynchronize)"'
  category: removed-api
  hint: Since CUDA 12.0 a kernel cannot wait for the kernels that it launched. Launch what follows into cudaStreamTailLaunch
- from: compiler
  match:
    - '^calling a (?:constexpr )?__\w+__ function ?\("(?<name>[^"]+)"\) from'
    - '^(?:reference to|no matching function for call to) __host__ function "(?<name>[^"]+)"|^identifier "(?<name>[^"]+)" is undefined in device code'
  category: compile-error
  kind: execution-space
  hint: Host and device code cannot call each other. Mark $subject __host__ __device__, or for a constexpr function pass --expt-relaxed-constexpr
- from: compiler
  match: '(?<words>requires? (?:at least |compiler and library support for the ISO )?C\+\+ ?\d+|C\+\+\d+ (?:or later )?(?:compatible compiler )?is required|C\+\+ versions less than C\+\+\d+|You need C\+\+\d+)'
  category: compile-error
  cascade: drowns
  hint: A header needs a newer C++ standard. Raise -std; the Thrust and CUB of CUDA 13 need C++17
- from: compiler
  match: '(?<words>requires? (?:the )?"?--(?:expt-)?extended-lambda|requires separate compilation mode)'
  category: compile-error
  hint: nvcc needs a flag for this. Device lambdas take --extended-lambda, and launches from a kernel take -rdc=true
- from: compiler
  match: '^inlining failed in call to "?always_inline"? "(?<name>[^"]+)": target specific|^always_inline function "(?<name>[^"]+)" requires target feature'
  category: compile-error
  cascade: drowns
  hint: $subject needs a CPU feature that the flags leave off. Add its -m flag, or guard the call

- from: compiler
  match: '\[-Werror(?:=|,-W)(?<subject>[\w+-]+)'
  category: compile-error
  kind: warning
  per: file
  hint: -Werror turned the warning -W$subject into an error. Newer compilers warn of more
- from: compiler
  match: '^static(?:_assert| assertion) failed(?: due to requirement "[^"]*")?+(?: with|:)? (?<message>.+)'
  category: compile-error
  kind: static-assertion
- {from: compiler, match: '^static(?:_assert| assertion) failed', category: compile-error, kind: static-assertion, per: file}
- from: compiler
  match: '^(?:#error(?: directive)?:?) +(?<message>.*)'
  category: compile-error
  by-topic: true
  per: file
  cascade: derails
- from: compiler
  match: '^expected (?:an? )?(?:"[^"]+" or )?"(?<subject>[^"\w]+)"|^syntax error: missing "(?<subject>[^"]+)"'
  category: compile-error
  kind: syntax
  per: file
  cascade: derails
  vague: true
- from: compiler
  match:
    - '^(?:(?:invalid )?conversion from(?!.*-Werror)|cannot convert|could not convert|no viable conversion|cannot initialize a|assigning to .* from incompatible)'
    - '^no suitable (?:user-defined )?(?:conversion|constructor)|^(?:a value|argument) of type .* (?:cannot be (?:used|assigned)|is incompatible)'
  category: compile-error
  kind: conversion
  per: file
  vague: true
- from: compiler
  match: '^no operator "(?<subject>[^"]+)" matches|^no match for "operator(?<subject>[^"]+)"'
  category: compile-error
  kind: no-operator
  per: file
  vague: true
# A host compiler's header is used with many types, so for an error there the type identifies the fault.
- from: compiler
  file: '{host-header}'
  match: '(?:incomplete type|implicit instantiation of undefined template) "(?<name>[^"]+)"'
  category: compile-error
  kind: incomplete-type
  vague: true
  hint: &incomplete The type is declared but not defined here. A header that used to bring it in may have stopped doing so; include its own
- from: compiler
  match: 'incomplete type|implicit instantiation of undefined template'
  category: compile-error
  kind: incomplete-type
  per: file
  vague: true
  hint: *incomplete
- {match: '^(?:\w+\.)+(?:CompileE|CompilationE)(?:rror|xception): (?<message>.*)', category: compile-error, rank: suspect}
- match: '^(?:Syntax|Indentation|Tab)Error: (?<message>.*)|^(?<file>\S+\.pyx):\d+:\d+: (?<message>.*)'
  category: compile-error
