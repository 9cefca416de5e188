/* The file that the audit library counts in. Every process of a GPU step maps the same file, so a count
 * outlives a crash or _exit, and needs no lock. Heddle writes the file before the step, with one entry for
 * each of the cell's kernels. Spare entries follow, which the library gives to the other names that it meets,
 * since the step may compile kernels itself. The file never grows. */
#pragma once

#include <stdint.h>

/* The library finds the file beside itself, so that LD_AUDIT is the only variable that it needs. */
#define AUDIT_LIBRARY_NAME "heddle-launches.so"
#define COUNTS_FILE_NAME "heddle-launches.counts"

/* A step's `inputs` are copies, whose change times tell nothing. There a prebuilt file has this modification
 * time, which is early in 2000 and no date that a build would choose. */
#define PREBUILT_COPY_SECONDS 946700017

/* An index into `entries`. */
typedef uint32_t KernelId;
enum {
    KERNEL_UNKNOWN,  /* the library could not find out which kernel it was */
    KERNEL_OTHER,    /* a kernel that has no entry, and for which no spare one was left */
    KERNEL_PREBUILT, /* a kernel from a file that the cell's build did not write, whatever its name */
    KERNEL_FIRST_BUILT,
};

typedef struct {
    uint64_t name_hash;
    uint64_t launches; /* those that the driver accepted */
} CountsEntry;

typedef struct {
    int64_t build_start; /* in nanoseconds since 1970, or 0. A file that last changed before is prebuilt */
    uint64_t refused;    /* launches */
    uint32_t used;       /* not 0 after an allocation, a copy, or the launch of a graph */
    uint32_t incomplete; /* not 0 if launches may be missing from the counts */
    /* These describe the first refused launch. */
    uint32_t error;
    KernelId refused_kernel;
    char error_name[60];
    /* So many of the last entries are a hash table, in which a free one has the hash 0. */
    uint32_t spare_entries;
    CountsEntry entries[]; /* those from KERNEL_FIRST_BUILT to the spare ones are sorted by hash */
} CountsFile;

/* FNV-1a, of the mangled name. */
static inline uint64_t counts_hash_name(const char *name)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 0x100000001b3;
    return hash;
}
