#include "tests/unit/unit.h"

#include "matrix/model/architecture.h"
#include "matrix/model/cell.h"
#include "matrix/model/each.h"
#include "matrix/verdict/build_evidence.h"
#include "matrix/verdict/compile_checks.h"
#include "matrix/verdict/unbuilt_values.h"

/* A build of a cell for CUDA 12.9 and gcc 12.2, and what the rules make of it. */
typedef struct {
    const char *name;
    const char *sm;
    /* Compiles, joined by "; ". Each is a source's name and some of the words that `describe` knows. */
    const char *compiles;
    const char *expected;  /* the start of what `judge` gives */
    const char *artifacts; /* likewise: a path, then "90", "ptx90", "empty90" or "unreadable" */
    const char *ignore;
    const char *library;
    gboolean no_verify;
    gboolean step_failed;
    DeviceCompiler device;
} Case;

/* clang-format off */
static const Case CASES[] = {
    {"every source is for the cell", .sm = "90", "a.cu 90; b.cu 80 90; c.cpp host", "compiled"},
    {"a card probe earns no label", .sm = "75", "probe.cu 75 no-kernel; k.cu 90",
     "wrong: no device code was built for sm_75; it built sm_90 instead"},
    {"a card probe spoils no label", .sm = "90", "probe.cu 75 no-kernel; k.cu 90", "compiled"},
    {"a project may have no kernel", .sm = "80", "a.cu 80 no-kernel; b.cu 75 no-kernel", "compiled"},
    {"but it must still compile for the cell", .sm = "80", "a.cu 75 no-kernel", "wrong: no device code was built for sm_80"},
    {"code that could not be read may hold kernels", .sm = "90", "a.cu 90; b.cu 75 unread", "partial: no code for sm_90 was built from b.cu"},
    {"one compile of a source is enough", .sm = "90", "a.cu 75; a.cu 90", "compiled"},
    {"a source may have functions for one architecture only", .sm = "75", "a.cu 90; a.cu 75 no-kernel", "compiled"},
    {"pinned sources are named", .sm = "90", "a.cu 90; e.cu 75; d.cu 75; c.cu 75; b.cu 75",
     "partial: no code for sm_90 was built from b.cu, c.cu, d.cu and 1 more"},
    {"PTX alone is partial", .sm = "90", "a.cu ptx90", "partial: only PTX for sm_90"},
    {"older PTX is another target", .sm = "90", "a.cu ptx75", "wrong: no device code was built for sm_90; it built compute_75"},
    {"an older virtual architecture is partial", .sm = "90", "a.cu 90<75", "partial: the sm_90 code of a.cu was made from compute_75"},
    {"unless the same code is also made from its own", .sm = "90", "a.cu 90<75 90", "compiled"},
    {"a device link for another sm drops the code", .sm = "90", "a.cu 90 linked75",
     "wrong: the device link was for sm_75, and dropped the sm_90 code of a.cu"},
    {"one device link for the cell is enough", .sm = "90", "a.cu 90a linked75 linked90a", "compiled"},
    {"one program of two may be linked wrongly", .sm = "90", "a.cu 90 linked90; b.cu 90 linked75", "partial: the device link was for sm_75"},
    {"with no kernel a link drops nothing", .sm = "90", "a.cu 90 linked75 no-kernel", "compiled"},
    {"a suffix may be added", .sm = "120", "a.cu 120a; b.cu 120f", "compiled"},
    {"a suffix may not be dropped", .sm = "90a", "a.cu 90", "wrong: no device code was built for sm_90a"},
    {"nor dropped from the virtual architecture", .sm = "90a", "a.cu 90a<90", "partial: the sm_90a code"},
    {"each architecture of a fat cell is judged", .sm = "80+90", "a.cu 80 90; b.cu 90", "partial compiled: no code for sm_80"},
    {"a failed compile builds nothing", .sm = "90", "a.cu 90 failed generated; b.cu 75", "wrong: no device code"},
    {"ignored sources do not lower the evidence", .sm = "90", "a.cu 90; x/y/b.cu 75", "compiled", .ignore = "x"},
    {"nor do they earn it", .sm = "90", "b.cu 90; a.cu 75", "wrong: no device code", .ignore = "**/b.cu"},
    {"compile tests do not lower the evidence", .sm = "90", "a.cu 90; t.cu 75 test", "compiled"},
    {"but they earn it if there is nothing else", .sm = "90", "t.cu 90 test", "compiled"},
    {"without verify nothing is claimed", .sm = "90", "a.cu 75; b.cu 90 failed", "none", .no_verify = TRUE},

    {"a hidden failure is found", .sm = "90", "z.cu 90 failed; a.cu 90; b.cpp host failed", "unbuilt: b.cpp z.cu"},
    {"so is a link that failed", .sm = "90", "a.cu 90 link-failed", "unbuilt: app"},
    {"a failed compile comes before the link that it broke", .sm = "90", "z.cu 90 failed; b.cu 90 link-failed", "unbuilt: z.cu"},
    {"a probe may fail to link", .sm = "90", "a.cu 90; p.c host generated link-failed", "compiled"},
    {"so may an ignored program", .sm = "90", "a.cu 90 link-failed", "compiled", .ignore = "app"},
    {"a retry with other flags is sound", .sm = "90", "a.cu 90 failed; a.cu 90", "compiled"},
    {"a fallback to the CPU is not", .sm = "90", "a.cu 90; b.cpp 90 failed; b.cpp host", "unbuilt: b.cpp"},
    {"a generated probe may fail", .sm = "90", "p.cu 75 failed generated; a.cu 90", "compiled"},
    {"a test may fail to compile", .sm = "90", "t.cu 90 failed test; a.cu 90", "compiled"},
    {"so may an ignored source", .sm = "90", "probes/p.cu 90 failed; a.cu 90", "compiled", .ignore = "probes/*"},
    {"the copy of a source stands for it", .sm = "90", "a.cu 90; b.cu 90 failed copy", "unbuilt: b.cu"},
    {"also when it succeeds", .sm = "90", "b.cu 90 failed; b.cu 90 copy", "compiled"},

    {"a failure for another sm is not the cell's", .sm = "90", "a.cpp host; k.cu 52 ptx52 failed",
     "wrong: k.cu failed to compile for sm_52, and nothing was compiled for sm_90", .step_failed = TRUE},
    {"it is once the build has targeted the cell", .sm = "90", "a.cu 90; k.cu 52 failed", "failed", .step_failed = TRUE},
    {"as a fat build does", .sm = "90", "k.cu 52 90 failed", "failed", .step_failed = TRUE},
    {"a host source that is broken too shows a true failure", .sm = "90", "k.cu 52 failed; a.cpp host failed", "failed", .step_failed = TRUE},
    {"a probe's failure is not why the build stopped", .sm = "90", "p.cu 52 failed generated; a.cpp host", "failed", .step_failed = TRUE},
    {"the last generated source's may be", .sm = "90", "g.cu 52 failed generated", "wrong: g.cu failed", .step_failed = TRUE},
    {"a failure with another compiler is not the cell's", .sm = "90", "a.cpp host gcc11 failed",
     "wrong: a.cpp was compiled with g++-11", .step_failed = TRUE},

    {"another compiler by name", .sm = "90", "a.cu 90; h.cpp host gcc11", "wrong: h.cpp was compiled with g++-11 (gcc 11.3"},
    {"another compiler behind nvcc", .sm = "90", "a.cu 90 gcc11", "wrong: a.cu was compiled with g++-11"},
    {"another compiler for an ignored source", .sm = "90", "a.cu 90; h.cpp host gcc11", "compiled", .ignore = "h.cpp"},
    {"tools for another CPU are sound", .sm = "90", "a.cu 90; h.cpp host gcc11 arm; g.cu 75 arm", "compiled"},
    {"a whole build for another CPU is not", .sm = "90", "a.cu 90 arm", "wrong: a.cu was compiled with"},
    {"a toolkit that the build brought", .sm = "90", "a.cu 90; b.cu host cuda12.4", "wrong: b.cu was compiled by CUDA 12.4.1"},
    {"a replaced toolkit is not the project's fault", .sm = "90", "a.cu 90; b.cu 90 failed cuda12.90", "error: b.cu was compiled by CUDA 12.90.1"},
    {"a library of the machine", .sm = "90", "a.cu 90", "wrong: the build linked the machine's /usr/lib/libcublas.so",
     .library = "/usr/lib/libcublas.so"},
    {"a library of the packages", .sm = "90", "a.cu 90", "compiled", .library = "/packages/lib/libcublas.so"},

    {"clang earns the label of its cell", .sm = "90", "a.cu 90 clang", "compiled", .device = DEVICE_COMPILER_CLANG},
    {"one source by nvcc spoils it", .sm = "90", "a.cu 90 clang; b.cu 90", "wrong: the device code of b.cu was compiled with nvcc", .device = DEVICE_COMPILER_CLANG},
    {"and the other way round", .sm = "90", "a.cu 90 clang; b.cu 90", "wrong: the device code of a.cu was compiled with clang", .device = DEVICE_COMPILER_NVCC},
    {"a label with no device allows clang beside nvcc", .sm = "90", "a.cu 90 clang; b.cu 90", "compiled"},
    {"but not in its place", .sm = "90", "a.cu 90 clang", "wrong: the device code of a.cu was compiled with clang"},
    {"a failure of the other device compiler is not the cell's", .sm = "90", "a.cu 90 failed", "wrong: the device code of a.cu", .step_failed = TRUE, .device = DEVICE_COMPILER_CLANG},

    {"an artifact that the card cannot run", .sm = "120", "a.cu 120",
     "wrong: the artifacts hold no code that sm_120 can run: there is only sm_80 in lib.so", "lib.so 80 empty120; README"},
    {"one artifact that suits is enough", .sm = "90", "a.cu 90", "compiled", "old.cubin 75; new.cubin 90a"},
    {"an artifact that the card can run through PTX", .sm = "90", "a.cu 90", "partial: the artifacts hold no machine code", "a 75 ptx75"},
    {"or as an older member of its generation", .sm = "86", "a.cu 86", "partial: the artifacts hold no machine code", "a 80"},
    {"artifacts with no device code", .sm = "90", "a.cu 90", "compiled", "a empty75; README"},
    {"an artifact that could not be read", .sm = "90", "a.cu 90", "compiled", "a 75; b unreadable"},
    {"an ignored artifact", .sm = "90", "a.cu 90", "compiled", "vendor/a.so 75", .ignore = "vendor"},
    {"a fat cell's artifacts need each architecture", .sm = "75+90", "a.cu 75 90", "wrong: the artifacts hold no code that sm_75", "a 90 ptx90"},
};
/* clang-format on */

static void replace(char **text, const char *value)
{
    g_free(*text);
    *text = g_strdup(value);
}

static void describe(Compile *compile, const char *word)
{
    g_auto(GStrv) pair = g_strsplit(word, "<", 2);
    if (g_ascii_isdigit(*word))
        compile_add_code_from(compile, pair[0], pair[1] ? pair[1] : pair[0]);
    if (g_str_has_prefix(word, "ptx"))
        compile_add_ptx(compile, word + strlen("ptx"));
    if (g_str_has_prefix(word, "linked"))
        g_ptr_array_add(compile->linked_for, g_strdup(word + strlen("linked")));
    if (g_str_has_prefix(word, "cuda"))
        compile->toolkit = g_strconcat(word + strlen("cuda"), ".1", NULL);
    if (g_str_equal(word, "gcc11")) {
        replace(&compile->host_version, "11.3");
        compile->host_program = g_strdup("g++-11");
    }
    if (g_str_equal(word, "arm"))
        compile->cpu = g_strdup("aarch64");
    if (g_str_equal(word, "generated"))
        replace(&compile->tracked, NULL);
    if (g_str_equal(word, "copy"))
        replace(&compile->source, "/tmp/copy.cu");
    if (g_str_equal(word, "no-kernel"))
        g_ptr_array_set_size(compile->device_code->images, 0);
    if (g_str_equal(word, "unread"))
        g_clear_pointer(&compile->device_code, device_code_unref);
    compile->succeeded &= !g_str_equal(word, "failed");
    compile->by_clang |= g_str_equal(word, "clang");
    compile->is_test |= g_str_equal(word, "test");
    compile->own_toolkit = compile->is_cuda &= !g_str_equal(word, "host");
}

static Compile *make_link(Compile *object)
{
    Compile *link = compile_new();
    link->source = g_strdup("/src/app");
    link->objects = g_ptr_array_new();
    g_ptr_array_add(link->objects, object);
    return link;
}

static CompileRecords *make_records(const Case *build)
{
    CompileRecords *records = compile_records_new();
    g_auto(GStrv) compiles = g_strsplit(build->compiles, "; ", 0);
    for (GStrv text = compiles; *text; text++) {
        g_auto(GStrv) words = g_strsplit(*text, " ", 0);
        Compile *compile = compile_new();
        compile->source = g_strconcat("/src/", words[0], NULL);
        compile->tracked = g_strdup(compile->source);
        compile->host_family = g_strdup("gcc");
        compile->host_version = g_strdup("12.2");
        compile->succeeded = compile->is_cuda = TRUE;
        compile->device_code = device_code_new();
        device_image_add_kernel(device_code_add_image(compile->device_code, DEVICE_IMAGE_PTX, "75"), "k");
        for (GStrv word = words + 1; *word; word++)
            describe(compile, *word);
        compile_records_add(records, compile);
        if (g_strv_contains((const char *const *)words, "link-failed"))
            g_ptr_array_add(records->failed_links, make_link(compile));
    }
    if (build->library)
        g_ptr_array_add(records->libraries, g_strdup(build->library));
    return records;
}

static DeviceCode *make_artifact_code(GStrv words)
{
    DeviceCode *code = device_code_new();
    for (; *words; words++) {
        if (g_str_equal(*words, "unreadable")) {
            device_code_set_unreadable(code, "it is cut short");
            continue;
        }
        DeviceImageKind kind = g_str_has_prefix(*words, "ptx") ? DEVICE_IMAGE_PTX : DEVICE_IMAGE_MACHINE_CODE;
        DeviceImage *image = device_code_add_image(code, kind, *words + strcspn(*words, "0123456789"));
        if (!g_str_has_prefix(*words, "empty"))
            device_image_add_kernel(image, "k");
    }
    return code;
}

static void add_artifacts(BuildEvidence *evidence, const BuildTarget *target, const char *text)
{
    g_auto(GStrv) artifacts = g_strsplit(text, "; ", 0);
    ArtifactCode codes[4];
    guint count = g_strv_length(artifacts);
    for (guint i = 0; i < count; i++) {
        g_auto(GStrv) words = g_strsplit(artifacts[i], " ", 0);
        codes[i] = (ArtifactCode){g_intern_string(words[0]), make_artifact_code(words + 1)};
    }
    build_evidence_add_artifacts(evidence, target, codes, count);
    for (guint i = 0; i < count; i++)
        device_code_unref(codes[i].code);
}

static char *judge_evidence(const Case *build, const BuildTarget *target, const CompileRecords *records)
{
    g_autoptr(BuildEvidence) evidence = build_evidence_of_compiles(target, records);
    if (build->artifacts)
        add_artifacts(evidence, target, build->artifacts);
    if (evidence->check.message)
        return g_strconcat("wrong: ", evidence->check.message, NULL);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < evidence->architectures->len; i++)
        g_string_append_printf(text, "%s%s", i ? " " : "",
                               EVIDENCE_NAMES[g_array_index(evidence->architectures, Evidence, i)]);
    EACH (const char, reason, evidence->reasons)
        g_string_append_printf(text, ": %s", reason);
    return g_string_free(text, FALSE);
}

/* Applies the rules in the order of a live run. */
static char *judge(const Case *build, const CompileRecords *records)
{
    g_autoptr(Axes) axes = axes_new();
    axes_set(axes, AXIS_CUDA, "12.9");
    axes_set(axes, AXIS_SM, build->sm);
    const Compiler compiler = {.cpu = "x86_64", .family = COMPILER_GCC, .version = "12.2.0"};
    const BuildTarget target = {axes,
                                &compiler,
                                !build->no_verify,
                                (const char *[]){build->ignore, NULL},
                                "/src",
                                (const char *[]){"/src", "/packages", NULL},
                                build->device};

    g_autofree char *replaced = compile_checks_explain_replaced_toolkit(&target, records);
    if (replaced)
        return g_strconcat("error: ", replaced, NULL);
    g_auto(FailedCheck) check = {0};
    if (build->step_failed)
        return compile_checks_failures(&target, records, &check)
                   ? g_strdup("failed")
                   : g_strconcat("wrong: ", check.message, NULL);
    g_autoptr(GPtrArray) unbuilt = compile_checks_find_unbuilt(&target, records);
    if (unbuilt->len > 0) {
        GString *text = g_string_new("unbuilt:");
        EACH (const Compile, compile, unbuilt)
            g_string_append_printf(text, " %s", build_target_name_source(&target, compile));
        return g_string_free(text, FALSE);
    }
    if (!compile_checks_toolchain(&target, records, &check))
        return g_strconcat("wrong: ", check.message, NULL);
    return judge_evidence(build, &target, records);
}

TEST(each_build_gets_its_verdict)
{
    for (const Case *build = CASES; build < CASES + G_N_ELEMENTS(CASES); build++) {
        g_autoptr(CompileRecords) records = make_records(build);
        g_autofree char *verdict = judge(build, records);
        if (!g_str_has_prefix(verdict, build->expected))
            fail_msg("%s: got \"%s\"", build->name, verdict);
    }
}

/* A parallel build ends its compiles in any order. */
TEST(the_order_of_compiles_does_not_change_a_passing_steps_verdict)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (const Case *build = CASES; build < CASES + G_N_ELEMENTS(CASES); build++) {
        g_autoptr(CompileRecords) records = make_records(build);
        g_autofree char *first = judge(build, records);
        for (int round = 0; round < 20 && !build->step_failed; round++) {
            GPtrArray *list = round % 2 ? records->all : records->cuda;
            if (list->len > 0)
                g_ptr_array_add(list,
                                g_ptr_array_steal_index(list, g_rand_int_range(random, 0, (int)list->len)));
            g_autofree char *again = judge(build, records);
            assert_string_equal(again, first);
        }
    }
}

TEST(code_serves_its_own_architecture_and_runs_on_some_others)
{
    assert_true(architecture_is_for("100f", "100"));
    assert_false(architecture_is_for("100", "10"));
    assert_false(architecture_is_for("100a", "100f"));
    assert_true(architecture_runs_on("100f", FALSE, 103));
    assert_false(architecture_runs_on("100f", TRUE, 120));
    assert_false(architecture_runs_on("100a", TRUE, 103));
    assert_false(architecture_runs_on("86", FALSE, 80));
    assert_true(architecture_runs_on("75", TRUE, 120));
}

static void add_cell(GPtrArray *cells, const char *cuda, const char *sm, CellState state)
{
    Axes *axes = axes_new();
    axes_set(axes, AXIS_CUDA, cuda);
    axes_set(axes, AXIS_SM, sm);
    Cell *cell = cell_new(axes);
    cell->outcome.state = state;
    g_ptr_array_add(cells, cell);
}

TEST(values_of_which_nothing_was_built_are_named)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    add_cell(cells, "13.0", "60", CELL_UNSUPPORTED);
    add_cell(cells, "12.0", "80", CELL_ERROR);
    assert_null(unbuilt_values_describe(cells));

    add_cell(cells, "13.0", "80", CELL_FAILED);
    g_autofree char *both = unbuilt_values_describe(cells);
    assert_string_equal(both, "nothing could be built for cuda 12.0 or sm 60");

    add_cell(cells, "12.0", "60", CELL_PASSED);
    assert_null(unbuilt_values_describe(cells));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_build_gets_its_verdict),
        cmocka_unit_test(the_order_of_compiles_does_not_change_a_passing_steps_verdict),
        cmocka_unit_test(code_serves_its_own_architecture_and_runs_on_some_others),
        cmocka_unit_test(values_of_which_nothing_was_built_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
