#include "runners/sandbox/address_range.h"

#include <netinet/in.h>

/* Where an IPv6 address holds an IPv4 one. */
#define IPV4_OFFSET_BYTES 12

static GInetAddress *unmap(GInetAddress *address)
{
    const guint8 *bytes = g_inet_address_to_bytes(address);
    gboolean mapped = g_inet_address_get_family(address) == G_SOCKET_FAMILY_IPV6 &&
                      IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)bytes);
    return mapped ? g_inet_address_new_from_bytes(bytes + IPV4_OFFSET_BYTES, G_SOCKET_FAMILY_IPV4)
                  : g_object_ref(address);
}

static AddressRange *from_mask(GInetAddressMask *mask, guint16 port)
{
    return mask ? g_memdup2(&(AddressRange){mask, port}, sizeof(AddressRange)) : NULL;
}

AddressRange *address_range_new(GInetAddress *address, guint16 port)
{
    g_autoptr(GInetAddress) plain = unmap(address);
    return from_mask(g_inet_address_mask_new(plain, g_inet_address_get_native_size(plain) * 8, NULL), port);
}

AddressRange *address_range_parse(const char *text)
{
    if (strchr(text, '/'))
        return g_str_has_suffix(text, "/") ? NULL
                                           : from_mask(g_inet_address_mask_new_from_string(text, NULL), 0);
    g_auto(GStrv) parts = g_regex_split_simple("\\A(?|\\[(.+)\\]|([\\d.]+)):(\\d+)\\z", text, G_REGEX_RAW, 0);
    gboolean has_port = g_strv_length(parts) > 2;
    guint64 port = 0;
    if (has_port && !g_ascii_string_to_unsigned(parts[2], 10, 1, G_MAXUINT16, &port, NULL))
        return NULL;
    g_autoptr(GInetAddress) address = g_inet_address_new_from_string(has_port ? parts[1] : text);
    return address ? address_range_new(address, (guint16)port) : NULL;
}

void address_range_free(AddressRange *range)
{
    g_object_unref(range->mask);
    g_free(range);
}

gboolean address_range_is_ipv4(const AddressRange *range)
{
    return g_inet_address_mask_get_family(range->mask) == G_SOCKET_FAMILY_IPV4;
}

gboolean address_range_holds(const AddressRange *range, GInetAddress *address, guint16 port)
{
    g_autoptr(GInetAddress) plain = unmap(address);
    return (!range->port || !port || range->port == port) && g_inet_address_mask_matches(range->mask, plain);
}

gboolean address_range_holds_text(const AddressRange *range, const char *address)
{
    g_autoptr(GInetAddress) parsed = g_inet_address_new_from_string(address);
    return parsed && address_range_holds(range, parsed, 0);
}

AddressRange *address_range_through_nat64(const AddressRange *range)
{
    g_autofree char *ipv4 = g_inet_address_to_string(g_inet_address_mask_get_address(range->mask));
    g_autofree char *text = g_strdup_printf(
        "64:ff9b::%s/%u", ipv4, IPV4_OFFSET_BYTES * 8 + g_inet_address_mask_get_length(range->mask));
    return from_mask(g_inet_address_mask_new_from_string(text, NULL), range->port);
}
