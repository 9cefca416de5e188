#include "runners/device_code/cubin_attributes.h"

/* An attribute has a byte for the format, a byte for the name, and two for the value. */
#define HEADER_BYTES 4
#define FORMAT_SIZED 4 /* those two are the size of the value, which follows */

gboolean cubin_attribute_take(Span *list, CubinAttribute *attribute)
{
    if (list->size < HEADER_BYTES)
        return FALSE;
    gboolean sized = list->data[0] == FORMAT_SIZED;
    gsize offset = sized ? HEADER_BYTES : 2, size = sized ? span_number(*list, 2, 2) : 2;
    attribute->name = list->data[1];
    if (!span_slice(*list, offset, size, &attribute->value))
        return FALSE;
    *list = span_from(*list, offset + size);
    return TRUE;
}
