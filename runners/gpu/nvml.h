/* Queries the NVIDIA driver through NVML. Any call can hang or crash with the driver, so only a child process
 * with a deadline may call these functions. Nothing here changes a card. */
#pragma once

#include "matrix/gpu/card_conditions.h"

/* Never NULL. An error is recorded as the inventory's `problem` or as a card's `fault`. */
GpuInventory *nvml_query_cards(void);

/* Quick enough to call while a benchmark runs. The card must come from an earlier nvml_query_cards. */
CardReading nvml_read_card(const Card *card);

/* The paths of the driver's libraries, wherever the loader finds them. The caller frees them. */
GStrv nvml_find_libraries(void);

/* The driver's reports of errors (Xids) on one card. */
typedef struct XidWatch XidWatch;

/* The card must come from an earlier nvml_query_cards. */
XidWatch *xid_watch_new(const Card *card);
void xid_watch_free(XidWatch *watch);
/* The next Xid since the watch began, or 0. */
int xid_watch_next(XidWatch *watch);
