#include "matrix/triage/explainer.h"

#include "matrix/model/each.h"
#include "matrix/triage/rules.h"

typedef struct {
    char *project;
    TriageRules *rules;
    Triage *triage;
} Reading;

struct Explainer {
    Triage *general;
    GPtrArray *readings; /* Reading, one for each project that has rules */
};

static void reading_free(Reading *reading)
{
    triage_free(reading->triage);
    triage_rules_free(reading->rules);
    g_free(reading->project);
    g_free(reading);
}

Explainer *explainer_new(const TriageRules *rules)
{
    Explainer *explainer = g_new(Explainer, 1);
    *explainer = (Explainer){triage_new_for_pasted_text(rules),
                             g_ptr_array_new_with_free_func((GDestroyNotify)reading_free)};
    return explainer;
}

void explainer_free(Explainer *explainer)
{
    triage_free(explainer->general);
    g_ptr_array_unref(explainer->readings);
    g_free(explainer);
}

void explainer_add_project(Explainer *explainer, const char *project, TriageRules *rules)
{
    if (rules->rules->len == 0) {
        triage_rules_free(rules);
        return;
    }
    Reading *reading = g_new(Reading, 1);
    *reading = (Reading){g_strdup(project), rules, triage_new_for_pasted_text(rules)};
    g_ptr_array_add(explainer->readings, reading);
}

void explainer_feed(Explainer *explainer, const char *data, gsize length)
{
    triage_feed(explainer->general, data, length);
    EACH (const Reading, reading, explainer->readings)
        triage_feed(reading->triage, data, length);
}

GPtrArray *explainer_finish(Explainer *explainer, HasSignature has_signature, gpointer context,
                            const char **project)
{
    GPtrArray *chosen = triage_finish(explainer->general, FALSE);
    gint64 earliest = G_MAXINT64;
    *project = NULL;
    /* If several projects have had their cause, the cause that comes first in the log wins. */
    EACH (const Reading, reading, explainer->readings) {
        g_autoptr(GPtrArray) failures = triage_finish(reading->triage, FALSE);
        const Failure *cause = failures->len ? failures->pdata[0] : NULL;
        if (!cause || cause->line >= earliest || !has_signature(reading->project, cause->signature, context))
            continue;
        earliest = cause->line;
        *project = reading->project;
        g_ptr_array_unref(chosen);
        chosen = g_steal_pointer(&failures);
    }
    return chosen;
}
