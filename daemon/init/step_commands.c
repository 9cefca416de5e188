#include "daemon/init/step_commands.h"

#include "matrix/model/each.h"
#include "matrix/recipe/normalize.h"

#include <string.h>

/* The variables in which a step is told its architecture. */
#define ASKS_FOR_SM "\\b(NVCC_GENCODE|CUDAARCHS|CUDA_COMPUTE_CAP|HEDDLE_SM)\\b"
#define NAMED_SM "\\b(?:sm|compute)_(\\d+[af]?)\\b"
#define ARCH_FLAG "(?<![\\w-])(-arch|--gpu-architecture|-gencode|--generate-code)\\b"

typedef struct {
    const DetectedProject *detected;
    const Inventory *inventory;
    const Config *config;
    const char *text; /* of the build files */
} GeneratorInput;

/* Steps see the system's programs and the operator's, but not what is only on this shell's PATH. */
static gboolean steps_can_run(const Config *config, const char *program)
{
    SandboxSettings settings = config_sandbox(config);
    g_autoptr(Sandbox) sandbox = sandbox_new(&settings);
    g_autofree char *found = sandbox_find_program(sandbox, program);
    return found != NULL;
}

static void need_program(const GeneratorInput *context, StepCommands *steps, const char *program,
                         const char *package)
{
    if (!steps_can_run(context->config, program))
        g_ptr_array_add(steps->packages, g_strdup(package));
}

static void pin(StepCommands *steps, GStrv architectures)
{
    g_autofree char *fat = g_strjoinv("+", architectures);
    steps->pinned_sm = normalize_axis_value(AXIS_SM, fat, NULL);
}

/* For a build that passes its own flags to nvcc. */
static void choose_architecture(const char *text, StepCommands *steps)
{
    if (text_matches(text, ASKS_FOR_SM))
        return;
    if (!text_matches(text, ARCH_FLAG)) {
        steps->append_gencode = TRUE;
        return;
    }
    g_auto(GStrv) named = text_find_all(text, NAMED_SM);
    pin(steps, named);
    if (!steps->pinned_sm)
        steps->caveat = "The build picks its own architecture. Pass it $NVCC_GENCODE or $HEDDLE_SM instead.";
}

/* A set() of the variable wins over the command line, unless an `if` on the variable guards it. */
static void pin_cmake_architectures(const char *text, StepCommands *steps)
{
    if (text_matches(text, "(?i)if\\s*\\([^)]*\\b(CMAKE_CUDA_ARCHITECTURES|CUDAARCHS)\\b"))
        return;
    g_auto(GStrv) lists =
        text_find_all(text, "(?i)(?:set\\s*\\(\\s*CMAKE_|\\s)CUDA_ARCHITECTURES\\s+(?![^)]*\\bCACHE\\b)"
                            "((?:[\\s;\"]|\\d+[af]?\\b|-real|-virtual|native|all-major|all\\b)+)");
    g_autofree char *joined = g_strjoinv(" ", lists);
    g_auto(GStrv) named = text_find_all(joined, "(\\d+[af]?)");
    pin(steps, named);
    if (!steps->pinned_sm && text_matches(joined, "native|all"))
        steps->caveat = "The project overrides CMAKE_CUDA_ARCHITECTURES. Set it only if(NOT DEFINED).";
}

static void need_cmake(const GeneratorInput *context, StepCommands *steps)
{
    g_auto(GStrv) least = text_find_all(context->detected->top_file->str,
                                        "(?i)cmake_minimum_required\\s*\\(\\s*VERSION\\s+(\\d+\\.\\d+)");
    const char *present = g_environ_getenv(context->inventory->host_tools, "cmake");
    if (least[0] && present && axis_value_compare(present, least[0]) < 0)
        g_ptr_array_add(steps->packages, g_strconcat("cmake>=", least[0], NULL));
    else
        need_program(context, steps, "cmake", "cmake");
}

static void generate_cmake(const GeneratorInput *context, StepCommands *steps)
{
    need_cmake(context, steps);
    g_autofree char *options =
        g_strconcat(steps_can_run(context->config, "ninja") ? "-G Ninja " : "",
                    "-DCMAKE_BUILD_TYPE=Release -DCMAKE_CUDA_ARCHITECTURES=\"$CUDAARCHS\"", NULL);
    if (text_matches(context->text,
                     "(?i)\\b(FetchContent_Declare|CPM(Add|Find)Package|rapids_cpm_\\w+)\\s*\\(|"
                     "\\bfile\\s*\\(\\s*DOWNLOAD\\b"))
        steps->fetch = g_strdup_printf("cmake -B build %s", options);
    steps->build = g_strdup_printf("cmake -B build %s\ncmake --build build", options);
    if (text_matches(context->text, "(?i)\\b(add_test|gtest_add_tests|\\w+_discover_tests)\\s*\\(")) {
        steps->test = g_strdup("ctest --test-dir build --output-on-failure --output-junit report.xml");
        steps->report = "build/report.xml";
    }
    pin_cmake_architectures(context->text, steps);
}

static void generate_meson(const GeneratorInput *context, StepCommands *steps)
{
    need_program(context, steps, "meson", "meson");
    if (set_matches(context->detected->files, "^subprojects/[^/]+\\.wrap$"))
        steps->fetch = g_strdup("meson subprojects download");
    steps->build = g_strdup("meson setup build --buildtype=release\nmeson compile -C build");
    if (text_matches(context->text, "^\\s*test\\s*\\(")) {
        steps->test = g_strdup("meson test -C build --no-rebuild --print-errorlogs");
        steps->report = "build/meson-logs/testlog.junit.xml";
    }
    choose_architecture(context->text, steps);
}

/* Overriding a variable also drops what += adds to it. */
static gboolean holds_only_architectures(const char *text, const char *variable)
{
    g_autofree char *pattern = g_strdup_printf("^\\s*%s[ \\t]*\\+=(?![ \\t]*" ARCH_FLAG ")", variable);
    return !text_matches(text, pattern);
}

#define ASSIGNMENT(name, value) "^ *(?:export +)?(" name ")[ \\t]*[?:]?=[ \\t]*" value "[ \\t]*(?:#.*)?$"
#define VARIABLE "\\$[({](\\w+)[)}]"

/* Makefiles often keep the architecture in a variable, which the command line can override. Returns the
 * argument that overrides it, or NULL. */
static char *make_override(const char *text)
{
    static const struct {
        const char *pattern, *value;
    } FORMS[] = {
        /* GENCODE = -gencode arch=compute_70,code=sm_70 */
        {ASSIGNMENT("\\w+", "(?:" ARCH_FLAG "[ =]+[\\w=,\"\\[\\]]+(?:[ \\t]|\\\\\\n)*)+"), "$NVCC_GENCODE"},
        /* ARCH = sm_70 */
        {ASSIGNMENT("\\w+", "sm_\\d+[af]?"), "sm_$HEDDLE_SM"},
        /* SMS = 70 80, but not ARCH = 64, which is the host's word size */
        {ASSIGNMENT("\\w*(?i:arch|(?<![a-z])sms?(?![a-z])|compute|capability)\\w*",
                    "(?:(?!32|64)\\d{2,3}[af]? *)++"),
         "$HEDDLE_SM"},
        /* The variable's value is computed, so the place where it is used shows which form it has. */
        {"\\b(?:sm|compute)_" VARIABLE, "$HEDDLE_SM"},
        {"\\s(?:-arch|--gpu-architecture)[ =]" VARIABLE, "sm_$HEDDLE_SM"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(FORMS); i++) {
        g_auto(GStrv) variables = text_find_all(text, FORMS[i].pattern);
        if (variables[0] && holds_only_architectures(text, variables[0]))
            return g_strdup_printf(" %s=\"%s\"", variables[0], FORMS[i].value);
    }
    return NULL;
}

static void generate_make(const GeneratorInput *context, StepCommands *steps)
{
    need_program(context, steps, "make", "make");
    g_autofree char *override =
        text_matches(context->text, ASKS_FOR_SM) ? NULL : make_override(context->text);
    if (!override)
        choose_architecture(context->text, steps);
    /* No -j, since many Makefiles fail now and then when run in parallel. */
    steps->build = g_strconcat("make", override, NULL);
    g_auto(GStrv) targets = text_find_all(context->detected->top_file->str, "^(tests?|check)[ \\t]*:(?!=)");
    if (targets[0])
        steps->test = g_strconcat("make ", targets[0], override, NULL);
}

static void generate_cargo(const GeneratorInput *context, StepCommands *steps)
{
    need_program(context, steps, "cargo", "rust");
    steps->fetch = g_strdup("cargo fetch");
    steps->build = g_strconcat("cargo build --offline --release",
                               context->detected->has_tests ? " --all-targets" : "", NULL);
    if (context->detected->has_tests)
        steps->test = g_strdup("cargo test --offline --release");
    /* These crates read CUDA_COMPUTE_CAP by themselves. */
    if (!text_matches(context->text, "\\b(bindgen_cuda|cudaforge)\\b"))
        choose_architecture(context->text, steps);
}

/* PyTorch refuses a toolkit of another major release than its own. */
static void generate_pytorch(const GeneratorInput *context, StepCommands *steps)
{
    steps->cuda_major = "12";
    gboolean has_12 = FALSE, has_13 = FALSE;
    EACH (const Toolkit, toolkit, context->inventory->toolkits) {
        has_12 = has_12 || g_str_has_prefix(toolkit->release, "12.");
        has_13 = has_13 || g_str_has_prefix(toolkit->release, "13.");
    }
    if (has_13 && !has_12)
        steps->cuda_major = "13";
    g_ptr_array_add(steps->packages, g_strdup_printf("pytorch=*=cuda%s*", steps->cuda_major));
    g_ptr_array_add(steps->packages, g_strdup("setuptools"));
    need_program(context, steps, "ninja", "ninja");
    steps->build =
        g_strdup(text_matches(context->text, "\\bcuda\\.is_available\\b")
                     ? "# setup.py builds its kernels only if it sees a card, and a build step has none.\n"
                       "python -c 'import runpy, torch; torch.cuda.is_available = lambda: True\n"
                       "runpy.run_path(\"setup.py\", run_name=\"__main__\")' build_ext --inplace"
                     : "python setup.py build_ext --inplace");
    if (context->detected->has_tests) {
        g_ptr_array_add(steps->packages, g_strdup("pytest"));
        steps->test = g_strdup("python -m pytest --junitxml=report.xml");
        steps->report = "report.xml";
    }
    /* If the project passes no architecture flag, PyTorch follows TORCH_CUDA_ARCH_LIST. */
    if (text_matches(context->text, ARCH_FLAG) && !text_matches(context->text, "TORCH_CUDA_ARCH_LIST"))
        choose_architecture(context->text, steps);
}

StepCommands *step_commands_new(const DetectedProject *detected, const Inventory *inventory,
                                const Config *config)
{
    static void (*const GENERATORS[])(const GeneratorInput *, StepCommands *) = {
        [SYSTEM_PYTORCH] = generate_pytorch, [SYSTEM_CARGO] = generate_cargo, [SYSTEM_CMAKE] = generate_cmake,
        [SYSTEM_MESON] = generate_meson,     [SYSTEM_MAKE] = generate_make,
    };
    StepCommands *steps = g_new0(StepCommands, 1);
    steps->packages = g_ptr_array_new_with_free_func(g_free);
    GENERATORS[detected->system](&(GeneratorInput){detected, inventory, config, detected->build_files->str},
                                 steps);
    return steps;
}

void step_commands_free(StepCommands *steps)
{
    if (!steps)
        return;
    g_ptr_array_unref(steps->packages);
    g_free(steps->fetch);
    g_free(steps->build);
    g_free(steps->test);
    g_free(steps->pinned_sm);
    g_free(steps);
}
