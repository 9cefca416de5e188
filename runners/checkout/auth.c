#include "runners/checkout/auth.h"

#include "runners/checkout/credentials.h"

static const char *const USER_KEYS[] = {"id_ed25519", "id_ecdsa", "id_rsa"};

static void read_known_hosts(GitAuth *auth)
{
    known_host_read(auth->known_host, auth->credentials->known_hosts);
    g_autofree char *of_user = g_build_filename(auth->ssh_folder, "known_hosts", NULL);
    const char *files[] = {of_user, "/etc/ssh/ssh_known_hosts"};
    for (gsize i = 0; auth->url->transport == TRANSPORT_SSH && i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text = NULL;
        if (g_file_get_contents(files[i], &text, NULL, NULL))
            known_host_read(auth->known_host, text);
    }
}

GitAuth *auth_new(const CheckoutRequest *request, const RepoUrl *url)
{
    GitAuth *auth = g_new(GitAuth, 1);
    *auth = (GitAuth){
        .request = request,
        .url = url,
        .ssh_folder = g_build_filename(g_get_home_dir(), ".ssh", NULL),
        .credentials = credentials_for(request, url),
        .known_host = known_host_new(url->host, url->port),
    };
    read_known_hosts(auth);
    return auth;
}

void auth_free(GitAuth *auth)
{
    g_free(auth->ssh_folder);
    credentials_free(auth->credentials);
    known_host_free(auth->known_host);
    g_free(auth->host_key_error);
    g_free(auth);
}

typedef enum {
    OFFER_PROJECT_KEY,
    OFFER_PASSWORD,
    OFFER_AGENT,
    OFFER_USER_KEYS,
    OFFER_COUNT = OFFER_USER_KEYS + G_N_ELEMENTS(USER_KEYS),
} AuthMethod;

static gboolean make_offer(git_credential **out, const GitAuth *auth, AuthMethod offer, unsigned wanted)
{
    const Credentials *have = auth->credentials;
    if (offer == OFFER_PROJECT_KEY)
        return (wanted & GIT_CREDENTIAL_SSH_MEMORY) && have->ssh_key &&
               !git_credential_ssh_key_memory_new(out, have->username, NULL, have->ssh_key,
                                                  have->ssh_passphrase);
    if (offer == OFFER_PASSWORD)
        return (wanted & GIT_CREDENTIAL_USERPASS_PLAINTEXT) && have->password &&
               !git_credential_userpass_plaintext_new(out, have->username, have->password);

    if (!credentials_include_users_keys(auth->request, auth->url) || !(wanted & GIT_CREDENTIAL_SSH_KEY))
        return FALSE;
    if (offer == OFFER_AGENT)
        return g_getenv("SSH_AUTH_SOCK") && !git_credential_ssh_key_from_agent(out, have->username);
    g_autofree char *key = g_build_filename(auth->ssh_folder, USER_KEYS[offer - OFFER_USER_KEYS], NULL);
    return g_file_test(key, G_FILE_TEST_IS_REGULAR) &&
           !git_credential_ssh_key_new(out, have->username, NULL, key, NULL);
}

int auth_offer(GitAuth *auth, git_credential **out, unsigned wanted)
{
    if (wanted == GIT_CREDENTIAL_USERNAME)
        return git_credential_username_new(out, auth->credentials->username);

    while (auth->next_offer < OFFER_COUNT)
        if (make_offer(out, auth, auth->next_offer++, wanted)) {
            auth->offered = TRUE;
            return 0;
        }
    return GIT_EUSER;
}

char *auth_explain(const GitAuth *auth)
{
    const RepoUrl *url = auth->url;
    if (url->transport == TRANSPORT_SSH && auth->offered)
        return g_strdup_printf(
            "the login as \"%s\" failed. Check that the server knows the key, and %s. Use an "
            "ed25519 key: many servers refuse libssh2's RSA signatures",
            auth->credentials->username,
            auth->request->interactive ? "load it with ssh-add if it has a passphrase"
                                       : "that ssh_key is its private half, with the right ssh_passphrase");
    if (auth->offered)
        return g_strdup("the server refused the user name and password. Check that they, or the token, are "
                        "current and may read this repository");

    g_autoptr(RepoUrl) project = repo_url_parse(auth->request->url, NULL);
    if (credentials_include_users_keys(auth->request, url))
        return g_strdup(url->transport == TRANSPORT_SSH
                            ? "the server wants a key. Load one with ssh-add"
                            : "the server wants a login, or has no such repository. Check the URL, or clone "
                              "it with git and give Heddle the folder");
    if (auth->request->from_fork && project && !g_str_equal(project->text, url->text))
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

static char *check_host_key(const GitAuth *auth, const git_cert_hostkey *key)
{
    if (!(key->type & GIT_CERT_SSH_SHA256))
        return g_strdup("this libssh2 cannot check host keys: use an https:// URL");

    HostKeyVerdict verdict = known_host_check(auth->known_host, key->hash_sha256);
    if (verdict == HOST_KEY_TRUSTED)
        return NULL;
    g_autofree char *hash = g_strdelimit(g_base64_encode(key->hash_sha256, HOST_KEY_HASH_BYTES), "=", '\0');
    if (verdict == HOST_KEY_REVOKED)
        return g_strdup_printf("its host key (SHA256:%s) is revoked in known_hosts", hash);
    return g_strdup_printf(
        "its host key (SHA256:%s) %s. If that is the server's key, put the output of "
        "`ssh-keyscan -p %d %s` in the project's known_hosts or in ~/.ssh/known_hosts",
        hash, verdict == HOST_KEY_CHANGED ? "differs from the one in known_hosts" : "is not known",
        auth->url->port, auth->url->host);
}

int auth_check_server(GitAuth *auth, const git_cert *certificate)
{
    g_return_val_if_fail(certificate->cert_type == GIT_CERT_HOSTKEY_LIBSSH2, GIT_ECERTIFICATE);
    auth->host_key_error = check_host_key(auth, (const git_cert_hostkey *)certificate);
    return auth->host_key_error ? GIT_ECERTIFICATE : 0;
}
