# Programs, packages and files that a build looks for and does not find.

- match: '^\S*(?:sh|configure)(?:\[\d+\])?: (?:line )?(?:\d+: )?(?:exec: )?(?:\S*/)?(?<subject>[^\s:/]+): (?:command )?not found|(?:^|[\s/])(?<subject>[^\s:/]+): [Cc]ommand not found|command not found: (?<subject>\S+)'
  category: missing-dependency
  kind: program
  fleeting: true
  lookup: programs
  hint: &program A program that the build runs is not installed, or not on the step's PATH. The recipe's `packages` can add it, and `sandbox.mounts` and `sandbox.path` one from outside /usr
- match:
    - '(?:^|[\s/])(?<subject>nvcc)(?:\.exe)?"?(?:: (?:[Cc]ommand )?not found|: No such file| is not recognized)|No such file or directory: "(?:\S*/)?(?<subject>nvcc)"'
    - '(?:Failed to find|Could not find|[Cc]annot find|Unable to (?:find|locate)|Unknown compiler\(s\): \[\[) ?"?(?<subject>nvcc)|(?<subject>nvcc)"? (?:was |is )?not (?:found|available)|\b(?<subject>nvcc)\b.{0,40}kind: NotFound'
  category: missing-dependency
  kind: program
  hint: &toolkit No CUDA toolkit was found. Put its bin folder on PATH, or set CUDACXX and CUDA_HOME
- match:
    - 'No CMAKE_CUDA_COMPILER could be found|No CUDA toolset found|CUDA_HOME (?:environment variable )?(?:is not set|does not exist)|Specify CUDA_TOOLKIT_ROOT_DIR'
    - 'cannot find (?:CUDA installation|libdevice)|libdevice not found|libdevice library not specified|Couldn.t find CUDA library root|Could not find suitable CUDA compiler|^(?:The )?CMAKE_CUDA_COMPILER:$'
    - '(?i:(?:could not|cannot|can.t|couldn.t|unable to|failed to) (?:find|locate) (?:an? |the )?cuda(?: toolkit| installation| root|\W*$)|\bcuda(?: toolkit)? (?:was )?not found)'
  category: missing-dependency
  kind: toolkit
  hint: *toolkit
- match:
    - '^(?:\S*make(?:\[\d+\])?|\S*env|\S*sh(?:: line \d+)?|ccache): (?:error: execute\w* of )?"?(?:\S*/)?(?<subject>[^\s:/"]+)"?: No such file or directory'
    - '^(?:\S*/)?(?<subject>{compiler}): No such file or directory|No such file or directory: "(?:\S*/)?(?<subject>{compiler}|cmake|ninja|make|git)"|execvp\(.*No such file'
    - '"(?<subject>[^"\s]+)" is not recognized as an internal|(?:cannot execute|error trying to exec|unable to execute) "(?:\S*/)?(?<subject>[^"\s]+)": (?:execvp: |posix_spawnp?: )?No such file'
    - 'Program(?:\(s\))? \[?"(?<subject>[^"]+)"\]? not found|(?:[Ff]ailed to find tool\. Is|linker|Cannot find compiler|Could not find compiler) "(?<subject>[^"]+)" (?:installed|not found|in PATH)'
    - 'No CMAKE_(?<subject>\w+)_COMPILER could be found|unable to find a build program corresponding to "(?<subject>[^"]+)"|(?<subject>Ninja) is required to load|command "(?:\S*/)?(?<subject>[^"]+)" failed: No such file'
    - 'is not a full path (?:to an existing compiler|and was not found)|Could not find compiler set in environment variable (?<subject>\w+)|exec: "(?<subject>[^"]+)": executable file not found'
    - 'unable to execute command: Executable "(?:\S*/)?(?<subject>[^"\s]+)" doesn.t exist'
  category: missing-dependency
  kind: program
  lookup: programs
  hint: *program

- {match: '^Failed to detect a default CUDA architecture', category: missing-dependency, kind: toolkit, rank: suspect, certain: true, hint: *toolkit}
- match:
    - 'Could NOT find (?<words>CUDA(?:Toolkit)?): Found unsuitable version'
    - '^(?<words>CUDA)(?: Toolkit| version)? (?:>=? ?)?[\d.]+\+? (?:or \w+ )?is required|requires (?<words>CUDA) (?:>=? ?)?[\d.]+'
  category: toolchain-mismatch
  hint: The project asks for another CUDA version. Leave this one out of the matrix
# CMake prints this for an optional check too, and then goes on.
- match: '^-- +(?:No package "(?<words>[^"]+)" found|Package "(?<words>[^"]+)"(?:, required by .*,)? not found)'
  category: missing-dependency
  kind: package
  cascade: drowns
  opens: package-probe
  hint: &package The build needs $subject. Add it to the recipe's `packages`, or to `needs` if it is part of the toolkit
- match:
    - '^Could NOT find (?<words>[\w+-]+)|^By not providing "Find(?<words>[\w+-]+)\.cmake"'
    - 'Could not find a (?:package )?configuration file (?:provided by|for package) "(?<words>[^"]+)"'
    - '(?:Dependency|[Ll]ibrary|[Hh]eader|Subproject|module) "(?<words>[^"]+)" (?:not found|is required but not found|not usable)|Dependency lookup for (?<words>\S+) with method'
    - 'No package "(?<words>[^"]+)" found|Package "?(?<words>[\w.+-]+)"?(?:, required by .*,| was) not found|system library "(?<words>[^"]+)" required by crate'
    - 'No module named "?(?<words>[\w.]+)|no matching package named "?(?<words>[\w-]+)|can.t find crate for "(?<words>\w+)"'
    - '(?:No matching distribution found for|Could not find a version that satisfies the requirement|Unable to locate package|nothing provides(?: requested)?) (?<words>[\w.+-]+)'
    - 'no such (?:package|target) "(?<words>[^"]+)"(?!: Repository command failed)|Unable to find (?<words>libclang)'
  category: missing-dependency
  kind: package
  cascade: drowns
  hint: *package
- match: 'but it set (?<words>\S+)_FOUND to FALSE'
  category: missing-dependency
  kind: package
  cascade: drowns
  hint: $subject is installed, but not in the form that the build asks for, such as static or with a component, or it lacks a dependency of its own. Its reason, if any, follows in the log
- {match: 'no matching package found', category: missing-dependency, kind: package, cascade: drowns, hint: "Cargo does not find the crate that the next line names. If it is offline, run `cargo fetch` in the recipe's fetch step"}
- match: '(?<words>undeclared inclusion)\(s\) in rule'
  category: missing-dependency
  kind: package
  cascade: drowns
  hint: The Bazel rule includes a header that none of its deps declares. The next lines name it
# A package manager finds no set of versions that fits.
- match:
    - 'Could not solve for environment|Encountered problems while solving|UnsatisfiableError|specifications were found to be incompatible'
    - '(?:Cannot install (?<words>{package}).*)?have conflicting dependencies|ResolutionImpossible|No solution found when resolving'
    - '(?:depends on (?:both )?(?<words>{package}).*)?version solving failed|failed to select a version for(?: the requirement)?(?: "(?<words>{package}))?'
    - 'packages have unmet dependencies|(?:Package "(?<words>{package})" )?has no installation candidate|^E?:? ?Version "\S+" for "(?<words>\S+)" was not found'
    - 'Unable to find a match(?:: (?<words>{package}))?|failed to concretize(?: "(?<words>{package}))?|PackagesNotFoundError|ResolvePackageNotFound'
  category: missing-dependency
  kind: versions
  rank: suspect
  cascade: drowns
  opens: conflict
  hint: No versions of the packages fit together. The next lines say which conflict; loosen a pin, or choose another CUDA version
# The first package that the solver names afterwards identifies the conflict.
- after: conflict
  match:
    - '^(?:(?:\xe2..)+ ?|- )(?:package |nothing provides (?:requested )?)?(?!Because |.*(?:can be installed|is installable|with the potential))(?<words>{package})|^Package (?<words>{package}) conflicts'
    - 'Because (?:there (?:is|are) no versions? of |only |(?:your? \w+|\S+) (?:depends on|require) )?(?!the )(?<words>{package})'
    - '(?:^The user requested(?: \(constraint\))?| depends on|Depends:|Conflicts:|Breaks:) (?<words>{package})'
  amends: versions
- {after: conflict, match: '^(?:The (?:conflict|following)|Current channels|Output in format|Because|to be incompatible|\xe2)', does: ignore, opens: conflict}
- match:
    - '(?:Include dir|File|Directory) (?<message>\S+) does not exist'
    - '(?:No rule to make target|ninja: error:) "(?<message>[^"]+)"(?:, needed by|\.)'
    - '^(?<words>Cannot find source file|include could not find)|add_subdirectory given source "(?<message>[^"]+)"|(?<words>does not contain a CMakeLists)\.txt'
    - '(?<words>variables are used in this project), but they are set to|^Target "(?<subject>[^"]+)" links to|^The link interface of target "(?<subject>[^"]+)"|"(?<subject>[^"]+)" includes non-existent path'
    - '^(?<words>CMake) [\d.]+ or higher is required|(?<words>Meson) version is \S+ but project requires|requires (?<words>rustc) [\d.]+ or newer'
    - '{compiler}: (?:fatal )?error: (?:(?<message>\S+): No such file|no such file or directory: "(?<message>[^"]+)")'
  category: missing-dependency
  hint: Something that the build names is not there. A submodule may not be checked out, or a package may be missing or too old
- match: 'cannot import name "(?<subject>\w+)" from|module "[\w.]+" has no attribute "(?<subject>\w+)"'
  category: removed-api
  rank: suspect
  hint: The installed version of the module has no $subject
- match: 'Compatibility with CMake < [\d.]+ has been removed'
  category: removed-api
  kind: old-cmake-policy
  hint: CMake 4 refuses projects that ask for less than 3.5. Raise cmake_minimum_required, or set CMAKE_POLICY_VERSION_MINIMUM
