	.text
	.option arch, +d
	.option norelax
	.globl _start, regdiff_syscall, regdiff_calls, regdiff_return, regdiff_give_up
	.p2align 2
_start:
	call regdiff_main
regdiff_syscall:
	mv a7, a5
	ecall
regdiff_return:
	ret
regdiff_give_up:
	unimp
regdiff_calls:
	.short 64, 94, 134, 132, 103, 220, 95

.macro regdiff_image integer, float
	.irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\integer x\n, 8*\n(ra)
	.endr
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\float f\n, 256+32*\n(ra)
	.endr
.endm

.macro regdiff_enter wide
	lla sp, regdiff_entry_stack
	lla ra, regdiff_before
	sd sp, 8*2(ra)
	regdiff_image ld, fld
.endm

.macro regdiff_leave wide
	lla ra, regdiff_after
	regdiff_image sd, fsd
	lla sp, regdiff_entry_stack
	call regdiff_returned
.endm
