#include "runners/sandbox/firewall.h"
#include "tests/unit/unit.h"

static ForkPolicy *make_policy(const char *listed)
{
    g_auto(GStrv) entries = g_strsplit(listed, " ", 0);
    g_autoptr(GPtrArray) own = g_ptr_array_new_with_free_func((GDestroyNotify)address_range_free);
    g_autoptr(GPtrArray) proxies = g_ptr_array_new_with_free_func((GDestroyNotify)address_range_free);
    g_ptr_array_add(own, address_range_parse("203.0.113.1"));
    g_ptr_array_add(own, address_range_parse("2001:db8::1"));
    g_ptr_array_add(proxies, address_range_parse("198.51.100.8:3128"));
    return fork_policy_new(entries, own, proxies);
}

/* IPv4 addresses get the same answer in each of their IPv6 forms. */
static void assert_answers(const ForkPolicy *policy, const char *addresses, guint16 port, gboolean allowed)
{
    static const char *const FORMS[] = {"", "::ffff:", "64:ff9b::"};
    g_auto(GStrv) each = g_strsplit(addresses, " ", 0);
    for (GStrv one = each; *one; one++)
        for (gsize i = 0; i < (strchr(*one, ':') ? 1 : G_N_ELEMENTS(FORMS)); i++) {
            g_autofree char *text = g_strconcat(FORMS[i], *one, NULL);
            g_autoptr(GInetAddress) address = g_inet_address_new_from_string(text);
            if (fork_policy_allows(policy, address, port) != allowed)
                fail_msg("%s is %s", text, allowed ? "refused" : "allowed");
        }
}

TEST(only_public_addresses_are_allowed_by_default)
{
    g_autoptr(ForkPolicy) policy = make_policy("");
    assert_answers(
        policy,
        "9.255.255.255 11.0.0.0 172.15.255.255 172.32.0.0 100.63.255.255 100.128.0.0 223.255.255.255 "
        "203.0.113.2 198.51.100.8 2001:db8::2",
        443, TRUE);
    assert_answers(
        policy,
        "0.0.0.0 10.0.0.0 10.255.255.255 127.9.9.9 172.16.0.0 172.31.255.255 192.168.255.255 100.64.0.0 "
        "100.127.255.255 169.254.0.1 224.0.0.1 255.255.255.255 203.0.113.1 2001:db8::1 :: ::1 ::10.0.0.1 "
        "fe80::1 fec0::1 fc00::1 fdff::1 ff02::1 2002:a00:1::1 2001::1 64:ff9b:1::a00:1",
        443, FALSE);
    assert_answers(policy, "198.51.100.8", 3128, FALSE);
}

TEST(a_listed_range_or_port_is_allowed_and_no_more)
{
    g_autoptr(ForkPolicy) policy =
        make_policy("10.1.0.0/16 192.168.0.5:443 [fd12::1]:443 198.51.100.8 203.0.113.1");
    assert_answers(policy, "10.1.255.255 192.168.0.5 fd12::1 203.0.113.1", 443, TRUE);
    assert_answers(policy, "198.51.100.8", 3128, TRUE);
    assert_answers(policy, "10.2.0.0 192.168.0.5 fd12::1", 80, FALSE);
    assert_false(firewall_forwards_loopback(policy));
}

TEST(other_texts_are_no_ranges)
{
    static const char *const TEXTS[] = {
        "",           "proxy:3128",     "10.1",          "10.1.2.3/8", "10.0.0.0/",      "10.0.0.0/33",
        "10.0.0.1:0", "10.0.0.1:65536", "10.0.0.0/8:80", "[::1]",      "10.0.0.1 accept"};
    for (gsize i = 0; i < G_N_ELEMENTS(TEXTS); i++)
        if (address_range_parse(TEXTS[i]))
            fail_msg("\"%s\" was read", TEXTS[i]);
}

TEST(name_servers_that_only_the_machine_can_address_are_replaced)
{
    g_autofree char *text = firewall_resolv_conf("nameserver 127.0.0.53\nnameserver\t10.0.0.2 # spare\n"
                                                 "nameserver fe80::1%eth0\n#nameserver ::1\nsearch corp\n");
    assert_string_equal(text, "nameserver " LINK_IPV4_DNS "\nnameserver\t10.0.0.2 # spare\n"
                              "nameserver " LINK_IPV6_DNS "\n#nameserver ::1\nsearch corp\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_public_addresses_are_allowed_by_default),
        cmocka_unit_test(a_listed_range_or_port_is_allowed_and_no_more),
        cmocka_unit_test(other_texts_are_no_ranges),
        cmocka_unit_test(name_servers_that_only_the_machine_can_address_are_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
