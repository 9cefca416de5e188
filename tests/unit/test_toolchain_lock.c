#include "tests/unit/unit.h"

#include "matrix/model/error.h"
#include "runners/toolchain/lock_file.h"
#include "runners/toolchain/platform.h"
#include "runners/toolchain/toolchains.h"

#define HASH "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define LOCK(pins) "{'format': 1, 'hosts': {'x86_64': {" pins "}}}"
#define TOOLKIT(source, file, hash) \
    LOCK("'cuda-12.9': {'source': '" source "', 'version': '12.9.86', 'files': {'" file "': '" hash "'}}")

static json_t *parse(const char *quoted, GError **error)
{
    g_autofree char *text = g_strdelimit(g_strdup(quoted), "'", '"');
    return lock_file_parse(text, NULL, error);
}

TEST(a_lock_saved_with_a_bom_and_crlf_reads_the_same)
{
    g_autoptr(json_t) clean = parse(TOOLKIT("conda-forge", "linux-64/x264-1!164-h1_2.tar.bz2", HASH), NULL);
    assert_non_null(clean);
    g_autofree char *text = lock_file_to_text(clean);
    g_autoptr(GString) saved = g_string_new(text);
    g_string_replace(saved, "\n", "\r\n", 0);
    g_string_prepend(saved, "\xef\xbb\xbf");
    g_autoptr(json_t) again = lock_file_parse(saved->str, NULL, NULL);
    assert_true(json_equal(clean, again));
}

TEST(a_damaged_lock_gets_its_cause)
{
    static const char *const CASES[][2] = {
        {"", ".heddle.lock:1:"},
        {"{\n<<<<<<< HEAD\n}", ":2:1: it holds an unresolved merge conflict"},
        {"[]", "no \"format\""},
        {"{'format': 3}", "format 3 is from a newer Heddle"},
        {"{'format': 1, 'format': 1}", "duplicate"},
        {"{'format': 1, 'hosts': {'x86_64': 3}}", "holds no pins"},
        {LOCK("'../x': {}"), "names no toolchain"},
        {LOCK("'cuda-12.9': 7"), "has no version"},
        {LOCK("'gcc-12/x86_64': {'source': 'machine', 'version': '12.2.0'}"), "no valid sha256"},
        {LOCK("'gcc-12/x86_64': {'source': 'nvidia', 'version': '12.2.0'}"), "cannot come from that source"},
        {LOCK("'packages': {'source': 'conda-forge', 'files': {}}"), "lists no files"},
        {TOOLKIT("another-channel", "linux-64/a-1-0.conda", HASH), "its source is not"},
        {TOOLKIT("conda-forge", "linux-64/a-1-0.conda", "abc"), "no valid sha256"},
        {TOOLKIT("conda-forge", "linux-64/../../other/a-1-0.conda", HASH), "not a file of its source"},
        {TOOLKIT("conda-forge", "linux-64/a-1-0.conda\\n", HASH), "not a file of its source"},
        {TOOLKIT("nvidia", "cuda_nvcc/../a.tar.xz", HASH), "not a file of its source"},
        {TOOLKIT("nvidia", "file:///a/b.tar.xz", HASH), "not a file of its source"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(parse(CASES[i][0], &error));
        assert_int_equal(error->code, HEDDLE_ERROR_RECIPE);
        assert_contains(error->message, CASES[i][1]);
    }
}

TEST(a_lock_past_the_limit_is_refused)
{
    g_autofree char *text = g_strnfill(LOCK_MAX_BYTES + 1, ' ');
    g_autoptr(GError) error = NULL;
    assert_null(lock_file_parse(text, NULL, &error));
    assert_contains(error->message, "larger than 8 MiB");
}

static json_t *machine_pin(const char *version)
{
    return json_pack("{ss ss ss}", "source", SOURCE_MACHINE, "version", version, "sha256", HASH);
}

TEST(the_lock_of_a_cell_is_valid_and_holds_only_its_own_toolchains)
{
    g_autoptr(Inventory) inventory = inventory_new(platform_native()->cpu);
    const char *const names[] = {"cuda-12.8", "cuda-12.9"}, *const cpus[] = {"x86_64", "aarch64"};
    for (gsize i = 0; i < 2; i++) {
        Toolkit toolkit = {
            .name = g_strdup(names[i]), .root = g_strdup("/somewhere"), .pin = machine_pin("12.0.1")};
        Compiler compiler = {
            .name = g_strdup("gcc-12"), .cpu = g_strdup(cpus[i]), .pin = machine_pin("12.2.0")};
        g_ptr_array_add(inventory->toolkits, g_memdup2(&toolkit, sizeof toolkit));
        g_ptr_array_add(inventory->compilers, g_memdup2(&compiler, sizeof compiler));
    }
    g_autoptr(Axes) axes = axes_new();
    axes_set(axes, AXIS_CUDA, "12.9");
    axes_set(axes, AXIS_COMPILER, "gcc-12");
    axes_set(axes, AXIS_CPU, "aarch64");

    g_autoptr(json_t) made = toolchains_lock_cell(inventory, axes);
    g_autofree char *text = lock_file_to_text(made);
    g_autoptr(json_t) lock = lock_file_parse(text, NULL, NULL);
    assert_null(strstr(text, "somewhere"));
    assert_int_equal(json_object_size(lock_file_pins(lock)), 2);
    assert_non_null(json_object_get(lock_file_pins(lock), "cuda-12.9"));
    assert_non_null(json_object_get(lock_file_pins(lock), "gcc-12/aarch64"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lock_saved_with_a_bom_and_crlf_reads_the_same),
        cmocka_unit_test(a_damaged_lock_gets_its_cause),
        cmocka_unit_test(a_lock_past_the_limit_is_refused),
        cmocka_unit_test(the_lock_of_a_cell_is_valid_and_holds_only_its_own_toolchains),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
