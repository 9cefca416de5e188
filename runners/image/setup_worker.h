/* Runs `image.setup` on a writable copy of an image, with a network and as a make-believe root. It runs in a
 * process of its own, because supervising a command takes over the process's signals and children. */
#pragma once

#include "matrix/plan/image.h"
#include "runners/image/image_settings.h"
#include "runners/image/image_store.h"

#define ROLE_IMAGE_SETUP "_image_setup"

/* Runs the script on the draft's root. Returns the packages that it installed or changed, as
 * {"deb:NAME": VERSION}. If the script fails, returns NULL and sets `failure` in place of `error`. With
 * `echo`, its output also goes to standard error. */
json_t *setup_worker_run(const ImageDraft *draft, char *const *environment, const char *script,
                         const SetupLimits *limits, gboolean echo, SetupFailure **failure, GError **error);

/* The other end, in the new process. */
json_t *setup_worker_answer(GError **error);
