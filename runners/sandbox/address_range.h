/* A range of IP addresses, such as 10.0.0.0/8, or one port of one address, such as 10.0.0.5:3128. */
#pragma once

#include <gio/gio.h>

typedef struct {
    GInetAddressMask *mask;
    guint16 port; /* 0 for every port */
} AddressRange;

/* NULL unless the text is ADDRESS, ADDRESS/BITS, ADDRESS:PORT or [ADDRESS]:PORT. */
AddressRange *address_range_parse(const char *text);
/* The range of one address. Here and below, an IPv4 address in its IPv6 form, such as ::ffff:10.0.0.5, counts
 * as the IPv4 address. */
AddressRange *address_range_new(GInetAddress *address, guint16 port);
void address_range_free(AddressRange *range);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(AddressRange, address_range_free)

gboolean address_range_is_ipv4(const AddressRange *range);
/* Whether the range holds the address and port. If `port` is 0, any port matches. */
gboolean address_range_holds(const AddressRange *range, GInetAddress *address, guint16 port);
/* The same for an address in text. */
gboolean address_range_holds_text(const AddressRange *range, const char *address);

/* The range of IPv6 addresses through which a NAT64 gateway leads to this IPv4 range. */
AddressRange *address_range_through_nat64(const AddressRange *range);
