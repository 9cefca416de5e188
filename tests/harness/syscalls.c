/* Makes some system calls with harmless arguments, and prints what each one got. */
#include <errno.h>
#include <linux/keyctl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static void show(const char *name, long result)
{
    printf("call %s %s\n", name, result < 0 ? strerrorname_np(errno) : "ok");
}

int main(void)
{
    int value = 0;
    struct iovec memory = {&value, sizeof value};
    show("get_mempolicy", syscall(SYS_get_mempolicy, &value, NULL, 0, NULL, 0));
    show("mbind", syscall(SYS_mbind, NULL, 0, 0, NULL, 0, 0));
    show("move_pages", syscall(SYS_move_pages, 0, 0, NULL, NULL, NULL, 0));
    show("process_vm_readv", process_vm_readv(getpid(), &memory, 1, &memory, 1, 0));
    show("TIOCSTI", ioctl(-1, TIOCSTI, "x"));
    show("keyctl", syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_THREAD_KEYRING, 0));
    show("io_uring_setup", syscall(SYS_io_uring_setup, 0, NULL));
    show("AF_PACKET", socket(AF_PACKET, SOCK_RAW, 0));
    show("CLONE_NEWUSER", unshare(CLONE_NEWUSER | CLONE_NEWNS));
    show("CLONE_NEWNET", unshare(CLONE_NEWNET));
    return 0;
}
