#include "runners/device_code/spill_instructions.h"

/* An annotation is two numbers of four bytes: its kind, and the offset of an instruction. */
#define ANNOTATION_BYTES 8
#define KIND_SPILL 1

#define FIRST_SM_WITH_LONG_INSTRUCTIONS 70

/* The three bits that give an access its width stand for these. */
static const gint64 WIDTHS[] = {1, 1, 2, 2, 4, 8, 16, FIGURE_UNKNOWN};

/* 64 bits, of which the top 16 hold the opcode and the width. */
static gint64 stored_by_short_instruction(Span instruction)
{
    enum {
        LOAD_LOCAL = 0xef40,
        STORE_LOCAL = 0xef50
    };
    guint64 top = span_number(instruction, 6, 2), opcode = top & ~7U;
    return opcode == STORE_LOCAL ? WIDTHS[top & 7] : opcode == LOAD_LOCAL ? 0 : FIGURE_UNKNOWN;
}

/* 128 bits, with the opcode in the low 9 and the width from bit 73. The next three bits give the form of
 * the operands. */
static gint64 stored_by_long_instruction(Span instruction)
{
    enum {
        LOAD_LOCAL = 0x183,
        LOAD_SHARED = 0x184,
        STORE_LOCAL = 0x187,
        STORE_SHARED = 0x188
    };
    switch (span_number(instruction, 0, 2) & 0x1ff) {
    case STORE_LOCAL:
        return WIDTHS[span_number(instruction, 9, 1) >> 1 & 7];
    /* What the pragma enable_smem_spilling moves to shared memory counts there. */
    case STORE_SHARED:
    case LOAD_SHARED:
    case LOAD_LOCAL:
        return 0;
    default:
        return FIGURE_UNKNOWN;
    }
}

gint64 spill_instructions_count_stored(Span annotations, Span code, guint64 own_size, unsigned sm)
{
    gboolean is_long = sm >= FIRST_SM_WITH_LONG_INSTRUCTIONS;
    gint64 total = 0;
    for (gsize at = 0; at < annotations.size; at += ANNOTATION_BYTES) {
        guint64 offset = span_number(annotations, at + 4, 4);
        Span instruction;
        if (annotations.size - at < ANNOTATION_BYTES || span_number(annotations, at, 4) != KIND_SPILL ||
            !span_slice(code, offset, is_long ? 16 : 8, &instruction))
            return FIGURE_UNKNOWN;
        gint64 stored =
            is_long ? stored_by_long_instruction(instruction) : stored_by_short_instruction(instruction);
        if (stored == FIGURE_UNKNOWN)
            return FIGURE_UNKNOWN;
        total += offset < own_size ? stored : 0;
    }
    return total;
}
