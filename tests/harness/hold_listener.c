/* Runs a command under a seccomp filter that allows everything and has a listener. */
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){1, &allow});
    if (count > 1 && listener >= 0 && fcntl((int)listener, F_SETFD, 0) == 0)
        execvp(arguments[1], arguments + 1);
    return 1;
}
