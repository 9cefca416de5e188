/* A letter on its way, as one of libcurl's transfers. */
#pragma once

#include "daemon/forge/outgoing_request.h"

#include <curl/curl.h>

typedef struct HttpTransfer HttpTransfer;

/* Borrows the letter. `context` comes back from http_transfer_take_finished. */
HttpTransfer *http_transfer_start(CURLM *transfers, const OutgoingRequest *outgoing, gpointer context);
void http_transfer_free(HttpTransfer *transfer);

/* The context of a post that has ended, or NULL. */
gpointer http_transfer_take_finished(CURLM *transfers);
/* Borrows from the post. With no answer, its body says why. */
Response http_transfer_response(HttpTransfer *transfer);
