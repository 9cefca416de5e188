/* Reads fat binaries, in which nvcc and clang pack the images of one source or of one device link. */
#pragma once

#include "runners/device_code/scan.h"

#define FAT_BINARY_MAGIC "\x50\xed\x55\xba"

/* Reads fat binaries that follow one another, with any zeroes between them, as in a linked program. */
void fat_binaries_read(Scan *scan, Span bytes);
