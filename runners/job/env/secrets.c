#include "runners/job/env/secrets.h"

#include "matrix/model/secret_mask.h"

GStrv secrets_for_step(const CellEnv *env, const char *step, JobLog *log, GError **error)
{
    g_auto(GStrv) names = recipe_secrets(env->recipe, step);
    g_auto(GStrv) given = g_new0(char *, 1);
    if (env->job->untrusted) {
        if (*names)
            job_log_note(log, "step %s gets no secrets, since the commit is not the project's own", step);
        return g_steal_pointer(&given);
    }
    for (GStrv name = names; *name; name++) {
        const char *value = g_environ_getenv(env->job->secrets, *name);
        if (!value || strlen(value) < SECRET_MIN_BYTES) {
            g_autofree char *for_run =
                g_strconcat(", or for `heddle run` in $" SECRET_VARIABLE_PREFIX, *name, NULL);
            heddle_fail(
                error, HEDDLE_ERROR_NOT_FOUND,
                "step %s needs the secret %s, of %d bytes or more; set it with `heddle secret set PROJECT "
                "%s`%s",
                step, *name, SECRET_MIN_BYTES, *name, g_str_equal(step, STEP_PUBLISH) ? "" : for_run);
            return NULL;
        }
        given = g_environ_setenv(given, *name, value, TRUE);
    }
    return g_steal_pointer(&given);
}

GStrv secrets_from_environment(GStrv names)
{
    GStrv secrets = g_new0(char *, 1);
    for (; *names; names++) {
        g_autofree char *variable = g_strconcat(SECRET_VARIABLE_PREFIX, *names, NULL);
        if (g_getenv(variable))
            secrets = g_environ_setenv(secrets, *names, g_getenv(variable), TRUE);
    }
    return secrets;
}
