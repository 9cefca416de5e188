/* Hands blobs to one thread, in order, so that the caller can read the next blob while the last is written.
 */
#pragma once

#include "runners/checkout/libgit.h"

typedef struct BlobQueue BlobQueue;
/* Runs in the thread. After it has failed once, it gets no more blobs. */
typedef gboolean BlobConsumer(git_odb_object *blob, gconstpointer item, gpointer context, GError **error);

BlobQueue *blob_queue_new(BlobConsumer *consume, gpointer context);
/* Waits for the thread. */
void blob_queue_free(BlobQueue *queue);

/* `blob` may be NULL, and `item` must outlive the queue. Blocks while too many bytes are waiting. */
void blob_queue_push(BlobQueue *queue, git_odb_object *blob, gconstpointer item);
/* Waits until all is consumed and the thread has ended. */
gboolean blob_queue_finish(BlobQueue *queue, GError **error);
