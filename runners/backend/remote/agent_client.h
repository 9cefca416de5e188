/* The daemon's side of an errand on a node, whatever started the node's command. These block, so they belong
 * in a child. */
#pragma once

#include "runners/backend/remote/protocol.h"
#include "runners/backend/submission.h"

typedef struct {
    const Submission *submission;
    pid_t parent;
    char *node, *job; /* the cluster's names for them, once they are known */
    char *node_error; /* why the node cannot do it, though nothing broke down */
    json_t *answer;   /* only once the node has vouched for it */
} AgentClient;

/* Packs what the node needs, before one is asked for. Fills a visit that has not been initialised. */
gboolean agent_client_init(AgentClient *client, const Submission *submission, GError **error);
void agent_client_clear(AgentClient *client);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(AgentClient, agent_client_clear)

/* Waits for the node until the wire's deadline, and sees the errand through. On success there is an answer,
 * or else trouble. */
gboolean agent_client_run(AgentClient *client, ProtocolStream *stream, GError **error);

/* These two return what the back end's child answers. The first puts the node's folders in place. */
json_t *agent_client_finish(AgentClient *client);
/* An error, which is noted in the log; or if this process was told to stop, a cancellation. */
json_t *agent_client_fail(const AgentClient *client, NextAction next_action, const char *format, ...)
    G_GNUC_PRINTF(3, 4);
