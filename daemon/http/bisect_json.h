/* A bisect, as the API shows it. */
#pragma once

#include "matrix/model/bisect.h"

json_t *bisect_to_json(const Bisect *bisect);
