	.text
	.att_syntax
	.globl _start, regdiff_syscall, regdiff_calls, regdiff_return, regdiff_give_up
_start:
	call regdiff_main
regdiff_syscall:
	mov %r9, %rax
	mov %rcx, %r10
	syscall
regdiff_return:
	ret
regdiff_give_up:
	ud2
regdiff_calls:
	.short 1, 231, 13, 131, 38, 56, 247

.macro regdiff_move store, op, reg, place
	.if \store
	\op %\reg, \place(%rip)
	.else
	\op \place(%rip), %\reg
	.endif
.endm

.macro regdiff_image store, image, wide
	.set regdiff_at, 0
	.irp reg, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
	.ifnc \reg, rsp
	regdiff_move \store, movq, \reg, \image+regdiff_at
	.endif
	.set regdiff_at, regdiff_at + 8
	.endr
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	.if \wide
	regdiff_move \store, vmovups, ymm\n, \image+256+32*\n
	.else
	regdiff_move \store, movups, xmm\n, \image+256+32*\n
	.endif
	.endr
.endm

.macro regdiff_enter wide
	lea regdiff_entry_stack(%rip), %rsp
	regdiff_image 0, regdiff_before, \wide
.endm

.macro regdiff_leave wide
	regdiff_image 1, regdiff_after, \wide
	lea regdiff_entry_stack(%rip), %rsp
	call regdiff_returned
.endm
