#include "textflag.h"

// REPEAT defines sixteen copies of a byte, given eight.
#define REPEAT(name, word) \
	DATA name<>+0(SB)/8, $word; \
	DATA name<>+8(SB)/8, $word; \
	GLOBL name<>(SB), RODATA|NOPTR, $16

REPEAT(spaces, 0x2020202020202020)
REPEAT(quotes, 0x2222222222222222)
REPEAT(backslashes, 0x5c5c5c5c5c5c5c5c)

// MARK16 sets a bit of marks for each of the sixteen bytes at address that is not plain.
// The comparison with a space is signed, so it takes in the bytes that are not ASCII.
#define MARK16(address, marks) \
	MOVOU    address, X3; \
	MOVO     X0, X4;      \
	PCMPGTB  X3, X4;      \
	MOVO     X1, X5;      \
	PCMPEQB  X3, X5;      \
	PCMPEQB  X2, X3;      \
	POR      X5, X4;      \
	POR      X3, X4;      \
	PMOVMSKB X4, marks

// MARK32 does the same for the block at index in b, into AX.
#define MARK32(index) \
	MARK16(0(SI)(index*1), AX);  \
	MARK16(16(SI)(index*1), BX); \
	SHLL $16, BX;                \
	ORL  BX, AX

// func plainEndByBlocks(b []byte, i int) int
TEXT ·plainEndByBlocks(SB), NOSPLIT, $0-40
	MOVQ  b_base+0(FP), SI
	MOVQ  b_len+8(FP), DX
	MOVQ  i+24(FP), DI
	MOVOU spaces<>(SB), X0
	MOVOU quotes<>(SB), X1
	MOVOU backslashes<>(SB), X2
	SUBQ  $32, DX               // DX is where the last block starts.

next:
	CMPQ DI, DX
	JGE  last
	MARK32(DI)
	JNZ  found
	ADDQ $32, DI
	JMP  next

last:
	// The last block ends with b, so nothing beyond b is read.
	// The end of b gets a mark, and the marks before DI are shifted out.
	MARK32(DX)
	BTSQ $32, AX
	MOVQ DI, CX
	SUBQ DX, CX
	SHRQ CX, AX

found:
	BSFQ AX, AX
	ADDQ DI, AX
	MOVQ AX, ret+32(FP)
	RET
