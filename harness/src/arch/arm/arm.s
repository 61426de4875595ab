	.text
	.syntax unified
	.arch armv7-a
	.fpu neon
	.arm
	.globl _start, regdiff_syscall, regdiff_calls, regdiff_return, regdiff_give_up
	.type regdiff_syscall, %function
	.type regdiff_return, %function
	.type regdiff_give_up, %function
	.p2align 2
_start:
	bl regdiff_main
regdiff_syscall:
	push {r4, r7}
	ldr r4, [sp, #8]
	ldr r7, [sp, #12]
	svc 0
	pop {r4, r7}
regdiff_return:
	bx lr
regdiff_give_up:
	udf 0
regdiff_calls:
	.short 4, 248, 174, 186, 104, 120, 280

.macro regdiff_address reg, symbol
	movw \reg, :lower16:\symbol
	movt \reg, :upper16:\symbol
.endm

.macro regdiff_image integer, float
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	\integer r\n, [lr, #8*\n]
	.endr
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\float d\n, [lr, #256+8*\n]
	.endr
.endm

.macro regdiff_enter wide
	regdiff_address lr, regdiff_entry_stack
	mov sp, lr
	regdiff_address lr, regdiff_before
	str sp, [lr, #8*13]
	regdiff_image ldr, vldr
.endm

.macro regdiff_leave wide
	regdiff_address lr, regdiff_after
	str sp, [lr, #8*13]
	regdiff_image str, vstr
	regdiff_address lr, regdiff_entry_stack
	mov sp, lr
	bl regdiff_returned
.endm
