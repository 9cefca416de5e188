/* Generates a first recipe, for a project and for the toolchains that this machine has. */
#pragma once

#include "daemon/config/config.h"
#include "daemon/init/detect_project.h"

/* Returns the recipe's text, with comments. The caller frees it. */
char *generate_recipe(const DetectedProject *detected, const Inventory *inventory, const Config *config);
