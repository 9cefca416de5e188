/* Describes the root file system that a step sees: what the sandbox mounts, where programs and headers are,
 * and which files change when something is installed. Each list ends in NULL. */
#pragma once

typedef struct {
    const char *system; /* the folder with the system's programs and libraries, shown read-only */
    const char *masked; /* a folder in `system` that is shown only in the parts that `files` names */
    const char *const *top_folders;    /* links into `system` on most machines, and folders on the rest */
    const char *const *files;          /* further files and folders, shown if they exist */
    const char *const *network_files;  /* the same, for a step that has a network */
    const char *path;                  /* the end of a step's PATH */
    const char *const *header_folders; /* where every compiler looks for headers */
    /* Each of these changes when something is installed or removed. The lock file does not cover them. */
    const char *const *install_markers;
    /* A glob, with braces, for where pip installs. A package's folder of metadata has its version in its
     * name. */
    const char *python_packages;
} RootFs;

/* The machine's own system. */
extern const RootFs HOST_ROOT_FS;
