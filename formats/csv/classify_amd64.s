//go:build !purego

#include "textflag.h"

#define SPLAT(x, y) \
	VMOVD        AX, x \
	VPBROADCASTB x, y

// STORE writes the top bits of two vectors as one 64-bit mask.
#define STORE(low, high, field) \
	VPMOVMSKB low, AX         \
	VPMOVMSKB high, BX        \
	MOVL      AX, field(DI)   \
	MOVL      BX, field+4(DI)

#define MATCH(class, field) \
	VPCMPEQB class, Y0, Y2 \
	VPCMPEQB class, Y1, Y3 \
	STORE(Y2, Y3, field)

// func classifyAVX2(dst []classes, data []byte, delimiter byte)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-49
	MOVQ    dst_base+0(FP), DI
	MOVQ    dst_len+8(FP), CX
	MOVQ    data_base+24(FP), SI
	MOVBLZX delimiter+48(FP), AX
	SPLAT(X4, Y4)
	MOVL    $0x0a, AX
	SPLAT(X5, Y5)
	MOVL    $0x0d, AX
	SPLAT(X6, Y6)
	MOVL    $0x22, AX
	SPLAT(X7, Y7)

next:
	DECQ    CX
	JS      done
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	MATCH(Y4, 0)
	MATCH(Y5, 8)
	MATCH(Y6, 16)
	MATCH(Y7, 24)
	STORE(Y0, Y1, 32)
	ADDQ    $64, SI
	ADDQ    $40, DI
	JMP     next

done:
	VZEROUPPER
	RET

#define POSITION(n) \
	TZCNTQ AX, BX \
	BLSRQ  AX, AX \
	ADDL   R8, BX \
	MOVL   BX, (4*n)(DX)

// func positionsBMI(dst []uint32, blocks []classes) int
TEXT ·positionsBMI(SB), NOSPLIT, $0-56
	MOVQ dst_base+0(FP), DI
	MOVQ blocks_base+24(FP), SI
	MOVQ blocks_len+32(FP), CX
	MOVL $1, R8

block:
	DECQ    CX
	JS      done
	MOVQ    (SI), AX
	MOVQ    DI, DX
	POPCNTQ AX, BX
	LEAQ    (DI)(BX*4), DI

	// They are written in twelves, wanted or not, since a mispredicted branch costs more.
dozen:
	POSITION(0)
	POSITION(1)
	POSITION(2)
	POSITION(3)
	POSITION(4)
	POSITION(5)
	POSITION(6)
	POSITION(7)
	POSITION(8)
	POSITION(9)
	POSITION(10)
	POSITION(11)
	ADDQ $48, DX
	CMPQ DX, DI
	JCS  dozen
	ADDL $64, R8
	ADDQ $40, SI
	JMP  block

done:
	SUBQ dst_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+48(FP)
	RET
