/* A token as the API shows it. */
#pragma once

#include "daemon/store/tokens.h"
#include "matrix/model/json_codec.h"

json_t *token_to_json(const Token *token);
