	.text
	.globl _start, regdiff_syscall, regdiff_calls, regdiff_return, regdiff_give_up
	.arch armv8-a+fp+simd
	.p2align 2
_start:
	bl regdiff_main
regdiff_syscall:
	mov x8, x5
	svc 0
regdiff_return:
	ret
regdiff_give_up:
	brk 0
regdiff_calls:
	.short 64, 94, 134, 132, 103, 220, 95

.macro regdiff_address reg, symbol
	movz \reg, :abs_g1:\symbol
	movk \reg, :abs_g0_nc:\symbol
.endm

// The link register is the one that a call leaves free.
.macro regdiff_image op
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
	\op x\n, [x30, 8*\n]
	.endr
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\op q\n, [x30, 256+32*\n]
	.endr
.endm

.macro regdiff_enter wide
	regdiff_address x0, regdiff_entry_stack
	mov sp, x0
	regdiff_address x30, regdiff_before
	str x0, [x30, 8*31]
	regdiff_image ldr
.endm

.macro regdiff_leave wide
	regdiff_address x30, regdiff_after
	regdiff_image str
	mov x0, sp
	str x0, [x30, 8*31]
	regdiff_address x0, regdiff_entry_stack
	mov sp, x0
	bl regdiff_returned
.endm
