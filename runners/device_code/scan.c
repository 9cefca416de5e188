#include "runners/device_code/scan.h"

#define MAX_RESULT_BYTES (512 << 20)
/* About what a struct and its place in a list cost. */
#define RESULT_OVERHEAD_BYTES 100

Scan scan_begin(DeviceCode *code)
{
    return (Scan){.code = code, .work_left = DEVICE_CODE_MAX_TOTAL_BYTES, .results_left = MAX_RESULT_BYTES};
}

static gboolean spend(guint64 *left, guint64 bytes)
{
    gboolean enough = bytes < *left;
    *left = enough ? *left - bytes : 0;
    return enough;
}

gboolean scan_count_work(Scan *scan, guint64 bytes)
{
    return spend(&scan->work_left, bytes) ||
           device_code_set_unreadable(scan->code, "it unpacks to more than the limit of %d GiB",
                                      (int)(DEVICE_CODE_MAX_TOTAL_BYTES >> 30));
}

gboolean scan_count_result(Scan *scan, guint64 bytes)
{
    return spend(&scan->results_left, bytes + RESULT_OVERHEAD_BYTES) ||
           device_code_set_unreadable(scan->code, "its symbols pass the limit of %d MiB",
                                      MAX_RESULT_BYTES >> 20);
}

gboolean scan_check_part_size(Scan *scan, guint64 bytes)
{
    return bytes <= DEVICE_CODE_MAX_PART_BYTES ||
           device_code_set_unreadable(scan->code, "a part of it unpacks to more than the limit of %d GiB",
                                      (int)(DEVICE_CODE_MAX_PART_BYTES >> 30));
}

gboolean span_slice(Span whole, guint64 offset, guint64 size, Span *part)
{
    if (offset > whole.size || size > whole.size - offset)
        return FALSE;
    *part = (Span){whole.data + offset, size};
    return TRUE;
}

Span span_from(Span span, gsize offset)
{
    return (Span){span.data + offset, span.size - offset};
}

gboolean span_starts_with(Span span, const char *prefix)
{
    return span.size >= strlen(prefix) && memcmp(span.data, prefix, strlen(prefix)) == 0;
}

guint64 span_number(Span span, gsize offset, gsize width)
{
    Span bytes;
    guint64 number = 0;
    if (span_slice(span, offset, width, &bytes))
        memcpy(&number, bytes.data, width);
    return GUINT64_FROM_LE(number);
}
