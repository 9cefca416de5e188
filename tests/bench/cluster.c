/* What a scheduling decision costs with 500 nodes and 10,000 queued cells: make bench-cluster
 *
 * The real cell queues and the real policy_pick_next drain the queue in simulated time, with a lost node now
 * and then. A decision is timed from gathering the candidates to taking the cell. */
#include "daemon/scheduler/cell_queue.h"
#include "daemon/scheduler/policy.h"
#include "runners/toolchain/platform.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define NODES 500
#define POOLS 10 /* the last two of the other CPU */
#define SLOTS 8
#define CELLS 10000
#define LOSSES_IN_100 2

typedef struct {
    CellQueue *cell_queue;
    Candidate candidate;
} SimulatedBuild;

typedef struct {
    SimulatedBuild *build;
    Cell *cell;
    Pool *pool;
    int end; /* in simulated seconds */
} SimulatedJob;

typedef struct {
    const Config *config;
    SimulatedBuild *builds;
    int count;
    int spare_capacity[POOLS];
    GSequence *jobs; /* SimulatedJob, the next to end first */
    GRand *chance;
    GArray *costs; /* double: microseconds */
    int now, lost, finished, most_jobs;
} Simulation;

static double microseconds_of_cpu(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int compare_ends(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer context)
{
    return ((const SimulatedJob *)a)->end - ((const SimulatedJob *)b)->end;
}

static int compare_costs(gconstpointer first, gconstpointer second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* Its build is NULL if nothing is to start. */
static SimulatedJob decide(const Simulation *simulation)
{
    g_autofree Candidate *candidates = g_new(Candidate, simulation->count);
    for (int i = 0; i < simulation->count; i++) {
        const SimulatedBuild *build = &simulation->builds[i];
        candidates[i] = build->candidate;
        candidates[i].ready = cell_queue_count_local(build->cell_queue);
        candidates[i].pools = cell_queue_pools(build->cell_queue);
    }
    PolicyDecision decision = policy_pick_next(candidates, simulation->count,
                                               &(Capacity){SLOTS, SLOTS, 0, simulation->spare_capacity});
    if (decision.candidate < 0)
        return (SimulatedJob){0};
    SimulatedBuild *build = &simulation->builds[decision.candidate];
    Pool *pool = decision.pool < 0 ? NULL : simulation->config->pools->pdata[decision.pool];
    return (SimulatedJob){build, cell_queue_take(build->cell_queue, pool), pool, 0};
}

static void account(Simulation *simulation, const SimulatedJob *job, int change)
{
    *(job->pool ? &job->build->candidate.in_pools : &job->build->candidate.running) += change;
    if (job->pool)
        simulation->spare_capacity[job->pool->index] -= change;
}

static gboolean start_a_job(Simulation *simulation)
{
    double start = microseconds_of_cpu();
    SimulatedJob job = decide(simulation);
    double cost = microseconds_of_cpu() - start;
    g_array_append_val(simulation->costs, cost);
    if (!job.build)
        return FALSE;
    job.end = simulation->now + g_rand_int_range(simulation->chance, 60, 600);
    account(simulation, &job, 1);
    g_sequence_insert_sorted(simulation->jobs, g_memdup2(&job, sizeof job), compare_ends, NULL);
    simulation->most_jobs = MAX(simulation->most_jobs, g_sequence_get_length(simulation->jobs));
    return TRUE;
}

static void end_a_job(Simulation *simulation)
{
    GSequenceIter *first = g_sequence_get_begin_iter(simulation->jobs);
    const SimulatedJob *job = g_sequence_get(first);
    simulation->now = job->end;
    account(simulation, job, -1);
    g_autoptr(json_t) loss = json_pack("{ss ss}", "sequel", "other-node", "node", "lost");
    if (job->pool && g_rand_int_range(simulation->chance, 0, 100) < LOSSES_IN_100 &&
        cell_queue_retry(job->build->cell_queue, job->cell, job->pool, loss))
        simulation->lost++;
    else
        simulation->finished++;
    g_sequence_remove(first);
}

static void simulate(const Config *config, const GPtrArray *cells, int count, int projects)
{
    g_autofree SimulatedBuild *builds = g_new0(SimulatedBuild, count);
    for (int i = 0; i < count; i++)
        builds[i] = (SimulatedBuild){cell_queue_new(config), {.project = i % projects}};
    for (int i = 0; i < CELLS; i++)
        cell_queue_add(builds[i / (CELLS / count)].cell_queue, cells->pdata[i]);
    g_autoptr(GSequence) jobs = g_sequence_new(g_free);
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    g_autoptr(GArray) costs = g_array_new(FALSE, FALSE, sizeof(double));
    Simulation simulation = {config, builds, count, .jobs = jobs, .chance = chance, .costs = costs};
    for (int i = 0; i < POOLS; i++)
        simulation.spare_capacity[i] = NODES / POOLS;

    for (;;) {
        while (start_a_job(&simulation))
            continue;
        if (g_sequence_is_empty(jobs))
            break;
        end_a_job(&simulation);
    }
    g_array_sort(costs, compare_costs);
    double total = 0;
    for (guint i = 0; i < costs->len; i++)
        total += g_array_index(costs, double, i);
    printf("%6d %8d %8d %5d %8d %9u %9.1f %9.1f %8.2f\n", count, projects, simulation.finished,
           simulation.lost, simulation.most_jobs, costs->len, g_array_index(costs, double, costs->len / 2),
           g_array_index(costs, double, costs->len / 100 * 99), total / 1e6);
    for (int i = 0; i < count; i++)
        cell_queue_free(builds[i].cell_queue);
}

int main(void)
{
    const char *native = platform_native()->cpu, *other = platform_other()->cpu;
    Pool each[POOLS];
    g_autoptr(GPtrArray) pools = g_ptr_array_new();
    for (int i = 0; i < POOLS; i++) {
        each[i] = (Pool){.index = i, .cpu = (char *)(i < POOLS - 2 ? native : other)};
        g_ptr_array_add(pools, &each[i]);
    }
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func((GDestroyNotify)cell_free);
    for (int i = 0; i < CELLS; i++) {
        Axes *axes = axes_new();
        axes_set(axes, AXIS_CPU, i % 5 ? native : other);
        g_ptr_array_add(cells, cell_new(axes));
    }

    static const struct {
        int builds, projects;
    } SHAPES[] = {{10, 1}, {200, 50}, {1000, 1000}, {10000, 1000}};
    puts("builds projects finished  lost  at once decisions median us    p99 us  total s");
    for (gsize i = 0; i < G_N_ELEMENTS(SHAPES); i++)
        simulate(&(Config){.slots = SLOTS, .pools = pools}, cells, SHAPES[i].builds, SHAPES[i].projects);
    return EXIT_SUCCESS;
}
