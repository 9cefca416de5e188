#include "runners/shim/file_observer.h"

#include "runners/shim/shim.h"
#include "runners/shim/text.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>
#include <unistd.h>

#ifdef __x86_64__
#define NATIVE_ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define NATIVE_ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

/* Since Linux 6.6, and so not in Debian 12's headers. */
#ifndef SECCOMP_IOCTL_NOTIF_SET_FLAGS
#define SECCOMP_IOCTL_NOTIF_SET_FLAGS SECCOMP_IOW(4, __u64)
#define SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP 1UL
#endif

#define SMALLEST_PAGE 4096
#define COUNT(array) (sizeof(array) / sizeof *(array))

typedef enum {
    CALL_PLAIN,
    CALL_OPEN,    /* the flags follow the path */
    CALL_CHDIR,   /* also changes what relative paths mean */
    CALL_CONNECT, /* the path is in a socket's address */
} CallKind;

/* An argument's number counts from 1, and 0 means that the call has no such argument. */
typedef struct {
    int number;
    FileUse use;
    int folder, path; /* the arguments that hold a folder's descriptor and a path in that folder */
    CallKind kind;
} SystemCall;

#define CALL(name, how, folder_argument, path_argument) \
    .number = SYS_##name, .use = (how), .folder = (folder_argument), .path = (path_argument)

/* A call with two paths has two rows. */
static const SystemCall CALLS[] = {
    {CALL(openat, FILE_READ, 1, 2), .kind = CALL_OPEN},
    {CALL(newfstatat, FILE_LOOK, 1, 2)},
    {CALL(statx, FILE_LOOK, 1, 2)},
    {CALL(faccessat, FILE_LOOK, 1, 2)},
    {CALL(faccessat2, FILE_LOOK, 1, 2)},
    {CALL(readlinkat, FILE_LOOK, 1, 2)},
    {CALL(unlinkat, FILE_LOOK, 1, 2)},
    {CALL(getdents64, FILE_LIST, 1, 0)},
    {CALL(execve, FILE_RUN, 0, 1)},
    {CALL(execveat, FILE_RUN, 1, 2)},
    {CALL(chdir, FILE_LOOK, 0, 1), .kind = CALL_CHDIR},
    {CALL(fchdir, FILE_LOOK, 1, 0), .kind = CALL_CHDIR},
    {CALL(connect, FILE_READ, 0, 2), .kind = CALL_CONNECT},
    {CALL(truncate, FILE_WRITE, 0, 1)},
    {CALL(mkdirat, FILE_WRITE, 1, 2)},
    {CALL(renameat, FILE_READ, 1, 2)},
    {CALL(renameat, FILE_WRITE, 3, 4)},
    {CALL(renameat2, FILE_READ, 1, 2)},
    {CALL(renameat2, FILE_WRITE, 3, 4)},
    {CALL(openat2, FILE_UNKNOWN, 0, 0)},
    {CALL(linkat, FILE_UNKNOWN, 0, 0)},
    {CALL(symlinkat, FILE_UNKNOWN, 0, 0)},
    {CALL(mknodat, FILE_UNKNOWN, 0, 0)},
    {CALL(mount, FILE_UNKNOWN, 0, 0)},
    {CALL(chroot, FILE_UNKNOWN, 0, 0)},
#ifdef __x86_64__
    {CALL(open, FILE_READ, 0, 1), .kind = CALL_OPEN},
    {CALL(stat, FILE_LOOK, 0, 1)},
    {CALL(lstat, FILE_LOOK, 0, 1)},
    {CALL(access, FILE_LOOK, 0, 1)},
    {CALL(readlink, FILE_LOOK, 0, 1)},
    {CALL(unlink, FILE_LOOK, 0, 1)},
    {CALL(rmdir, FILE_LOOK, 0, 1)},
    {CALL(getdents, FILE_LIST, 1, 0)},
    {CALL(creat, FILE_WRITE, 0, 1)},
    {CALL(mkdir, FILE_WRITE, 0, 1)},
    {CALL(rename, FILE_READ, 0, 1)},
    {CALL(rename, FILE_WRITE, 0, 2)},
    {CALL(link, FILE_UNKNOWN, 0, 0)},
    {CALL(symlink, FILE_UNKNOWN, 0, 0)},
    {CALL(mknod, FILE_UNKNOWN, 0, 0)},
#endif
};

#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define IF(test, value, else_skip) BPF_JUMP(BPF_JMP | (test) | BPF_K, (__u32)(value), 0, else_skip)
#define ALLOW BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
#define NOTIFY BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)
#define NOTIFY_UNLESS(name, argument, test, value) \
    IF(BPF_JEQ, SYS_##name, 4), LOAD(args[argument]), IF(test, value, 1), ALLOW, NOTIFY

/* Stops every call of a program for another CPU, and passes the calls about a file that is already open. */
static const struct sock_filter FILTER_START[] = {
    LOAD(arch),
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, NATIVE_ARCHITECTURE, 1, 0),
    NOTIFY,
    LOAD(nr),
    NOTIFY_UNLESS(newfstatat, 3, BPF_JSET, AT_EMPTY_PATH),
    NOTIFY_UNLESS(statx, 2, BPF_JSET, AT_EMPTY_PATH),
    NOTIFY_UNLESS(readlinkat, 0, BPF_JEQ, SHIM_UNOBSERVED_DESCRIPTOR),
};

/* Returns the listener, or -1. */
static int install_filter(void)
{
    struct sock_filter code[COUNT(FILTER_START) + 2 * COUNT(CALLS) + 1];
    struct sock_filter *next = mempcpy(code, FILTER_START, sizeof FILTER_START);
    for (size_t i = 0; i < COUNT(CALLS); i++) {
        *next++ = (struct sock_filter)IF(BPF_JEQ, CALLS[i].number, 1);
        *next++ = (struct sock_filter)NOTIFY;
    }
    *next = (struct sock_filter)ALLOW;
    struct sock_fprog filter = {COUNT(code), code};
    /* TSYNC_ESRCH has no effect here, except that kernels before 5.7 refuse it. Some of those have listeners
     * but cannot let a call go on. */
    unsigned flags = SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_TSYNC_ESRCH;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    /* From 5.19 on, a signal need not interrupt a call that the shim is looking at. */
    long listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                            flags | SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, &filter);
    return (int)(listener >= 0 ? listener : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter));
}

void file_observer_open(FileObserver *observer)
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, observer->channel) != 0)
        die("a socket");
}

typedef union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
} DescriptorMessage;

void file_observer_start_in_child(const FileObserver *observer)
{
    int listener = install_filter();
    if (listener < 0)
        return;
    DescriptorMessage control = {.bytes = ""};
    control.header.cmsg_len = CMSG_LEN(sizeof listener);
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&control.header), &listener, sizeof listener);
    struct msghdr message = {.msg_iov = &(struct iovec){"", 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    if (sendmsg(observer->channel[1], &message, 0) < 0)
        die("a socket");
    close(listener);
}

void file_observer_listen(FileObserver *observer)
{
    close(observer->channel[1]);
    DescriptorMessage control;
    struct msghdr message = {.msg_iov = &(struct iovec){&(char){0}, 1},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    observer->listener = -1;
    if (recvmsg(observer->channel[0], &message, MSG_CMSG_CLOEXEC) > 0 && CMSG_FIRSTHDR(&message)) {
        memcpy(&observer->listener, CMSG_DATA(&control.header), sizeof observer->listener);
        /* The shim and the compiler take turns on one CPU, which is much cheaper than waking another. */
        ioctl(observer->listener, SECCOMP_IOCTL_NOTIF_SET_FLAGS, SECCOMP_USER_NOTIF_FD_SYNC_WAKE_UP);
    } else {
        observer->handle(observer->context, 0, FILE_UNKNOWN, NULL);
    }
    close(observer->channel[0]);
}

/* Reads a page at a time, because the page after the text may not exist. */
static bool read_text(pid_t process, __u64 address, char text[PATH_MAX])
{
    for (size_t done = 0, length; done < PATH_MAX; done += length) {
        length = SMALLEST_PAGE - (address + done) % SMALLEST_PAGE;
        length = length < PATH_MAX - done ? length : PATH_MAX - done;
        struct iovec there = {(void *)(address + done), length}; // NOLINT(performance-no-int-to-ptr)
        if (process_vm_readv(process, &(struct iovec){text + done, length}, 1, &there, 1, 0) < 0)
            return false;
        if (memchr(text + done, '\0', length))
            return true;
    }
    return false;
}

/* Makes a relative path absolute. `folder` is one of the process's descriptors, or AT_FDCWD. */
static bool prepend_folder(pid_t process, int folder, char path[PATH_MAX])
{
    char link[64], full[2 * PATH_MAX];
    snprintf(link, sizeof link, folder == AT_FDCWD ? "/proc/%d/cwd" : "/proc/%d/fd/%d", process, folder);
    ssize_t length = readlink(link, full, PATH_MAX);
    return length > 0 && *full == '/' && snprintf(full + length, PATH_MAX, *path ? "/%s" : "%s", path) >= 0 &&
           memccpy(path, full, '\0', PATH_MAX);
}

static FileUse use_of_open(int flags)
{
    if (flags & O_PATH)
        return FILE_LOOK;
    return (flags & O_ACCMODE) == O_RDONLY && !(flags & (O_CREAT | O_TRUNC)) ? FILE_READ : FILE_WRITE;
}

/* glibc tries nscd's socket, which a sandbox lacks. A socket with no path leads to an unknown program. */
static bool read_socket_path(pid_t process, __u64 address, char path[PATH_MAX])
{
    return read_text(process, address, path) && *path == AF_UNIX &&
           read_text(process, address + offsetof(struct sockaddr_un, sun_path), path) && *path;
}

static void report(FileObserver *observer, const SystemCall *call, const struct seccomp_notif *request)
{
    const __u64 *arguments = request->data.args;
    pid_t process = (pid_t)request->pid;
    int folder = call->folder ? (int)arguments[call->folder - 1] : AT_FDCWD;
    FileUse use = call->kind == CALL_OPEN ? use_of_open((int)arguments[call->path]) : call->use;
    char path[PATH_MAX];
    *path = '\0';
    bool known = use != FILE_UNKNOWN;
    if (call->path)
        known = (call->kind == CALL_CONNECT ? read_socket_path : read_text)(process,
                                                                            arguments[call->path - 1], path);
    if (known && *path != '/' && (folder != AT_FDCWD || observer->folder_changed))
        known = prepend_folder(process, folder, path);
    observer->folder_changed |= call->kind == CALL_CHDIR;
    observer->handle(observer->context, process, known ? use : FILE_UNKNOWN, known ? path : NULL);
}

void file_observer_serve(FileObserver *observer)
{
    struct seccomp_notif request = {0};
    /* This fails if a signal has interrupted the call. A call that starts again is reported again. */
    if (ioctl(observer->listener, SECCOMP_IOCTL_NOTIF_RECV, &request) != 0)
        return;
    if (request.data.arch != NATIVE_ARCHITECTURE)
        observer->handle(observer->context, (pid_t)request.pid, FILE_UNKNOWN, NULL);
    else
        for (const SystemCall *call = CALLS; call < CALLS + COUNT(CALLS); call++)
            if (call->number == request.data.nr)
                report(observer, call, &request);
    struct seccomp_notif_resp response = {.id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};
    ioctl(observer->listener, SECCOMP_IOCTL_NOTIF_SEND, &response);
}
