/* A first recipe, for a project and for what this machine has. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/init/detect_project.h"

/* Its text, with comments. The caller frees it. */
char *generate_recipe(const DetectedProject *detected, const Inventory *inventory, const Config *config);
