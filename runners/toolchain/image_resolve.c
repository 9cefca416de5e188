#include "runners/toolchain/image_resolve.h"

void image_resolve(const ImageQuery *query G_GNUC_UNUSED, Image *image)
{
    image->problem = g_strdup_printf("This Heddle cannot pull %s", image->reference);
}
