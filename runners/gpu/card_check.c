#include "runners/gpu/card_check.h"

#include "runners/gpu/card_sandbox.h"
#include "runners/gpu/lease.h"
#include "runners/gpu/nvml.h"
#include "runners/sandbox/supervise.h"
#include "runners/shim/shim.h"
#include "runners/system/fs.h"
#include "runners/system/worker.h"

#include "matrix/model/error.h"

void card_check_clear(CardCheck *check)
{
    trial_diagnosis_clear(&check->diagnosis);
}

json_t *card_check_to_json(const CardCheck *check)
{
    return json_pack("{sb so so}", "skipped", check->skipped, "problem",
                     encode_text(check->diagnosis.problem), "fix", encode_text(check->diagnosis.fix));
}

CardCheck card_check_from_json(const json_t *json)
{
    return (CardCheck){decode_boolean(json, "skipped"),
                       {decode_text(json, "problem"), decode_text(json, "fix")}};
}

static CardCheck not_tried(const char *title, const char *fix)
{
    return (CardCheck){.diagnosis = {g_strconcat("CUDA could not be tried on ", title, NULL), g_strdup(fix)}};
}

static gboolean try_card(Card *card, const SandboxSettings *settings, const char *wrapper_dir,
                         CardCheck *check, GError **error)
{
    g_autoptr(Sandbox) sandbox = sandbox_new(settings);
    g_autoptr(GPtrArray) cards = g_ptr_array_new();
    g_ptr_array_add(cards, card);
    const char *inside = sandbox_mount(sandbox, MOUNT_READ_ONLY, wrapper_dir, WRAPPER_DIR_MOUNT);
    CardSandbox target = {sandbox, settings->enabled, wrapper_dir, inside, NULL, cards};
    g_autofree char *programs = g_build_filename(wrapper_dir, "bin", NULL);
    if (!fs_make_folder(programs, error) || !card_sandbox_open(&target, error))
        return FALSE;
    check->diagnosis = card_sandbox_run_trial(&target);
    return TRUE;
}

static gboolean lease_and_try(const json_t *request, CardCheck *check, GError **error)
{
    const char *uuid = peek_text(request, "uuid"), *home = peek_text(request, "home");
    g_autoptr(Lease) lease = lease_take((char *[]){(char *)uuid, NULL}, &(LeaseHolder){0}, error);
    if (!lease)
        return FALSE;
    g_autoptr(GpuInventory) gpu_inventory = nvml_query_cards();
    Card *card = gpu_inventory_find(gpu_inventory, uuid);
    if (!card)
        return heddle_fail(error, HEDDLE_ERROR_UNAVAILABLE, "make `nvidia-smi -L` list it again");
    if (card_state(card) == CARD_BUSY)
        return heddle_fail(error, HEDDLE_ERROR_CONFLICT, "another program is using it");

    g_auto(SandboxSettings) settings = sandbox_settings_from_json(json_object_get(request, "sandbox"));
    g_autofree char *wrapper_dir = g_build_filename(home, "card-check-XXXXXX", NULL);
    if (!fs_make_folder(home, error) ||
        (!g_mkdtemp(wrapper_dir) && !fs_fail(error, "make a folder in", home)))
        return FALSE;
    gboolean tried = try_card(card, &settings, wrapper_dir, check, error);
    fs_remove(wrapper_dir, NULL);
    return tried;
}

json_t *card_check_answer(const json_t *request)
{
    supervise_prepare();
    g_auto(CardCheck) check = {0};
    g_autoptr(GError) error = NULL;
    if (lease_and_try(request, &check, &error))
        return card_check_to_json(&check);
    check = g_error_matches(error, HEDDLE_ERROR, HEDDLE_ERROR_CONFLICT)
                ? (CardCheck){.skipped = TRUE}
                : not_tried(peek_text(request, "title"), error->message);
    return card_check_to_json(&check);
}

typedef struct {
    gboolean over;
    json_t *answer; /* NULL if the worker gave no answer */
} WorkerReply;

static void on_done(const json_t *answer, G_GNUC_UNUSED const GError *error, gpointer context)
{
    *(WorkerReply *)context = (WorkerReply){TRUE, json_incref((json_t *)answer)};
}

CardCheck card_check_run(const Card *card, const SandboxSettings *settings, const char *home)
{
    if (card_state(card) != CARD_FREE)
        return (CardCheck){.skipped = TRUE};
    g_autofree char *title = card_title(card);
    g_autoptr(json_t) request =
        json_pack("{so so so so}", "uuid", encode_text(card->uuid), "title", encode_text(title), "home",
                  encode_text(home), "sandbox", sandbox_settings_to_json(settings));
    WorkerReply wait = {0};
    worker_start(ROLE_CARD_CHECK, request, CARD_CHECK_SECONDS, on_done, &wait);
    while (!wait.over)
        g_main_context_iteration(NULL, TRUE);
    g_autoptr(json_t) answer = wait.answer;
    return answer ? card_check_from_json(answer)
                  : not_tried(title, "the driver crashed or hung; see whether nvidia-smi works");
}
