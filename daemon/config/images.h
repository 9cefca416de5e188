/* Reads the `images` section of config.yml. */
#pragma once

#include "matrix/yaml/fields.h"

FieldReader read_image_scopes; /* GStrv, of image_scope_parse */
/* Adds to a GPtrArray of ImageLogin. `read_path` reads a password_file. */
gboolean read_image_logins(const YamlNode *node, FieldReader *read_path, GPtrArray *logins, GError **error);
