/* The arguments that `run` and `plan` share: which project, and which of its cells. */
#pragma once

#include "daemon/cli/run_reports.h"
#include "daemon/config/config.h"
#include "daemon/store/build_queue.h"

#define RECIPE_FILE_OPTION(path)                                           \
    {                                                                      \
        "recipe-file", 0, 0, G_OPTION_ARG_STRING, path,                    \
            "The project's recipe_file; its own lock goes with it", "PATH" \
    }

typedef struct {
    Config *config;
    char *url; /* a URL, or an absolute path */
    BuildRequest *build_request;
    char *base; /* as typed after --base, or NULL */
    gboolean json, no_gpu, twice;
    gboolean takes_reports; /* set by the caller, before parsing */
    RunReports reports;
} RunArgs;

gboolean run_args_parse(RunArgs *args, const char *summary, int argc, char **argv, GError **error);
void run_args_clear(RunArgs *args);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunArgs, run_args_clear)

/* Returns the repository that the user typed. A path is made absolute. The caller frees the result. */
char *run_args_resolve_url(const char *typed);
/* Returns the text of a recipe file, after checking that the recipe is valid. The caller frees the text. */
char *run_args_read_recipe(const char *path, GError **error);
/* Replaces the configuration's number of slots by that of --slots, unless that is SLOTS_UNSET. */
gboolean run_args_apply_slots(Config *config, int slots, GError **error);
#define SLOTS_UNSET G_MININT
