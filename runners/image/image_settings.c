#include "runners/image/image_settings.h"

json_t *setup_limits_to_json(const SetupLimits *limits)
{
    return json_pack("{sI sI si}", "memory", (json_int_t)limits->memory, "time", (json_int_t)limits->time,
                     "processes", limits->processes);
}

SetupLimits setup_limits_from_json(const json_t *json)
{
    return (SetupLimits){decode_integer(json, "memory"), decode_integer(json, "time"),
                         (int)decode_integer(json, "processes")};
}

json_t *image_settings_to_json(const ImageSettings *settings)
{
    const ImageAccess *access = &settings->access;
    return json_pack("{so so sb so* so* sI sI sI so}", "folder", encode_text(settings->folder), "project",
                     encode_text(access->project), "fork", access->fork, "allow",
                     access->allow ? encode_strv(access->allow) : NULL, "logins",
                     access->logins ? encode_list(access->logins, (Encoder)image_login_to_json) : NULL,
                     "max_size", (json_int_t)settings->max_size, "kept_age", (json_int_t)settings->kept_age,
                     "kept_size", (json_int_t)settings->kept_size, "setup_limits",
                     setup_limits_to_json(&settings->setup_limits));
}

ImageSettings image_settings_from_json(const json_t *json)
{
    return (ImageSettings){
        .folder = peek_text(json, "folder"),
        .access = {.project = peek_text(json, "project"),
                   .fork = decode_boolean(json, "fork"),
                   .allow = decode_strv(json, "allow"),
                   .logins = decode_list(json, "logins", (Decoder)image_login_from_json,
                                         (GDestroyNotify)image_login_free)},
        .max_size = decode_integer(json, "max_size"),
        .kept_age = decode_integer(json, "kept_age"),
        .kept_size = decode_integer(json, "kept_size"),
        .setup_limits = setup_limits_from_json(json_object_get(json, "setup_limits")),
    };
}

void image_settings_clear(ImageSettings *settings)
{
    g_clear_pointer(&settings->access.allow, g_strfreev);
    g_clear_pointer(&settings->access.logins, g_ptr_array_unref);
}
