#include "daemon/http/token_json.h"

json_t *token_to_json(const Token *token)
{
    return json_pack("{sI ss ss ss? so}", "id", (json_int_t)token->id, "name", token->name, "scope",
                     SCOPE_NAMES[token->scope], "project", token->project, "created_at",
                     encode_time(token->created_at));
}
