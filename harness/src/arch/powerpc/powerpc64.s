	.text
	.abiversion 2
	.globl _start, regdiff_syscall, regdiff_calls, regdiff_return, regdiff_give_up

.macro regdiff_address reg, symbol
	lis \reg, \symbol@ha
	addi \reg, \reg, \symbol@l
.endm

	.p2align 2
_start:
	regdiff_address 2, .TOC.
	stdu 1, -128(1)
	bl regdiff_main
	nop
regdiff_syscall:
	mr 0, 8
	sc
regdiff_return:
	blr
regdiff_give_up:
	trap
regdiff_calls:
	.short 4, 234, 173, 185, 104, 120, 272

# r13, the thread pointer, points at the image. Each field of the condition register gets a byte.
.macro regdiff_fields
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	mfcr 0
	rlwinm 0, 0, (4*\n+4)&31, 28, 31
	stb 0, 1280+\n(13)
	.endr
.endm

.macro regdiff_vectors float, vector
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\float \n, 272+32*\n(13)
	li 0, 256+32*\n
	\vector \n, 13, 0
	.endr
.endm

.macro regdiff_integers op
	.irp n, 0, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\op \n, 8*\n(13)
	.endr
.endm

.macro regdiff_enter wide
	regdiff_address 1, regdiff_entry_stack
	regdiff_address 13, regdiff_before
	std 1, 8(13)
	lwz 0, 1280(13)
	mtcr 0
	regdiff_fields
	regdiff_vectors lfd, lvx
	regdiff_integers ld
.endm

.macro regdiff_leave wide
	nop
	regdiff_address 13, regdiff_after
	std 1, 8(13)
	regdiff_integers std
	regdiff_fields
	regdiff_vectors stfd, stvx
	regdiff_address 1, regdiff_entry_stack
	regdiff_address 2, .TOC.
	bl regdiff_returned
	nop
.endm
