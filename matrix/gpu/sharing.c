#include "matrix/gpu/sharing.h"

#include "matrix/gpu/compat.h"

/* gnome-remote-desktop-daemon holds up to about half of this. */
#define MAX_RESIDENT_BYTES ((gint64)1 << 30)
/* All resident processes together may hold a quarter of the card's memory. */
#define MAX_RESIDENT_SHARE 4
#define MIN_RESIDENT_SECONDS 30
/* A window that is redrawn uses a little of the card. */
#define MAX_DRAWING_PERCENT 10
/* A job that loads its data uses the CPU before it uses the card. */
#define MAX_IDLE_CPU_PERCENT 25
/* Less than any CUDA context takes. */
#define NEGLIGIBLE_BYTES ((gint64)64 << 20)

/* Unknown memory or GPU use makes a process count as a job, and so does an unknown age. For a process with
 * a window, only unknown memory does. */
static gboolean is_resident(const GpuProcess *process)
{
    if (process->memory == GPU_PROCESS_UNKNOWN || process->memory > MAX_RESIDENT_BYTES)
        return FALSE;
    if (process->draws)
        return process->gpu_percent <= MAX_DRAWING_PERCENT &&
               (process->age == GPU_PROCESS_UNKNOWN || process->age >= MIN_RESIDENT_SECONDS);
    return process->gpu_percent == 0 && process->cpu_percent <= MAX_IDLE_CPU_PERCENT &&
           process->age >= MIN_RESIDENT_SECONDS;
}

/* The memory of all processes on the card, or GPU_PROCESS_UNKNOWN if the memory of any process is unknown. */
static gint64 memory_held(const Card *card)
{
    gint64 total = 0;
    for (guint i = 0; i < card->process_count; i++) {
        if (card->processes[i].memory == GPU_PROCESS_UNKNOWN)
            return GPU_PROCESS_UNKNOWN;
        total += card->processes[i].memory;
    }
    return total;
}

static const GpuProcess *find_largest(const Card *card, gboolean residents_too)
{
    const GpuProcess *largest = NULL;
    for (guint i = 0; i < card->process_count; i++) {
        const GpuProcess *process = &card->processes[i];
        if ((residents_too || !is_resident(process)) && (!largest || process->memory > largest->memory))
            largest = process;
    }
    return largest;
}

const GpuProcess *sharing_find_blocker(const Card *card)
{
    const GpuProcess *job = find_largest(card, FALSE);
    if (job)
        return job;
    gboolean crowded = memory_held(card) > card->memory / MAX_RESIDENT_SHARE;
    return card->exclusive || crowded ? find_largest(card, TRUE) : NULL;
}

char *sharing_name_process(const GpuProcess *process)
{
    return g_strdup_printf("%s (pid %d)", process->name ? process->name : "another program", process->pid);
}

gboolean sharing_explains_out_of_memory(const Card *before, const Card *after, gint64 asked)
{
    gint64 held_before = memory_held(before), held_after = memory_held(after);
    if (held_before == GPU_PROCESS_UNKNOWN || held_after == GPU_PROCESS_UNKNOWN ||
        held_after > held_before + NEGLIGIBLE_BYTES)
        return TRUE;
    /* Processes that did not grow count as part of the machine. They are to blame only if they left less
     * memory than the recipe asks for. */
    return !gpu_compat_has_memory(before->memory - held_before, asked);
}
