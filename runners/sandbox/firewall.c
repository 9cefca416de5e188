#include "runners/sandbox/firewall.h"

#include "matrix/model/each.h"
#include "matrix/model/text.h"

#define NAME_SERVER "^nameserver[ \\t]+([^\\s#;]+)"

/* The only address of the machine's loopback that a connection can be forwarded to. */
#define LOOPBACK "127.0.0.1"

static gboolean is_direct(const char *server)
{
    g_autoptr(GInetAddress) address = strchr(server, '%') ? NULL : g_inet_address_new_from_string(server);
    return address && !g_inet_address_get_is_loopback(address) && !g_inet_address_get_is_any(address);
}

char *firewall_resolv_conf(const char *machines)
{
    GString *text = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(machines, "\n", 0);
    for (GStrv line = lines; *line; line++) {
        g_autofree char *server = text_find(NAME_SERVER, *line);
        if (server && !is_direct(server))
            g_string_append_printf(text, "nameserver %s\n",
                                   strchr(server, ':') ? LINK_IPV6_DNS : LINK_IPV4_DNS);
        else if (**line)
            g_string_append_printf(text, "%s\n", *line);
    }
    return g_string_free(text, FALSE);
}

static void append_port(GString *rules, guint16 port)
{
    if (port)
        g_string_append_printf(rules, "meta l4proto { tcp, udp } th dport %u ", port);
}

static void append_rule(GString *rules, const AddressRange *range, gboolean allowed)
{
    g_autofree char *addresses = g_inet_address_mask_to_string(range->mask);
    g_string_append_printf(rules, "%s daddr %s ", address_range_is_ipv4(range) ? "ip" : "ip6", addresses);
    append_port(rules, range->port);
    g_string_append(rules, allowed ? "accept\n" : "goto refuse\n");
}

static void append_name_servers(GString *rules, const char *resolv_conf)
{
    g_auto(GStrv) lines = g_strsplit(resolv_conf, "\n", 0);
    for (GStrv line = lines; *line; line++) {
        g_autofree char *server = text_find(NAME_SERVER, *line);
        g_autoptr(GInetAddress) address = server ? g_inet_address_new_from_string(server) : NULL;
        g_autoptr(AddressRange) range = address ? address_range_new(address, 53) : NULL;
        if (range)
            append_rule(rules, range, TRUE);
    }
}

static void append_forwarding(GString *rules, const ForkPolicy *policy)
{
    g_string_append(rules, "chain to_machine { type nat hook output priority -100;\n");
    EACH (const AddressRange, range, policy->listed) {
        if (!address_range_holds_text(range, LOOPBACK))
            continue;
        g_string_append(rules, "ip daddr " LOOPBACK " ");
        append_port(rules, range->port);
        g_string_append(rules, "dnat ip to " LINK_IPV4_GATEWAY "\n");
    }
    g_string_append(rules, "}\nchain from_link { type nat hook postrouting priority 100;\n"
                           "ct status dnat masquerade\n}\n");
}

char *firewall_rules(const ForkPolicy *policy, const char *resolv_conf)
{
    /* A reset makes a refused connection fail at once. */
    GString *rules = g_string_new("table inet heddle {\n"
                                  "chain refuse {\nreject with tcp reset\nreject\n}\n"
                                  "chain outgoing { type filter hook output priority 0; policy drop;\n"
                                  "oifname \"lo\" accept\n"
                                  "icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept\n");
    if (firewall_forwards_loopback(policy))
        g_string_append(rules, "ct status dnat accept\n");
    append_name_servers(rules, resolv_conf);
    /* This comes before the policy's rules, because a listed range may include the link's range. */
    g_string_append(rules,
                    "ip daddr " LINK_IPV4_RANGE " goto refuse\nip6 daddr " LINK_IPV6_RANGE " goto refuse\n");
    EACH (const AddressRule, rule, policy->rules)
        append_rule(rules, rule->range, rule->allowed);
    g_string_append(rules, "goto refuse\n}\n");
    if (firewall_forwards_loopback(policy))
        append_forwarding(rules, policy);
    g_string_append(rules, "}\n");
    return g_string_free(rules, FALSE);
}

gboolean firewall_forwards_loopback(const ForkPolicy *policy)
{
    EACH (const AddressRange, range, policy->listed)
        if (address_range_holds_text(range, LOOPBACK))
            return TRUE;
    return FALSE;
}

gboolean firewall_can_open(const AddressRange *range)
{
    return address_range_holds_text(range, LOOPBACK) ||
           !g_inet_address_get_is_loopback(g_inet_address_mask_get_address(range->mask));
}
