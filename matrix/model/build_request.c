#include "matrix/model/build_request.h"

const char *const REQUEST_KIND_NAMES[] = {"manual", "event", "rerun", "bisect", NULL};

void build_request_free(BuildRequest *request)
{
    g_free(request->ref);
    g_free(request->commit);
    g_free(request->base);
    g_free(request->head);
    g_free(request->tier);
    g_clear_pointer(&request->cells, g_ptr_array_unref);
    g_free(request->approved_by);
    g_clear_pointer(&request->only, selector_free);
    g_free(request->recipe);
    g_free(request->recipe_name);
    g_free(request->recipe_file);
    g_free(request->lock);
    g_free(request->subdirectory);
    g_free(request);
}

const char *build_request_event_name(const BuildRequest *request)
{
    return request->event == FORGE_EVENT_OTHER ? NULL : FORGE_EVENT_KIND_NAMES[request->event];
}

gboolean build_request_needs_approval(const BuildRequest *request)
{
    return request->from_fork && request->kind == REQUEST_EVENT && !request->approved_by;
}
