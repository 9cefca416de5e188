/* Runs skopeo, umoci or the setup worker to its end, watches its progress, and tells the kinds of its
 * failures apart. */
#pragma once

#include <glib.h>

typedef enum {
    TOOL_FAILED, /* for a reason that is none of these */
    TOOL_UNKNOWN_IMAGE,
    TOOL_REFUSED,
    TOOL_WRONG_DIGEST,
    TOOL_UNREACHABLE, /* the registry is down, busy or out of reach */
    TOOL_DISK_FULL,
} ToolFailure;

typedef struct {
    const char *const *arguments;
    const char *const *environment;
    const char *private_text; /* what the program reads from TOOL_PRIVATE_FILE, or NULL */
    gboolean echo;            /* what it prints on standard error is passed on */
    /* NULL, or a function to call ten times a second. If it fails, the program is killed. */
    gboolean (*watch)(GPid child, gpointer context, GError **error);
    gpointer context;
    ToolFailure failure; /* set if the program fails */
} ImageTool;

#define TOOL_PRIVATE_FILE "/dev/fd/3"
/* The message for TOOL_DISK_FULL, which takes what the program said. */
#define DISK_FULL_FORMAT "the disk is full (%s); make room, or set images.folder in config.yml"

/* Returns the program's output. If it fails, the error is the last line that it printed. The program is
 * killed if this process dies. */
GBytes *image_tool_run(ImageTool *tool, GError **error);

/* The first of skopeo and umoci that is not on PATH, or NULL. */
const char *image_tools_find_missing(void);
