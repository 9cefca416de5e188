/* The records that the shim writes and the job reads. A record describes one call of a compiler. It is the
 * output of `nvcc --dryrun` if the compiler is nvcc, then lines that each start with one of these words. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The record_hash of a source in hexadecimal, and its absolute path. */
#define RECORD_SOURCE "source"
/* A host compiler that is not the cell's, or any clang that compiles CUDA: its family, version, CPU and
 * command. */
#define RECORD_HOST "host"
/* The version of an nvcc that ran without the shim, and that started this host compiler. For clang, the
 * release of the toolkit that it used, then RECORD_OWN_TOOLKIT if it took that from the cell's folder. */
#define RECORD_TOOLKIT "toolkit"
#define RECORD_OWN_TOOLKIT "own"
/* Device code that clang makes: "sm_80" for machine code or "compute_80" for PTX, and the source's path. */
#define RECORD_CLANG_PASS "clang"
/* The path of a CUDA library that the call links, and that is not the cell's toolkit's. */
#define RECORD_LIBRARY "library"
/* The file that -o names, and each object file among the inputs, as the call spells them. */
#define RECORD_OUTPUT "output"
#define RECORD_OBJECT "object"
/* A line that a failed call printed. */
#define RECORD_PRINTED "printed"
/* "build", "configure" or "test". */
#define RECORD_PURPOSE "purpose"
/* The last line: the exit status, the peak memory in KiB, the CPU time in ms, 1 if it ran isolated, and the
 * working directory. */
#define RECORD_END "done"

/* Between records: "hit", "miss" or "uncacheable", and the working directory. */
#define RECORD_CACHE "cache"
/* Between records: the architecture of a device link, nvcc's id of a module that was given to it, and the
 * working directory. RECORD_ANY_MODULE stands for modules that are not known. */
#define RECORD_DEVICE_LINK "linked"
#define RECORD_ANY_MODULE "*"

/* FNV-1a. It tells the copy of a file from another file of that name. */
static inline uint64_t record_hash(const char *data, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ (unsigned char)data[i]) * 0x100000001b3;
    return hash;
}
