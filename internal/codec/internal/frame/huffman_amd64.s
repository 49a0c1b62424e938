//go:build !purego

#include "textflag.h"
#include "go_asm.h"

#define CODE DI
#define SRC SI
#define END DX
#define OUT R8
#define PENDING R9
#define COUNT R10

// JOIN puts the code of the byte at an offset from END below the bits in AX, and adds its length to BX.
#define JOIN(offset) \
	MOVBLZX offset(END), CX                \
	MOVBLZX code_lengths(CODE)(CX*1), R11  \
	SHLXQ   R11, AX, AX                    \
	ORQ     code_bits(CODE)(CX*8), AX      \
	ADDL    R11, BX

// func codeKernel(c *code, w *bitWriter, out, src []byte)
TEXT ·codeKernel(SB), NOSPLIT, $0-64
	MOVQ    c+0(FP), CODE
	MOVQ    w+8(FP), R12
	MOVQ    bitWriter_pending(R12), PENDING
	MOVQ    bitWriter_count(R12), COUNT
	MOVQ    out_base+16(FP), OUT
	ADDQ    bitWriter_at(R12), OUT
	MOVQ    src_base+40(FP), SRC
	MOVQ    src_len+48(FP), END
	ADDQ    SRC, END
	JMP     more
	PCALIGN $32

five:
	MOVBLZX -5(END), CX
	MOVQ    code_bits(CODE)(CX*8), AX
	MOVBLZX code_lengths(CODE)(CX*1), BX
	JOIN(-4)
	JOIN(-3)
	JOIN(-2)
	JOIN(-1)
	SUBQ    $5, END

	SHLXQ COUNT, AX, AX
	ORQ   AX, PENDING
	ADDL  BX, COUNT
	MOVQ  PENDING, (OUT)
	MOVL  COUNT, AX
	ANDL  $56, AX
	SHRXQ AX, PENDING, PENDING
	SHRL  $3, AX
	ADDQ  AX, OUT
	ANDL  $7, COUNT

more:
	CMPQ END, SRC
	JHI  five

	MOVQ PENDING, bitWriter_pending(R12)
	MOVQ COUNT, bitWriter_count(R12)
	SUBQ out_base+16(FP), OUT
	MOVQ OUT, bitWriter_at(R12)
	RET
