	.text
	.globl _start, regdiff_syscall, regdiff_calls, regdiff_return, regdiff_give_up
	.p2align 2
_start:
	bl regdiff_main
regdiff_syscall:
	move $a7, $a5
	syscall 0
regdiff_return:
	ret
regdiff_give_up:
	break 0
regdiff_calls:
	.short 64, 94, 134, 132, 103, 220, 95

.macro regdiff_image integer, float
	.irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\integer $r\n, $ra, 8*\n
	.endr
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\float $f\n, $ra, 256+32*\n
	.endr
.endm

.macro regdiff_enter wide
	la.pcrel $sp, regdiff_entry_stack
	la.pcrel $ra, regdiff_before
	st.d $sp, $ra, 8*3
	regdiff_image ld.d, fld.d
.endm

.macro regdiff_leave wide
	la.pcrel $ra, regdiff_after
	regdiff_image st.d, fst.d
	la.pcrel $sp, regdiff_entry_stack
	bl regdiff_returned
.endm
