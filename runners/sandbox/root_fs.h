/* Describes the root file system that a step sees: what the sandbox mounts, where programs and headers are,
 * and which files change when something is installed. Each list ends in NULL. */
#pragma once

#include <glib.h>

typedef struct {
    /* For an image, the folder with its files and its own variables. Both are NULL for the machine's system.
     */
    const char *folder;
    char *const *environment;
    gboolean writable; /* for an image's setup: commands may change the folder, and run as user 0 */
    /* These three are NULL for an image, which is shown whole. */
    const char *system; /* the folder with the system's programs and libraries, shown read-only */
    const char *masked; /* a folder in `system` that is shown only in the parts that `files` names */
    const char *const *top_folders;    /* links into `system` on most machines, and folders on the rest */
    const char *const *files;          /* further files and folders of the machine, shown if they exist */
    const char *const *network_files;  /* the same, for a step that has a network */
    const char *path;                  /* the end of a step's PATH */
    const char *const *header_folders; /* where every compiler looks for headers */
    /* Each of these changes when something is installed or removed. The lock file does not cover them. Like
     * the next, it is NULL for an image, which never changes. */
    const char *const *install_markers;
    /* A glob, with braces, for where pip installs. A package's folder of metadata has its version in its
     * name. */
    const char *python_packages;
} RootFs;

/* The machine's own system. */
extern const RootFs HOST_ROOT_FS;

/* The root of an unpacked image. It borrows both arguments. */
RootFs root_fs_of_image(const char *folder, char *const *environment);
/* Whether scripts get this "NAME=VALUE" of an image. They get none that a shell refuses, and none that
 * changes how bash runs them: BASH_ENV could end a script early, hide its failure, or put another compiler
 * first. */
gboolean root_fs_passes_variable(const char *variable);

/* An image's links are meant for its own root, and would lead to the machine's files if they were followed
 * from outside. These three follow them as a step does. They return NULL if there is no such file. The caller
 * frees the result. */
/* realpath, for a path as steps name it. */
char *root_fs_resolve(const RootFs *root, const char *path);
/* Where the machine has the file that steps name by this path. */
char *root_fs_locate(const RootFs *root, const char *path);
/* realpath, for a path of the machine that may lie in the image's folder. */
char *root_fs_resolve_outside(const RootFs *root, const char *path);
