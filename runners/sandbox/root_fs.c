#include "runners/sandbox/root_fs.h"

#include <stddef.h>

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
