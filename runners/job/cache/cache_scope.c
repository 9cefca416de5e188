#include "runners/job/cache/cache_scope.h"

#include "matrix/model/source.h"

#define DEFAULT_KIND "default"
#define REF_KIND "ref"

/* Uses a hash, since a ref's name may be long and hold slashes. */
static char *name_prefix(const char *kind, const char *ref)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, ref, -1);
    return g_strdup_printf("%s-%.32s-", kind, hash);
}

char *cache_scope_prefix(const char *ref)
{
    return name_prefix(REF_KIND, ref);
}

gboolean cache_scope_is_default(const char *name)
{
    return g_str_has_prefix(name, DEFAULT_KIND);
}

static gboolean is_default_branch(const ScopeFacts *facts, const char *ref)
{
    return g_str_has_prefix(ref, BRANCH_PREFIX) &&
           g_strcmp0(ref + strlen(BRANCH_PREFIX), facts->default_branch) == 0;
}

static gboolean is_pull_request(const char *ref)
{
    return ref && !g_str_has_prefix(ref, BRANCH_PREFIX) && !g_str_has_prefix(ref, TAG_PREFIX);
}

/* Only first parents count. A merged branch brings commits that were never the default branch's state, and
 * that nobody had to review. */
static gboolean is_among_first_parents(const char *ancestry, const char *commit)
{
    g_auto(GStrv) lines = g_strsplit(ancestry, "\n", -1);
    g_autoptr(GHashTable) first_parents = g_hash_table_new(g_str_hash, g_str_equal);
    for (GStrv line = lines; *line; line++) {
        char *parent = strchr(*line, ' ');
        if (parent) {
            *parent++ = '\0';
            g_hash_table_insert(first_parents, *line, g_strdelimit(parent, " ", '\0'));
        }
    }
    const char *at = lines[0];
    while (at && g_strcmp0(at, commit) != 0)
        at = g_hash_table_lookup(first_parents, at);
    return at != NULL;
}

static gboolean may_write(const ScopeFacts *facts)
{
    if (facts->untrusted || !facts->ref || g_str_has_prefix(facts->ref, TAG_PREFIX))
        return FALSE;
    if (!is_pull_request(facts->ref) && !facts->generations.own)
        return FALSE;
    if (!facts->commit_was_given || (is_pull_request(facts->ref) && facts->pull_request_event))
        return TRUE;
    return facts->ref_ancestry && (!is_default_branch(facts, facts->ref) ||
                                   is_among_first_parents(facts->ref_ancestry, facts->commit));
}

static void add_name(GPtrArray *names, char *taken)
{
    if (g_ptr_array_find_with_equal_func(names, taken, g_str_equal, NULL))
        g_free(taken);
    else
        g_ptr_array_add(names, taken);
}

/* The kind is part of the name, so what a branch wrote before it became the default branch is never read
 * again. */
static void add_ref(GPtrArray *names, const ScopeFacts *facts, const char *ref, const char *generation)
{
    g_autofree char *prefix = name_prefix(is_default_branch(facts, ref) ? DEFAULT_KIND : REF_KIND, ref);
    g_autofree char *project = g_compute_checksum_for_string(G_CHECKSUM_SHA256, facts->project, -1);
    if (facts->private_inputs && !facts->untrusted)
        add_name(names, g_strdup_printf("%s%.16s-private", prefix, project));
    if (is_pull_request(ref))
        add_name(names, g_strdup_printf("%s%.16s", prefix, project));
    else if (generation)
        add_name(names, g_strdup_printf("%s%.16s-%s", prefix, project, generation));
}

static void add_branch(GPtrArray *names, const ScopeFacts *facts, const char *branch, const char *generation)
{
    g_autofree char *ref = branch ? g_strconcat(BRANCH_PREFIX, branch, NULL) : NULL;
    if (ref)
        add_ref(names, facts, ref, generation);
}

GStrv cache_scopes_choose(const ScopeFacts *facts, gboolean *writes)
{
    *writes = facts->interactive || may_write(facts);
    if (facts->interactive)
        return g_strdupv((char *[]){DEFAULT_KIND, NULL});

    GPtrArray *names = g_ptr_array_new();
    if (*writes)
        add_ref(names, facts, facts->ref, facts->generations.own);
    if (is_pull_request(facts->ref)) {
        /* Reading the source branch's scope is safe: whoever can write it can also change the pull
         * request. */
        add_branch(names, facts, facts->untrusted ? NULL : facts->head, facts->generations.head);
        add_branch(names, facts, facts->base, facts->generations.base);
    }
    add_branch(names, facts, facts->default_branch, facts->generations.default_branch);
    g_ptr_array_add(names, NULL);
    return (GStrv)g_ptr_array_free(names, FALSE);
}
