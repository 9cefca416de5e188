/* The rules of a verdict that apply only to `test` and `gpu_test`. */
#pragma once

#include "matrix/verdict/verdict_draft.h"

/* Revises a draft that so far goes only by how the script ended. */
void test_verdict_judge(const VerdictDraft *draft);
