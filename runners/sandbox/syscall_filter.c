#include "runners/sandbox/syscall_filter.h"

#include "matrix/model/error.h"

#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/socket.h>
#include <unistd.h>

/* The names cover every architecture, including the 32-bit ones. A call that is in no list gives ENOSYS, so
 * that a program falls back as it does on an older kernel. clone3 is left out on purpose: a filter cannot
 * read its flags. */
static const char *const ALLOWED[] = {
    /* Descriptors */
    "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek _llseek close "
    "close_range "
    "dup dup2 dup3 fcntl fcntl64 flock pipe pipe2 sendfile sendfile64 splice tee vmsplice copy_file_range "
    "fsync fdatasync sync syncfs sync_file_range sync_file_range2 arm_sync_file_range fallocate ftruncate "
    "ftruncate64 readahead fadvise64 fadvise64_64 arm_fadvise64_64 cachestat",
    /* Files */
    "open openat openat2 creat truncate truncate64 stat stat64 lstat lstat64 fstat fstat64 fstatat64 "
    "newfstatat "
    "statx statfs statfs64 fstatfs fstatfs64 access faccessat faccessat2 getdents getdents64 getcwd chdir "
    "fchdir mkdir mkdirat rmdir mknod mknodat link linkat symlink symlinkat readlink readlinkat unlink "
    "unlinkat "
    "rename renameat renameat2 name_to_handle_at",
    /* Their attributes */
    "umask chmod fchmod fchmodat fchmodat2 utime utimes futimesat utimensat utimensat_time64 getxattr "
    "lgetxattr fgetxattr getxattrat listxattr llistxattr flistxattr listxattrat removexattr lremovexattr "
    "fremovexattr removexattrat",
    /* Waiting */
    "select _newselect pselect6 pselect6_time64 poll ppoll ppoll_time64 epoll_create epoll_create1 epoll_ctl "
    "epoll_wait epoll_pwait epoll_pwait2 eventfd eventfd2 inotify_init inotify_init1 inotify_add_watch "
    "inotify_rm_watch io_setup io_destroy io_submit io_cancel io_getevents io_pgetevents "
    "io_pgetevents_time64 "
    "futex futex_time64 futex_wait futex_waitv futex_wake futex_requeue",
    /* Memory */
    "brk mmap mmap2 munmap mremap mprotect madvise msync mincore mlock mlock2 munlock mlockall munlockall "
    "mseal "
    "remap_file_pages memfd_create membarrier pkey_alloc pkey_free pkey_mprotect map_shadow_stack cacheflush",
    /* NUMA, for CUDA and MPI */
    "mbind get_mempolicy set_mempolicy set_mempolicy_home_node move_pages migrate_pages getcpu",
    /* Processes and threads */
    "fork vfork execve execveat exit exit_group wait4 waitid waitpid getpid getppid gettid getpgid getpgrp "
    "setpgid getsid setsid pidfd_open prctl arch_prctl set_tid_address set_robust_list get_robust_list rseq "
    "set_thread_area get_thread_area set_tls get_tls getrlimit ugetrlimit setrlimit prlimit64 getrusage "
    "times",
    /* Other processes of the step, for debuggers, sanitizers and MPI */
    "ptrace process_vm_readv process_vm_writev pidfd_getfd kcmp breakpoint",
    /* Scheduling */
    "sched_yield sched_getaffinity sched_setaffinity sched_getattr sched_setattr sched_getparam "
    "sched_setparam "
    "sched_getscheduler sched_setscheduler sched_get_priority_max sched_get_priority_min "
    "sched_rr_get_interval "
    "sched_rr_get_interval_time64 nice getpriority setpriority ioprio_get ioprio_set",
    /* Signals */
    "kill tkill tgkill pidfd_send_signal pause signal sigaction sigaltstack sigpending sigprocmask sigreturn "
    "sigsuspend rt_sigaction rt_sigpending rt_sigprocmask rt_sigqueueinfo rt_tgsigqueueinfo rt_sigreturn "
    "rt_sigsuspend rt_sigtimedwait rt_sigtimedwait_time64 signalfd signalfd4 restart_syscall",
    /* Time */
    "time gettimeofday clock_gettime clock_gettime64 clock_getres clock_getres_time64 nanosleep "
    "clock_nanosleep "
    "clock_nanosleep_time64 alarm getitimer setitimer timer_create timer_delete timer_getoverrun "
    "timer_gettime "
    "timer_gettime64 timer_settime timer_settime64 timerfd_create timerfd_gettime timerfd_gettime64 "
    "timerfd_settime timerfd_settime64",
    /* Users */
    "getuid getuid32 geteuid geteuid32 getresuid getresuid32 getgid getgid32 getegid getegid32 getresgid "
    "getresgid32 getgroups getgroups32 capget",
    /* Sockets that are open */
    "bind listen accept accept4 connect shutdown getsockname getpeername getsockopt setsockopt send sendto "
    "sendmsg sendmmsg recv recvfrom recvmsg recvmmsg recvmmsg_time64",
    /* System V and POSIX IPC */
    "ipc shmget shmat shmdt shmctl semget semop semtimedop semtimedop_time64 semctl msgget msgsnd msgrcv "
    "msgctl "
    "mq_open mq_unlink mq_notify mq_getsetattr mq_timedsend mq_timedsend_time64 mq_timedreceive "
    "mq_timedreceive_time64",
    /* The machine */
    "uname sysinfo getrandom",
    /* Sandboxes inside the step's own, such as the shim's */
    "mount umount umount2 pivot_root chroot sethostname setdomainname seccomp landlock_create_ruleset "
    "landlock_add_rule landlock_restrict_self",
};

/* These are allowed too. But a sandbox has only one user, so they would fail for a package manager, which
 * takes itself for root. For it they succeed and do nothing. */
static const char OF_ROOT[] =
    "chown chown32 lchown lchown32 fchown fchown32 fchownat setxattr lsetxattr fsetxattr setxattrat setuid "
    "setuid32 setreuid setreuid32 setresuid setresuid32 setfsuid setfsuid32 setgid setgid32 setregid "
    "setregid32 setresgid setresgid32 setfsgid setfsgid32 setgroups setgroups32 capset";

/* These give EPERM, as they do in a container, since "not implemented" would mislead. */
static const char FORBIDDEN[] =
    "bpf perf_event_open userfaultfd add_key keyctl request_key setns open_by_handle_at fanotify_init syslog "
    "modify_ldt iopl ioperm init_module finit_module delete_module kexec_load kexec_file_load reboot swapon "
    "swapoff acct quotactl quotactl_fd vhangup settimeofday clock_settime clock_settime64 adjtimex "
    "clock_adjtime clock_adjtime64";

/* A network namespace would expose the kernel's firewall code to a step. A cgroup namespace would expose the
 * step's limits. */
static const guint32 FORBIDDEN_NAMESPACES[] = {CLONE_NEWNET, CLONE_NEWCGROUP};
/* Both can type into a terminal. */
static const guint32 FORBIDDEN_IOCTLS[] = {TIOCSTI, TIOCLINUX};
static const guint32 SOCKET_FAMILIES[] = {AF_UNIX, AF_INET, AF_INET6, AF_NETLINK};
/* Debuggers and sanitizers turn address randomization off. */
#define PERSONALITY_FLAGS (PER_LINUX32 | UNAME26 | ADDR_NO_RANDOMIZE | ADDR_COMPAT_LAYOUT)
#define PERSONALITY_QUERY G_MAXUINT32

typedef struct {
    scmp_filter_ctx context;
    int status; /* the first error of libseccomp, as a negative errno */
} SeccompRules;

static void check(SeccompRules *rules, int status)
{
    rules->status = rules->status ? rules->status : status;
}

static void add_calls(SeccompRules *rules, guint32 action, const char *names)
{
    g_auto(GStrv) each = g_strsplit(names, " ", 0);
    for (GStrv name = each; *name; name++) {
        /* An older libseccomp does not know the newest calls. */
        int call = seccomp_syscall_resolve_name(*name);
        if (call != __NR_SCMP_ERROR)
            check(rules, seccomp_rule_add(rules->context, action, call, 0));
    }
}

/* The mask has 32 bits because the kernel ignores the upper half of these arguments. */
static void add_masked(SeccompRules *rules, guint32 action, int call, guint argument, guint32 mask,
                       guint32 value)
{
    check(rules, seccomp_rule_add(rules->context, action, call, 1,
                                  SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value)));
}

/* One action for some values of an argument, and another for all other values. */
typedef struct {
    int call;
    guint argument;
    const guint32 *values;
    gsize count;
    guint32 action, otherwise;
} ArgumentRule;

/* libseccomp cannot say "none of these values". So this splits all values that start with `prefix` by their
 * next bit, until each part either is one of the rule's values or holds none of them. */
static void add_argument_rule(SeccompRules *rules, const ArgumentRule *rule, guint32 mask, guint32 prefix)
{
    gboolean holds_value = FALSE;
    for (gsize i = 0; i < rule->count; i++)
        holds_value |= (rule->values[i] & mask) == prefix;
    if (!holds_value || mask == G_MAXUINT32) {
        add_masked(rules, holds_value ? rule->action : rule->otherwise, rule->call, rule->argument, mask,
                   prefix);
        return;
    }
    guint32 next_bit = ~mask ^ (~mask >> 1);
    add_argument_rule(rules, rule, mask | next_bit, prefix);
    add_argument_rule(rules, rule, mask | next_bit, prefix | next_bit);
}

static void add_namespaces(SeccompRules *rules, int call)
{
    guint32 all = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(FORBIDDEN_NAMESPACES); i++) {
        add_masked(rules, SCMP_ACT_ERRNO(EPERM), call, 0, FORBIDDEN_NAMESPACES[i], FORBIDDEN_NAMESPACES[i]);
        all |= FORBIDDEN_NAMESPACES[i];
    }
    add_masked(rules, SCMP_ACT_ALLOW, call, 0, all, 0);
}

static SeccompRules make_rules(guint32 architecture, gboolean as_root)
{
    SeccompRules rules = {seccomp_init(SCMP_ACT_ERRNO(ENOSYS)), 0};
    check(&rules, seccomp_attr_set(rules.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
    /* A binary tree in place of a list. The kernel runs the filter for every call number when it loads it. */
    check(&rules, seccomp_attr_set(rules.context, SCMP_FLTATR_CTL_OPTIMIZE, 2));
    check(&rules, seccomp_arch_remove(rules.context, SCMP_ARCH_NATIVE));
    check(&rules, seccomp_arch_add(rules.context, architecture));

    for (gsize i = 0; i < G_N_ELEMENTS(ALLOWED); i++)
        add_calls(&rules, SCMP_ACT_ALLOW, ALLOWED[i]);
    add_calls(&rules, as_root ? SCMP_ACT_ERRNO(0) : SCMP_ACT_ALLOW, OF_ROOT);
    add_calls(&rules, SCMP_ACT_ERRNO(EPERM), FORBIDDEN);
    add_namespaces(&rules, SCMP_SYS(clone));
    add_namespaces(&rules, SCMP_SYS(unshare));
    add_masked(&rules, SCMP_ACT_ALLOW, SCMP_SYS(personality), 0, ~(guint32)PERSONALITY_FLAGS, 0);
    add_masked(&rules, SCMP_ACT_ALLOW, SCMP_SYS(personality), 0, G_MAXUINT32, PERSONALITY_QUERY);
    add_argument_rule(&rules,
                      &(ArgumentRule){SCMP_SYS(ioctl), 1, FORBIDDEN_IOCTLS, G_N_ELEMENTS(FORBIDDEN_IOCTLS),
                                      SCMP_ACT_ERRNO(EPERM), SCMP_ACT_ALLOW},
                      0, 0);
    return rules;
}

static void add_sockets(SeccompRules *rules, int call)
{
    add_argument_rule(rules,
                      &(ArgumentRule){call, 0, SOCKET_FAMILIES, G_N_ELEMENTS(SOCKET_FAMILIES), SCMP_ACT_ALLOW,
                                      SCMP_ACT_ERRNO(EAFNOSUPPORT)},
                      0, 0);
}

/* 32-bit programs can open no socket: on x86 they pass the socket's family in memory, which a filter cannot
 * read. */
static void add_32_bit(SeccompRules *rules, guint32 architecture, gboolean as_root)
{
    SeccompRules narrow = make_rules(architecture, as_root);
    check(rules, narrow.status);
    int status = seccomp_merge(rules->context, narrow.context);
    if (status != 0)
        seccomp_release(narrow.context);
    check(rules, status);
}

static GBytes *export_program(const SeccompRules *rules, GError **error)
{
    int file = memfd_create("seccomp", MFD_CLOEXEC);
    int status = file < 0 ? -errno : rules->status ? rules->status : seccomp_export_bpf(rules->context, file);
    g_autoptr(GMappedFile) program = status == 0 ? g_mapped_file_new_from_fd(file, FALSE, error) : NULL;
    if (status != 0)
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "libseccomp cannot make the sandbox's filter: %s",
                    g_strerror(-status));
    if (file >= 0)
        close(file);
    return program ? g_mapped_file_get_bytes(program) : NULL;
}

GBytes *syscall_filter_compile(guint32 architecture, gboolean as_root, GError **error)
{
    SeccompRules rules = make_rules(architecture, as_root);
    add_sockets(&rules, SCMP_SYS(socket));
    add_sockets(&rules, SCMP_SYS(socketpair));
    if (architecture == SCMP_ARCH_X86_64)
        add_32_bit(&rules, SCMP_ARCH_X86, as_root);
    if (architecture == SCMP_ARCH_AARCH64)
        add_32_bit(&rules, SCMP_ARCH_ARM, as_root);
    GBytes *program = export_program(&rules, error);
    seccomp_release(rules.context);
    return program;
}

/* Kept until the process ends. */
static GBytes *native_program(gboolean as_root, GError **error)
{
    static GMutex mutex;
    static GBytes *usual, *for_root;
    GBytes **program = as_root ? &for_root : &usual;
    g_mutex_lock(&mutex);
    if (!*program)
        *program = syscall_filter_compile(seccomp_arch_native(), as_root, error);
    GBytes *compiled = *program;
    g_mutex_unlock(&mutex);
    return compiled;
}

void syscall_filter_preload(void)
{
    native_program(FALSE, NULL);
}

int syscall_filter_open(gboolean as_root, GError **error)
{
    GBytes *program = native_program(as_root, error);
    if (!program)
        return -1;
    gsize size = 0;
    const void *data = g_bytes_get_data(program, &size);
    int file = memfd_create("seccomp", MFD_CLOEXEC);
    if (file >= 0 && pwrite(file, data, size, 0) == (ssize_t)size)
        return file;
    heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "cannot write the sandbox's filter: %s", g_strerror(errno));
    if (file >= 0)
        close(file);
    return -1;
}
