/* Where images are kept, which of them a build may use, and how large they may be. */
#pragma once

#include "matrix/plan/image_access.h"

typedef struct {
    gint64 memory; /* bytes */
    gint64 time;   /* seconds */
    int processes;
} SetupLimits;

json_t *setup_limits_to_json(const SetupLimits *limits);
SetupLimits setup_limits_from_json(const json_t *json);

/* Every member is borrowed. */
typedef struct {
    const char *folder; /* the store */
    ImageAccess access;
    gboolean for_every_project; /* the operator installs it, so any project's forks may use it */
    gint64 max_size;            /* bytes, of one unpacked image */
    gint64 kept_age;            /* seconds for which an unused image stays; 0 for no limit */
    gint64 kept_size;           /* bytes, of all images together; 0 for no limit */
    SetupLimits setup_limits;
} ImageSettings;

json_t *image_settings_to_json(const ImageSettings *settings);
/* The result borrows from `json`, except for its lists, which image_settings_clear frees. */
ImageSettings image_settings_from_json(const json_t *json);
void image_settings_clear(ImageSettings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ImageSettings, image_settings_clear)
