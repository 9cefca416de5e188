/* The state that the readers in this folder share while they read one file. */
#pragma once

#include "runners/device_code/device_code_reader.h"

typedef struct {
    const guint8 *data;
    gsize size;
} Span;

/* A small file can unpack to a huge one, or point many times at the same bytes. So the readers count their
 * work and their results against limits. */
typedef struct {
    DeviceCode *code;
    guint64 work_left;    /* bytes to unpack or to read */
    guint64 results_left; /* bytes of images and symbols to keep */
    int archive_depth;
} Scan;

Scan scan_begin(DeviceCode *code);
/* Past a limit, these make the code unreadable and return FALSE. */
gboolean scan_count_work(Scan *scan, guint64 bytes);
gboolean scan_count_result(Scan *scan, guint64 bytes);
gboolean scan_check_part_size(Scan *scan, guint64 bytes);

/* Returns FALSE if the part is not wholly inside. */
gboolean span_slice(Span whole, guint64 offset, guint64 size, Span *part);
/* `offset` must be at most the span's size. */
Span span_from(Span span, gsize offset);
gboolean span_starts_with(Span span, const char *prefix);
/* The little-endian number of `width` bytes, or 0 if it is not wholly inside. */
guint64 span_number(Span span, gsize offset, gsize width);
