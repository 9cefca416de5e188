#include "matrix/history/notification_rules.h"

#define COMMIT_LENGTH 40

gboolean commit_status_is_due(const Forge *forge, const char *commit)
{
    return forge_posts_statuses(forge) && commit && strspn(commit, "0123456789abcdef") == COMMIT_LENGTH &&
           commit[COMMIT_LENGTH] == '\0';
}

gboolean comment_is_due(const Forge *forge, BuildState state, gboolean status_refused)
{
    return forge_posts_comments(forge) &&
           (status_refused || (build_state_is_final(state) && state != BUILD_CANCELLED));
}

gboolean notification_is_due(const RegressionChange *change)
{
    return !change->inherited && change->was_open != (change->state == REGRESSION_OPEN);
}

gboolean notification_is_still_wanted(const Regression *regression)
{
    return !regression->muted;
}
