#include "runners/system/proxy_variables.h"
#include "tests/unit/unit.h"

#include <stdlib.h>

TEST(an_address_is_split_with_or_without_a_scheme)
{
    static const struct {
        const char *value, *login, *host;
        int port;
        const char *without_login;
    } CASES[] = {
        {"http://proxy:3128/", "", "proxy", 3128, "http://proxy:3128/"},
        {"ci:secret@proxy:3128", "ci:secret", "proxy", 3128, "proxy:3128"},
        {"socks5h://token@[fd12::1]:1080", "token", "fd12::1", 1080, "socks5h://[fd12::1]:1080"},
        {"https://ci:a/b@c#d://e@10.1.2.3", "ci:a/b@c#d://e", "10.1.2.3", 0, "https://10.1.2.3"},
        {"ci:x://y@proxy:99999", "ci:x://y", "proxy", 0, "proxy:99999"},
        {"ci:\xff@", "ci:\xff", "", 0, ""},
        {"", "", "", 0, ""},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_auto(ProxyAddress) proxy = proxy_address_parse(CASES[i].value);
        assert_string_equal(proxy.login ? proxy.login : "", CASES[i].login);
        assert_string_equal(proxy.host, CASES[i].host);
        assert_int_equal(proxy.port, CASES[i].port);
        assert_string_equal(proxy.without_login, CASES[i].without_login);
    }
}

TEST(a_password_is_masked_in_each_of_its_forms)
{
    static const struct {
        const char *name, *value, *text, *masked;
    } CASES[] = {
        {"https_proxy", "http://ci:p%40ssw%2Frd!@proxy:1", "ci:p%40ssw%2Frd!@proxy p@ssw/rd!",
         "ci:***@proxy ***"},
        {"ALL_PROXY", "ci:p%40ssw%2Frd!@proxy", "Basic Y2k6cEBzc3cvcmQh", "Basic ***"},
        {"ftp_proxy", "http://0123456789@proxy", "0123456789 MDEyMzQ1Njc4OTo=", "*** ***"},
        {"http_proxy", "http://builder:make@proxy", "make: //builder:make@proxy", "make: //***@proxy"},
        {"http_proxy", "u:p@proxy:1", "u:p@proxy:1 Basic dTpw up", "***y:1 *** up"},
        {"http_proxy", "http://proxy.example:3128", "http://proxy.example:3128", "http://proxy.example:3128"},
        {"no_proxy", "ci:something@host", "something", "something"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        clearenv();
        g_setenv(CASES[i].name, CASES[i].value, TRUE);
        g_autofree char *text = g_strdup(CASES[i].text);
        proxy_variables_mask(&text);
        assert_string_equal(text, CASES[i].masked);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_is_split_with_or_without_a_scheme),
        cmocka_unit_test(a_password_is_masked_in_each_of_its_forms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
