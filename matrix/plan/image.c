#include "matrix/plan/image.h"

json_t *setup_failure_to_json(const SetupFailure *failure)
{
    return json_pack("{so si si sI sb}", "output", encode_text(failure->output), "reason", failure->reason,
                     "status", failure->status, "limit", (json_int_t)failure->limit, "below_limit",
                     failure->below_limit);
}

SetupFailure *setup_failure_from_json(const json_t *json)
{
    if (!json_is_object(json))
        return NULL;
    SetupFailure *failure = g_new(SetupFailure, 1);
    *failure = (SetupFailure){decode_text(json, "output"), (ExitReason)decode_integer(json, "reason"),
                              (int)decode_integer(json, "status"), decode_integer(json, "limit"),
                              decode_boolean(json, "below_limit")};
    return failure;
}

static char *make_key(const Image *image)
{
    return g_strjoin("\n", image->reference, image->setup, NULL);
}

Image *image_new(const Recipe *own, const Axes *axes)
{
    if (!own->image.from)
        return NULL;
    Image *image = g_new0(Image, 1);
    image->reference = recipe_image_reference(own, axes);
    image->setup = recipe_image_setup(own, axes);
    image->key = make_key(image);
    return image;
}

void image_free(Image *image)
{
    if (!image)
        return;
    g_free(image->key);
    g_free(image->reference);
    g_free(image->setup);
    g_free(image->root);
    g_strfreev(image->environment);
    json_decref(image->pin);
    g_free(image->problem);
    if (image->setup_failure)
        g_free(image->setup_failure->output);
    g_free(image->setup_failure);
    g_free(image);
}

json_t *image_to_json(const Image *image)
{
    return json_pack("{so so so so sO? so so* sb}", "reference", encode_text(image->reference), "setup",
                     encode_text(image->setup), "root", encode_text(image->root), "environment",
                     encode_strv(image->environment), "pin", image->pin, "problem",
                     encode_text(image->problem), "setup_failure",
                     image->setup_failure ? setup_failure_to_json(image->setup_failure) : NULL, "needs_login",
                     image->needs_login);
}

Image *image_from_json(const json_t *json)
{
    if (!json_is_object(json))
        return NULL;
    json_t *pin = json_object_get(json, "pin");
    Image *image = g_new(Image, 1);
    *image = (Image){
        .reference = decode_text(json, "reference"),
        .setup = decode_text(json, "setup"),
        .root = decode_text(json, "root"),
        .environment = decode_strv(json, "environment"),
        .pin = json_is_object(pin) ? json_incref(pin) : NULL,
        .problem = decode_text(json, "problem"),
        .setup_failure = setup_failure_from_json(json_object_get(json, "setup_failure")),
        .needs_login = decode_boolean(json, "needs_login"),
    };
    image->key = make_key(image);
    return image;
}
