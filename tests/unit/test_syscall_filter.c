/* Runs the filter of each architecture in an interpreter, since a machine can load only its own. */
#include "runners/sandbox/syscall_filter.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <linux/filter.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#define UPPER_HALF G_GUINT64_CONSTANT(0xdead00000000)
#define X32_BIT 0x40000000

static struct {
    guint32 wide, narrow;
    GBytes *program;
} machines[] = {{SCMP_ARCH_X86_64, SCMP_ARCH_X86, NULL}, {SCMP_ARCH_AARCH64, SCMP_ARCH_ARM, NULL}};

/* 0 if the call is allowed, else the errno that it gets. */
static int interpret(GBytes *program, struct seccomp_data call)
{
    guint32 words[sizeof call / sizeof(guint32)], value = 0;
    memcpy(words, &call, sizeof call);
    for (const struct sock_filter *at = g_bytes_get_data(program, NULL);; at++) {
        switch (at->code) {
        case BPF_LD | BPF_W | BPF_ABS:
            value = words[at->k / sizeof(guint32)];
            break;
        case BPF_ALU | BPF_AND:
            value &= at->k;
            break;
        case BPF_JMP:
            at += at->k;
            break;
        case BPF_JMP | BPF_JEQ:
            at += value == at->k ? at->jt : at->jf;
            break;
        case BPF_JMP | BPF_JGT:
            at += value > at->k ? at->jt : at->jf;
            break;
        case BPF_JMP | BPF_JGE:
            at += value >= at->k ? at->jt : at->jf;
            break;
        default:
            assert_int_equal(at->code, BPF_RET);
            assert_true(at->k == SECCOMP_RET_ALLOW || (at->k & SECCOMP_RET_ACTION_FULL) == SECCOMP_RET_ERRNO);
            return (int)(at->k & SECCOMP_RET_DATA);
        }
    }
}

static int answer(GBytes *program, guint32 architecture, const char *name, guint64 first, guint64 second)
{
    int number = seccomp_syscall_resolve_name_rewrite(architecture, name);
    assert_true(number >= 0);
    return interpret(program, (struct seccomp_data){number, architecture, 0, {first, second}});
}

TEST(each_abi_gets_the_same_answers)
{
    static const struct {
        const char *name;
        guint64 first;
        int error;
    } CALLS[] = {
        {"read", 0, 0},
        {"mbind", 0, 0},
        {"move_pages", 0, 0},
        {"ptrace", 0, 0},
        {"process_vm_readv", 0, 0},
        {"unshare", CLONE_NEWUSER | CLONE_NEWNS, 0},
        {"clone", CLONE_NEWPID, 0},
        {"personality", G_MAXUINT64, 0},
        {"unshare", CLONE_NEWUSER | CLONE_NEWNET, EPERM},
        {"clone", CLONE_NEWNET | CLONE_NEWCGROUP, EPERM},
        {"clone", CLONE_NEWCGROUP, EPERM},
        {"setns", 0, EPERM},
        {"bpf", 0, EPERM},
        {"keyctl", 0, EPERM},
        {"clone3", 0, ENOSYS},
        {"io_uring_setup", 0, ENOSYS},
        {"fsopen", 0, ENOSYS},
    };
    for (gsize m = 0; m < G_N_ELEMENTS(machines); m++)
        for (gsize i = 0; i < G_N_ELEMENTS(CALLS); i++) {
            GBytes *program = machines[m].program;
            assert_int_equal(answer(program, machines[m].wide, CALLS[i].name, CALLS[i].first, 0),
                             CALLS[i].error);
            assert_int_equal(answer(program, machines[m].narrow, CALLS[i].name, CALLS[i].first, 0),
                             CALLS[i].error);
        }
}

TEST(only_the_ioctls_that_type_are_refused_whatever_the_upper_half_holds)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize m = 0; m < G_N_ELEMENTS(machines); m++)
        for (guint32 i = 0; i < 8192; i++) {
            guint32 request = i < 4096 ? 0x5000 + i : g_rand_int(random) >> (i % 32);
            int error = request == TIOCSTI || request == TIOCLINUX ? EPERM : 0;
            GBytes *program = machines[m].program;
            assert_int_equal(answer(program, machines[m].wide, "ioctl", 0, request), error);
            assert_int_equal(answer(program, machines[m].wide, "ioctl", 0, request | UPPER_HALF), error);
            assert_int_equal(answer(program, machines[m].narrow, "ioctl", 0, request), error);
        }
}

TEST(sockets_are_of_four_families_and_not_for_32_bit_programs)
{
    for (gsize m = 0; m < G_N_ELEMENTS(machines); m++)
        for (guint64 family = 0; family < 300; family++) {
            gboolean usual =
                family == AF_UNIX || family == AF_INET || family == AF_INET6 || family == AF_NETLINK;
            GBytes *program = machines[m].program;
            assert_int_equal(answer(program, machines[m].wide, "socket", family | UPPER_HALF, 0),
                             usual ? 0 : EAFNOSUPPORT);
            assert_int_equal(answer(program, machines[m].wide, "socketpair", family, 0),
                             usual ? 0 : EAFNOSUPPORT);
        }
    /* On x86 the first argument picks the call, and 1 is socket. */
    assert_int_equal(answer(machines[0].program, SCMP_ARCH_X86, "socketcall", 1, 0), ENOSYS);
    assert_int_equal(answer(machines[1].program, SCMP_ARCH_ARM, "socket", AF_INET, 0), ENOSYS);
}

TEST(unknown_calls_and_abis_are_not_implemented)
{
    for (gsize m = 0; m < G_N_ELEMENTS(machines); m++) {
        GBytes *program = machines[m].program;
        assert_int_equal(interpret(program, (struct seccomp_data){.nr = 4000, machines[m].wide}), ENOSYS);
        assert_int_equal(interpret(program, (struct seccomp_data){.nr = X32_BIT | 1, machines[m].wide}),
                         ENOSYS);
        assert_int_equal(answer(program, SCMP_ARCH_PPC64LE, "read", 0, 0), ENOSYS);
    }
}

int main(void)
{
    for (gsize m = 0; m < G_N_ELEMENTS(machines); m++)
        machines[m].program = syscall_filter_compile(machines[m].wide, FALSE, NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_abi_gets_the_same_answers),
        cmocka_unit_test(only_the_ioctls_that_type_are_refused_whatever_the_upper_half_holds),
        cmocka_unit_test(sockets_are_of_four_families_and_not_for_32_bit_programs),
        cmocka_unit_test(unknown_calls_and_abis_are_not_implemented),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
