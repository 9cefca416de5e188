#include "runners/checkout/login.h"

#include "runners/checkout/credentials.h"

static const char *const USER_KEYS[] = {"id_ed25519", "id_ecdsa", "id_rsa"};

static void read_known_hosts(Login *login)
{
    known_host_read(login->known_host, login->credentials->known_hosts);
    g_autofree char *of_user = g_build_filename(login->ssh_folder, "known_hosts", NULL);
    const char *files[] = {of_user, "/etc/ssh/ssh_known_hosts"};
    for (gsize i = 0; login->url->transport == TRANSPORT_SSH && i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text = NULL;
        if (g_file_get_contents(files[i], &text, NULL, NULL))
            known_host_read(login->known_host, text);
    }
}

Login *login_new(const CheckoutRequest *request, const RepoUrl *url)
{
    Login *login = g_new(Login, 1);
    *login = (Login){
        .request = request,
        .url = url,
        .ssh_folder = g_build_filename(g_get_home_dir(), ".ssh", NULL),
        .credentials = credentials_for(request, url),
        .known_host = known_host_new(url->host, url->port),
    };
    read_known_hosts(login);
    return login;
}

void login_free(Login *login)
{
    g_free(login->ssh_folder);
    credentials_free(login->credentials);
    known_host_free(login->known_host);
    g_free(login->distrust);
    g_free(login);
}

typedef enum {
    OFFER_PROJECT_KEY,
    OFFER_PASSWORD,
    OFFER_AGENT,
    OFFER_USER_KEYS,
    OFFER_COUNT = OFFER_USER_KEYS + G_N_ELEMENTS(USER_KEYS),
} LoginOffer;

static gboolean make_offer(git_credential **out, const Login *login, LoginOffer offer, unsigned wanted)
{
    const Credentials *have = login->credentials;
    if (offer == OFFER_PROJECT_KEY)
        return (wanted & GIT_CREDENTIAL_SSH_MEMORY) && have->ssh_key &&
               !git_credential_ssh_key_memory_new(out, have->username, NULL, have->ssh_key,
                                                  have->ssh_passphrase);
    if (offer == OFFER_PASSWORD)
        return (wanted & GIT_CREDENTIAL_USERPASS_PLAINTEXT) && have->password &&
               !git_credential_userpass_plaintext_new(out, have->username, have->password);

    if (!login->request->interactive || !(wanted & GIT_CREDENTIAL_SSH_KEY))
        return FALSE;
    if (offer == OFFER_AGENT)
        return g_getenv("SSH_AUTH_SOCK") && !git_credential_ssh_key_from_agent(out, have->username);
    g_autofree char *key = g_build_filename(login->ssh_folder, USER_KEYS[offer - OFFER_USER_KEYS], NULL);
    return g_file_test(key, G_FILE_TEST_IS_REGULAR) &&
           !git_credential_ssh_key_new(out, have->username, NULL, key, NULL);
}

int login_offer(Login *login, git_credential **out, unsigned wanted)
{
    if (wanted == GIT_CREDENTIAL_USERNAME)
        return git_credential_username_new(out, login->credentials->username);

    while (login->next_offer < OFFER_COUNT)
        if (make_offer(out, login, login->next_offer++, wanted)) {
            login->offered = TRUE;
            return 0;
        }
    return GIT_EUSER;
}

char *login_explain(const Login *login)
{
    const RepoUrl *url = login->url;
    if (url->transport == TRANSPORT_SSH && login->offered)
        return g_strdup_printf(
            "the login as \"%s\" failed. Check that the server knows the key, and %s. Use an "
            "ed25519 key: many servers refuse libssh2's RSA signatures",
            login->credentials->username,
            login->request->interactive ? "load it with ssh-add if it has a passphrase"
                                        : "that ssh_key is its private half, with the right ssh_passphrase");
    if (login->offered)
        return g_strdup("the server refused the user name and password. Check that they, or the token, are "
                        "current and may read this repository");

    g_autoptr(RepoUrl) project = repo_url_parse(login->request->url, NULL);
    if (login->request->interactive)
        return g_strdup(url->transport == TRANSPORT_SSH
                            ? "the server wants a key. Load one with ssh-add"
                            : "the server wants a login, or has no such repository. Check the URL, or clone "
                              "it with git and give Heddle the folder");
    if (login->request->from_fork && project && !g_str_equal(project->text, url->text))
        return g_strdup(
            "the server wants a login, and for a fork's commit the project's credentials open only "
            "its own repository. To build it with them, push the commit to a branch");
    if (!project || !repo_url_is_own_host(project, url))
        return g_strdup("the server wants a login, and credentials go to the project's own host only. Make "
                        "the repository public, or move it to that host");
    return g_strdup(url->transport == TRANSPORT_SSH
                        ? "the server wants a key. Give the project's credentials an ssh_key"
                        : "the server wants a login, or has no such repository. Check the URL, or give the "
                          "project's credentials a username and a password or token");
}

static char *judge_host_key(const Login *login, const git_cert_hostkey *key)
{
    if (!(key->type & GIT_CERT_SSH_SHA256))
        return g_strdup("this libssh2 cannot check host keys: use an https:// URL");

    HostKeyVerdict verdict = known_host_judge(login->known_host, key->hash_sha256);
    if (verdict == HOST_KEY_TRUSTED)
        return NULL;
    g_autofree char *hash = g_strdelimit(g_base64_encode(key->hash_sha256, HOST_KEY_HASH_BYTES), "=", '\0');
    if (verdict == HOST_KEY_REVOKED)
        return g_strdup_printf("its host key (SHA256:%s) is revoked in known_hosts", hash);
    return g_strdup_printf(
        "its host key (SHA256:%s) %s. If that is the server's key, put the output of "
        "`ssh-keyscan -p %d %s` in the project's known_hosts or in ~/.ssh/known_hosts",
        hash, verdict == HOST_KEY_CHANGED ? "differs from the one in known_hosts" : "is not known",
        login->url->port, login->url->host);
}

int login_check_server(Login *login, const git_cert *certificate)
{
    g_return_val_if_fail(certificate->cert_type == GIT_CERT_HOSTKEY_LIBSSH2, GIT_ECERTIFICATE);
    login->distrust = judge_host_key(login, (const git_cert_hostkey *)certificate);
    return login->distrust ? GIT_ECERTIFICATE : 0;
}
