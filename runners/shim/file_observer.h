/* Observes which files a program and all that it starts use. A seccomp filter stops each system call that
 * names a file until the shim has seen it. That needs no privilege and no namespace, and it holds for static
 * programs too. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef enum {
    FILE_LOOK = 1 << 0, /* asks whether the file is there and what it is, or removes it */
    FILE_READ = 1 << 1,
    FILE_LIST = 1 << 2,
    FILE_RUN = 1 << 3,
    FILE_WRITE = 1 << 4,
    FILE_UNKNOWN = 1 << 5, /* a call whose effect cannot be followed; it has no path */
} FileUse;

/* Called before the kernel acts on the call. A relative path is relative to the shim's own folder. */
typedef void FileUseHandler(void *context, pid_t process, FileUse use, const char *path);

typedef struct {
    FileUseHandler *handle;
    void *context;
    int channel[2];      /* takes the listener from the child to the shim */
    int listener;        /* readable when a call waits; -1 if the kernel refused the filter */
    bool folder_changed; /* some process has left the shim's folder */
} FileObserver;

/* Call these three in order: before the fork, in the child just before its exec, and in the parent. If the
 * kernel refuses the filter, the child runs as usual and the handler gets FILE_UNKNOWN. */
void file_observer_open(FileObserver *observer);
void file_observer_start_in_child(const FileObserver *observer);
void file_observer_listen(FileObserver *observer);

/* Reports one waiting call to the handler, and lets the call go on. */
void file_observer_serve(FileObserver *observer);
