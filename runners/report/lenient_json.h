/* Loads the JSON of a benchmark's report, which may be large, and may not be quite JSON. */
#pragma once

#include "matrix/model/json_codec.h"

/* This bounds the memory. A list of numbers counts as one value. */
#define LENIENT_JSON_MAX_VALUES 3000000

/* A bare NaN or Infinity becomes null, each number is a real, broken UTF-8 is repaired, and a list of
 * numbers, such as raw samples, is left empty. Messages call the text `name`, and quote nothing of it. */
json_t *lenient_json_load(const char *name, const char *text, gsize length, GError **error);
