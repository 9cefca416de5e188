/* Unpacks the members of a static library, a zip or tar archive, or a compressed file, in memory. */
#pragma once

#include "runners/device_code/scan.h"

/* Whether a file that begins with these bytes is of one of those kinds. */
gboolean archive_members_is_recognised(Span start);

typedef struct {
    /* Is given the first 64 KiB of a member. The rest is unpacked only if this returns TRUE. */
    gboolean (*wants)(Span start);
    void (*read)(Scan *scan, Span member);
} MemberReader;

void archive_members_read(Scan *scan, Span archive, const MemberReader *reader);
