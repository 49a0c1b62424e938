//go:build !purego

#include "textflag.h"
#include "go_asm.h"

// Each lane has a word with its next bits on top and a 1 below them. However far it has been
// shifted, its trailing zeros then tell. Where each word came from is kept on the stack.

#define LANE(n) (n*lane__size)

#define BEGIN(n, word, out) \
	MOVQ  (LANE(n)+lane_out)(SI), out \
	ADDQ  DI, out                     \
	MOVQ  (LANE(n)+lane_bit)(SI), AX  \
	MOVL  AX, CX                      \
	SHRQ  $3, AX                      \
	LEAQ  -7(DX)(AX*1), AX            \
	MOVQ  AX, (8*n)(SP)               \
	ANDL  $7, CX                      \
	XORL  $7, CX                      \
	INCL  CX                          \
	MOVQ  (AX), word                  \
	ORQ   $1, word                    \
	SHLXQ CX, word, word

#define ENTRY(word, out) \
	SHRXQ   DX, word, AX                 \
	MOVBLZX codeEntry_width(BX)(AX*8), CX \
	SHLXQ   CX, word, word               \
	MOVL    codeEntry_bytes(BX)(AX*8), CX \
	MOVL    CX, (out)                    \
	MOVBLZX codeEntry_count(BX)(AX*8), CX \
	ADDQ    CX, out

#define ENTRIES \
	ENTRY(R8, R12)  \
	ENTRY(R9, R13)  \
	ENTRY(R10, R14) \
	ENTRY(R11, R15)

#define REFILL(n, word) \
	TZCNTQ word, CX      \
	MOVL   CX, SI        \
	SHRL   $3, SI        \
	ANDL   $7, CX        \
	MOVQ   (8*n)(SP), AX \
	SUBQ   SI, AX        \
	MOVQ   AX, (8*n)(SP) \
	MOVQ   (AX), word    \
	ORQ    $1, word      \
	SHLXQ  CX, word, word

#define FINISH(n, word, out) \
	SUBQ   DI, out                     \
	MOVQ   out, (LANE(n)+lane_out)(SI) \
	MOVQ   (8*n)(SP), AX               \
	SUBQ   DX, AX                      \
	TZCNTQ word, CX                    \
	LEAQ   64(AX*8), AX                \
	SUBQ   CX, AX                      \
	MOVQ   AX, (LANE(n)+lane_bit)(SI)

// func decodeRounds(entries *[2048]codeEntry, out, src *byte, lanes *[4]lane, rounds int)
TEXT ·decodeRounds(SB), NOSPLIT, $32-40
	MOVQ entries+0(FP), BX
	MOVQ out+8(FP), DI
	MOVQ src+16(FP), DX
	MOVQ lanes+24(FP), SI
	BEGIN(0, R8, R12)
	BEGIN(1, R9, R13)
	BEGIN(2, R10, R14)
	BEGIN(3, R11, R15)
	MOVL $(64-const_longestCode), DX
	MOVQ rounds+32(FP), DI

round:
	ENTRIES
	ENTRIES
	ENTRIES
	ENTRIES
	ENTRIES
	REFILL(0, R8)
	REFILL(1, R9)
	REFILL(2, R10)
	REFILL(3, R11)
	DECQ DI
	JNE  round

	MOVQ out+8(FP), DI
	MOVQ src+16(FP), DX
	MOVQ lanes+24(FP), SI
	FINISH(0, R8, R12)
	FINISH(1, R9, R13)
	FINISH(2, R10, R14)
	FINISH(3, R11, R15)
	RET
