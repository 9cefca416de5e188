#include "daemon/scheduler/policy.h"

/* Returns a rank for each candidate; the lowest rank goes first. The caller frees the array. */
static int *rank_candidates(const Candidate *candidates, int count)
{
    int *ranks = g_new0(int, count);
    g_autoptr(GHashTable) held = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (const Candidate *candidate = candidates; candidate < candidates + count; candidate++) {
        int others = GPOINTER_TO_INT(g_hash_table_lookup(held, &candidate->project));
        g_hash_table_insert(held, (gpointer)&candidate->project,
                            GINT_TO_POINTER(others + candidate->running + candidate->in_pools));
    }
    for (int i = 0; i < count; i++)
        ranks[i] = GPOINTER_TO_INT(g_hash_table_lookup(held, &candidates[i].project)) +
                   (candidates[i].background ? G_MAXINT / 2 : 0);
    return ranks;
}

static PolicyDecision choose_local(const Candidate *candidates, const int *ranks, int count,
                                   const Capacity *capacity)
{
    int running = 0, ready = 0, best = -1, slots = capacity->slots;
    gint64 free_memory = capacity->memory;
    for (int i = 0; i < count; i++) {
        running += candidates[i].running;
        ready += candidates[i].ready;
        free_memory -= candidates[i].running_memory;
        if (candidates[i].ready && (best < 0 || ranks[i] < ranks[best]))
            best = i;
    }
    if (best < 0 || running >= slots || (running > 0 && candidates[best].next_memory > free_memory))
        return (PolicyDecision){.candidate = -1};

    gint64 memory = candidates[best].next_memory;
    int share = MAX(1, capacity->cores / MIN(slots, running + ready));
    if (ready <= slots && share < capacity->cores && memory > 0 &&
        2 * memory <= MIN(free_memory / ready, candidates[best].memory_limit))
        return (PolicyDecision){best, MIN(2 * share, capacity->cores), 2 * memory, -1};
    return (PolicyDecision){best, share, memory, -1};
}

static PolicyDecision choose_pool(const Candidate *candidates, const int *ranks, int count,
                                  const int *spare_capacity)
{
    PolicyDecision decision = {.candidate = -1};
    for (int i = 0; i < count; i++) {
        if (decision.candidate >= 0 && ranks[i] >= ranks[decision.candidate])
            continue;
        int pool = pools_pick(candidates[i].pools, spare_capacity);
        if (pool >= 0)
            decision = (PolicyDecision){.candidate = i, .pool = pool};
    }
    return decision;
}

PolicyDecision policy_pick_next(const Candidate *candidates, int count, const Capacity *capacity)
{
    g_autofree int *ranks = rank_candidates(candidates, count);
    PolicyDecision local = choose_local(candidates, ranks, count, capacity);
    return local.candidate >= 0 ? local : choose_pool(candidates, ranks, count, capacity->spare_capacity);
}
