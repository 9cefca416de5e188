#include "daemon/http/project_json.h"

#include "matrix/recipe/recipe_file.h"
#include "runners/checkout/credentials_change.h"

static json_t *forge_to_public_json(const Forge *forge, const char *project)
{
    json_t *json = forge_settings_to_json(forge);
    json_object_update_new(json, json_pack("{sb sb ss+}", "has_secret", forge->secret != NULL, "has_token",
                                           forge->token != NULL, "hook", FORGE_WEBHOOK_PATH, project));
    json_object_set_new(json, "context", encode_text(forge_context(forge)));
    json_object_set_new(json, "comments", json_boolean(!forge->no_comments));
    json_object_set_new(json, "secret_changed_at", encode_time(forge->secret_changed_at));
    json_object_set_new(json, "token_changed_at", encode_time(forge->token_changed_at));
    return json;
}

json_t *project_to_json(const Project *project)
{
    g_autofree char *url = checkout_public_url(project->url);
    g_auto(GStrv) stored = credentials_list(project->credentials, project->url);
    return json_pack("{sI ss so so ss so sb sb sb sb so so so? so}", "id", (json_int_t)project->id, "name",
                     project->name, "url", encode_text(url), "recipe", encode_text(project->recipe),
                     "recipe_file", recipe_file_name(project->recipe_file), "default_branch",
                     encode_text(project_default_branch(project)), "default_branch_is_set",
                     project->default_branch != NULL, "public", project->public, "auto_bisect",
                     project->auto_bisect, "has_credentials", project->credentials != NULL,
                     "stored_credentials", encode_strv(stored), "credentials_changed_at",
                     encode_time(project->credentials_changed_at), "forge",
                     project->forge ? forge_to_public_json(project->forge, project->name) : NULL,
                     "created_at", encode_time(project->created_at));
}
