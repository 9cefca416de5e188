/* The rules against a model of a forge that loses answers, carries writes out late, and has other users. */
#include "tests/unit/unit.h"

#include "matrix/history/comment_rules.h"

#define PAGE_SIZE 3
#define LATEST_MS 50000

typedef struct {
    gint64 at;
    gint64 id; /* 0 for a new comment */
    gint64 token;
    json_t *body;
} LateWrite;

typedef struct {
    GRand *random;
    json_t *comments; /* {id, body, token}, oldest first; the token is 0 for another user's */
    GArray *late;
    gint64 now, last_id, token;
    gboolean is_calm; /* nothing goes wrong any more */
    CommentState saved;
    int version, written, markers;
} World;

static gboolean happens(World *world, int percent)
{
    return !world->is_calm && g_rand_int_range(world->random, 0, 100) < percent;
}

static json_t *find_comment(const World *world, gint64 id)
{
    size_t i;
    json_t *comment;
    json_array_foreach (world->comments, i, comment)
        if (decode_integer(comment, "id") == id)
            return comment;
    return NULL;
}

static json_t *carry_out(World *world, const LateWrite *write)
{
    json_t *comment = write->id ? find_comment(world, write->id)
                                : json_pack("{sI sI}", "id", (json_int_t)++world->last_id, "token",
                                            (json_int_t)write->token);
    if (!write->id)
        json_array_append_new(world->comments, comment);
    json_object_set_new(comment, "body", write->body);
    return comment;
}

static void pass_time(World *world, gint64 until)
{
    world->now = MAX(world->now + 1000, until);
    for (guint i = world->late->len; i-- > 0;)
        if (g_array_index(world->late, LateWrite, i).at <= world->now) {
            carry_out(world, &g_array_index(world->late, LateWrite, i));
            g_array_remove_index(world->late, i);
        }
}

static json_t *answer_find(const World *world, gint64 page, CommentAnswer *answer)
{
    json_t *body = json_array();
    for (gint64 i = page * PAGE_SIZE; i < (page + 1) * PAGE_SIZE; i++)
        json_array_append(body, json_array_get(world->comments, i));
    answer->status = 200;
    answer->is_last_page = json_array_size(body) < PAGE_SIZE;
    return body;
}

static json_t *answer_write(World *world, const CommentAttempt *attempt, CommentAnswer *answer)
{
    gint64 id = attempt->before.step == COMMENT_EDIT ? attempt->before.id : 0;
    const json_t *old = find_comment(world, id);
    if (id && !old) {
        answer->status = 404;
        return NULL;
    }
    assert_true(!id || decode_integer(old, "token"));
    LateWrite write = {world->now + g_rand_int_range(world->random, 0, LATEST_MS), id, world->token,
                       json_sprintf("%s %d", attempt->marker, world->version)};
    if (happens(world, 25)) {
        g_array_append_val(world->late, write);
        return NULL;
    }
    json_t *comment = carry_out(world, &write);
    answer->status = happens(world, 15) ? 502 : 200;
    return json_incref(comment);
}

/* Returns the time before which nothing more is sent. */
static gint64 send_one(World *world)
{
    CommentAttempt attempt = {world->saved, "", world->token, TRUE, world->now};
    g_strlcpy(attempt.marker, attempt.before.marker, sizeof attempt.marker);
    if (attempt.before.step == COMMENT_CREATE)
        g_snprintf(attempt.marker, sizeof attempt.marker, "<%d>", ++world->markers);
    CommentState sending = comment_state_while_sending(&attempt);
    g_autoptr(json_t) stored = comment_state_to_json(&sending);
    world->saved = comment_state_from_json(stored);

    CommentAnswer answer = {.was_sent = !happens(world, 5), .time = world->now};
    g_autoptr(json_t) body = NULL;
    if (answer.was_sent && happens(world, 15))
        answer.status = happens(world, 50) ? 404 : 403;
    else if (answer.was_sent)
        answer.body = body = attempt.before.step == COMMENT_FIND
                                 ? answer_find(world, attempt.before.page, &answer)
                                 : answer_write(world, &attempt, &answer);
    if (happens(world, 10))
        return 0; /* The daemon was killed. */
    CommentProgress progress = comment_rules_advance(&attempt, &answer);
    world->saved = progress.state;
    if (progress.result == COMMENT_WRITTEN)
        world->written = world->version;
    return progress.not_before;
}

/* Returns how many comments are ours, and sets `at` to the last. */
static int find_own(const World *world, size_t *at)
{
    int count = 0;
    for (size_t i = 0; i < json_array_size(world->comments); i++)
        if (decode_integer(json_array_get(world->comments, i), "token") && ++count)
            *at = i;
    return count;
}

static void let_others_act(World *world)
{
    size_t at = 0;
    int own = find_own(world, &at);
    assert_in_range(own, 0, 1);
    if (happens(world, 20))
        carry_out(world,
                  &(LateWrite){.body = json_string(
                                   own ? peek_text(json_array_get(world->comments, at), "body") : "Hello")});
    if (own && world->saved.id && happens(world, 5))
        json_array_remove(world->comments, at);
    world->version += happens(world, 30);
}

TEST(there_is_never_a_second_comment_and_the_newest_text_stands)
{
    for (guint32 seed = 0; seed < 500; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(json_t) comments = json_array();
        g_autoptr(GArray) late = g_array_new(FALSE, FALSE, sizeof(LateWrite));
        World world = {random, comments, late, .token = 1, .version = 1};
        for (int turn = 0; turn < 300; turn++) {
            world.is_calm = turn >= 80;
            world.version += turn == 80;
            pass_time(&world, world.written < world.version ? send_one(&world) : 0);
            let_others_act(&world);
        }
        size_t at = 0;
        assert_int_equal(find_own(&world, &at), 1);
        g_autofree char *expected = g_strdup_printf("%s %d", world.saved.marker, world.version);
        assert_string_equal(peek_text(json_array_get(comments, at), "body"), expected);
    }
}

TEST(a_token_of_another_account_makes_its_own_comment_only_if_it_can)
{
    CommentAnswer refusal = {.status = 403, .was_sent = TRUE};
    CommentAttempt attempt = {{COMMENT_EDIT, .marker = "<1>", .id = 5, .token = 1}, .token = 1};
    assert_int_equal(comment_rules_advance(&attempt, &refusal).state.step, COMMENT_EDIT);
    attempt.token = 2;
    attempt.before = comment_rules_advance(&attempt, &refusal).state;
    assert_int_equal(attempt.before.step, COMMENT_CREATE);
    CommentProgress refused = comment_rules_advance(&attempt, &refusal);
    assert_int_equal(refused.result, COMMENT_FAILED);
    assert_int_equal(refused.state.step, COMMENT_EDIT);
    assert_int_equal(refused.state.id, 5);
}

TEST(an_id_is_not_used_in_another_repository)
{
    CommentState comment = {0};
    comment_state_set_thread(&comment, "https://git.invalid/a");
    assert_int_equal(comment.step, COMMENT_CREATE);
    comment.step = COMMENT_EDIT;
    comment.id = 5;
    comment.marker[0] = '<';
    comment_state_set_thread(&comment, "https://git.invalid/a");
    assert_int_equal(comment.id, 5);
    comment_state_set_thread(&comment, "https://git.invalid/b");
    assert_int_equal(comment.id, 0);
    assert_int_equal(comment.step, COMMENT_FIND);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(there_is_never_a_second_comment_and_the_newest_text_stands),
        cmocka_unit_test(a_token_of_another_account_makes_its_own_comment_only_if_it_can),
        cmocka_unit_test(an_id_is_not_used_in_another_repository),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
