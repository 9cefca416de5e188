/* The CPUs that cells are built for, and what each source of toolchains calls them. */
#pragma once

#include <glib.h>

typedef struct {
    const char *cpu;        /* the value of the cpu axis */
    const char *macro;      /* what a compiler for it defines */
    const char *triple;     /* Debian's */
    const char *conda;      /* conda's subdir */
    const char *nvidia;     /* the platform in NVIDIA's manifests */
    const char *targets[3]; /* its folders under a toolkit's targets/, the usual one first */
} Platform;

const Platform *platform_native(void);
/* The platform that needs a cross compiler on this machine. */
const Platform *platform_other(void);
/* NULL for an unknown CPU. */
const Platform *platform_find(const char *cpu);
