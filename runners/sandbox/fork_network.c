/* Two helpers make the network: a shell that sets up the namespaces and holds them open, and slirp4netns.
 * Each helper writes to READY_DESCRIPTOR when it is ready, and ends when the pipe on EXIT_DESCRIPTOR is
 * closed. */
#include "runners/sandbox/fork_network.h"

#include "matrix/model/error.h"
#include "runners/sandbox/firewall.h"
#include "runners/sandbox/namespace_restrictions.h"
#include "runners/sandbox/root_fs.h"
#include "runners/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/wait.h>

#define READY_DESCRIPTOR 3
#define EXIT_DESCRIPTOR 4
#define START_SECONDS 120
#define MTU "65520"

/* The rules come first, so that the link is never up without them. */
static const char SET_UP[] = "printf %s \"$1\" | nft -f -\n"
                             "ip link set lo up\n"
                             "ip tuntap add " LINK_DEVICE " mode tap\n"
                             "ip link set " LINK_DEVICE " up mtu " MTU "\n"
                             "ip address add " LINK_IPV4_OWN " dev " LINK_DEVICE "\n"
                             "ip route add default via " LINK_IPV4_GATEWAY "\n";
static const char SET_UP_IPV6[] = "ip address add " LINK_IPV6_OWN " dev " LINK_DEVICE " nodad\n"
                                  "ip route add default via " LINK_IPV6_GATEWAY "\n";
static const char SET_UP_FORWARDING[] = "echo 1 >/proc/sys/net/ipv4/conf/" LINK_DEVICE "/route_localnet\n";
static const char HOLD[] =
    "printf $$ >&" G_STRINGIFY(READY_DESCRIPTOR) "\nread -r line <&" G_STRINGIFY(EXIT_DESCRIPTOR);

struct ForkNetwork {
    int exit_pipe[2];
    GPid holder, slirp; /* or 0 */
    char *target;       /* the id of a process in the namespaces */
    GStrv entry;
    char *resolv_conf;
};

static GStrv helper_environment(void)
{
    GStrv environment = sandbox_outer_environment();
    const char *usual = g_environ_getenv(environment, "PATH");
    /* A user's PATH may lack the folders of nft and ip. */
    g_autofree char *path = g_strconcat(usual ? usual : HOST_ROOT_FS.path, ":/usr/sbin:/sbin", NULL);
    return g_environ_setenv(environment, "PATH", path, TRUE);
}

/* NULL if the helper ended, or took too long, before it said anything. */
static char *await_ready(int ready)
{
    struct pollfd readable = {.fd = ready, .events = POLLIN};
    char word[32];
    ssize_t length =
        TEMP_FAILURE_RETRY(poll(&readable, 1, START_SECONDS * 1000)) > 0 ? read(ready, word, sizeof word) : 0;
    return length > 0 ? g_strndup(word, length) : NULL;
}

static void fail_with_output(int output, GError **error)
{
    char text[2048] = "";
    gboolean spoke = pread(output, text, sizeof text - 1, 0) > 0;
    heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s",
                spoke ? g_strdelimit(g_strstrip(text), "\n", ' ') : "its helper did not start");
}

/* The lines for /proc/self/uid_map and gid_map. */
typedef struct {
    char user[32], group[32];
} IdMaps;

static gboolean write_to(const char *path, const char *text)
{
    int file = open(path, O_WRONLY | O_CLOEXEC);
    return file >= 0 && write(file, text, strlen(text)) > 0 && close(file) == 0;
}

/* Runs between fork and exec. It does not use bwrap, because Ubuntu's AppArmor profile for bwrap takes all
 * capabilities from the programs that bwrap starts, and nft and ip need one. */
static void enter_new_namespaces(gpointer context)
{
    static const char REFUSED[] = "the kernel refuses Heddle a user and network namespace";
    const IdMaps *maps = context;
    if (unshare(CLONE_NEWUSER | CLONE_NEWNET) == 0 && write_to("/proc/self/setgroups", "deny") &&
        write_to("/proc/self/uid_map", maps->user) && write_to("/proc/self/gid_map", maps->group))
        return;
    G_GNUC_UNUSED ssize_t written = write(STDERR_FILENO, REFUSED, strlen(REFUSED));
    _exit(EXIT_FAILURE);
}

/* Returns what the helper said when it was ready. With `maps`, the helper gets new namespaces. */
static char *start_helper(const ForkNetwork *network, const char *const *command, IdMaps *maps, GPid *helper,
                          GError **error)
{
    int ready[2];
    if (!g_unix_open_pipe(ready, FD_CLOEXEC, error))
        return NULL;
    int output = memfd_create("output", MFD_CLOEXEC);
    g_auto(GStrv) environment = helper_environment();
    gboolean spawned = g_spawn_async_with_pipes_and_fds(
        "/", command, (const char *const *)environment,
        G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL,
        maps ? enter_new_namespaces : NULL, maps, -1, -1, output, (int[]){ready[1], network->exit_pipe[0]},
        (int[]){READY_DESCRIPTOR, EXIT_DESCRIPTOR}, 2, helper, NULL, NULL, NULL, error);
    close(ready[1]);
    char *word = spawned ? await_ready(ready[0]) : NULL;
    if (spawned && !word) {
        kill(*helper, SIGKILL);
        fail_with_output(output, error);
    }
    close(ready[0]);
    close(output);
    return word;
}

static gboolean start_holder(ForkNetwork *network, const ForkPolicy *policy, GError **error)
{
    g_autofree char *rules = firewall_rules(policy, network->resolv_conf);
    g_autofree char *script =
        g_strconcat(SET_UP, policy->has_ipv6 ? SET_UP_IPV6 : "",
                    firewall_forwards_loopback(policy) ? SET_UP_FORWARDING : "", HOLD, NULL);
    IdMaps maps;
    g_snprintf(maps.user, sizeof maps.user, "0 %u 1", geteuid());
    g_snprintf(maps.group, sizeof maps.group, "0 %u 1", getegid());
    const char *command[] = {"/bin/sh", "-ec", script, "sh", rules, NULL};
    network->target = start_helper(network, command, &maps, &network->holder, error);
    return network->target != NULL;
}

/* slirp4netns reads the step's packets, so it gets a sandbox too. It makes that sandbox inside the user
 * namespace, where it cannot change the machine's mounts even if Heddle runs as root. */
static gboolean start_slirp(ForkNetwork *network, const ForkPolicy *policy, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "nsenter", "--target", network->target, "--user", "--preserve-credentials",
                            "slirp4netns", "--enable-sandbox", "--enable-seccomp", "--mtu=" MTU,
                            "--cidr=" LINK_IPV4_RANGE, "--ready-fd=" G_STRINGIFY(READY_DESCRIPTOR),
                            "--exit-fd=" G_STRINGIFY(EXIT_DESCRIPTOR), NULL);
    if (policy->has_ipv6)
        g_strv_builder_add(words, "--enable-ipv6");
    if (!firewall_forwards_loopback(policy))
        g_strv_builder_add(words, "--disable-host-loopback");
    g_strv_builder_add_many(words, network->target, LINK_DEVICE, NULL);
    g_auto(GStrv) command = g_strv_builder_end(words);
    g_autofree char *ready =
        start_helper(network, (const char *const *)command, NULL, &network->slirp, error);
    return ready != NULL;
}

static void fail_with_advice(const GError *cause, GError **error)
{
    /* Where bwrap has an AppArmor profile and Heddle has none, the sandbox works and this network does not.
     */
    g_auto(NamespaceRestrictions) restrictions = namespace_restrictions_read();
    g_autofree char *advice = restrictions.apparmor && !restrictions.profile_exists
                                  ? namespace_restrictions_advise(&restrictions)
                                  : NULL;
    heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE,
                "no network can be made for a fork's fetch step (%s). It needs the packages slirp4netns, "
                "nftables and iproute2, and the right to open /dev/net/tun%s%s",
                cause->message, advice ? ". " : "", advice ? advice : "");
}

ForkNetwork *fork_network_new(GStrv listed, GError **error)
{
    g_autofree char *resolv_conf = NULL;
    g_file_get_contents("/etc/resolv.conf", &resolv_conf, NULL, NULL);
    g_autoptr(ForkNetwork) network = g_new(ForkNetwork, 1);
    *network = (ForkNetwork){{-1, -1}, .resolv_conf = firewall_resolv_conf(resolv_conf ? resolv_conf : "")};

    g_autoptr(GError) cause = NULL;
    g_autoptr(ForkPolicy) policy = fork_policy_load(listed, &cause);
    if (!policy || !g_unix_open_pipe(network->exit_pipe, FD_CLOEXEC, &cause) ||
        !start_holder(network, policy, &cause) || !start_slirp(network, policy, &cause)) {
        fail_with_advice(cause, error);
        return NULL;
    }
    network->entry = g_strdupv((char *[]){"nsenter", "--target", network->target, "--user", "--net",
                                          "--preserve-credentials", NULL});
    return g_steal_pointer(&network);
}

void fork_network_free(ForkNetwork *network)
{
    if (network->exit_pipe[0] >= 0) {
        close(network->exit_pipe[0]);
        close(network->exit_pipe[1]);
    }
    /* After a step the helpers are already gone, along with every other process that the job started. */
    if (network->slirp)
        waitpid(network->slirp, NULL, 0);
    if (network->holder)
        waitpid(network->holder, NULL, 0);
    g_free(network->target);
    g_strfreev(network->entry);
    g_free(network->resolv_conf);
    g_free(network);
}

const char *const *fork_network_entry(const ForkNetwork *network)
{
    return (const char *const *)network->entry;
}

const char *fork_network_resolv_conf(const ForkNetwork *network)
{
    return network->resolv_conf;
}
