#include "tests/unit/unit.h"

#include "matrix/plan/image_access.h"
#include "runners/image/image_manifest.h"
#include "runners/image/package_list.h"

#define HEX "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"
#define OTHER_HEX "ffff456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

TEST(a_reference_is_spelled_in_full_as_docker_reads_it)
{
    static const char *const CASES[][2] = {
        {"ubuntu", "docker.io/library/ubuntu:latest"},
        {"ubuntu:22.04", "docker.io/library/ubuntu:22.04"},
        {"localhost:5000", "docker.io/library/localhost:5000"},
        {"nvidia/cuda:12.9.1-devel", "docker.io/nvidia/cuda:12.9.1-devel"},
        {"index.docker.io/ubuntu", "docker.io/library/ubuntu:latest"},
        {"Registry.Example.com/a/b__c:V1", "registry.example.com/a/b__c:V1"},
        {"host:5000/a", "host:5000/a:latest"},
        {"[::1]:5000/a@sha256:" HEX, "[::1]:5000/a@sha256:" HEX},
        {"a.b/c:1@sha256:" HEX, "a.b/c:1@sha256:" HEX},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(ImageReference) reference = image_reference_parse(CASES[i][0], NULL);
        assert_non_null(reference);
        assert_string_equal(reference->text, CASES[i][1]);
    }
}

TEST(what_could_be_an_option_a_file_or_a_login_is_no_reference)
{
    static const char *const CASES[] = {
        "",       "-v",         "/etc",      "a/../b", "./a", "a b",         "a:1\n",
        "Ubuntu", "docker://a", "u:p@a.b/c", "a.b/c/", "a:",  "a@sha256:12", "a@md5:0123456789abcdef",
        "\xe9"};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_null(image_reference_parse(CASES[i], NULL));
}

static gboolean is_loopback(const char *text)
{
    g_autoptr(ImageReference) reference = image_reference_parse(text, NULL);
    return reference->loopback;
}

TEST(only_loopback_itself_counts_as_loopback)
{
    assert_true(is_loopback("127.0.0.1:5000/a") && is_loopback("localhost/a") && is_loopback("[::1]:1/a"));
    assert_false(is_loopback("127.0.0.1.example.com/a") || is_loopback("localhost.example.com/a") ||
                 is_loopback("127.0.0.256/a") || is_loopback("localhost") || is_loopback("a.b/localhost"));
}

static gboolean allows(const char *written, const char *text)
{
    g_autofree char *scope = image_scope_parse(written);
    g_autoptr(ImageReference) reference = image_reference_parse(text, NULL);
    return image_access_allows(&(ImageAccess){.project = "p", .allow = (char *[]){scope, NULL}}, reference);
}

TEST(a_scope_matches_whole_parts_only)
{
    assert_true(allows("docker.io", "ubuntu") && allows("docker.io/nvidia/", "nvidia/cuda:1") &&
                allows("A.b/c", "a.b/c:1") && allows("127.0.0.1:50", "127.0.0.1:50/a"));
    assert_false(allows("docker.io/nvidia", "nvidia-x/cuda") || allows("a.b", "a.b.c/d") ||
                 allows("a.b", "a.b:5000/d") || allows("127.0.0.1:50", "127.0.0.1:500/a") ||
                 allows("a.b/c/d", "a.b/c"));
    assert_null(image_scope_parse("nvidia/cuda"));
    assert_null(image_scope_parse("https://a.b"));
}

TEST(a_build_gets_the_narrowest_login_that_is_meant_for_it)
{
    ImageLogin wide = {"a.b", "wide", "", (char *[]){EVERY_PROJECT, NULL}, FALSE};
    ImageLogin narrow = {"a.b/team", "narrow", "", (char *[]){"p", NULL}, TRUE};
    g_autoptr(GPtrArray) logins = g_ptr_array_new();
    g_ptr_array_add(logins, &wide);
    g_ptr_array_add(logins, &narrow);
    g_autoptr(ImageReference) image = image_reference_parse("a.b/team/base", NULL);
    g_autoptr(ImageReference) elsewhere = image_reference_parse("c.d/team/base", NULL);
    assert_ptr_equal(image_access_login(&(ImageAccess){"p", FALSE, NULL, logins}, image), &narrow);
    assert_ptr_equal(image_access_login(&(ImageAccess){"p", TRUE, NULL, logins}, image), &narrow);
    assert_ptr_equal(image_access_login(&(ImageAccess){"q", FALSE, NULL, logins}, image), &wide);
    assert_null(image_access_login(&(ImageAccess){"q", TRUE, NULL, logins}, image));
    assert_null(image_access_login(&(ImageAccess){"p", FALSE, NULL, logins}, elsewhere));
}

static json_t *platform_entry(const char *digest, const char *cpu, const char *variant)
{
    return json_pack("{ss s{ss ss ss*}}", "digest", digest, "platform", "os", "linux", "architecture", cpu,
                     "variant", variant);
}

TEST(an_index_gives_the_plainest_image_for_the_cpu)
{
    g_autoptr(json_t) index = json_pack("{s[oooo]}", "manifests", platform_entry("../x", "amd64", NULL),
                                        platform_entry("sha256:" OTHER_HEX, "amd64", "v3"),
                                        platform_entry("sha256:" HEX, "amd64", NULL),
                                        platform_entry("sha256:" OTHER_HEX, "arm64", "v8"));
    assert_string_equal(image_index_choose(index, "", "amd64", NULL), "sha256:" HEX);
    assert_string_equal(image_index_choose(index, "", "arm64", NULL), "sha256:" OTHER_HEX);
    assert_null(image_index_choose(index, "", "riscv64", NULL));
}

TEST(a_layer_from_another_address_is_refused)
{
    g_autoptr(json_t) manifest =
        json_pack("{si s[{si} {si}]}", "schemaVersion", 2, "layers", "size", 5, "size", -9);
    gint64 bytes = 0;
    assert_true(image_manifest_check(manifest, &bytes, NULL));
    assert_int_equal(bytes, 5);
    json_array_append_new(json_object_get(manifest, "layers"),
                          json_pack("{s[s]}", "urls", "https://a.invalid"));
    assert_false(image_manifest_check(manifest, &bytes, NULL));
}

TEST(the_packages_of_a_setup_are_those_that_it_changed)
{
    g_autoptr(json_t) before = package_list_parse("deb:same 1 install ok installed\n"
                                                  "deb:gone 1 install ok installed\npip:torch 2.7.0+cu128\n");
    g_autoptr(json_t) after =
        package_list_parse("deb:same 1 hold ok installed\ndeb:gone 1 deinstall ok config-files\n"
                           "WARNING: noise\nrpm:bad \xff\npip:torch 2.8.0\nrpm:gcc.x86_64 8.5.0-4\n");
    g_autoptr(json_t) changes = package_list_changes(before, after);
    g_autoptr(json_t) expected =
        json_pack("{ss ss ss}", "deb:gone", "removed", "pip:torch", "2.8.0", "rpm:gcc.x86_64", "8.5.0-4");
    assert_true(json_equal(changes, expected));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reference_is_spelled_in_full_as_docker_reads_it),
        cmocka_unit_test(what_could_be_an_option_a_file_or_a_login_is_no_reference),
        cmocka_unit_test(only_loopback_itself_counts_as_loopback),
        cmocka_unit_test(a_scope_matches_whole_parts_only),
        cmocka_unit_test(a_build_gets_the_narrowest_login_that_is_meant_for_it),
        cmocka_unit_test(an_index_gives_the_plainest_image_for_the_cpu),
        cmocka_unit_test(a_layer_from_another_address_is_refused),
        cmocka_unit_test(the_packages_of_a_setup_are_those_that_it_changed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
