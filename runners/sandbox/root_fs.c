#include "runners/sandbox/root_fs.h"

#include "runners/system/fs.h"

#include <stdlib.h>
#include <sys/stat.h>

/* As in Docker. */
#define USUAL_IMAGE_PATH "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
/* As in Linux. */
#define MAX_LINKS 40

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

const RootFs HOST_ROOT_FS = {
    .system = "/usr",
    /* The toolkits in it must stay hidden. */
    .masked = "/usr/local",
    .top_folders = LIST("/bin", "/sbin", "/lib", "/lib32", "/lib64"),
    .files = LIST("/usr/local/bin", "/usr/local/include", "/usr/local/lib", "/usr/local/lib64",
                  "/usr/local/libexec", "/usr/local/share", "/etc/alternatives", "/etc/ld.so.cache",
                  "/etc/ld.so.conf", "/etc/ld.so.conf.d", "/etc/os-release", "/etc/debian_version",
                  "/sys/devices/system/cpu"),
    .network_files =
        LIST("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/services", "/etc/ssl/certs",
             "/etc/ssl/openssl.cnf", "/etc/pki/tls/certs", "/etc/pki/ca-trust"),
    .path = "/usr/local/bin:/usr/bin:/bin",
    .header_folders = LIST("/usr/include", "/usr/local/include"),
    .install_markers = LIST("/usr/include", "/usr/bin", "/usr/local/include", "/usr/local/bin",
                            "/usr/local/lib", "/etc/ld.so.cache", "/var/lib/dpkg/status"),
    .python_packages = "/usr/{,local/}lib{,64}/python3*/*-packages",
};

RootFs root_fs_of_image(const char *folder, char *const *environment)
{
    static const char *const FILES[] = {"/sys/devices/system/cpu", NULL};
    /* The certificates are the image's own. */
    static const char *const NETWORK_FILES[] = {"/etc/resolv.conf", "/etc/hosts", NULL};
    const char *path = g_environ_getenv((char **)environment, "PATH");
    return (RootFs){
        .folder = folder,
        .environment = environment,
        .files = FILES,
        .network_files = NETWORK_FILES,
        .path = path && *path ? path : USUAL_IMAGE_PATH,
        .header_folders = HOST_ROOT_FS.header_folders,
    };
}

gboolean root_fs_passes_variable(const char *variable)
{
    return g_regex_match_simple("^(?!HEDDLE_|BASH_|(BASHOPTS|SHELLOPTS|E?UID|PPID)=)[A-Za-z_][A-Za-z0-9_]*=",
                                variable, G_REGEX_RAW, 0);
}

/* Goes on from `real`, which holds no link and is empty for the root. */
static gboolean follow(const char *folder, GString *real, const char *path, int *links)
{
    if (*path == '/')
        g_string_truncate(real, 0);
    g_auto(GStrv) names = g_strsplit(path, "/", 0);
    for (GStrv name = names; *name; name++) {
        if (g_str_equal(*name, "..") && real->len > 0)
            g_string_truncate(real, strrchr(real->str, '/') - real->str);
        if (!**name || g_str_equal(*name, ".") || g_str_equal(*name, ".."))
            continue;
        g_autofree char *outside = g_strconcat(folder, real->str, "/", *name, NULL);
        struct stat status;
        if (lstat(outside, &status) != 0)
            return FALSE;
        if (!S_ISLNK(status.st_mode)) {
            g_string_append_printf(real, "/%s", *name);
            continue;
        }
        g_autofree char *target = g_file_read_link(outside, NULL);
        if (!target || ++*links > MAX_LINKS || !follow(folder, real, target, links))
            return FALSE;
    }
    return TRUE;
}

/* openat2 would do it, but the kernels of RHEL 8 and Ubuntu 20.04 lack that call. */
char *root_fs_resolve(const RootFs *root, const char *path)
{
    if (!root->folder)
        return realpath(path, NULL);
    g_autoptr(GString) real = g_string_new(NULL);
    return follow(root->folder, real, path, &(int){0}) ? g_strdup(real->len ? real->str : "/") : NULL;
}

char *root_fs_locate(const RootFs *root, const char *path)
{
    g_autofree char *real = root_fs_resolve(root, path);
    return real ? g_strconcat(root->folder ? root->folder : "", real, NULL) : NULL;
}

char *root_fs_resolve_outside(const RootFs *root, const char *path)
{
    return root->folder && fs_contains(root->folder, path) ? root_fs_locate(root, path + strlen(root->folder))
                                                           : realpath(path, NULL);
}
