#include "tests/unit/unit.h"

#include "matrix/model/secret_mask.h"

static char *SECRETS[] = {"A=abcdefgh", "B=efghijklmn", "C=xyxyxyxyz", "KEY=first line\r\n  second line\n}",
                          NULL};

static void collect(const char *data, gsize length, gpointer text)
{
    g_string_append_len(text, data, (gssize)length);
}

static void check_in_every_chunk_size(const char *input, const char *expected)
{
    for (gsize size = 1; size <= strlen(input); size++) {
        g_autoptr(GString) output = g_string_new(NULL);
        g_autoptr(SecretMask) mask = secret_mask_new(SECRETS, collect, output);
        for (gsize at = 0; at < strlen(input); at += size)
            secret_mask_feed(input + at, MIN(size, strlen(input) - at), mask);
        secret_mask_flush(mask);
        assert_string_equal(output->str, expected);
    }
}

TEST(a_secret_is_masked_wherever_the_output_is_cut)
{
    check_in_every_chunk_size("abcdefgh, then abcabcdefgh and abcdefg", "***, then abc*** and abcdefg");
    check_in_every_chunk_size("xyxyxyxyxyz!", "xy***!");
}

TEST(secrets_that_overlap_leave_nothing_of_either)
{
    check_in_every_chunk_size("<abcdefghijklmn>", "<***>");
}

TEST(each_long_line_of_a_secret_is_masked_by_itself)
{
    check_in_every_chunk_size("first line\r\n  second line\n}", "***");
    check_in_every_chunk_size("1: second line\n2: }\n", "1: ***\n2: }\n");
}

TEST(only_what_could_start_a_secret_is_held_back)
{
    g_autoptr(GString) output = g_string_new(NULL);
    g_autoptr(SecretMask) mask = secret_mask_new(SECRETS, collect, output);
    secret_mask_feed("1\0\xff abc", 7, mask);
    assert_int_equal(output->len, 4);
    assert_memory_equal(output->str, "1\0\xff ", 4);
}

TEST(every_string_of_a_document_is_masked)
{
    g_autoptr(json_t) json = json_pack("{s[{ss}i]}", "tests", "output", "key abcdefgh", 1);
    secret_mask_json(SECRETS, json);
    g_autofree char *text = encode_document(json);
    assert_string_equal(text, "{\"tests\":[{\"output\":\"key ***\"},1]}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_secret_is_masked_wherever_the_output_is_cut),
        cmocka_unit_test(secrets_that_overlap_leave_nothing_of_either),
        cmocka_unit_test(each_long_line_of_a_secret_is_masked_by_itself),
        cmocka_unit_test(only_what_could_start_a_secret_is_held_back),
        cmocka_unit_test(every_string_of_a_document_is_masked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
