#include "daemon/cli/doctor.h"
#include "matrix/gpu/sharing.h"
#include "matrix/model/each.h"
#include "runners/gpu/card_check.h"
#include "runners/gpu/card_query.h"
#include "runners/gpu/lease.h"

static void check_cuda(DoctorContext *doctor, const Card *card, const char *title)
{
    SandboxSettings settings = config_sandbox(doctor->config);
    g_auto(CardCheck) check = card_check_run(card, &settings, doctor->config->home);
    if (check.diagnosis.problem)
        doctor_report(doctor, DOCTOR_WARNING, check.diagnosis.fix, "%s", check.diagnosis.problem);
    else if (check.skipped)
        doctor_report(doctor, DOCTOR_OK, NULL, "%s is in use, so no trial kernel was run on it", title);
    else
        doctor_report(doctor, DOCTOR_OK, NULL, "a trial kernel ran on %s%s", title,
                      settings.enabled ? " in the sandbox" : "");
}

static void check_card(DoctorContext *doctor, const Card *card)
{
    g_autofree char *title = card_title(card);
    g_autofree char *memory = g_format_size_full(card->memory, G_FORMAT_SIZE_IEC_UNITS);
    g_autoptr(GError) error = NULL;
    if (card->quarantine) {
        g_autofree char *fix = g_strdup_printf("once it is mended, run `heddle gpu release %s`", card->uuid);
        doctor_report(doctor, DOCTOR_WARNING, fix, "%s is in quarantine: %s", title, card->quarantine);
    } else if (card->fault) {
        doctor_report(doctor, DOCTOR_WARNING, "see `nvidia-smi -q`, and look for Xid in dmesg",
                      "%s cannot be used: %s", title, card->fault);
    } else if (!card->forbidden && !lease_check(card, &error)) {
        doctor_report(doctor, DOCTOR_WARNING, error->message, "%s has no lock file", title);
    } else {
        CardState state = card_state(card);
        g_autofree char *process =
            state == CARD_BUSY ? sharing_name_process(sharing_find_blocker(card)) : NULL;
        doctor_report(doctor, DOCTOR_OK, NULL, "%s, sm_%d, %s, %s: %s%s%s", title, card->sm, memory,
                      card->uuid, CARD_STATE_NAMES[state], process ? " with " : "", process ? process : "");
        if (!card->forbidden)
            check_cuda(doctor, card, title);
    }
}

static void check_allowed(DoctorContext *doctor, GpuInventory *gpu_inventory)
{
    for (GStrv name = doctor->config->allowed_gpus; name && *name; name++) {
        gboolean found = FALSE;
        gpu_inventory_restrict(gpu_inventory, (char *[]){*name, NULL});
        EACH (const Card, card, gpu_inventory->cards)
            found |= !card->forbidden;
        if (!found)
            doctor_report(doctor, DOCTOR_WARNING, "name the cards as `heddle gpu list` does",
                          "gpus.allow names %s, which is no card of this machine", *name);
    }
}

void doctor_check_cards(DoctorContext *doctor)
{
    const Config *config = doctor->config;
    g_autoptr(json_t) queried = card_query_run();
    g_autoptr(GpuInventory) gpu_inventory = card_query_read(queried, config->home, config->allowed_gpus);
    if (gpu_inventory->driverless) {
        doctor_report(doctor, DOCTOR_OK, NULL, "%s, so cells are built and gpu_test is skipped",
                      gpu_inventory->problem);
        return;
    }
    if (gpu_inventory->unsupported) {
        doctor_report(
            doctor, DOCTOR_WARNING,
            "run GPU tests on a Linux machine with NVIDIA's usual driver, or in a Slurm pool of such",
            "%s; cells are built, and gpu_test is skipped", gpu_inventory->problem);
        return;
    }
    if (gpu_inventory->cards->len == 0) {
        doctor_report(doctor, DOCTOR_WARNING, "make `nvidia-smi -L` list the cards",
                      "no GPU test can run: %s",
                      gpu_inventory->problem ? gpu_inventory->problem : "the driver finds no card");
        return;
    }
    g_autofree char *cuda = cuda_release_name(gpu_inventory->cuda);
    doctor_report(doctor, DOCTOR_OK, NULL, "driver %s, for CUDA up to %s", gpu_inventory->driver, cuda);
    EACH (const Card, card, gpu_inventory->cards)
        check_card(doctor, card);
    check_allowed(doctor, gpu_inventory);
}
