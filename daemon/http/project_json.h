/* A project as the API shows it. */
#pragma once

#include "daemon/store/projects.h"

/* The JSON holds no secret. */
json_t *project_to_json(const Project *project);
