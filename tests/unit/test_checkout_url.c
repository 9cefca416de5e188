#include "runners/checkout/credentials.h"
#include "runners/checkout/known_hosts.h"
#include "tests/unit/unit.h"

TEST(every_spelling_gives_its_host_and_port)
{
    static const struct {
        const char *text, *host;
        Transport transport;
        int port;
    } CASES[] = {
        {"https://Example.org/a/b.git", "example.org", TRANSPORT_HTTPS, 443},
        {" http://example.org:3000/a\r\n", "example.org", TRANSPORT_HTTP, 3000},
        {"ssh://git@[::1]:2222/a", "::1", TRANSPORT_SSH, 2222},
        {"git@example.org:a/b.git", "example.org", TRANSPORT_SSH, 22},
        {"example.org:/srv/a", "example.org", TRANSPORT_SSH, 22},
        {"[git@example.org:2222]:a", "example.org", TRANSPORT_SSH, 2222},
        {"git://example.org/a", "example.org", TRANSPORT_GIT, 9418},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RepoUrl) url = repo_url_parse(CASES[i].text, NULL);
        assert_non_null(url);
        assert_string_equal(url->host, CASES[i].host);
        assert_int_equal(url->transport, CASES[i].transport);
        assert_int_equal(url->port, CASES[i].port);
    }
}

TEST(a_bad_address_is_refused_without_repeating_its_password)
{
    static const char *const CASES[][2] = {
        {"", "give a URL or a path"},
        {"ftp://me:secret@example.org/a", "use https://"},
        {"https://me:secret/x@example.org/a", "percent-encoded"},
        {"https://me:secret#x@example.org/a", "percent-encoded"},
        {"https://example.org/a?token=secret", "scheme://host"},
        {"https:///a", "scheme://host"},
        {"https://example.org/a\nb", "control character"},
        {"me:secret@example.org/a", "user@host:path"},
        {"-oProxyCommand=x:a", "user@host:path"},
        {"ext::sh -c true", "user@host:path"},
        {"git@example.org:a';true'", "quote"},
        {"ssh://example.org/a%27b", "quote"},
        {"/no/such/folder", "there is no folder"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(GError) error = NULL;
        assert_false(checkout_check_url(CASES[i][0], &error));
        assert_contains(error->message, CASES[i][1]);
        assert_null(strstr(error->message, "secret"));
    }
}

TEST(a_public_url_keeps_only_the_user_of_ssh)
{
    static const char *const CASES[][2] = {
        {"https://me:secret@example.org/a", "https://example.org/a"},
        {"https://token@example.org/a", "https://example.org/a"},
        {"https://me@mail.org:secret@example.org/a", "https://example.org/a"},
        {"https://example.org/@group/a", "https://example.org/@group/a"},
        {"ssh://me:secret@example.org/a", "ssh://me@example.org/a"},
        {"git@example.org:a", "git@example.org:a"},
        {"/srv/a@b", "/srv/a@b"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *shown = checkout_public_url(CASES[i][0]);
        assert_string_equal(shown, CASES[i][1]);
    }
}

TEST(a_relative_url_stays_on_its_host)
{
    static const char *const CASES[][3] = {
        {"https://example.org/a/b.git", "../c.git", "https://example.org/a/c.git"},
        {"https://example.org/a/b/", "./c", "https://example.org/a/b/c"},
        {"https://example.org/a", "../../../../etc", "https://example.org/etc"},
        {"https://example.org", "../c", "https://example.org/c"},
        {"git@example.org:a/b.git", "../../c/d.git", "git@example.org:c/d.git"},
        {"git@example.org:/srv/b", "../c", "git@example.org:/srv/c"},
        {"file:///srv/my%20git/b", "../c", "/srv/my git/c"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RepoUrl) base = repo_url_parse(CASES[i][0], NULL);
        g_autoptr(RepoUrl) url = repo_url_resolve(base, CASES[i][1], NULL);
        assert_string_equal(url->text, CASES[i][2]);
    }
}

TEST(credentials_go_to_the_projects_own_host_and_never_in_the_clear)
{
    static const char *const CASES[][3] = {
        {"https://example.org/a", "https://EXAMPLE.org:443/b", "ci:secret"},
        {"https://button@example.org/a", "https://button@example.org/a", "ci:secret"},
        {"git@example.org:a", "https://example.org/b", "ci:secret"},
        {"https://example.org/a", "https://own:login@example.org/b", "own:login"},
        {"https://example.org/a", "http://example.org/b", ""},
        {"https://example.org/a", "https://example.org:8443/b", ""},
        {"https://example.org/a", "https://example.org.other.net/b", ""},
        {"https://example.org/a", "https://example.org@other.net/b", "example.org"},
        {"/srv/a", "https://example.org/b", ""},
    };
    const Credentials given = {.username = "ci", .password = "secret\n"};
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(RepoUrl) url = repo_url_parse(CASES[i][1], NULL);
        g_autoptr(Credentials) offer =
            credentials_for(&(CheckoutRequest){CASES[i][0], .credentials = &given}, url);
        g_autofree char *login = g_strjoin(":", offer->username, offer->password, NULL);
        assert_string_equal(login, CASES[i][2]);
    }
}

TEST(known_hosts_is_read_as_openssh_reads_it)
{
    /* The key "AAAA" is three zero bytes. */
    guint8 hash[HOST_KEY_HASH_BYTES];
    gsize length = sizeof hash;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar[3]){0}, 3);
    g_checksum_get_digest(checksum, hash, &length);

    static const struct {
        const char *text;
        int port;
        HostKeyVerdict verdict;
    } CASES[] = {
        {"git.lab ssh-ed25519 AAAA a comment\r\n", 22, HOST_KEY_TRUSTED},
        {"other,*.LAB\tssh-ed25519\tAAAA", 22, HOST_KEY_TRUSTED},
        {"|1|aGrUZcIp1DseZ6nfikbLPGCrZSw=|6kJLK9aT+i6LWNYhFWR6g61Yi0E= ssh-ed25519 AAAA", 22,
         HOST_KEY_TRUSTED},
        {"[git.lab]:2222 ssh-ed25519 AAAA", 2222, HOST_KEY_TRUSTED},
        {"git.lab ssh-ed25519 AAAA", 2222, HOST_KEY_UNKNOWN},
        {"*.lab,!git.lab ssh-ed25519 AAAA", 22, HOST_KEY_UNKNOWN},
        {"#git.lab,* ssh-ed25519 AAAA\n|1|| x AAAA\n|\ngit.lab\n@revoked\n", 22, HOST_KEY_UNKNOWN},
        {"@cert-authority git.lab ssh-ed25519 AAAA", 22, HOST_KEY_UNKNOWN},
        {"git.lab ssh-ed25519 AAAABBBB", 22, HOST_KEY_CHANGED},
        {"git.lab ssh-ed25519 AAAA\n@revoked * ssh-ed25519 AAAA", 22, HOST_KEY_REVOKED},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(KnownHost) host = known_host_new("git.lab", CASES[i].port);
        known_host_read(host, CASES[i].text);
        assert_int_equal(known_host_check(host, hash), CASES[i].verdict);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_gives_its_host_and_port),
        cmocka_unit_test(a_bad_address_is_refused_without_repeating_its_password),
        cmocka_unit_test(a_public_url_keeps_only_the_user_of_ssh),
        cmocka_unit_test(a_relative_url_stays_on_its_host),
        cmocka_unit_test(credentials_go_to_the_projects_own_host_and_never_in_the_clear),
        cmocka_unit_test(known_hosts_is_read_as_openssh_reads_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
