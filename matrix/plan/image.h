/* The container image that is a cell's root file system: the recipe's `image`, with the cell's variables. */
#pragma once

#include "matrix/model/observations.h"
#include "matrix/recipe/recipe.h"

#define IMAGES_MAX 64

/* How a run of `setup` went wrong. */
typedef struct {
    char *output; /* its start and its end, if it is long */
    ExitReason reason;
    int status;
    gint64 limit;         /* the limit that it hit, if any */
    gboolean below_limit; /* the machine ran out of memory first */
} SetupFailure;

json_t *setup_failure_to_json(const SetupFailure *failure);
/* NULL if `json` is not an object. */
SetupFailure *setup_failure_from_json(const json_t *json);

/* Once it is resolved, an image has either `root`, `environment` and `pin`, or a `problem`. */
typedef struct {
    char *key; /* the same for two cells that ask for the same reference and script */
    char *reference;
    char *setup;       /* see recipe_image_setup; or NULL */
    char *root;        /* the unpacked files after `setup`. They never change, so the path identifies them */
    GStrv environment; /* the image's own variables, as "NAME=VALUE" */
    json_t *pin;
    char *problem; /* why it cannot be used, as a sentence */
    /* If it is set, `root` is the image without its setup, and every cell fails in the step "setup". */
    SetupFailure *setup_failure;
    gboolean needs_login; /* its registry does not serve it to everyone */
} Image;

/* The image that a cell asks for, not yet resolved. `own` is the cell's recipe. NULL if the cell uses the
 * machine's own system. */
Image *image_new(const Recipe *own, const Axes *axes);
void image_free(Image *image);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, image_free)

json_t *image_to_json(const Image *image);
/* NULL if `json` is not an object. */
Image *image_from_json(const json_t *json);
