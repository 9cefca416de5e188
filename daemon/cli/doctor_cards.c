#include "daemon/cli/doctor.h"
#include "matrix/gpu/sharing.h"
#include "matrix/model/each.h"
#include "runners/gpu/card_check.h"
#include "runners/gpu/cards.h"
#include "runners/gpu/lease.h"

static void check_cuda(Examination *examination, const Card *card, const char *title)
{
    SandboxSettings settings = config_sandbox(examination->config);
    g_auto(CardCheck) check = card_check_run(card, &settings, examination->config->home);
    if (check.diagnosis.problem)
        doctor_report(examination, FINDING_WARNING, check.diagnosis.fix, "%s", check.diagnosis.problem);
    else if (check.skipped)
        doctor_report(examination, FINDING_OK, NULL, "%s is in use, so no trial kernel was run on it", title);
    else
        doctor_report(examination, FINDING_OK, NULL, "a trial kernel ran on %s%s", title,
                      settings.enabled ? " in the sandbox" : "");
}

static void check_card(Examination *examination, const Card *card)
{
    g_autofree char *title = card_title(card);
    g_autofree char *memory = g_format_size_full(card->memory, G_FORMAT_SIZE_IEC_UNITS);
    g_autoptr(GError) error = NULL;
    if (card->quarantine) {
        g_autofree char *fix = g_strdup_printf("once it is mended, run `heddle gpu release %s`", card->uuid);
        doctor_report(examination, FINDING_WARNING, fix, "%s is in quarantine: %s", title, card->quarantine);
    } else if (card->fault) {
        doctor_report(examination, FINDING_WARNING, "see `nvidia-smi -q`, and look for Xid in dmesg",
                      "%s cannot be used: %s", title, card->fault);
    } else if (!card->forbidden && !lease_check(card, &error)) {
        doctor_report(examination, FINDING_WARNING, error->message, "%s has no lock file", title);
    } else {
        CardState state = card_state(card);
        g_autofree char *process =
            state == CARD_BUSY ? sharing_name_process(sharing_find_blocker(card)) : NULL;
        doctor_report(examination, FINDING_OK, NULL, "%s, sm_%d, %s, %s: %s%s%s", title, card->sm, memory,
                      card->uuid, CARD_STATE_NAMES[state], process ? " with " : "", process ? process : "");
        if (!card->forbidden)
            check_cuda(examination, card, title);
    }
}

static void check_allowed(Examination *examination, Rack *rack)
{
    for (GStrv name = examination->config->allowed_gpus; name && *name; name++) {
        gboolean found = FALSE;
        rack_restrict(rack, (char *[]){*name, NULL});
        EACH (const Card, card, rack->cards)
            found |= !card->forbidden;
        if (!found)
            doctor_report(examination, FINDING_WARNING, "name the cards as `heddle gpu list` does",
                          "gpus.allow names %s, which is no card of this machine", *name);
    }
}

void doctor_check_cards(Examination *examination)
{
    const Config *config = examination->config;
    g_autoptr(json_t) survey = cards_survey();
    g_autoptr(Rack) rack = cards_read(survey, config->home, config->allowed_gpus);
    if (rack->driverless) {
        doctor_report(examination, FINDING_OK, NULL, "%s, so cells are built and gpu_test is skipped",
                      rack->problem);
        return;
    }
    if (rack->unsupported) {
        doctor_report(
            examination, FINDING_WARNING,
            "run GPU tests on a Linux machine with NVIDIA's usual driver, or in a Slurm pool of such",
            "%s; cells are built, and gpu_test is skipped", rack->problem);
        return;
    }
    if (rack->cards->len == 0) {
        doctor_report(examination, FINDING_WARNING, "make `nvidia-smi -L` list the cards",
                      "no GPU test can run: %s", rack->problem ? rack->problem : "the driver finds no card");
        return;
    }
    g_autofree char *cuda = cuda_release_name(rack->cuda);
    doctor_report(examination, FINDING_OK, NULL, "driver %s, for CUDA up to %s", rack->driver, cuda);
    EACH (const Card, card, rack->cards)
        check_card(examination, card);
    check_allowed(examination, rack);
}
