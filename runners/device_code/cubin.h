/* Reads a cubin: an ELF file of machine code for one GPU architecture. */
#pragma once

#include "runners/device_code/elf_file.h"

/* Adds the cubin's image and returns it, or else makes the code unreadable and returns NULL. */
DeviceImage *cubin_read(Scan *scan, const ElfFile *file);
