#include "matrix/gpu/occupancy.h"

#define WARP_SIZE 32
#define KIB 1024
/* The registers are divided evenly among the partitions of a multiprocessor, and a warp lives in one. */
#define REGISTERS (64 * KIB)
#define PARTITIONS(sm) ((sm) == 60 ? 2 : 4)
#define REGISTER_UNIT 256
/* From sm_80 on, the driver takes some shared memory in each block, and allocates in smaller units. */
#define FIRST_SM_THAT_RESERVES 80
#define RESERVED_SHARED KIB
#define SHARED_UNIT 128
#define OLD_SHARED_UNIT 256

typedef struct {
    int sm, warps, blocks, shared_kib;
} Multiprocessor;

static const Multiprocessor MULTIPROCESSORS[] = {
    {35, 64, 16, 48},   {50, 64, 32, 64},   {52, 64, 32, 96},   {53, 64, 32, 64},   {60, 64, 32, 64},
    {61, 64, 32, 96},   {62, 64, 32, 64},   {70, 64, 32, 96},   {72, 64, 32, 96},   {75, 32, 16, 64},
    {80, 64, 32, 164},  {86, 48, 16, 100},  {87, 48, 16, 164},  {89, 48, 24, 100},  {90, 64, 32, 228},
    {100, 64, 32, 228}, {101, 48, 24, 228}, {103, 64, 32, 228}, {110, 48, 24, 228}, {120, 48, 24, 100},
    {121, 48, 24, 100},
};

static gint64 round_up(gint64 number, gint64 unit)
{
    return (number + unit - 1) / unit * unit;
}

static Occupancy fill(const Multiprocessor *limits, BlockResources block)
{
    gint64 warps = round_up(block.threads, WARP_SIZE) / WARP_SIZE;
    gint64 blocks = MIN(limits->blocks, limits->warps / warps);
    if (block.registers > 0) {
        gint64 per_warp = round_up(block.registers * WARP_SIZE, REGISTER_UNIT);
        int partitions = PARTITIONS(limits->sm);
        blocks = MIN(blocks, REGISTERS / partitions / per_warp * partitions / warps);
    }
    gint64 shared = limits->sm >= FIRST_SM_THAT_RESERVES
                        ? round_up(block.shared + RESERVED_SHARED, SHARED_UNIT)
                        : round_up(block.shared, OLD_SHARED_UNIT);
    if (shared > 0)
        blocks = MIN(blocks, (gint64)limits->shared_kib * KIB / shared);
    return (Occupancy){(int)(blocks * warps), limits->warps};
}

Occupancy occupancy_of(const char *sm, BlockResources block)
{
    /* The figures come from a project's files, so they may be anything. */
    if (block.threads <= 0 || block.registers < 0 || block.shared < 0 ||
        MAX(block.threads, MAX(block.registers, block.shared)) > G_MAXINT32)
        return (Occupancy){0};
    gint64 number = g_ascii_strtoll(sm, NULL, 10);
    for (gsize i = 0; i < G_N_ELEMENTS(MULTIPROCESSORS); i++)
        if (MULTIPROCESSORS[i].sm == number)
            return fill(&MULTIPROCESSORS[i], block);
    return (Occupancy){0};
}
