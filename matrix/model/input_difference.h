/* One input in which two cells differ. */
#pragma once

#include "matrix/model/json_codec.h"

typedef struct {
    char *input; /* an input's name, or a part of an input such as "host_tools.cmake" */
    /* The two values as the manifests have them, or null. They are only ever shown, and may be whole parts of
     * a lock. */
    json_t *from, *to;
} InputDifference;

/* An empty list that owns its InputDifferences. */
GPtrArray *input_differences_new(void);
/* Either value may be NULL. */
void input_differences_add(GPtrArray *differences, const char *input, const json_t *from, const json_t *to);

/* [{"input": "host_tools.cmake", "from": "3.25.1", "to": "3.28.3"}] */
json_t *input_differences_to_json(const GPtrArray *differences);
GPtrArray *input_differences_from_json(const json_t *json);
