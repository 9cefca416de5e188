#include "runners/gpu/process_info.h"

#include "matrix/model/each.h"

#include <time.h>
#include <unistd.h>

#define CPU_SAMPLE_MS 200
/* The kernel cuts a process's name to this length. */
#define SHORT_NAME_LENGTH 15
#define MAX_NAME_LENGTH 64
/* Positions among the fields of /proc/PID/stat that follow the name. */
#define FIELD_USER_TICKS 11
#define FIELD_SYSTEM_TICKS 12
#define FIELD_START_TICKS 19

static char *read_entry(int pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : NULL;
}

/* Anyone who may read a waiting cell sees this name. So it holds no folder and no argument, even if the
 * program has written its arguments into its own name. */
static char *read_name(int pid)
{
    g_autofree char *name = read_entry(pid, "comm"), *command = read_entry(pid, "cmdline");
    if (!name || !command)
        return NULL;
    name[strcspn(name, " \n")] = '\0';
    command[strcspn(command, " \n")] = '\0';
    g_autofree char *program = g_path_get_basename(command);
    gboolean was_cut = strlen(name) == SHORT_NAME_LENGTH && g_str_has_prefix(program, name);
    char *shown = g_strndup(was_cut ? program : name, MAX_NAME_LENGTH);
    for (char *at = shown; *at; at++)
        if (!g_ascii_isgraph(*at))
            *at = '?';
    if (!*shown)
        g_clear_pointer(&shown, g_free);
    return shown;
}

typedef struct {
    gint64 used, start; /* clock ticks */
} ProcessTimes;

static gboolean read_times(int pid, ProcessTimes *times)
{
    g_autofree char *stat = read_entry(pid, "stat");
    const char *name_end = stat ? g_strrstr(stat, ") ") : NULL;
    g_auto(GStrv) fields = g_strsplit(name_end ? name_end + strlen(") ") : "", " ", 0);
    if (g_strv_length(fields) <= FIELD_START_TICKS)
        return FALSE;
    times->used = g_ascii_strtoll(fields[FIELD_USER_TICKS], NULL, 10) +
                  g_ascii_strtoll(fields[FIELD_SYSTEM_TICKS], NULL, 10);
    times->start = g_ascii_strtoll(fields[FIELD_START_TICKS], NULL, 10);
    return TRUE;
}

typedef struct {
    GpuProcess *process;
    gint64 used; /* clock ticks, at the first sample */
} CpuSample;

static void finish_samples(const GArray *samples, gint64 ticks_per_second)
{
    gint64 start = g_get_monotonic_time();
    g_usleep(CPU_SAMPLE_MS * G_TIME_SPAN_MILLISECOND);
    gint64 ticks = (g_get_monotonic_time() - start) * ticks_per_second / G_TIME_SPAN_SECOND;
    for (guint i = 0; i < samples->len; i++) {
        const CpuSample *sample = &g_array_index(samples, CpuSample, i);
        ProcessTimes times;
        if (read_times(sample->process->pid, &times))
            sample->process->cpu_percent = (int)(100 * (times.used - sample->used) / MAX(ticks, 1));
    }
}

void process_info_fill(GpuInventory *gpu_inventory)
{
    gint64 ticks_per_second = sysconf(_SC_CLK_TCK);
    struct timespec uptime;
    clock_gettime(CLOCK_BOOTTIME, &uptime);
    g_autoptr(GArray) samples = g_array_new(FALSE, FALSE, sizeof(CpuSample));
    EACH (Card, card, gpu_inventory->cards) {
        for (guint i = 0; i < card->process_count; i++) {
            GpuProcess *process = &card->processes[i];
            ProcessTimes times;
            if (!read_times(process->pid, &times))
                continue;
            process->name = read_name(process->pid);
            process->age = MAX(uptime.tv_sec - times.start / ticks_per_second, 0);
            if (!process->draws)
                g_array_append_val(samples, ((CpuSample){process, times.used}));
        }
    }
    if (samples->len > 0)
        finish_samples(samples, ticks_per_second);
}
