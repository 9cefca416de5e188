/* Properties, tried on logs that a seeded generator makes. */
#include "tests/unit/unit.h"

#include "tests/unit/triage_support.h"

#define ROUNDS 40
#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

/* Each row is one fault in the words of several tools. <D> is a directory, <N> a number, <X> hex digits. */
static const char *const FAULTS[][4] = {
    {"<D>a.cu:<N>:10: fatal error: nccl.h: No such file or directory",
     "<D>b.cpp:<N>:10: fatal error: 'nccl.h' file not found",
     "<D>c.cu(<N>): catastrophic error: cannot open source file \"nccl.h\"",
     "C:\\my src\\d.cpp(<N>,10): fatal error C1083: Cannot open include file: 'nccl.h': No such file"},
    {"<D>a.cu:<N>:10: fatal error: cudnn.h: No such file or directory"},
    {"<D>a.cu(<N>): error: identifier \"lanes\" is undefined",
     "<D>a.cpp:<N>:3: error: ‘lanes’ was not declared in this scope; did you mean ‘lane’?",
     "<D>a.cpp:<N>:3: error: use of undeclared identifier 'lanes'",
     "<D>a.cpp(<N>): error C2065: 'lanes': undeclared identifier"},
    {"<D>a.cu(<N>): error: identifier \"lanes2\" is undefined"},
    {"<D>a.cu(<N>): error: class \"geo::Box<float>\" has no member \"depth\"",
     "<D>a.cpp:<N>:3: error: ‘const struct geo::Box<float>’ has no member named ‘depth’",
     "<D>a.cpp:<N>:3: error: no member named 'depth' in 'geo::Box<float>'"},
    {"tmpxft_<X>_00000000-6_a.cudafe1.cpp:(.text+0x<X>): undefined reference to `plan(int*)'",
     "ld.lld: error: undefined symbol: plan(int *)"},
    {"a.cpp:(.text+0x<X>): undefined reference to `plan(float*)'"},
    {"nvcc fatal   : Unsupported gpu architecture 'compute_120'",
     "nvcc fatal   : Value 'sm_120' is not defined for option 'gpu-architecture'"},
    {"nvcc fatal   : Unsupported gpu architecture 'compute_100'"},
    {"g++: error: unrecognized command-line option ‘-mf16c’", "clang: error: unknown argument: '-mf16c'",
     "nvcc fatal   : Unknown option '-mf16c'"},
    {"g++: error: unrecognized command-line option ‘-mavx2’"},
    {"ptxas /tmp/tmpxft_<X>_00000000-<N>_k.ptx, line <N>; error   : Unknown symbol 'tile' at 0x<X>"},
    {"ptxas error   : Entry function '_Z1kPf' uses too much shared data (0x<X> bytes, 0xc000 max)"},
    {"========= Invalid __global__ read of size <N> bytes\n=========     at blur(float *)+0x<X> in b.cu:<N>\n"
     "=========     by thread (<N>,0,0) in block (<N>,0,0)",
     "========= Invalid __global__ read of size <N>\n=========     at 0x<X> in <D>b.cu:<N>:blur(float*)"},
    {"========= Invalid __global__ read of size 4 bytes\n=========     at edge(float *)+0x<X> in b.cu:<N>"},
    {"<D>g.cu:<N>: void g(): block: [<N>,0,0], thread: [<N>,0,0] Assertion `i < n` failed."},
    {"RuntimeError: CUDA out of memory. Tried to allocate <N>.50 MiB"},
    {"[ RUN      ] Scan.Odd\n<D>t.cu:<N>: Failure\nValue of: <N>\n[  FAILED  ] Scan.Odd (<N> ms)",
     "1/1 Test #<N>: unit ...***Failed  0.01 sec\n[ RUN      ] Scan.Odd\n[  FAILED  ] Scan.Odd (<N> ms)"},
    {"[ RUN      ] Scan.Even\n[  FAILED  ] Scan.Even (<N> ms)"},
    {"1/1 Test #<N>: self ...***Failed  0.01 sec\napp: <D>m.cu:<N>: int main(): Assertion `rows > 0' failed.",
     "app: <D>m.cu:<N>: int main(): Assertion `rows > 0' failed."},
    {"ValueError: worker <N> read <N> bytes from <D>tmp<X>/w.bin at 0x<X> after <N>.<N>s"},
};

static const char *const DIRECTORIES[] = {"", "../", "/src/", "/home/ci/job-77/build.v2/", "third_party/x/"};
static const char *const PREFIXES[] = {"",
                                       "2031-03-04T10:11:12.1234567Z ",
                                       "[10:11:12] ",
                                       "#14 123.4 ",
                                       "pkg-1.2> ",
                                       "      ",
                                       "[build] ",
                                       "builder-1  | ",
                                       "> ",
                                       "\033_bk;t=1700\a",
                                       "Mar  4 10:11:12 host ci[12]: ",
                                       "[rank0]: "};
static const char *const ENDINGS[] = {"\n", "\r\n", " \033[0m\n", "\n\n"};
static const char *const WRAPPERS[] = {"", "make[2]: *** [Makefile:7: all] Error 2\n",
                                       "ninja: build stopped: subcommand failed.\n",
                                       "error: command '/usr/bin/nvcc' failed with exit code 1\n"};

static void replace_each(GString *text, const char *mark, GRand *random)
{
    for (guint replaced = 1; replaced;) {
        g_autofree char *number = g_strdup_printf(mark[1] == 'X' ? "%08x" : "%u", g_rand_int(random));
        replaced = g_string_replace(text, mark, mark[1] == 'D' ? PICK(random, DIRECTORIES) : number, 1);
    }
}

static char *noisy_log(const char *const *wordings, GRand *random)
{
    int count = 1;
    while (count < 4 && wordings[count])
        count++;
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = g_rand_int_range(random, 0, 5); i > 0; i--)
        g_string_append(text, "[<N>/<N>] Building CUDA object <D>errors.cu.o\n");
    g_string_append_printf(text, "%s\n%s", wordings[g_rand_int_range(random, 0, count)],
                           PICK(random, WRAPPERS));
    replace_each(text, "<D>", random);
    replace_each(text, "<N>", random);
    replace_each(text, "<X>", random);
    if (g_rand_boolean(random))
        g_string_replace(text, "error", "\033[1;31merror\033[m\033[K", 0);

    const char *outer = PICK(random, PREFIXES), *inner = PICK(random, PREFIXES),
               *ending = PICK(random, ENDINGS);
    g_auto(GStrv) lines = g_strsplit(text->str, "\n", -1);
    GString *log = g_string_new(NULL);
    for (char **line = lines; *line; line++)
        g_string_append_printf(log, "%s%s%s%s", outer, inner, *line, ending);
    return g_string_free(log, FALSE);
}

TEST(a_signature_ignores_noise_and_tells_faults_apart)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (gsize fault = 0; fault < G_N_ELEMENTS(FAULTS); fault++) {
        g_autofree char *first_log = noisy_log(FAULTS[fault], random);
        char *first = triage_first_signature(first_log);
        if (!g_hash_table_add(seen, first))
            fail_msg("an earlier fault has the signature of:\n%s", first_log);
        for (int round = 0; round < ROUNDS; round++) {
            g_autofree char *log = noisy_log(FAULTS[fault], random);
            g_autofree char *signature = triage_first_signature(log);
            if (!g_str_equal(signature, first))
                fail_msg("two signatures for:\n%s\nand:\n%s", first_log, log);
        }
    }
}

static char *triage_in_pieces(const GString *log, gint32 longest, GRand *random)
{
    g_autoptr(Triage) triage = triage_new_for_pasted_text(NULL);
    for (gsize at = 0, length; at < log->len; at += length) {
        length = g_rand_int_range(random, 0, longest);
        length = MIN(length, log->len - at);
        triage_feed(triage, log->str + at, length);
    }
    g_autoptr(GPtrArray) failures = triage_finish(triage, TRUE);
    assert_true(failures->len > 0);
    g_autoptr(json_t) json = encode_list(failures, (Encoder)failure_to_json);
    return encode_document(json);
}

/* Lines from every part of a log in any order, with bytes spoilt, reach states that no tool would. */
static GString *scrambled_log(GRand *random)
{
    static const char *const PIECES[] = {"    Start 1: a\n",
                                         "    Start 2: b\n",
                                         "1: ",
                                         "2: ",
                                         "1/2 Test #1: a ...   Passed    0.1 sec\n",
                                         "2/2 Test #2: b ...***Timeout 1.0 sec\n",
                                         "[ RUN      ] A.B\n",
                                         "[       OK ] A.B\n",
                                         "[  FAILED  ] A.B\n",
                                         "+ true\n",
                                         "+ make\n",
                                         "```\n",
                                         "=== FAILURES ===\n",
                                         "____ test_a ____\n",
                                         "test result: ok.\n",
                                         "CMake Error at a:1 (message):\n",
                                         "Killed\n",
                                         "Segmentation fault\n",
                                         "FAILED: a.o\n",
                                         "t.c:1: FAILED:\n",
                                         "make: *** [a.o] Error 139\n",
                                         "error 2.0 > 1.0\n",
                                         "Test a FAILED\n",
                                         "error: x\n",
                                         " --> a.rs:1:2\n",
                                         "-- Build files have been written\n",
                                         "\033]8;;",
                                         "\033[",
                                         "\r"};
    GString *log = g_string_new(NULL);
    for (int i = 0; i < 60; i++) {
        g_autofree char *fault = noisy_log(PICK(random, FAULTS), random);
        g_string_append(log, g_rand_int_range(random, 0, 4) ? PICK(random, PIECES) : fault);
        for (int repeats = g_rand_int_range(random, 0, 100) ? 0 : 3000; repeats > 0; repeats--)
            g_string_append(log, "/1 ");
    }
    for (int i = 0; i < 8; i++)
        log->str[g_rand_int_range(random, 0, log->len)] = (char)g_rand_int(random);
    return log;
}

TEST(scrambled_logs_do_no_harm_wherever_they_are_cut)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < 10 * ROUNDS; round++) {
        g_autoptr(GString) log = scrambled_log(random);
        g_autofree char *coarse = triage_in_pieces(log, G_MAXINT32, random);
        g_autofree char *fine = triage_in_pieces(log, 20, random);
        assert_string_equal(fine, coarse);
    }
}

/* Stored failures are matched by signature, so a change here needs a new TRIAGE_VERSION. */
TEST(signatures_are_those_of_this_version)
{
    g_autofree char *signature =
        triage_first_signature("a.cu:1:1: fatal error: nvToolsExt.h: No such file or directory");
    assert_int_equal(TRIAGE_VERSION, 4);
    assert_string_equal(signature, "e11b4f6d87b4d215");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_signature_ignores_noise_and_tells_faults_apart),
        cmocka_unit_test(scrambled_logs_do_no_harm_wherever_they_are_cut),
        cmocka_unit_test(signatures_are_those_of_this_version),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
