/* A block is 64 tests with consecutive ids. One row of the database holds a block's runs in one cell, with a
 * bit for each test. */
#pragma once

#include <glib.h>

/* Part of the database's format. */
#define TESTS_PER_BLOCK 64

/* Some of the tests of one block. */
typedef struct {
    gint64 project, block;
    guint64 tests; /* bits */
} TestSet;

static inline gint64 test_block(gint64 test)
{
    return test / TESTS_PER_BLOCK;
}

static inline int test_position(gint64 test)
{
    return (int)(test % TESTS_PER_BLOCK);
}

static inline guint64 test_bit(gint64 test)
{
    return (guint64)1 << test_position(test);
}
