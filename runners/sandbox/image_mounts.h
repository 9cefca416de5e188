/* Puts an image beneath a sandbox's other mounts.
 *
 * An image is read-only, and may lack a mount point or have a link in its place, as nvidia/cuda has for
 * /usr/local/cuda. The folder that should hold that mount point is then split: it is made anew in memory, and
 * its entries are mounted one by one. So bubblewrap never follows a link of the image, which could lead it to
 * the machine's own files. */
#pragma once

#include "runners/sandbox/mounts.h"
#include "runners/sandbox/root_fs.h"

/* The Mounts that show the image wherever `others` do not. A writable image is one mount, in which bubblewrap
 * makes the mount points; that fails if a link is in the way of one. */
GPtrArray *image_mounts_new(const RootFs *root, const GPtrArray *others, GError **error);
