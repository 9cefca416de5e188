#include "runners/job/cache/cache_generation.h"

#include "runners/checkout/reachability.h"
#include "runners/job/cache/cache_folder.h"
#include "runners/job/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

typedef struct {
    char *path;
    char *generation;
    char *tip;             /* the branch's tip when a build last got to write; NULL if none has */
    gboolean force_pushed; /* the scope may also hold results of commits that `tip` does not reach */
} BranchRecord;

static void record_clear(BranchRecord *record)
{
    g_free(record->path);
    g_free(record->generation);
    g_free(record->tip);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(BranchRecord, record_clear)

static void start_generation(BranchRecord *record)
{
    g_free(record->generation);
    record->generation = g_uuid_string_random();
    g_clear_pointer(&record->tip, g_free);
    record->force_pushed = FALSE;
}

/* Leaves `generation` NULL if the branch has no record. */
static BranchRecord load_record(const char *folder, const char *branch)
{
    g_autofree char *ref = g_strconcat(BRANCH_PREFIX, branch, NULL);
    char *path = cache_folder_record_path(folder, ref);
    g_autoptr(json_t) json = json_load_file(path, 0, NULL);
    return (BranchRecord){path, decode_text(json, "generation"), decode_text(json, "tip"),
                          decode_boolean(json, "force_pushed")};
}

/* Syncs, because a result must never outlast the record of its commit. */
static gboolean save_record(const BranchRecord *record)
{
    g_autoptr(json_t) json = json_pack("{ss ss* sb}", "generation", record->generation, "tip", record->tip,
                                       "force_pushed", record->force_pushed);
    g_autofree char *text = encode_document(json);
    return g_file_set_contents_full(record->path, text, -1,
                                    G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE, 0600, NULL);
}

static gboolean reaches(const char *ancestry, const char *commit)
{
    return ancestry && strstr(ancestry, commit);
}

/* Builds that write share one mirror, so each sees the branch as it was last fetched, whatever their order.
 */
static char *find_for_writing(const GenerationRequest *request, const Revision *fetched, const char *branch)
{
    g_autofree char *ancestry = reachability_trace_branch(fetched, branch);
    if (!reaches(ancestry, request->commit))
        return NULL;
    g_auto(BranchRecord) record = load_record(request->folder, branch);
    record.force_pushed |= record.tip && !reaches(ancestry, record.tip);
    /* Any other branch keeps its results until a fork has it as its base. */
    if (!record.generation || (record.force_pushed && g_strcmp0(branch, request->default_branch) == 0))
        start_generation(&record);
    g_free(record.tip);
    record.tip = g_strndup(ancestry, strcspn(ancestry, " \n"));
    return save_record(&record) ? g_steal_pointer(&record.generation) : NULL;
}

static char *find_for_reading(const GenerationRequest *request, const Revision *fetched, const char *branch)
{
    if (!branch)
        return NULL;
    g_auto(BranchRecord) record = load_record(request->folder, branch);
    if (!record.generation || (record.force_pushed && request->untrusted)) {
        start_generation(&record);
        if (!save_record(&record))
            return NULL;
    }
    if (request->untrusted && record.tip) {
        /* The record stays as it is, since the forks' mirror may only be behind an ordinary push. */
        g_autofree char *ancestry = reachability_trace_branch(fetched, branch);
        if (!reaches(ancestry, record.tip))
            return NULL;
    }
    return g_steal_pointer(&record.generation);
}

static const char *branch_of(const char *ref)
{
    if (!ref || !g_str_has_prefix(ref, "refs/"))
        return ref;
    return g_str_has_prefix(ref, BRANCH_PREFIX) ? ref + strlen(BRANCH_PREFIX) : NULL;
}

ScopeGenerations cache_generations_find(const GenerationRequest *request, const CheckoutRequest *checkout)
{
    ScopeGenerations generations = {0};
    g_autoptr(Revision) fetched = reachability_find_fetched(checkout, request->commit);
    g_autofree char *records = g_build_filename(request->folder, CACHE_BRANCHES, NULL);
    int lock = fetched && workspace_make_folder(records, NULL) ? open(records, O_RDONLY | O_CLOEXEC) : -1;
    if (lock < 0)
        return generations;
    if (TEMP_FAILURE_RETRY(flock(lock, LOCK_EX)) == 0) {
        const char *own = request->untrusted ? NULL : branch_of(request->ref);
        generations.own = own ? find_for_writing(request, fetched, own) : NULL;
        generations.head = find_for_reading(request, fetched, request->untrusted ? NULL : request->head);
        generations.base = find_for_reading(request, fetched, request->base);
        generations.default_branch = find_for_reading(request, fetched, request->default_branch);
    }
    close(lock);
    return generations;
}

void cache_generations_clear(ScopeGenerations *generations)
{
    g_free(generations->own);
    g_free(generations->head);
    g_free(generations->base);
    g_free(generations->default_branch);
}

json_t *cache_generations_to_json(const ScopeGenerations *generations)
{
    return json_pack("{ss* ss* ss* ss*}", "own", generations->own, "head", generations->head, "base",
                     generations->base, "default_branch", generations->default_branch);
}

ScopeGenerations cache_generations_from_json(const json_t *json)
{
    return (ScopeGenerations){decode_text(json, "own"), decode_text(json, "head"), decode_text(json, "base"),
                              decode_text(json, "default_branch")};
}
