/* Sends one OutgoingRequest as a libcurl transfer. */
#pragma once

#include "daemon/forge/outgoing_request.h"

#include <curl/curl.h>

typedef struct HttpTransfer HttpTransfer;

/* Borrows the request. http_transfer_take_finished returns `context` when the transfer has ended. */
HttpTransfer *http_transfer_start(CURLM *transfers, const OutgoingRequest *outgoing, gpointer context);
void http_transfer_free(HttpTransfer *transfer);

/* The context of a transfer that has ended, or NULL. */
gpointer http_transfer_take_finished(CURLM *transfers);
/* The response borrows from the transfer. If the server did not answer, the body says why. */
Response http_transfer_response(HttpTransfer *transfer);
