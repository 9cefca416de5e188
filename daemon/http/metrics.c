#include "daemon/http/metrics.h"

#include "daemon/http/reply.h"
#include "daemon/scheduler/disk_space.h"
#include "daemon/store/metrics.h"
#include "matrix/model/each.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

static const struct {
    const char *name;
    const char *help;
} PROJECT_GAUGES[] = {
    [METRIC_BUILDS] = {"heddle_builds", "Builds in each state."},
    [METRIC_CELLS] = {"heddle_cells", "Cells in each state."},
    [METRIC_REGRESSIONS] = {"heddle_regressions", "Regressions in each state, over all branches."},
    [METRIC_QUEUE_WAIT] = {"heddle_queue_wait_seconds", "How long the oldest queued build has waited."},
};

static void append_head(GString *text, const char *name, const char *help)
{
    g_string_append_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

/* A value below 0 is not known, and is left out. */
static void append_metric(GString *text, const char *name, const char *help, double value)
{
    if (value < 0)
        return;
    append_head(text, name, help);
    g_string_append_printf(text, "%s %.15g\n", name, value);
}

/* Names of projects and states need no escaping. */
static void append_sample(GString *text, const MetricSample *sample)
{
    g_string_append_printf(text, "%s{project=\"%s\"", PROJECT_GAUGES[sample->metric].name, sample->project);
    if (sample->state)
        g_string_append_printf(text, ",state=\"%s\"", sample->state);
    g_string_append_printf(text, "} %" G_GINT64_FORMAT "\n", sample->value);
}

static double resident_bytes(void)
{
    /* The first two numbers are the mapped and the resident size, in pages. */
    g_autofree char *statm = NULL;
    const char *resident =
        g_file_get_contents("/proc/self/statm", &statm, NULL, NULL) ? strchr(statm, ' ') : NULL;
    return resident ? g_ascii_strtod(resident, NULL) * getpagesize() : -1;
}

static int count_descriptors(void)
{
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    int count = -1; /* not counting the descriptor of this listing */
    while (descriptors && g_dir_read_name(descriptors))
        count++;
    return count;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / G_USEC_PER_SEC;
}

static void append_machine(GString *text, const ServerContext *shared)
{
    ConnectionCounts connections = connection_limiter_count(shared->limiter);
    struct mallinfo2 heap = mallinfo2();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    append_metric(text, "heddle_slots_busy", "Jobs that hold a slot, or a place in a pool.",
                  scheduler_count_jobs(shared->scheduler));
    append_metric(text, "heddle_disk_free_bytes", "Room on the disk of the home.",
                  (double)disk_space_free_bytes(shared->config));
    append_metric(text, "heddle_database_bytes", "The size of the database, logs included.",
                  (double)store_size(shared->store));
    append_metric(text, "heddle_heap_bytes", "The daemon's memory that is allocated.",
                  (double)(heap.uordblks + heap.hblkhd));
    append_metric(text, "heddle_database_heap_bytes",
                  "The part of that which SQLite holds, mostly as caches.", (double)store_heap_bytes());
    append_metric(text, "heddle_http_connections", "Open connections.", (double)connections.open);
    append_metric(text, "heddle_http_turned_away_total", "Connections that were too slow or too many.",
                  (double)connections.rejected);
    append_metric(text, "process_cpu_seconds_total", "The daemon's CPU time, without that of its jobs.",
                  seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime));
    append_metric(text, "process_resident_memory_bytes", "The daemon's memory.", resident_bytes());
    append_metric(text, "process_open_fds", "The daemon's file descriptors.", count_descriptors());
}

gboolean metrics_show(Request *request, GError **error)
{
    g_autoptr(GPtrArray) samples = store_list_metrics(request->store, request->visibility, error);
    if (!samples)
        return FALSE;
    GString *text = g_string_new(NULL);
    g_autofree char *pause_reason = scheduler_explain_pause(request->shared->scheduler);
    append_metric(text, "heddle_slots", "Cells that can be built at once, here and in pools.",
                  config_total_slots(request->shared->config));
    append_metric(text, "heddle_queue_paused", "1 while the disk is full or the daemon is stopping.",
                  pause_reason != NULL);
    if (request->visibility == VISIBILITY_ALL)
        append_machine(text, request->shared);
    for (gsize i = 0; i < G_N_ELEMENTS(PROJECT_GAUGES); i++) {
        append_head(text, PROJECT_GAUGES[i].name, PROJECT_GAUGES[i].help);
        EACH (const MetricSample, sample, samples)
            if (sample->metric == i)
                append_sample(text, sample);
    }
    return reply_text(request, "text/plain; version=0.0.4; charset=utf-8", g_string_free(text, FALSE));
}
