/* Watches over one leased card: whether it is used, and whether it breaks. Calls NVML. */
#pragma once

#include "runners/job/log.h"

#include "matrix/gpu/rack.h"

typedef struct Vigil Vigil;

/* Borrows the card, as a survey found it before the tests. */
Vigil *vigil_new(const Card *card);
void vigil_free(Vigil *vigil);

/* Makes what has opened the card so far count for nothing. */
void vigil_forget_use(Vigil *vigil);
/* FALSE only if it is certain that no program has opened the card. Ask before the next survey, which does. */
gboolean vigil_saw_use(const Vigil *vigil);
/* The hardware fault that has struck since, or NULL. Notes each Xid in the log. The caller frees it. */
char *vigil_find_fault(Vigil *vigil, const Rack *after, JobLog *log);
