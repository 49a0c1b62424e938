//go:build !purego

#include "textflag.h"
#include "go_asm.h"

#define M R12
#define OUT DI
#define LITERALS SI
#define DISTANCE R13

#define LITERAL_STATE R8
#define OFFSET_STATE R9
#define LENGTH_STATE R10

// WINDOW is loaded from just below BIT. The low byte of UNREAD counts its bits that are still to
// come: since shifts look no further, a whole state can be subtracted, or serve as a width.
#define BIT R11
#define WINDOW R14
#define UNREAD AX

#define REFILL \
	CMPQ BIT, machine_firstBit(M) \
	JCS  failed                   \
	MOVQ BIT, R15                 \
	SHRQ $3, R15                  \
	MOVQ -7(R15), WINDOW           \
	MOVL BIT, UNREAD              \
	ANDL $7, UNREAD               \
	ORL  $56, UNREAD              \
	SUBQ UNREAD, BIT

#define SETTLE \
	MOVBLZX UNREAD, UNREAD \
	ADDQ    UNREAD, BIT

#define NUMBER(state, to) \
	SUBL  state, UNREAD     \
	SHRXQ UNREAD, WINDOW, to \
	BZHIL state, to, to     \
	RORXQ $32, state, R15   \
	ADDL  R15, to

#define STEP(state) \
	RORXL $8, state, R15    \
	SUBL  R15, UNREAD       \
	SHRXQ UNREAD, WINDOW, DX \
	BZHIL R15, DX, DX       \
	SHRL  $16, state        \
	ADDL  DX, state         \
	MOVQ  machine_states(M)(state*8), state

#define FREE_STEP(state) \
	SHRL $16, state \
	MOVQ machine_states(M)(state*8), state

#define FIRST(table, state) \
	MOVQ (machine_first+8*table)(M), AX \
	MOVQ machine_states(M)(AX*8), state

// func execute(m *machine) bool
TEXT ·execute(SB), NOSPLIT, $0-9
	MOVQ m+0(FP), M
	MOVQ machine_bit(M), BIT
	MOVQ machine_out(M), OUT
	MOVQ machine_literals(M), LITERALS
	MOVQ machine_distances(M), DISTANCE
	FIRST(const_ofLiterals, LITERAL_STATE)
	FIRST(const_ofOffsets, OFFSET_STATE)
	FIRST(const_ofLengths, LENGTH_STATE)
	PCALIGN $32

next:
	MOVL  LITERAL_STATE, AX
	ORL   OFFSET_STATE, AX
	ORL   LENGTH_STATE, AX
	TESTW AX, AX
	JEQ   free

read:
	// DX is the offset, CX the length of the copy, and BX the number of literals.
	REFILL
	NUMBER(OFFSET_STATE, DX)
	NUMBER(LENGTH_STATE, CX)
	NUMBER(LITERAL_STATE, BX)

	// An offset up to 3 picks an earlier distance. Without literals it means the one after that.
	CMPL BX, $1
	LEAL -4(DX), R15
	ADCQ $0, DX
	CMPL DX, $1
	JEQ  advance
	CMPL R15, $-3
	JCC  earlier
	LEAL 1(R15), DX

fresh:
	MOVQ (machine_distances+8)(M), R15
	MOVQ R15, (machine_distances+16)(M)

second:
	MOVQ DISTANCE, (machine_distances+8)(M)
	MOVQ DX, DISTANCE

advance:
	DECQ machine_count(M)
	JEQ  copy
	CMPB UNREAD, $26
	JCS  short

step:
	STEP(LITERAL_STATE)
	STEP(LENGTH_STATE)
	STEP(OFFSET_STATE)

copy:
	SETTLE

place:
	// AX is where the copy goes, DX where it comes from, and R15 where it ends.
	LEAQ (LITERALS)(BX*1), R14
	CMPQ R14, machine_literalsEnd(M)
	JHI  failed
	LEAQ (OUT)(BX*1), AX
	LEAQ (AX)(CX*1), R15
	CMPQ R15, machine_outEnd(M)
	JHI  failed
	MOVQ AX, DX
	SUBQ DISTANCE, DX
	CMPQ DX, machine_outStart(M)
	JLT  failed
	CMPL BX, $16
	JHI  long
	CMPL CX, $32
	JHI  long
	ADDQ DX, CX
	CMPQ CX, OUT
	JHI  long

	// In a column of numbers each copy is of the last one. Loading it before the literals are stored
	// lets the processor forward it.
	VMOVDQU (DX), Y0
	VMOVDQU (LITERALS), X1
	VMOVDQU X1, (OUT)
	VMOVDQU Y0, (AX)

copied:
	MOVQ R14, LITERALS
	MOVQ R15, OUT
	CMPQ machine_count(M), $0
	JNE  next

	MOVQ BIT, machine_bit(M)
	MOVQ OUT, machine_out(M)
	MOVQ LITERALS, machine_literals(M)
	MOVQ DISTANCE, machine_distances(M)
	MOVB $1, ret+8(FP)
	VZEROUPPER
	RET

	// In a regular column most sequences cost no bits at all. Their offset is 1, the last distance.
free:
	MOVQ LITERAL_STATE, BX
	SHRQ $32, BX
	JEQ  read
	MOVQ LENGTH_STATE, CX
	SHRQ $32, CX
	FREE_STEP(LITERAL_STATE)
	FREE_STEP(LENGTH_STATE)
	FREE_STEP(OFFSET_STATE)
	DECQ machine_count(M)
	JMP  place

earlier:
	CMPL DX, $3
	MOVQ (machine_distances+8)(M), DX
	JCS  second
	MOVQ (machine_distances+16)(M), DX
	JEQ  fresh
	MOVQ DISTANCE, DX
	DECQ DX
	JNE  fresh

failed:
	MOVB $0, ret+8(FP)
	VZEROUPPER
	RET

short:
	SETTLE
	REFILL
	JMP step

long:
	VMOVDQU (LITERALS), Y0
	VMOVDQU Y0, (OUT)
	ADDQ    $32, LITERALS
	ADDQ    $32, OUT
	CMPQ    OUT, AX
	JCS     long
	MOVQ    DISTANCE, CX

	// A copy that overlaps itself doubles its pattern until a whole vector lies behind.
doubling:
	VMOVDQU (DX), Y0
	CMPQ    CX, $32
	JCC     whole
	VMOVDQU Y0, (AX)
	ADDQ    CX, AX
	ADDQ    CX, CX
	CMPQ    AX, R15
	JCS     doubling
	JMP     copied

whole:
	VMOVDQU Y0, (AX)
	ADDQ    $32, AX
	ADDQ    $32, DX
	CMPQ    AX, R15
	JCC     copied
	VMOVDQU (DX), Y0
	JMP     whole
