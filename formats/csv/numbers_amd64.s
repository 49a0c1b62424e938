//go:build !purego

#include "textflag.h"

// A cell of up to 16 characters is loaded whole, and its digits are shuffled to the end of the
// vector, with zeros before them. Three multiplications then join them in twos, fours and eights.

DATA lanes<>+0(SB)/8, $0xf7f6f5f4f3f2f1f0 // each lane's number, less 16
DATA lanes<>+8(SB)/8, $0xfffefdfcfbfaf9f8
GLOBL lanes<>(SB), RODATA|NOPTR, $16

#define SPLAT(value, x) \
	MOVL         value, AX \
	VMOVD        AX, x     \
	VPBROADCASTD x, x

// BEGIN sets DI to the output and CX to its length, SI to the text, R8 to the first cell's start,
// R9 to the stride in bytes and R10 to the gap. R11 counts cells, and R15 is -1 once one was empty.
#define BEGIN \
	MOVQ    out_base+0(FP), DI \
	MOVQ    out_len+8(FP), CX  \
	MOVQ    data+24(FP), SI    \
	MOVQ    starts+32(FP), R8  \
	MOVQ    stride+40(FP), R9  \
	SHLQ    $2, R9             \
	MOVL    gap+48(FP), R10    \
	XORQ    R11, R11           \
	VMOVDQU lanes<>(SB), X7    \
	XORQ    R15, R15           \
	SPLAT($0x30303030, X8)     \
	SPLAT($0x76767676, X9)     \
	SPLAT($0x010a010a, X10)    \
	SPLAT($0x00010064, X11)    \
	SPLAT($0x00012710, X12)

// CELL leaves a cell's sign in R12 as 0 or 1, the place of what follows it in BX, the length of that
// in DX, those bytes in X0, and in X1 the shuffle that moves them to the end.
#define CELL \
	CMPQ         R11, CX        \
	JEQ          done           \
	MOVL         (R8), BX       \
	MOVL         4(R8), DX      \
	ADDQ         R9, R8         \
	SUBL         BX, DX         \
	SUBL         R10, DX        \
	JEQ          empty          \
	XORL         R12, R12       \
	CMPB         (SI)(BX*1), $0x2d \
	SETEQ        R12B           \
	ADDL         R12, BX        \
	SUBL         R12, DX        \
	LEAL         -1(DX), AX     \
	CMPL         AX, $15        \
	JHI          done           \
	VMOVDQU      (SI)(BX*1), X0 \
	VMOVD        DX, X1         \
	VPBROADCASTB X1, X1         \
	VPADDB       X7, X1, X1

// NO_LEADING_ZERO gives up if the cell begins with a zero and more is not zero.
#define NO_LEADING_ZERO(more) \
	XORL    AX, AX            \
	CMPB    (SI)(BX*1), $0x30 \
	CMOVLEQ more, AX          \
	TESTL   AX, AX            \
	JNE     done

// DIGITS leaves the number that the shuffle picks in AX, or gives up if that is not all digits.
#define DIGITS \
	VPSUBB     X8, X0, X0       \
	VPSHUFB    X1, X0, X0       \
	VPADDUSB   X9, X0, X2       \
	VPMOVMSKB  X2, AX           \
	TESTL      AX, AX           \
	JNE        done             \
	VPMADDUBSW X10, X0, X0      \
	VPMADDWD   X11, X0, X0      \
	VPACKUSDW  X0, X0, X0       \
	VPMADDWD   X12, X0, X0      \
	VMOVQ      X0, BX           \
	MOVL       BX, AX           \
	SHRQ       $32, BX          \
	IMUL3Q     $100000000, AX, AX \
	ADDQ       BX, AX

#define STORE \
	MOVQ AX, (DI)(R11*8) \
	INCQ R11             \
	JMP  next

// func intsAVX2(out []int64, data *byte, starts *uint32, stride int, gap uint32) int
TEXT ·intsAVX2(SB), NOSPLIT, $0-64
	BEGIN

next:
	CELL
	LEAL -1(DX)(R12*1), R13 // -0 is no integer either
	NO_LEADING_ZERO(R13)
	DIGITS
	NEGQ R12
	XORQ R12, AX
	SUBQ R12, AX
	STORE

empty:
	MOVQ $-1, R15
	XORL AX, AX
	STORE

done:
	XORQ R15, R11
	MOVQ R11, ret+56(FP)
	RET

// func floatsAVX2(out []float64, data *byte, starts *uint32, stride int, gap uint32, powers *[16]float64) int
TEXT ·floatsAVX2(SB), NOSPLIT, $0-72
	BEGIN
	SPLAT($0x2e2e2e2e, X13)
	MOVQ powers+56(FP), R14

next:
	CELL

	// R13 is the place of the last digit before the point, or before the end if there is no point.
	VPCMPEQB  X13, X0, X2
	VPMOVMSKB X2, R13
	BTSL      DX, R13
	TZCNTL    R13, R13
	DECL      R13
	JMI       done
	NO_LEADING_ZERO(R13)

	// DX becomes the number of digits after the point.
	SUBL R13, DX
	SUBL $2, DX
	JMI  whole
	JEQ  done

	// The lanes up to the point each take the byte before theirs.
	ADDL         $2, R13
	VMOVD        R13, X2
	VPBROADCASTB X2, X2
	VPCMPGTB     X1, X2, X2
	VPADDB       X2, X1, X1

divide:
	// Both operands are exact, so the one rounding is the right one.
	DIGITS
	VCVTSI2SDQ AX, X7, X0
	VDIVSD     (R14)(DX*8), X0, X0
	VMOVQ      X0, AX
	SHLQ       $63, R12
	ORQ        R12, AX
	STORE

whole:
	XORL DX, DX
	CMPL R13, $15
	JLT  divide
	JMP  done

empty:
	MOVQ $-1, R15
	XORL AX, AX
	STORE

done:
	XORQ R15, R11
	MOVQ R11, ret+64(FP)
	RET

// LOAD leaves a cell's place in at, and its length less one in length. R13 gathers those lengths.
#define LOAD(at, length) \
	MOVL (R8), at      \
	MOVL 4(R8), length \
	ADDQ R9, R8        \
	SUBL at, length    \
	SUBL R10, length   \
	ORL  length, R13

// PAIR turns two cells into digits, joined in fours, and makes lanes of Y6 negative if it cannot.
// A leading zero is where both the digit and its shuffle are zero, unless that is the last lane.
#define PAIR(first, firstLength, second, secondLength, x, y) \
	VMOVDQU     (SI)(first*1), x                   \
	VINSERTI128 $1, (SI)(second*1), y, y           \
	VMOVDQU     (R14)(firstLength*1), X2           \
	VINSERTI128 $1, (R14)(secondLength*1), Y2, Y2  \
	VPSUBB      Y8, y, y                           \
	VPSHUFB     Y2, y, y                           \
	VPOR        y, Y2, Y2                          \
	VPOR        Y13, Y2, Y2                        \
	VPCMPEQB    Y7, Y2, Y2                         \
	VPADDUSB    Y9, y, Y3                          \
	VPOR        Y2, Y6, Y6                         \
	VPOR        Y3, Y6, Y6                         \
	VPMADDUBSW  Y10, y, y                          \
	VPMADDWD    Y11, y, y

// Sixteen bytes from n on are the shuffle for a cell of n+1 characters.
DATA shuffles<>+0(SB)/8, $0x8080808080808080
DATA shuffles<>+8(SB)/8, $0x0080808080808080
DATA shuffles<>+16(SB)/8, $0x0807060504030201
DATA shuffles<>+24(SB)/8, $0x000f0e0d0c0b0a09
GLOBL shuffles<>(SB), RODATA|NOPTR, $32

#define WIDE(value, x, y) \
	SPLAT(value, x) \
	VPBROADCASTD x, y

// func naturalsAVX2(out []int64, data *byte, starts *uint32, stride int, gap uint32) int
TEXT ·naturalsAVX2(SB), NOSPLIT, $0-64
	MOVQ        out_base+0(FP), DI
	MOVQ        data+24(FP), SI
	MOVQ        starts+32(FP), R8
	MOVQ        stride+40(FP), R9
	SHLQ        $2, R9
	MOVL        gap+48(FP), R10
	INCL        R10
	LEAQ        shuffles<>(SB), R14
	WIDE($0x30303030, X8, Y8)
	WIDE($0x76767676, X9, Y9)
	WIDE($0x010a010a, X10, Y10)
	WIDE($0x00010064, X11, Y11)
	WIDE($0x00012710, X12, Y12)
	WIDE($100000000, X14, Y14)
	VPSLLDQ     $15, Y8, Y13
	VPXOR       Y7, Y7, Y7
	VPXOR       Y6, Y6, Y6
	XORL        R13, R13
	MOVQ        out_len+8(FP), AX
	ANDQ        $-4, AX
	LEAQ        (DI)(AX*8), AX
	VMOVQ       AX, X5

next:
	VMOVQ     X5, AX
	CMPQ      DI, AX
	JEQ       done
	LOAD(AX, BX)
	LOAD(CX, DX)
	LOAD(R11, R12)
	CMPL      R13, $15
	JHI       done
	PAIR(AX, BX, R11, R12, X0, Y0)
	LOAD(AX, BX)
	CMPL      R13, $15
	JHI       done
	PAIR(CX, DX, AX, BX, X1, Y1)
	VPMOVMSKB Y6, AX
	TESTL     AX, AX
	JNE       done
	VPACKUSDW Y1, Y0, Y0
	VPMADDWD  Y12, Y0, Y0
	VPSRLQ    $32, Y0, Y1
	VPMULUDQ  Y14, Y0, Y0
	VPADDQ    Y1, Y0, Y0
	VMOVDQU   Y0, (DI)
	ADDQ      $32, DI
	JMP       next

done:
	SUBQ out_base+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET
