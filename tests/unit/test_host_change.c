#include "daemon/forge/api_host.h"
#include "runners/checkout/credentials_change.h"
#include "tests/unit/unit.h"

/* JSON with ' for ". */
static json_t *parse(const char *text)
{
    g_autofree char *quoted = g_strdelimit(g_strdup(text), "'", '"');
    json_t *json = json_loads(quoted, JSON_DECODE_ANY, NULL);
    assert_non_null(json);
    return json;
}

TEST(a_secret_stays_with_its_host_and_port_and_never_loses_its_encryption)
{
    static const struct {
        const char *from, *to;
        gboolean kept;
    } CASES[] = {
        {"https://a.test/x", "https://A.test:443/y.git", TRUE},
        {"https://a.test/x", "git@a.test:x", TRUE},
        {"git@a.test:x", "https://a.test/x", TRUE},
        {"http://a.test/x", "https://a.test/x", TRUE},
        {"http://a.test:3000/x", "https://a.test:3000/x", TRUE},
        {"/srv/x", "/srv/y", TRUE},
        {"https://a.test/x", "https://b.test/x", FALSE},
        {"https://a.test/x", "https://a.test.b.test/x", FALSE},
        {"https://a.test/x", "https://a.test@b.test/x", FALSE},
        {"https://a.test/x", "https://a.test:8443/x", FALSE},
        {"https://a.test/x", "http://a.test/x", FALSE},
        {"https://a.test:3000/x", "http://a.test:3000/x", FALSE},
        {"http://a.test:3000/x", "https://a.test:4000/x", FALSE},
        {"git@a.test:x", "ssh://git@a.test:2222/x", FALSE},
        {"git@a.test:x", "git://a.test/x", FALSE},
        {"/srv/x", "https://a.test/x", FALSE},
        {"https://a.test/x", "/srv/x", FALSE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++)
        if (address_keeps_host(CASES[i].from, CASES[i].to) != CASES[i].kept)
            fail_msg("from %s to %s", CASES[i].from, CASES[i].to);
}

TEST(a_login_in_a_stored_address_is_kept_replaced_or_dropped_like_any_other)
{
    static const struct {
        const char *url, *changes, *username, *password;
        gboolean warns;
    } CASES[] = {
        {"https://a.test/y", "{}", "me", "p@ss", FALSE},
        {"https://you@a.test/y", "{}", "me", "p@ss", FALSE},
        {"https://you:new@a.test/y", "{}", "you", "new", FALSE},
        {"https://me:p%40ss@a.test/x", "{'password': 'new'}", "me", "new", FALSE},
        {"https://me:p%40ss@a.test/x", "{'username': ''}", NULL, "p@ss", FALSE},
        {"https://me:p%40ss@a.test/x", "null", NULL, NULL, FALSE},
        {"https://b.test/x", "{}", NULL, NULL, TRUE},
        {"https://b.test/x", "{'password': 'new'}", NULL, "new", TRUE},
        {"https://you:new@b.test/x", "{}", "you", "new", FALSE},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(json_t) changes = parse(CASES[i].changes);
        g_autofree char *warning = NULL;
        g_autoptr(Credentials) after = credentials_change(
            &(CredentialsChange){NULL, "https://me:p%40ss@a.test/x", CASES[i].url, changes}, &warning);
        if (g_strcmp0(after ? after->username : NULL, CASES[i].username) != 0 ||
            g_strcmp0(after ? after->password : NULL, CASES[i].password) != 0 ||
            (warning != NULL) != CASES[i].warns)
            fail_msg("to %s with %s", CASES[i].url, CASES[i].changes);
        assert_true(!warning || !strstr(warning, "p%40ss"));
    }
}

TEST(the_api_follows_its_project_and_the_token_stays_with_the_api)
{
    static const struct {
        const char *from, *settings, *to, *changes, *api_url, *token;
    } CASES[] = {
        {"https://a.test/x", "{}", "https://a.test/y", "{}", "https://a.test", "old"},
        {"https://a.test/x", "{}", "https://b.test/x", "{}", NULL, NULL},
        {"https://a.test/x", "{}", "https://b.test/x", "{'token': 'new'}", "https://b.test", "new"},
        {"https://a.test/x", "{}", "http://a.test/x", "{}", NULL, NULL},
        {"http://a.test/x", "{}", "https://a.test/x", "{}", "https://a.test", "old"},
        {"http://a.test:3000/x", "{}", "ssh://git@a.test:2222/x", "{}", "http://a.test:3000", "old"},
        {"https://a.test/x", "{}", "/srv/x", "{}", "https://a.test", "old"},
        {"https://a.test/x", "{'repo': null}", "https://b.test/x", "{'repo': 'a/b'}", NULL, NULL},
        {"https://a.test/x", "{'api_url': 'https://c.test'}", "https://b.test/x", "{}", "https://c.test",
         "old"},
        {"git@a.test:x", "{'api_url': 'http://a.test:3000'}", "git@b.test:x", "{'token': 'new'}",
         "https://b.test", "new"},
        {"https://a.test/x", "{'api_url': 'https://c.test'}", "https://a.test/x", "{'api_url': null}", NULL,
         NULL},
        {"https://a.test/x", "{}", "https://a.test/x", "{'api_url': 'https://a.test:8443'}",
         "https://a.test:8443", NULL},
        {"https://a.test/x", "{}", "https://a.test/x", "{'type': 'forgejo'}", "https://a.test", "old"},
        {"https://a.test/x", "{}", "https://a.test/x", "{'type': 'github'}", "https://a.test/api/v3", "old"},
        {"https://a.test/x", "{'type': 'github'}", "https://a.test/x", "{'type': 'gitlab'}", "https://a.test",
         "old"},
        {"https://a.test/x", "{'api_url': 'https://a.test/git'}", "https://a.test/x", "{'type': 'forgejo'}",
         "https://a.test/git", "old"},
        {"https://github.com/x", "{'type': 'github'}", "ssh://git@ssh.github.com:443/x", "{}",
         "https://api.github.com", "old"},
        {"https://github.com/x", "{'type': 'github'}", "https://a.ghe.com/x", "{'token': 'new'}",
         "https://api.a.ghe.com", "new"},
        {"/srv/x", "{'type': 'github'}", "/srv/x", "{'type': 'gitlab', 'token': 'new'}", "https://gitlab.com",
         "new"},
        {"/srv/x", "{'repo': null}", "/srv/x", "{'api_url': 'https://a.test'}", "https://a.test", "old"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(json_t) settings = parse("{'type': 'gitea', 'secret': 's', 'repo': 'a/b', 'token': 'old'}");
        g_autoptr(json_t) changes = parse(CASES[i].changes);
        json_object_update_new(settings, parse(CASES[i].settings));
        g_autoptr(Forge) before = forge_change(NULL, settings, CASES[i].from, NULL);
        assert_non_null(before);
        g_autofree char *warning = api_host_follow(before, CASES[i].from, CASES[i].to, changes);
        g_autoptr(Forge) after = forge_change(before, changes, CASES[i].to, NULL);
        if (!after || g_strcmp0(after->api_url, CASES[i].api_url) != 0 ||
            g_strcmp0(after->token, CASES[i].token) != 0 || (warning == NULL) != (CASES[i].token != NULL))
            fail_msg("from %s with %s to %s with %s", CASES[i].from, CASES[i].settings, CASES[i].to,
                     CASES[i].changes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_secret_stays_with_its_host_and_port_and_never_loses_its_encryption),
        cmocka_unit_test(a_login_in_a_stored_address_is_kept_replaced_or_dropped_like_any_other),
        cmocka_unit_test(the_api_follows_its_project_and_the_token_stays_with_the_api),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
