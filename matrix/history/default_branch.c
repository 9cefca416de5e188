#include "matrix/history/default_branch.h"

#include "matrix/model/source.h"

char *default_branch_choose(const DefaultBranchFacts *facts)
{
    if (facts->configured)
        return g_strconcat(BRANCH_PREFIX, facts->configured, NULL);
    g_autofree char *head = facts->remote_head ? g_strconcat(BRANCH_PREFIX, facts->remote_head, NULL) : NULL;
    if (head && facts->has_build(facts->context, head))
        return g_steal_pointer(&head);
    char *ref = facts->find_built_without_ref(facts->context);
    return ref ? ref : facts->find_first_built(facts->context);
}
