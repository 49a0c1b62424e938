//go:build !purego

#include "textflag.h"

// The bit that stands for each row of the ASCII chart; none for the bytes above it.
DATA rowBits<>+0(SB)/8, $0x8040201008040201
DATA rowBits<>+8(SB)/8, $0
GLOBL rowBits<>(SB), RODATA|NOPTR, $16

DATA lowNibble<>+0(SB)/1, $0x0F
GLOBL lowNibble<>(SB), RODATA|NOPTR, $1

// func skipVectors(columns *[16]byte, text []byte) int
TEXT ·skipVectors(SB), NOSPLIT, $0-40
	MOVQ           columns+0(FP), AX
	MOVQ           text_base+8(FP), SI
	MOVQ           text_len+16(FP), DX
	VBROADCASTI128 (AX), Y0
	VBROADCASTI128 rowBits<>(SB), Y1
	VPBROADCASTB   lowNibble<>(SB), Y2
	VPXOR          Y3, Y3, Y3
	LEAQ           -32(DX), BX // where the last vector starts
	XORQ           CX, CX

next:
	VMOVDQU   (SI)(CX*1), Y4
	VPSRLW    $4, Y4, Y5
	VPAND     Y2, Y5, Y5
	VPSHUFB   Y4, Y0, Y4 // each byte's column
	VPSHUFB   Y5, Y1, Y5 // the bit of its row
	VPAND     Y4, Y5, Y4
	VPCMPEQB  Y3, Y4, Y4
	VPMOVMSKB Y4, AX
	XORL      $-1, AX
	JNZ       found
	ADDQ      $32, CX
	CMPQ      CX, BX
	JLE       next
	CMPQ      CX, DX
	JEQ       done
	MOVQ      BX, CX // the last vector overlaps the one before
	JMP       next

found:
	BSFL AX, AX
	ADDQ AX, CX

done:
	VZEROUPPER
	MOVQ CX, ret+32(FP)
	RET
