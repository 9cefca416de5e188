#include "runners/backend/pool.h"

#include "matrix/model/each.h"

void pool_free(Pool *pool)
{
    g_free(pool->name);
    g_free(pool->backend);
    g_free(pool->cpu);
    g_free(pool->card.gres);
    g_free(pool->card.model);
    g_free(pool->program);
    g_free(pool->folder);
    g_free(pool->toolchains);
    g_free(pool->cache);
    g_strfreev(pool->environment);
    g_free(pool->partition);
    g_free(pool->account);
    g_free(pool->qos);
    g_free(pool->constraint);
    g_free(pool);
}

gboolean pool_has_cards(const Pool *pool)
{
    return pool->card.sm > 0;
}

PoolSet pools_building_on(const GPtrArray *pools, const char *cpu)
{
    PoolSet set = 0;
    EACH (const Pool, pool, pools)
        if (!pool_has_cards(pool) && g_str_equal(pool->cpu, cpu))
            set |= POOL_BIT(pool->index);
    return set;
}

int pools_pick(PoolSet set, const int *spare_capacity)
{
    int best = -1;
    for (int i = 0; set; i++, set >>= 1)
        if ((set & 1) && spare_capacity[i] > (best < 0 ? 0 : spare_capacity[best]))
            best = i;
    return best;
}

int pools_count_jobs(const GPtrArray *pools, gboolean with_cards)
{
    int jobs = 0;
    EACH (const Pool, pool, pools)
        if (pool_has_cards(pool) == with_cards)
            jobs += pool->jobs;
    return jobs;
}

json_t *pool_to_json(const Pool *pool)
{
    const PoolCard *card = &pool->card;
    return json_pack("{ss ss ss si si sI sI s{ss* ss* si sI si} ss ss* ss* ss* so ss* ss* ss* ss*}", "name",
                     pool->name, "backend", pool->backend, "cpu", pool->cpu, "jobs", pool->jobs, "cores",
                     pool->cores, "wait", (json_int_t)pool->wait, "silence", (json_int_t)pool->silence,
                     "card", "gres", card->gres, "model", card->model, "sm", card->sm, "memory",
                     (json_int_t)card->memory, "count", card->count, "program", pool->program, "folder",
                     pool->folder, "toolchains", pool->toolchains, "cache", pool->cache, "environment",
                     encode_strv(pool->environment), "partition", pool->partition, "account", pool->account,
                     "qos", pool->qos, "constraint", pool->constraint);
}

Pool *pool_from_json(const json_t *json)
{
    const json_t *card = json_object_get(json, "card");
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){
        .name = decode_text(json, "name"),
        .backend = decode_text(json, "backend"),
        .cpu = decode_text(json, "cpu"),
        .jobs = (int)decode_integer(json, "jobs"),
        .cores = (int)decode_integer(json, "cores"),
        .wait = decode_integer(json, "wait"),
        .silence = decode_integer(json, "silence"),
        .card = {decode_text(card, "gres"), decode_text(card, "model"), (int)decode_integer(card, "sm"),
                 decode_integer(card, "memory"), (int)decode_integer(card, "count")},
        .program = decode_text(json, "program"),
        .folder = decode_text(json, "folder"),
        .toolchains = decode_text(json, "toolchains"),
        .cache = decode_text(json, "cache"),
        .environment = decode_strv(json, "environment"),
        .partition = decode_text(json, "partition"),
        .account = decode_text(json, "account"),
        .qos = decode_text(json, "qos"),
        .constraint = decode_text(json, "constraint"),
    };
    return pool;
}
