/* libgit2 has no time-out, so the fetch runs in a child process under a watchdog. The fetch also needs
 * settings that are global to a process, and the child keeps them away from other code. */
#include "runners/checkout/fetch.h"

#include <gio/gio.h>
#include <string.h>

#include "matrix/model/error.h"
#include "runners/checkout/auth.h"
#include "runners/checkout/libgit.h"
#include "runners/checkout/smart_http.h"
#include "runners/checkout/watchdog.h"

typedef struct {
    const CheckoutRequest *request;
    const RepoUrl *url;
    const char *mirror;
    const char *const *refspecs;
} FetchParams;

typedef struct {
    const FetchParams *fetch;
    GitAuth *auth;
    Watchdog *watchdog;
    SmartHttp http;
} FetchState;

static int note_activity(void *payload)
{
    watchdog_feed(((FetchState *)payload)->watchdog);
    return 0;
}

static int on_message(G_GNUC_UNUSED const char *text, G_GNUC_UNUSED int length, void *payload)
{
    return note_activity(payload);
}

static int on_transfer(G_GNUC_UNUSED const git_indexer_progress *progress, void *payload)
{
    return note_activity(payload);
}

static int on_ref(G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const git_oid *before,
                  G_GNUC_UNUSED const git_oid *after, void *payload)
{
    return note_activity(payload);
}

static int on_login(git_credential **out, G_GNUC_UNUSED const char *url, G_GNUC_UNUSED const char *user,
                    unsigned wanted, void *payload)
{
    note_activity(payload);
    return auth_offer(((FetchState *)payload)->auth, out, wanted);
}

static int on_certificate(git_cert *certificate, G_GNUC_UNUSED int valid, G_GNUC_UNUSED const char *host,
                          void *payload)
{
    note_activity(payload);
    return auth_check_server(((FetchState *)payload)->auth, certificate);
}

static int on_transport(git_transport **out, git_remote *remote, void *payload)
{
    return smart_http_transport(out, remote, &((FetchState *)payload)->http);
}

static char *explain(const GitAuth *auth, int status, gboolean connected)
{
    if (auth->host_key_error)
        return g_strdup(auth->host_key_error);
    if (status == GIT_EUSER)
        return auth_explain(auth);

    g_autofree char *cause = g_strstrip(g_strdup(libgit_message()));
    return g_strdup_printf("%s. %s", cause,
                           connected ? "Try again, and check that the disk has room"
                                     : "Check the URL, and that this machine can reach the server");
}

/* libgit2 asks a server for the type of host key that it finds in ~/.ssh/known_hosts, so HOME is set to the
 * mirror. That also keeps out the user's git settings, which could rewrite the URL. */
static gboolean configure(const FetchParams *fetch, const KnownHost *known_host, GError **error)
{
    g_setenv("HOME", fetch->mirror, TRUE);
    git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_SYSTEM, "");
    git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_XDG, "");
    git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_GLOBAL, fetch->mirror);
#if LIBGIT_AT_LEAST(1, 6)
    git_libgit2_opts(GIT_OPT_SET_HOMEDIR, fetch->mirror);
#endif

    if (fetch->url->transport != TRANSPORT_SSH)
        return TRUE;

    g_autofree char *folder = g_build_filename(fetch->mirror, ".ssh", NULL);
    g_autofree char *file = g_build_filename(folder, "known_hosts", NULL);
    g_mkdir_with_parents(folder, 0700);
    return g_file_set_contents_full(file, known_host_lines(known_host), -1, G_FILE_SET_CONTENTS_CONSISTENT,
                                    0600, error);
}

static git_fetch_options options_for(FetchState *state)
{
    git_fetch_options options;
    git_fetch_options_init(&options, GIT_FETCH_OPTIONS_VERSION);
    options.callbacks.sideband_progress = on_message;
    options.callbacks.transfer_progress = on_transfer;
    options.callbacks.update_tips = on_ref;
    options.callbacks.credentials = on_login;
    options.callbacks.certificate_check = on_certificate;
    options.callbacks.payload = state;
    options.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
    Transport transport = state->fetch->url->transport;
    if (transport == TRANSPORT_HTTP || transport == TRANSPORT_HTTPS)
        options.callbacks.transport = on_transport;
    return options;
}

/* The server's HEAD names its default branch, or else just a commit. */
static int follow_head(git_repository *mirror, git_remote *remote)
{
    g_autoptr(git_reference) head = NULL;
    g_auto(git_buf) branch = {0};
    gboolean known = git_remote_default_branch(&branch, remote) == 0;
    return git_reference_symbolic_create(&head, mirror, "HEAD", known ? branch.ptr : "refs/heads/HEAD", TRUE,
                                         NULL);
}

static int exchange(git_repository *mirror, git_remote *remote, FetchState *state)
{
    git_fetch_options options = options_for(state);
    char **specs = (char **)state->fetch->refspecs;
    int status = git_remote_download(remote, &(git_strarray){specs, g_strv_length(specs)}, &options);
    /* Pruning comes first, or a deleted branch "a" would stand in the way of a new "a/b". */
    if (status >= 0)
        status = git_remote_prune(remote, &options.callbacks);
    if (status >= 0)
        status = git_remote_update_tips(remote, &options.callbacks, 0, options.download_tags, NULL);
    return status >= 0 ? follow_head(mirror, remote) : status;
}

/* A key that cannot be read ends the connection, so the next key needs a new connection. */
static int exchange_with_each_key(git_repository *mirror, git_remote *remote, FetchState *state)
{
    for (;;) {
        guint first_offer = state->auth->next_offer;
        int status = exchange(mirror, remote, state);
        if (status >= 0 || status == GIT_EUSER || state->auth->next_offer == first_offer ||
            !strstr(libgit_message(), "authenticate SSH"))
            return status;
    }
}

static gboolean run_fetch(Watchdog *watchdog, gconstpointer data, GError **error)
{
    const FetchParams *fetch = data;
    g_autoptr(GitAuth) auth = auth_new(fetch->request, fetch->url);
    g_auto(ForkGuard) guard = {0};
    if (!fork_guard_init(&guard, fetch->request, fetch->url, error) ||
        !configure(fetch, auth->known_host, error))
        return FALSE;

    g_autoptr(git_repository) mirror = NULL;
    g_autoptr(git_remote) remote = NULL;
    if (git_repository_open_bare(&mirror, fetch->mirror) < 0 ||
        git_remote_create_anonymous(&remote, mirror, fetch->url->text) < 0)
        return libgit_fail(error, "cannot use the mirror %s", fetch->mirror);

    FetchState state = {fetch, auth, watchdog, {.auth = auth, .watchdog = watchdog, .guard = &guard}};
    int status = exchange_with_each_key(mirror, remote, &state);
    if (status >= 0)
        return TRUE;
    g_autofree char *why =
        state.http.failure ? state.http.failure : explain(auth, status, git_remote_connected(remote));
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot fetch %s: %s", fetch->url->text, why);
}

gboolean fetch_refs(const CheckoutRequest *request, const RepoUrl *url, const char *mirror,
                    const char *const *refspecs, GError **error)
{
    const FetchParams fetch = {request, url, mirror, refspecs};
    g_autoptr(GError) problem = NULL;
    if (watchdog_run(run_fetch, &fetch, request->silence_seconds, &problem))
        return TRUE;
    if (!g_error_matches(problem, G_IO_ERROR, G_IO_ERROR_TIMED_OUT))
        return heddle_fail(error, heddle_error_code(problem), "%s", problem->message);
    return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                       "cannot fetch %s: the server was silent for %d s. Check the URL and any firewall or "
                       "proxy on the way, or raise limits.git_silence in config.yml",
                       url->text, request->silence_seconds);
}
