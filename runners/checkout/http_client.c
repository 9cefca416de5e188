#include "runners/checkout/http_client.h"

#include "runners/checkout/credentials.h"

#define STATUS_PROXY_LOGIN 407

/* The variable that names the proxy for this URL, or NULL. Neither git nor curl reads HTTP_PROXY. */
static const char *proxy_variable(const char *url)
{
    static const char *const FOR_HTTP[] = {"http_proxy", "all_proxy", "ALL_PROXY", NULL};
    static const char *const FOR_HTTPS[] = {"https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", NULL};
    const char *const *name = g_ascii_strncasecmp(url, "https:", strlen("https:")) ? FOR_HTTP : FOR_HTTPS;
    while (*name && !g_getenv(*name))
        name++;
    return *name;
}

/* libcurl reads the proxy variables itself, but it skips an empty variable. To git, an empty variable means
 * "no proxy". */
static void set_proxy(CURL *curl, const char *url)
{
    const char *variable = proxy_variable(url);
    if (variable && !*g_getenv(variable))
        curl_easy_setopt(curl, CURLOPT_PROXY, "");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, g_getenv("no_proxy"));
    curl_easy_setopt(curl, CURLOPT_PROXYAUTH, CURLAUTH_ANY);
}

void http_client_begin(CURL *curl, const char *url)
{
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
#if LIBCURL_VERSION_NUM >= 0x075500
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
#else
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS, (long)(CURLPROTO_HTTP | CURLPROTO_HTTPS));
#endif
    if (credentials_ca_file()) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, credentials_ca_file());
        curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, credentials_ca_file());
    }
    set_proxy(curl, url);
}

static long read_number(CURL *curl, CURLINFO what)
{
    long number = 0;
    curl_easy_getinfo(curl, what, &number);
    return number;
}

gboolean http_client_proxy_wants_login(CURL *curl)
{
    return read_number(curl, CURLINFO_HTTP_CONNECTCODE) == STATUS_PROXY_LOGIN ||
           read_number(curl, CURLINFO_RESPONSE_CODE) == STATUS_PROXY_LOGIN;
}

/* This avoids libcurl's detailed messages. They quote a proxy address that libcurl cannot parse, including
 * its password. */
char *http_client_explain(CURL *curl, CURLcode result, const char *url, const char *advice)
{
    const char *variable = proxy_variable(url);
    gboolean has_proxy = variable && *g_getenv(variable);
    long tunnel = read_number(curl, CURLINFO_HTTP_CONNECTCODE);
    if (result == CURLE_SSL_CACERT_BADFILE && credentials_ca_file())
        return g_strdup_printf("cannot read %s, which SSL_CERT_FILE names", credentials_ca_file());
    if (result == CURLE_PEER_FAILED_VERIFICATION)
        return g_strdup_printf("its certificate%s is out of date, for another name, or from an unknown "
                               "authority. To trust a private authority, name its file in SSL_CERT_FILE",
                               has_proxy ? ", or the proxy's," : "");
    if (!has_proxy)
        return g_strdup_printf("%s. %s", curl_easy_strerror(result), advice);
    if (http_client_proxy_wants_login(curl))
        return g_strdup_printf("the proxy wants a login, or refused it. Write %s as "
                               "http://USER:PASSWORD@HOST:PORT, with any of / ? # @ %% in the password "
                               "percent-encoded",
                               variable);
    if (tunnel >= 300)
        return g_strdup_printf(
            "the proxy in %s answered with status %ld. Check that it may reach the server, "
            "or add the server to no_proxy",
            variable, tunnel);
    return g_strdup_printf(
        "%s. %s. %s is set, so also check that proxy's address, or add the server to no_proxy",
        curl_easy_strerror(result), advice, variable);
}
