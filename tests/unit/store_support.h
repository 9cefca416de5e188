/* A store in a temporary folder, as the state of a cmocka test. */
#pragma once

/* The store has one project and one build, whose cells have the ids from 1. Returns 0 on success. */
int temporary_store_open(void **state, unsigned cell_count);
int temporary_store_remove(void **state);
