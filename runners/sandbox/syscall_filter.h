/* The seccomp filter of every step: a list of the system calls that it may make. A refused call returns an
 * error, and never kills. docs/sandbox.md lists what is refused. */
#pragma once

#include <glib.h>

/* The BPF program for a machine of this architecture, which is one of libseccomp's SCMP_ARCH_ values.
 * With `as_root`, calls that change an owner or the user succeed and do nothing. */
GBytes *syscall_filter_compile(guint32 architecture, gboolean as_root, GError **error);

/* Compiles this machine's program now, so that processes that are forked later need not. */
void syscall_filter_preload(void);
/* A new descriptor from which bubblewrap can read this machine's program, or -1. The caller closes it. */
int syscall_filter_open(gboolean as_root, GError **error);
