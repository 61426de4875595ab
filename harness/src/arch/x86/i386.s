	.text
	.att_syntax
	.globl _start, regdiff_syscall, regdiff_calls, regdiff_return, regdiff_give_up
_start:
	call regdiff_main
regdiff_syscall:
	pusha
	mov 36(%esp), %ebx
	mov 40(%esp), %ecx
	mov 44(%esp), %edx
	mov 48(%esp), %esi
	mov 52(%esp), %edi
	mov 56(%esp), %eax
	int $0x80
	mov %eax, 28(%esp)
	popa
regdiff_return:
	ret
regdiff_give_up:
	ud2
regdiff_calls:
	.short 4, 252, 174, 186, 104, 120, 284

.macro regdiff_move store, op, reg, place
	.if \store
	\op %\reg, \place
	.else
	\op \place, %\reg
	.endif
.endm

.macro regdiff_image store, image, wide
	.set regdiff_at, 0
	.irp reg, eax, ecx, edx, ebx, esp, ebp, esi, edi
	.ifnc \reg, esp
	regdiff_move \store, movl, \reg, \image+regdiff_at
	.endif
	.set regdiff_at, regdiff_at + 8
	.endr
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	.if \wide
	regdiff_move \store, vmovups, ymm\n, \image+256+32*\n
	.else
	regdiff_move \store, movups, xmm\n, \image+256+32*\n
	.endif
	.endr
.endm

.macro regdiff_enter wide
	mov $regdiff_entry_stack, %esp
	regdiff_image 0, regdiff_before, \wide
.endm

.macro regdiff_leave wide
	regdiff_image 1, regdiff_after, \wide
	mov $regdiff_entry_stack, %esp
	call regdiff_returned
.endm
