#include "matrix/gpu/card_conditions.h"

#include <stdlib.h>

#define LOAD_PERCENT 50
/* A desktop that redraws its windows uses a little of the card. */
#define MAX_IDLE_PERCENT 10
/* Boost clocks move in steps of almost 1%. */
#define MAX_CLOCK_DIFFERENCE 0.02
/* Less than any CUDA context takes. */
#define NEGLIGIBLE_BYTES ((gint64)64 << 20)

static int compare_sm_clocks(gconstpointer first, gconstpointer second)
{
    return ((const ObservedClocks *)first)->sm_mhz - ((const ObservedClocks *)second)->sm_mhz;
}

static int compare_memory_clocks(gconstpointer first, gconstpointer second)
{
    return ((const ObservedClocks *)first)->memory_mhz - ((const ObservedClocks *)second)->memory_mhz;
}

/* Sorts the list, which must not be empty. */
static ObservedClocks take_median(GArray *list)
{
    g_array_sort(list, compare_sm_clocks);
    ObservedClocks median = g_array_index(list, ObservedClocks, list->len / 2);
    g_array_sort(list, compare_memory_clocks);
    median.memory_mhz = g_array_index(list, ObservedClocks, list->len / 2).memory_mhz;
    return median;
}

ObservedClocks observed_clocks_of_process(const GArray *readings)
{
    ObservedClocks highest = {0};
    for (guint i = 0; i < readings->len; i++) {
        const CardReading *reading = &g_array_index(readings, CardReading, i);
        highest.sm_mhz = MAX(highest.sm_mhz, reading->sm_mhz);
        highest.memory_mhz = MAX(highest.memory_mhz, reading->memory_mhz);
    }
    g_autoptr(GArray) loaded = g_array_new(FALSE, FALSE, sizeof(ObservedClocks));
    for (guint i = 0; i < readings->len; i++) {
        const CardReading *reading = &g_array_index(readings, CardReading, i);
        /* The load is that of the last second or so, and the card may have gone idle since. */
        if (reading->percent >= LOAD_PERCENT && 2 * reading->sm_mhz >= highest.sm_mhz)
            g_array_append_vals(loaded, &(ObservedClocks){reading->sm_mhz, reading->memory_mhz, TRUE}, 1);
    }
    return loaded->len ? take_median(loaded) : highest;
}

ObservedClocks observed_clocks_of_side(const GArray *processes)
{
    g_autoptr(GArray) known = g_array_new(FALSE, FALSE, sizeof(ObservedClocks));
    for (guint i = 0; i < processes->len; i++)
        if (g_array_index(processes, ObservedClocks, i).sm_mhz)
            g_array_append_val(known, g_array_index(processes, ObservedClocks, i));
    return known->len ? take_median(known) : (ObservedClocks){0};
}

/* Then the side's kernels ran between two readings, at a clock that nobody saw. */
static gboolean reads_as_idle(const ObservedClocks *side, const ObservedClocks *other)
{
    return !side->under_load && 2 * side->sm_mhz < other->sm_mhz;
}

static char *explain_clock(const char *clock, int base, int head)
{
    return base && head && abs(base - head) > MAX_CLOCK_DIFFERENCE * MAX(base, head)
               ? g_strdup_printf("the %s clock was %d MHz for the base and %d MHz for the head", clock, base,
                                 head)
               : NULL;
}

char *observed_clocks_explain_difference(const ObservedClocks *base, const ObservedClocks *head)
{
    if (reads_as_idle(base, head) || reads_as_idle(head, base))
        return NULL;
    char *reason = explain_clock("SM", base->sm_mhz, head->sm_mhz);
    return reason ? reason : explain_clock("memory", base->memory_mhz, head->memory_mhz);
}

char *card_reading_explain_memory(const CardReading *before, const CardReading *after)
{
    gint64 change = after->used_memory - before->used_memory;
    if (ABS(change) <= NEGLIGIBLE_BYTES)
        return NULL;
    g_autofree char *size = g_format_size_full(ABS(change), G_FORMAT_SIZE_IEC_UNITS);
    return g_strdup_printf("another program %s %s of the card's memory", change > 0 ? "took" : "freed", size);
}

char *card_reading_explain_load(const CardReading *reading)
{
    return reading->percent > MAX_IDLE_PERCENT
               ? g_strdup_printf("another program kept the card %d%% busy", reading->percent)
               : NULL;
}
