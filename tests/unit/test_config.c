#include "tests/unit/unit.h"

#include "daemon/config/config.h"

#include <glib/gstdio.h>

static char *home;

static Config *load(const char *text, GError **error)
{
    g_autofree char *path = g_build_filename(home, "config.yml", NULL);
    assert_true(g_file_set_contents(path, text, -1, NULL));
    Config *config = config_load(NULL, error);
    g_remove(path);
    return config;
}

static void assert_path(const char *path, const char *folder, const char *name)
{
    g_autofree char *expected = g_build_filename(folder, name, NULL);
    assert_string_equal(path, expected);
}

TEST(with_no_file_everything_has_a_safe_default)
{
    g_autoptr(Config) config = config_load(NULL, NULL);
    assert_string_equal(config->home, home);
    assert_string_equal(config->listen, "127.0.0.1:8470");
    assert_true(config->sandbox && !config->install_toolchains && config->slots > 0 &&
                config->memory_limit > 0);
    assert_null(config->allowed_gpus);
    assert_path(config_toolchains(config).folder, home, "toolchains");
}

TEST(every_key_is_read)
{
    g_autoptr(Config) config = load(
        "listen: '[::1]:80'\nslots: 3\n"
        "sandbox: {enabled: false, mounts: [~/.cargo, tools/], path: /opt/bin}\n"
        "limits: {memory: 8G, time: 1h, log: 10M, git_silence: 2m}\n"
        "toolchains: {folder: /t, conda_channel: 'file:///c', nvidia_mirror: 'file:///n', install: yes}\n"
        "gpus: {allow: [0, GPU-0a1b-2c]}\n",
        NULL);
    assert_string_equal(config->listen, "[::1]:80");
    assert_true(config->slots == 3 && !config->sandbox);
    assert_path(config->sandbox_mounts[0], g_get_home_dir(), ".cargo");
    assert_path(config->sandbox_mounts[1], home, "tools");
    assert_string_equal(config->sandbox_path[0], "/opt/bin");
    assert_true(config->memory_limit == 8LL << 30 && config->time_limit == 3600);
    assert_true(config->log_limit == 10 << 20 && config->git_silence == 120);
    ToolchainSettings toolchains = config_toolchains(config);
    assert_string_equal(toolchains.folder, "/t");
    assert_string_equal(toolchains.conda_channel, "file:///c");
    assert_string_equal(toolchains.nvidia_mirror, "file:///n");
    assert_true(toolchains.install);
    assert_string_equal(config->allowed_gpus[1], "GPU-0a1b-2c");
}

TEST(the_sandbox_goes_off_only_when_told_to)
{
    g_autoptr(Config) off = load("sandbox: off", NULL), blank = load("sandbox:", NULL);
    assert_false(off->sandbox);
    assert_true(blank->sandbox);
}

TEST(an_empty_list_allows_no_card)
{
    g_autoptr(Config) config = load("gpus: {allow: []}", NULL);
    assert_non_null(config->allowed_gpus);
    assert_null(config->allowed_gpus[0]);
}

TEST(a_quota_takes_years_or_off_and_keeps_the_other_defaults)
{
    g_autoptr(Config) config = load("retention: {logs: {age: 730d}, mirrors: {age: off, size: 1G}}", NULL);
    const Retention *quotas = &config->retention;
    assert_true(quotas->logs.age == 730 * 86400L && quotas->logs.size == 20L << 30);
    assert_true(quotas->mirrors.age == 0 && quotas->mirrors.size == 1L << 30);

    g_autoptr(GError) error = NULL;
    assert_null(load("retention: {logs: {age: 30}}", &error));
    assert_contains(error->message, "an age with its unit");
}

TEST(the_environment_wins_over_the_toolchains_folder)
{
    g_setenv("HEDDLE_TOOLCHAINS", "/shared", TRUE);
    g_autoptr(Config) config = load("toolchains: {folder: /t}", NULL);
    g_unsetenv("HEDDLE_TOOLCHAINS");
    assert_string_equal(config->toolchains_folder, "/shared");
}

TEST(a_mistake_gets_its_place_and_a_way_out)
{
    static const char *const CASES[][2] = {
        {"slots: 2\nsandbx: off", "config.yml:2:1: unknown key \"sandbx\"; did you mean \"sandbox\"?"},
        {"sandbox: of", "unknown truth value"},
        {"slots: -1", "from 0 to 4096"},
        {"slots: 0", "config.yml:1:8: with no slots"},
        {"images: {allow: [nvidia/cuda]}", "config.yml:1:18: expected a registry such as docker.io"},
        {"images: {logins: [{registry: a.b, user: u, password: p}]}", "name that as password_file"},
        {"images: {logins: [{registry: a.b, user: u, password_file: p}]}", "the projects that may use it"},
        {"pools: [a]", "expected a mapping"},
        {"pools: {a b: {}}", "a pool's name"},
        {"pools: {a: {partiton: x}}", "did you mean \"partition\"?"},
        {"pools: {a: {account: x y}}", "with no space"},
        {"pools: {a: {cpu: arm}}", "unknown CPU"},
        {"pools: {a: {backend: pbs}}", "unknown back end"},
        {"pools: {a: {folder: ~/x}}", "an absolute path on the nodes"},
        {"pools: {a: {cache: shared}}", "an absolute path on the nodes"},
        {"pools: {a: {cache: /tmp/x}}\nsandbox: {mounts: [/tmp]}", "config.yml:1:20: every step sees /tmp"},
        {"pools: {a: {gpu: {gres: 'gpu:h100:1'}}}", "the card's type alone"},
        {"pools: {a: {gpu: {sm: 9.0}}}", "without its point"},
        {"pools: {a: {gpu: {gres: h100}}}", "need a model, an sm and their memory"},
        {"pools: {a: {env: {A=B: c}}}", "the name of a variable"},
        {"listen: 8470", "expected ADDRESS:PORT"},
        {"listen: localhost:99999", "expected ADDRESS:PORT"},
        {"limits: {memory: 4096}", "a size with its unit"},
        {"sandbox: {mounts: $HOME/x}", "is not expanded"},
        {"sandbox: {fork_network: [proxy.example]}", "expected an address such as"},
        {"sandbox: {fork_network: 10.1.2.3/8}", "a range by its first address"},
        {"sandbox: {fork_network: [127.0.0.2]}", "listen on 127.0.0.1"},
        {"gpus: {allow: H100}", "index or UUID"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(load(CASES[i][0], &error));
        assert_contains(error->message, CASES[i][1]);
    }
}

TEST(a_file_that_was_named_must_exist)
{
    g_autofree char *path = g_build_filename(home, "absent.yml", NULL);
    g_autoptr(GError) error = NULL;
    assert_null(config_load(path, &error));
    assert_contains(error->message, path);
}

static int make_home(G_GNUC_UNUSED void **state)
{
    home = g_dir_make_tmp("heddle-config-XXXXXX", NULL);
    g_unsetenv("HEDDLE_TOOLCHAINS");
    return !home || !g_setenv("HEDDLE_HOME", home, TRUE);
}

static int remove_home(G_GNUC_UNUSED void **state)
{
    return g_rmdir(home);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_file_everything_has_a_safe_default),
        cmocka_unit_test(every_key_is_read),
        cmocka_unit_test(the_sandbox_goes_off_only_when_told_to),
        cmocka_unit_test(an_empty_list_allows_no_card),
        cmocka_unit_test(a_quota_takes_years_or_off_and_keeps_the_other_defaults),
        cmocka_unit_test(the_environment_wins_over_the_toolchains_folder),
        cmocka_unit_test(a_mistake_gets_its_place_and_a_way_out),
        cmocka_unit_test(a_file_that_was_named_must_exist),
    };
    return cmocka_run_group_tests(tests, make_home, remove_home);
}
