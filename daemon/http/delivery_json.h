/* The API's JSON for a delivery. */
#pragma once

#include "matrix/model/delivery.h"

json_t *delivery_to_json(const Delivery *delivery);
