//go:build !purego

#include "textflag.h"
#include "go_asm.h"

#define T DI
#define SEQUENCE SI
#define PENDING R8
#define COUNT R9
#define OUT R10

#define ADD(value, width) \
	SHLXQ COUNT, value, value \
	ORQ   value, PENDING      \
	ADDL  width, COUNT

#define FLUSH \
	MOVQ  PENDING, (OUT)       \
	MOVL  COUNT, AX            \
	ANDL  $7, COUNT            \
	SUBL  COUNT, AX            \
	SHRXQ AX, PENDING, PENDING \
	SHRL  $3, AX               \
	ADDQ  AX, OUT

#define STEP(table, field, state) \
	MOVBLZX (field+3)(SEQUENCE), AX                  \
	MOVL    (table+table_rules+rule_width)(T)(AX*8), BX \
	ADDL    state, BX                                \
	SHRL    $16, BX                                  \
	BZHIL   BX, state, CX                            \
	ADD(CX, BX)                                      \
	SHRXL   BX, state, state                         \
	ADDL    (table+table_rules+rule_first)(T)(AX*8), state \
	MOVWLZX (table+table_next)(T)(state*2), state

#define EXTRA(field) \
	MOVWLZX field(SEQUENCE), CX     \
	MOVBLZX (field+2)(SEQUENCE), BX \
	ADD(CX, BX)

// func encodeKernel(t *tables, out []byte, sequences []sequence)
TEXT ·encodeKernel(SB), NOSPLIT, $0-56
	MOVQ t+0(FP), T
	MOVQ out_base+8(FP), OUT
	ADDQ (tables_stream+bitWriter_at)(T), OUT
	XORL PENDING, PENDING
	XORL COUNT, COUNT
	MOVL (tables_literals+table_state)(T), R11
	MOVL (tables_offsets+table_state)(T), R12
	MOVL (tables_lengths+table_state)(T), R13
	MOVQ sequences_base+32(FP), R14
	MOVQ sequences_len+40(FP), AX
	IMULQ $sequence__size, AX
	LEAQ -sequence__size(R14)(AX*1), SEQUENCE
	JMP  extras
	PCALIGN $32

next:
	STEP(tables_offsets, sequence_offset, R12)
	STEP(tables_lengths, sequence_length, R13)
	STEP(tables_literals, sequence_literals, R11)

extras:
	EXTRA(sequence_literals)
	FLUSH
	EXTRA(sequence_length)
	MOVBLZX (sequence_offset+3)(SEQUENCE), BX
	BZHIL   BX, sequence_offset(SEQUENCE), CX
	ADD(CX, BX)
	FLUSH
	SUBQ    $sequence__size, SEQUENCE
	CMPQ    SEQUENCE, R14
	JCC     next

	MOVL R11, (tables_literals+table_state)(T)
	MOVL R12, (tables_offsets+table_state)(T)
	MOVL R13, (tables_lengths+table_state)(T)
	SUBQ out_base+8(FP), OUT
	MOVQ OUT, (tables_stream+bitWriter_at)(T)
	MOVQ PENDING, (tables_stream+bitWriter_pending)(T)
	MOVQ COUNT, (tables_stream+bitWriter_count)(T)
	RET
