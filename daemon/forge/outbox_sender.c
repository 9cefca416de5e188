#include "daemon/forge/outbox_sender.h"

#include "daemon/forge/hourly_limit.h"
#include "daemon/forge/http_transfer.h"
#include "daemon/forge/outbox_render.h"
#include "matrix/model/each.h"
#include "runners/system/clock.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define MOST_IN_FLIGHT 32
#define CHECK_EVERY_MS 1000
#define SHUTDOWN_GRACE_MS 2000
#define LONGEST_GROUP_BACK_OFF_MS (60 * 1000)
#define LONGEST_BACK_OFF_MS (10 * 60 * 1000)
/* At the longest back-off, this is a week of attempts. Time in which the daemon is down does not count. */
#define MOST_ATTEMPTS 1000

typedef struct {
    gboolean busy;
    int failures; /* in a row */
    gint64 paused_until;
    GArray *counted; /* for hourly_limit.h */
} LimitGroup;

typedef struct {
    OutboxMessage *message;
    OutgoingRequest *outgoing;
    LimitGroup *limit_group;
    HttpTransfer *transfer;
} InFlight;

struct OutboxSender {
    Store *store;
    char *site;
    CURLM *transfers; /* NULL until the first request, since starting libcurl takes megabytes */
    int wakeup_fd;    /* an eventfd */
    GThread *thread;
    gint stopping;
    GHashTable *limit_groups; /* LimitGroup, by name */
    GPtrArray *all_in_flight; /* InFlight */
    gint64 started_at;
    gint64 next_check;
};

static void in_flight_free(InFlight *in_flight)
{
    http_transfer_free(in_flight->transfer);
    outgoing_request_free(in_flight->outgoing);
    outbox_message_free(in_flight->message);
    g_free(in_flight);
}

static void limit_group_free(gpointer limit_group)
{
    g_array_unref(((LimitGroup *)limit_group)->counted);
    g_free(limit_group);
}

static LimitGroup *find_limit_group(OutboxSender *sender, const OutgoingRequest *outgoing)
{
    const char *name = outgoing->limit_group;
    LimitGroup *limit_group = g_hash_table_lookup(sender->limit_groups, name);
    if (!limit_group) {
        limit_group = g_new(LimitGroup, 1);
        /* The daemon before this one may have sent a request just before it ended. */
        gint64 asked = store_find_rate_limit(sender->store, name);
        *limit_group = (LimitGroup){.paused_until = MAX(asked, sender->started_at + outgoing->gap_ms),
                                    .counted = g_array_new(FALSE, FALSE, sizeof(gint64))};
        g_hash_table_insert(sender->limit_groups, g_strdup(name), limit_group);
    }
    return limit_group;
}

static gboolean save_message(OutboxSender *sender, const OutboxMessage *message)
{
    g_autoptr(GError) error = NULL;
    if (store_update_message(sender->store, message, &error))
        return TRUE;
    g_warning("the outbox could not be updated: %s", error->message);
    return FALSE;
}

static void check_again_at(OutboxSender *sender, gint64 time)
{
    sender->next_check = MIN(sender->next_check, time);
}

static void save_unsent_message(OutboxSender *sender, OutboxMessage *message, MessageState state)
{
    message->state = state;
    if (save_message(sender, message))
        check_again_at(sender, 0);
}

static gboolean is_in_flight(const OutboxSender *sender, const OutboxMessage *message)
{
    EACH (const InFlight, in_flight, sender->all_in_flight)
        if (in_flight->message->id == message->id)
            return TRUE;
    return FALSE;
}

static gboolean has_to_wait(OutboxSender *sender, const LimitGroup *limit_group)
{
    gboolean paused = limit_group->paused_until > clock_now();
    if (paused && !limit_group->busy)
        check_again_at(sender, limit_group->paused_until);
    return paused || limit_group->busy;
}

/* The message steps aside, so that others of its project can go. */
static gboolean postpone_at_hourly_limit(OutboxSender *sender, OutboxMessage *message,
                                         const OutgoingRequest *outgoing, const LimitGroup *limit_group)
{
    gint64 next = outgoing->most_per_hour
                      ? hourly_limit_next(limit_group->counted, outgoing->most_per_hour, clock_now())
                      : 0;
    if (next) {
        message->due_at = next;
        save_unsent_message(sender, message, MESSAGE_WAITING);
    }
    return next != 0;
}

/* Returns TRUE if it took ownership of the message. */
static gboolean send_if_due(OutboxSender *sender, OutboxMessage *message)
{
    if (message->due_at > clock_now()) {
        check_again_at(sender, message->due_at);
        return FALSE;
    }
    g_autofree char *foreseen = outbox_render_limit_group(sender->store, message);
    const LimitGroup *known = foreseen ? g_hash_table_lookup(sender->limit_groups, foreseen) : NULL;
    if (known && has_to_wait(sender, known))
        return FALSE;
    g_autoptr(GError) error = NULL;
    g_autoptr(OutgoingRequest) outgoing = outbox_render_request(sender->store, message, sender->site, &error);
    if (error && heddle_error_code(error) != HEDDLE_ERROR_NOT_FOUND)
        return FALSE;
    if (!outgoing || outgoing_request_is_in_receipt(outgoing, message->receipt)) {
        if (message->pull_request)
            g_clear_pointer(&message->error, g_free);
        save_unsent_message(sender, message, message->receipt ? MESSAGE_SENT : MESSAGE_DROPPED);
        return FALSE;
    }
    LimitGroup *limit_group = find_limit_group(sender, outgoing);
    const SendHooks *hooks = outgoing->hooks;
    if (has_to_wait(sender, limit_group) ||
        postpone_at_hourly_limit(sender, message, outgoing, limit_group) ||
        (hooks && hooks->before_sending && !hooks->before_sending(outgoing->context, NULL)))
        return FALSE;
    limit_group->busy = TRUE;
    if (!sender->transfers) {
        curl_global_init(CURL_GLOBAL_DEFAULT);
        sender->transfers = curl_multi_init();
    }
    InFlight *in_flight = g_new(InFlight, 1);
    *in_flight = (InFlight){message, g_steal_pointer(&outgoing), limit_group, NULL};
    in_flight->transfer = http_transfer_start(sender->transfers, in_flight->outgoing, in_flight);
    g_ptr_array_add(sender->all_in_flight, in_flight);
    return TRUE;
}

static void send_what_is_due(OutboxSender *sender)
{
    sender->next_check = clock_now() + CHECK_EVERY_MS;
    g_autoptr(GPtrArray) next = store_list_next_messages(sender->store, NULL);
    while (next && next->len > 0 && sender->all_in_flight->len < MOST_IN_FLIGHT) {
        OutboxMessage *message = g_ptr_array_steal_index(next, 0);
        if (is_in_flight(sender, message) || !send_if_due(sender, message))
            outbox_message_free(message);
    }
}

static void pause_limit_group(OutboxSender *sender, const InFlight *in_flight, const Response *response,
                              SendResult send_result)
{
    LimitGroup *limit_group = in_flight->limit_group;
    gint64 now = clock_now(), asked = response_paused_until(response, now);
    limit_group->busy = FALSE;
    limit_group->failures = send_result == SEND_UNREACHABLE ? limit_group->failures + 1 : 0;
    gint64 back_off =
        limit_group->failures ? back_off_ms(limit_group->failures, LONGEST_GROUP_BACK_OFF_MS) : 0;
    limit_group->paused_until = MAX(asked, now + MAX(back_off, in_flight->outgoing->gap_ms));
    if (in_flight->outgoing->most_per_hour && response->status / 100 == 2)
        hourly_limit_count(limit_group->counted, in_flight->outgoing->most_per_hour, now);
    if (asked)
        store_save_rate_limit(sender->store, in_flight->outgoing->limit_group, asked, NULL);
}

static void record_response(OutboxMessage *message, const OutgoingRequest *outgoing, const Response *response,
                            const SendOutcome *outcome)
{
    g_free(message->text);
    message->text = g_strdup(outgoing->text);
    /* Even a request that seemed to fail may have been carried out. */
    g_free(message->receipt);
    message->receipt = outcome->result == SEND_DELIVERED
                           ? g_strjoin(" ", outgoing->digest, outgoing->receipt, NULL)
                           : g_strdup(outgoing->receipt);
    if (outcome->result == SEND_CONTINUE) {
        message->due_at = outcome->not_before;
        return;
    }
    message->attempts++;
    g_clear_pointer(&message->error, g_free);
    if (outcome->result == SEND_DELIVERED) {
        message->state = outgoing->has_next ? MESSAGE_WAITING : MESSAGE_SENT;
        return;
    }
    message->error = outcome->error     ? g_strdup(outcome->error)
                     : response->status ? response_explain(response, outgoing)
                                        : g_strconcat("the server did not answer: ", response->body, NULL);
    message->due_at = clock_now() + back_off_ms(message->attempts, LONGEST_BACK_OFF_MS);
    if (outcome->result == SEND_REFUSED || message->attempts >= MOST_ATTEMPTS)
        message->state = MESSAGE_FAILED;
}

static void collect_responses(OutboxSender *sender)
{
    if (!sender->transfers)
        return;
    int running;
    curl_multi_perform(sender->transfers, &running);
    for (InFlight *in_flight; (in_flight = http_transfer_take_finished(sender->transfers));) {
        Response response = http_transfer_response(in_flight->transfer);
        SendOutcome outcome = {.result = response_classify(&response)};
        if (in_flight->outgoing->hooks)
            in_flight->outgoing->hooks->after_response(in_flight->outgoing->context, &response, &outcome);
        record_response(in_flight->message, in_flight->outgoing, &response, &outcome);
        pause_limit_group(sender, in_flight, &response, outcome.result);
        /* Without this pause, a full disk would make the same message be sent again and again. */
        if (!save_message(sender, in_flight->message))
            in_flight->limit_group->paused_until = clock_now() + LONGEST_GROUP_BACK_OFF_MS;
        g_ptr_array_remove(sender->all_in_flight, in_flight);
        check_again_at(sender, 0);
    }
}

static void wait_until(OutboxSender *sender, gint64 time)
{
    gint64 left = time - clock_now();
    int wait = (int)CLAMP(left, 0, CHECK_EVERY_MS);
    if (sender->transfers)
        curl_multi_poll(sender->transfers, &(struct curl_waitfd){sender->wakeup_fd, CURL_WAIT_POLLIN, 0}, 1,
                        wait, NULL);
    else
        poll(&(struct pollfd){sender->wakeup_fd, POLLIN, 0}, 1, wait);
    eventfd_read(sender->wakeup_fd, &(eventfd_t){0});
}

static gpointer run(gpointer context)
{
    OutboxSender *sender = context;
    while (!g_atomic_int_get(&sender->stopping)) {
        send_what_is_due(sender);
        collect_responses(sender);
        wait_until(sender, sender->next_check);
    }
    for (gint64 end = clock_now() + SHUTDOWN_GRACE_MS; sender->all_in_flight->len > 0 && clock_now() < end;) {
        wait_until(sender, end);
        collect_responses(sender);
    }
    return NULL;
}

OutboxSender *outbox_sender_new(Store *store)
{
    OutboxSender *sender = g_new(OutboxSender, 1);
    *sender = (OutboxSender){
        .store = store,
        .wakeup_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .limit_groups = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, limit_group_free),
        .all_in_flight = g_ptr_array_new_with_free_func((GDestroyNotify)in_flight_free),
    };
    return sender;
}

void outbox_sender_start(OutboxSender *sender, const char *site)
{
    g_atomic_pointer_set(&sender->site, g_strdup(site));
    sender->started_at = clock_now();
    sender->thread = g_thread_new("outbox", run, sender);
}

void outbox_sender_free(OutboxSender *sender)
{
    g_atomic_int_set(&sender->stopping, TRUE);
    outbox_sender_wake(sender);
    if (sender->thread)
        g_thread_join(sender->thread);
    g_ptr_array_unref(sender->all_in_flight);
    g_hash_table_unref(sender->limit_groups);
    g_clear_pointer(&sender->transfers, curl_multi_cleanup);
    close(sender->wakeup_fd);
    g_free(sender->site);
    g_free(sender);
}

const char *outbox_sender_site(OutboxSender *sender)
{
    return g_atomic_pointer_get(&sender->site);
}

void outbox_sender_wake(OutboxSender *sender)
{
    eventfd_write(sender->wakeup_fd, 1);
}
