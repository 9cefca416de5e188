/* The daemon's side of the protocol with an agent (agent.h), whichever back end started the agent. These
 * functions block, so call them in a worker. */
#pragma once

#include "runners/backend/remote/protocol.h"
#include "runners/backend/submission.h"

typedef struct {
    const Submission *submission;
    pid_t parent;
    char *node, *job; /* the cluster's names for the node and the job, once known */
    char *node_error; /* why the node cannot run the job, as opposed to a broken connection */
    json_t *answer;   /* set only after the node's END frame */
} AgentClient;

/* Initialises the client and packs the files that the node needs. Call it before asking for a node. */
gboolean agent_client_init(AgentClient *client, const Submission *submission, GError **error);
void agent_client_clear(AgentClient *client);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AgentClient, agent_client_clear)

/* Waits for the agent until the stream's deadline, sends the submission and receives the result. On success,
 * either `answer` or `node_error` is set. */
gboolean agent_client_run(AgentClient *client, ProtocolStream *stream, GError **error);

/* Unpacks the folders that the node sent, and returns the answer of the back end's worker. */
json_t *agent_client_finish(AgentClient *client);
/* Returns the worker's answer for an error, and notes the error in the log. If this process was told to stop,
 * the answer is a cancellation instead. */
json_t *agent_client_fail(const AgentClient *client, NextAction next_action, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
