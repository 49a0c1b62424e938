//go:build !purego

#include "textflag.h"

#define SPLAT(value, x, y) \
	MOVQ         value, AX \
	VMOVQ        AX, x     \
	VPBROADCASTQ x, y

// HALVE divides each lane by a constant, as a product and a shift. The quotient stays in the lower half
// of the lane, and the remainder goes to the upper.
#define HALVE(y, multiply, shiftRight, inverse, by, multiplyBack, divisor, shiftLeft, half) \
	multiply     inverse, y, Y3 \
	shiftRight   by, Y3, Y3     \
	multiplyBack divisor, Y3, Y4 \
	VPSUBD       Y4, y, y       \
	shiftLeft    half, y, y     \
	VPOR         Y3, y, y

// SPREAD turns four whole doubles below 1e8 into eight digits each, a byte to a digit.
#define SPREAD(x, y, to) \
	VCVTTPD2DQY y, x                                                      \
	VPMOVZXDQ   x, y                                                      \
	HALVE(y, VPMULUDQ, VPSRLQ, Y10, $40, VPMULUDQ, Y11, VPSLLQ, $32)      \
	HALVE(y, VPMULHUW, VPSRLW, Y12, $3, VPMULLW, Y13, VPSLLD, $16)        \
	HALVE(y, VPMULHUW, VPSRLW, Y14, $3, VPMULLW, Y15, VPSLLW, $8)         \
	VMOVDQU     y, to(SP)

#define PLACE(n) \
	MOVQ   (8*n)(DI)(R8*8), DX \
	MOVB   $0x2d, (R9)(DX*1)   \
	BTQ    $n, R11             \
	ADCQ   $9, DX              \
	MOVQ   (8*n)(SP), AX       \
	LEAQ   (AX)(R13*1), BX     \
	TZCNTQ BX, BX              \
	ANDL   $56, BX             \
	SHRXQ  BX, AX, AX          \
	ORQ    R12, AX             \
	MOVQ   AX, -9(R9)(DX*1)    \
	SHRL   $3, BX              \
	SUBQ   BX, DX              \
	MOVB   $0x2e, -1(R9)(DX*1) \
	MOVQ   (32+8*n)(SP), AX    \
	LEAQ   (AX)(R12*1), BX     \
	MOVQ   BX, (R9)(DX*1)      \
	ORQ    $1, AX              \
	BSRQ   AX, AX              \
	SHRL   $3, AX              \
	LEAQ   1(DX)(AX*1), DX     \
	MOVQ   DX, (8*n)(DI)(R8*8)

// func placeFloatFours(text []byte, ends []int, values []float64) int
TEXT ·placeFloatFours(SB), NOSPLIT, $64-80
	MOVQ text_base+0(FP), R9
	MOVQ ends_base+24(FP), DI
	MOVQ ends_len+32(FP), R10
	ANDQ $-4, R10
	MOVQ values_base+48(FP), SI
	XORL R8, R8
	MOVQ $0x3030303030303030, R12
	MOVQ $0x1000000000000000, R13 // keeps the last digit, if all are zero
	SPLAT($0x7fffffffffffffff, X5, Y5)
	SPLAT($0x4197d78400000000, X6, Y6) // 1e8
	SPLAT($0x3fe0000000000000, X7, Y7) // 0.5
	SPLAT($0x416312d000000000, X8, Y8) // 1e7
	SPLAT($0x408f400000000000, X9, Y9) // 1e8 times leastPlain
	SPLAT($109951163, X10, Y10)
	SPLAT($10000, X11, Y11)
	SPLAT($0x147b147b147b147b, X12, Y12) // 2^19 / 100
	SPLAT($0x0064006400640064, X13, Y13)
	SPLAT($0xcccdcccdcccdcccd, X14, Y14) // 2^19 / 10
	SPLAT($0x000a000a000a000a, X15, Y15)

next:
	CMPQ      R8, R10
	JEQ       done
	VMOVUPD   (SI)(R8*8), Y0
	VMOVMSKPD Y0, R11
	VANDPD    Y5, Y0, Y0
	VMULPD    Y6, Y0, Y1
	VADDPD    Y7, Y1, Y1
	VROUNDPD  $11, Y1, Y1 // towards zero

	// It must read back, be small enough, and be zero or large enough.
	VDIVPD    Y6, Y1, Y2
	VCMPPD    $0, Y0, Y2, Y2
	VCMPPD    $1, Y8, Y0, Y3
	VANDPD    Y3, Y2, Y2
	VCMPPD    $1, Y9, Y1, Y3
	VCMPPD    $14, Y7, Y1, Y4
	VANDPD    Y4, Y3, Y3
	VANDNPD   Y2, Y3, Y2
	VMOVMSKPD Y2, AX
	CMPL      AX, $15
	JNE       done

	VROUNDPD $11, Y0, Y0
	VMULPD   Y6, Y0, Y2
	VSUBPD   Y2, Y1, Y1
	SPREAD(X0, Y0, 0)
	SPREAD(X1, Y1, 32)
	PLACE(0)
	PLACE(1)
	PLACE(2)
	PLACE(3)
	ADDQ     $4, R8
	JMP      next

done:
	MOVQ R8, ret+72(FP)
	VZEROUPPER
	RET
