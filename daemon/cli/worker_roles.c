/* The entry points of the hidden subcommands with which Heddle starts itself as a worker. */
#include "daemon/cli/commands.h"
#include "runners/backend/remote/agent.h"
#include "runners/backend/slurm/client.h"
#include "runners/backend/slurm/srun.h"
#include "runners/checkout/ref_listing.h"
#include "runners/gpu/card_check.h"
#include "runners/gpu/nvml.h"
#include "runners/image/setup_worker.h"
#include "runners/job/execute/execute.h"
#include "runners/job/packed_tests.h"
#include "runners/job/prepare/check_paths.h"
#include "runners/job/prepare/prepare.h"
#include "runners/system/proxy_variables.h"
#include "runners/system/worker.h"
#include "runners/toolchain/image_search.h"

#include <stdio.h>

static json_t *answer_job(const json_t *request)
{
    g_autoptr(Job) job = job_from_json(request);
    g_auto(JobResult) result;
    job_execute(job, &result);
    packed_tests_pack(&result);
    json_t *answer = job_result_to_json(&result);
    g_auto(GStrv) masked = proxy_variables_secrets(job->secrets);
    packed_tests_mask_answer(masked, answer);
    return answer;
}

ExitStatus command_job_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error)
{
    return worker_serve(answer_job, error) ? EXIT_PASSED : EXIT_UNKNOWN;
}

ExitStatus command_prepare_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error)
{
    return worker_serve(prepare_answer, error) ? EXIT_PASSED : EXIT_UNKNOWN;
}

ExitStatus command_check_paths_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error)
{
    return worker_serve(check_paths_answer, error) ? EXIT_PASSED : EXIT_UNKNOWN;
}

ExitStatus command_ref_listing_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error)
{
    return worker_serve(ref_listing_answer, error) ? EXIT_PASSED : EXIT_UNKNOWN;
}

ExitStatus command_gpu_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, G_GNUC_UNUSED GError **error)
{
    /* This role needs no request. It reads one anyway, so that the writer does not find the pipe closed. */
    while (getchar() != EOF)
        continue;
    g_autoptr(GpuInventory) gpu_inventory = nvml_query_cards();
    g_autoptr(json_t) answer = gpu_inventory_to_json(gpu_inventory);
    cli_print_json(answer);
    return EXIT_PASSED;
}

ExitStatus command_image_search_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv,
                                     G_GNUC_UNUSED GError **error)
{
    g_autoptr(json_t) answer = image_search();
    cli_print_json(answer);
    return EXIT_PASSED;
}

ExitStatus command_image_setup_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error)
{
    g_autoptr(json_t) answer = setup_worker_answer(error);
    if (answer)
        cli_print_json(answer);
    return answer ? EXIT_PASSED : EXIT_UNKNOWN;
}

ExitStatus command_card_check_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error)
{
    return worker_serve(card_check_answer, error) ? EXIT_PASSED : EXIT_UNKNOWN;
}

ExitStatus command_node_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error)
{
    return agent_serve(error) ? EXIT_PASSED : EXIT_UNKNOWN;
}

ExitStatus command_srun_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error)
{
    return worker_serve(srun_answer, error) ? EXIT_PASSED : EXIT_UNKNOWN;
}

ExitStatus command_squeue_role(G_GNUC_UNUSED int argc, G_GNUC_UNUSED char **argv, GError **error)
{
    return worker_serve(slurm_answer_queue_poll, error) ? EXIT_PASSED : EXIT_UNKNOWN;
}
