/* Reads PTX, as far as its target and the names of its functions. */
#pragma once

#include "runners/device_code/scan.h"

/* Whether the text begins as PTX must, after any comments. */
gboolean ptx_is_recognised(Span text);
/* Adds the image and returns it, or else makes the code unreadable and returns NULL. A NUL ends the text. */
DeviceImage *ptx_read(Scan *scan, Span text);
