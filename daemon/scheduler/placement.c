#include "daemon/scheduler/placement.h"

#include "matrix/model/each.h"
#include "runners/job/job.h"

/* Assumes that the driver is new enough, since only a node knows its driver. The caller frees the reason. */
static char *explain_unfit(const Pool *pool, const GpuRequirements *requirements, Evidence *evidence)
{
    if (requirements->step->gpus > pool->card.count)
        return g_strdup_printf("the tests need %d cards, and its gpu.count is %d", requirements->step->gpus,
                               pool->card.count);
    Card card = {.model = pool->card.model, .sm = pool->card.sm, .memory = pool->card.memory};
    *evidence = gpu_compat_best_evidence(requirements, &card);
    return gpu_compat_explain(requirements, &(GpuInventory){.cuda = requirements->cuda}, &card);
}

PoolMatch placement_for_cards(const GPtrArray *pools, const GpuRequirements *requirements, const char *cpu)
{
    PoolMatch pool_match = {0};
    g_autoptr(GString) reasons = g_string_new(NULL);
    EACH (const Pool, pool, pools) {
        if (!pool_has_cards(pool) || !g_str_equal(pool->cpu, cpu))
            continue;
        Evidence evidence = EVIDENCE_NONE;
        g_autofree char *unfit = explain_unfit(pool, requirements, &evidence);
        if (unfit)
            g_string_append_printf(reasons, "%sin pool %s, %s", reasons->len ? "; " : "", pool->name, unfit);
        else if (evidence > pool_match.evidence)
            pool_match = (PoolMatch){.placement.pools = POOL_BIT(pool->index), .evidence = evidence};
        else if (evidence == pool_match.evidence)
            pool_match.placement.pools |= POOL_BIT(pool->index);
    }
    if (!pool_match.placement.pools && reasons->len)
        pool_match.refusal = g_strdup(reasons->str);
    return pool_match;
}

gboolean placement_retry(Placement *placement, const Pool *pool, const json_t *answer, GStrv *avoided)
{
    const char *node = peek_text(answer, "node");
    guint tried = *avoided ? g_strv_length(*avoided) : 0;
    if (job_result_peek_next_action(answer) != NEXT_RETRY_IN_OTHER_POOL && node &&
        tried + 1 < MAX_NODES_TRIED) {
        *avoided = g_renew(char *, *avoided, tried + 2);
        (*avoided)[tried] = g_strdup(node);
        (*avoided)[tried + 1] = NULL;
        return TRUE;
    }
    PoolSet others = placement->pools & ~POOL_BIT(pool->index);
    if (!others && !placement->local)
        return FALSE;
    placement->pools = others;
    g_clear_pointer(avoided, g_strfreev);
    return TRUE;
}
