#include "runners/backend/slurm/client.h"

#include "matrix/model/error.h"
#include "runners/system/subprocess.h"

#define CLIENT_SECONDS 20
#define MAX_ERROR_LINES 3

GStrv slurm_environment(void)
{
    /* Other SLURM_* variables, set by an enclosing job or a profile, would change what Heddle asks for. */
    static const char *const KEPT[] = {"PATH", "LD_LIBRARY_PATH", "SLURM_CONF", "SLURM_CONF_SERVER"};
    GStrv environment = g_environ_setenv(NULL, "LC_ALL", "C", TRUE);
    for (gsize i = 0; i < G_N_ELEMENTS(KEPT); i++)
        if (g_getenv(KEPT[i]))
            environment = g_environ_setenv(environment, KEPT[i], g_getenv(KEPT[i]), TRUE);
    return environment;
}

static char *run(const char *name, const char *const *arguments, GError **error)
{
    g_autofree char *program = g_find_program_in_path(name);
    if (!program) {
        heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "%s is not on PATH; install Slurm's client", name);
        return NULL;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, program);
    g_strv_builder_addv(words, (const char **)arguments);
    g_auto(GStrv) line = g_strv_builder_end(words), environment = slurm_environment();
    return subprocess_run_with((const char *const *)line, environment, CLIENT_SECONDS, error);
}

void slurm_job_free(SlurmJob *job)
{
    g_free(job->id);
    g_free(job->name);
    g_free(job->state);
    g_free(job->node);
    g_free(job->reason);
    g_free(job);
}

/* This user's waiting and running jobs whose names start with `name`, latest first. With `exactly`, the jobs
 * with exactly that name, in any state. */
static GPtrArray *list_jobs(const char *name, gboolean exactly, GError **error)
{
    g_autofree char *named = exactly ? g_strconcat("--name=", name, NULL) : NULL;
    const char *arguments[] = {"--me", "--all",        "--noheader", "--sort=-i", "--format=%i|%j|%T|%N|%r",
                               named,  "--states=all", NULL};
    g_autofree char *output = run("squeue", arguments, error);
    if (!output)
        return NULL;
    GPtrArray *jobs = g_ptr_array_new_with_free_func((GDestroyNotify)slurm_job_free);
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    for (GStrv line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, "|", 5);
        if (g_strv_length(fields) < 5 || !g_str_has_prefix(fields[1], name))
            continue;
        SlurmJob job = {g_strdup(fields[0]), g_strdup(fields[1]), g_strdup(fields[2]), g_strdup(fields[3]),
                        g_strdup(fields[4])};
        g_ptr_array_add(jobs, g_memdup2(&job, sizeof job));
    }
    return jobs;
}

SlurmJob *slurm_find(const char *name)
{
    g_autoptr(GPtrArray) jobs = list_jobs(name, TRUE, NULL);
    return jobs && jobs->len ? g_ptr_array_steal_index(jobs, 0) : NULL;
}

char *slurm_error_text(const char *output)
{
    g_autoptr(GRegex) program_prefix = g_regex_new("^(\\S+( failed)?: )*(error: )?", G_REGEX_RAW, 0, NULL);
    g_auto(GStrv) lines = g_strsplit(output, "\n", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    for (GStrv line = lines; *line; line++) {
        g_autofree char *text =
            g_strstrip(g_regex_replace_literal(program_prefix, *line, -1, 0, "", 0, NULL));
        if (*text && !g_ptr_array_find_with_equal_func(kept, text, g_str_equal, NULL))
            g_ptr_array_add(kept, g_strndup(text, 300));
    }
    if (kept->len > MAX_ERROR_LINES)
        g_ptr_array_remove_range(kept, 0, kept->len - MAX_ERROR_LINES);
    g_ptr_array_add(kept, NULL);
    return g_strjoinv("; ", (GStrv)kept->pdata);
}

static json_t *slurm_job_to_json(const SlurmJob *job)
{
    return json_pack("{so so so so}", "id", encode_text(job->id), "name", encode_text(job->name), "state",
                     encode_text(job->state), "reason", encode_text(job->reason));
}

json_t *slurm_answer_queue_poll(const json_t *request)
{
    g_auto(GStrv) orphans = decode_strv(request, "cancel");
    if (*orphans)
        g_free(run("scancel", (const char *const *)orphans, NULL));
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) jobs = list_jobs(peek_text(request, "prefix"), FALSE, &error);
    if (jobs)
        return json_pack("{so}", "jobs", encode_list(jobs, (Encoder)slurm_job_to_json));
    g_autofree char *error_text = slurm_error_text(error->message);
    return json_pack("{so}", "error", encode_text(error_text));
}
