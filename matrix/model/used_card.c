#include "matrix/model/used_card.h"

UsedCard *used_card_copy(const UsedCard *card)
{
    UsedCard *copy = g_new(UsedCard, 1);
    *copy =
        (UsedCard){g_strdup(card->uuid), g_strdup(card->model), g_strdup(card->sm), g_strdup(card->driver)};
    return copy;
}

void used_card_free(UsedCard *card)
{
    g_free(card->uuid);
    g_free(card->model);
    g_free(card->sm);
    g_free(card->driver);
    g_free(card);
}

json_t *used_card_to_json(const UsedCard *card)
{
    return json_pack("{so so so so}", "uuid", encode_text(card->uuid), "model", encode_text(card->model),
                     "sm", encode_text(card->sm), "driver", encode_text(card->driver));
}

UsedCard *used_card_from_json(const json_t *json)
{
    UsedCard *card = g_new(UsedCard, 1);
    *card = (UsedCard){decode_text(json, "uuid"), decode_text(json, "model"), decode_text(json, "sm"),
                       decode_text(json, "driver")};
    return card;
}
