#include "runners/sandbox/fork_policy.h"

#include "matrix/model/each.h"
#include "matrix/model/error.h"
#include "runners/system/proxy_variables.h"

#include <errno.h>
#include <ifaddrs.h>
#include <netdb.h>

static const char *const NOT_PUBLIC[] = {
    "0.0.0.0/8",        /* this machine */
    "127.0.0.0/8",      /* loopback */
    "169.254.0.0/16",   /* link-local, with most clouds' metadata services */
    "10.0.0.0/8",       /* private */
    "172.16.0.0/12",    /* private */
    "192.168.0.0/16",   /* private */
    "100.64.0.0/10",    /* carrier-grade NAT, and some VPNs */
    "192.0.0.0/24",     /* kept for protocols */
    "198.18.0.0/15",    /* kept for benchmarks, and used as private */
    "168.63.129.16/32", /* Azure's services for its own machines */
    "224.0.0.0/4",      /* multicast */
    "240.0.0.0/4",      /* reserved, and broadcast */
    "2001::/32",        /* Teredo, a tunnel to any IPv4 address */
    "2002::/16",        /* 6to4, another such tunnel */
};
/* IPv6's loopback, link-local, private and multicast ranges are all outside 2000::/3. */
static const char *const PUBLIC[] = {"0.0.0.0/0", "2000::/3"};

static GPtrArray *new_ranges(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)address_range_free);
}

static GPtrArray *parse_ranges(const char *const *texts, gsize count)
{
    GPtrArray *ranges = new_ranges();
    for (gsize i = 0; i < count; i++) {
        AddressRange *range = address_range_parse(texts[i]);
        if (range)
            g_ptr_array_add(ranges, range);
    }
    return ranges;
}

static GPtrArray *parse_listed(GStrv listed)
{
    return parse_ranges((const char *const *)listed, listed ? g_strv_length(listed) : 0);
}

static void rule_free(AddressRule *rule)
{
    address_range_free(rule->range);
    g_free(rule);
}

static void add_rule(ForkPolicy *policy, AddressRange *range, gboolean allowed)
{
    g_ptr_array_add(policy->rules, g_memdup2(&(AddressRule){range, allowed}, sizeof(AddressRule)));
}

static void add_rules(ForkPolicy *policy, const GPtrArray *ranges, gboolean allowed)
{
    EACH (const AddressRange, range, ranges) {
        add_rule(policy, g_memdup2(&(AddressRange){g_object_ref(range->mask), range->port}, sizeof *range),
                 allowed);
        if (address_range_is_ipv4(range))
            add_rule(policy, address_range_through_nat64(range), allowed);
    }
}

ForkPolicy *fork_policy_new(GStrv listed, const GPtrArray *own, const GPtrArray *proxies)
{
    ForkPolicy *policy = g_new(ForkPolicy, 1);
    *policy =
        (ForkPolicy){parse_listed(listed), g_ptr_array_new_with_free_func((GDestroyNotify)rule_free), FALSE};
    g_autoptr(GPtrArray) not_public = parse_ranges(NOT_PUBLIC, G_N_ELEMENTS(NOT_PUBLIC));
    g_autoptr(GPtrArray) public = parse_ranges(PUBLIC, G_N_ELEMENTS(PUBLIC));
    add_rules(policy, policy->listed, TRUE);
    add_rules(policy, own, FALSE);
    add_rules(policy, proxies, FALSE);
    add_rules(policy, not_public, FALSE);
    add_rules(policy, public, TRUE);

    EACH (const AddressRange, range, own) {
        GInetAddress *address = g_inet_address_mask_get_address(range->mask);
        policy->has_ipv6 |= !address_range_is_ipv4(range) && !g_inet_address_get_is_loopback(address) &&
                            !g_inet_address_get_is_link_local(address);
    }
    return policy;
}

static void add_native(GPtrArray *ranges, struct sockaddr *native, guint16 port)
{
    if (!native || (native->sa_family != AF_INET && native->sa_family != AF_INET6))
        return;
    g_autoptr(GSocketAddress) address = g_socket_address_new_from_native(
        native, native->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6));
    g_ptr_array_add(
        ranges, address_range_new(g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(address)), port));
}

/* This avoids GResolver, which starts a thread. */
static void add_proxy(GPtrArray *ranges, const ProxyAddress *proxy)
{
    struct addrinfo *found = NULL;
    if (getaddrinfo(proxy->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return;
    for (const struct addrinfo *each = found; each; each = each->ai_next)
        add_native(ranges, each->ai_addr, proxy->port);
    freeaddrinfo(found);
}

ForkPolicy *fork_policy_load(GStrv listed, GError **error)
{
    struct ifaddrs *interfaces = NULL;
    if (getifaddrs(&interfaces) != 0) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot list this machine's addresses: %s",
                    g_strerror(errno));
        return NULL;
    }
    g_autoptr(GPtrArray) own = new_ranges(), proxies = new_ranges();
    for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
        add_native(own, each->ifa_addr, 0);
    freeifaddrs(interfaces);

    g_auto(GStrv) variables = proxy_variables_list();
    for (GStrv variable = variables; *variable; variable++) {
        g_auto(ProxyAddress) proxy = proxy_address_parse(strchr(*variable, '=') + 1);
        add_proxy(proxies, &proxy);
    }
    return fork_policy_new(listed, own, proxies);
}

void fork_policy_free(ForkPolicy *policy)
{
    g_ptr_array_unref(policy->listed);
    g_ptr_array_unref(policy->rules);
    g_free(policy);
}

gboolean fork_policy_allows(const ForkPolicy *policy, GInetAddress *address, guint16 port)
{
    EACH (const AddressRule, rule, policy->rules)
        if (address_range_holds(rule->range, address, port))
            return rule->allowed;
    return FALSE;
}

char *fork_policy_proxy(GStrv listed, const char *value)
{
    g_auto(ProxyAddress) proxy = proxy_address_parse(value);
    g_autoptr(GPtrArray) allowed = parse_listed(listed), addresses = new_ranges();
    if (allowed->len > 0)
        add_proxy(addresses, &proxy);
    EACH (const AddressRange, address, addresses)
        EACH (const AddressRange, range, allowed)
            if (address_range_holds(range, g_inet_address_mask_get_address(address->mask), proxy.port))
                return g_steal_pointer(&proxy.without_login);
    return NULL;
}
