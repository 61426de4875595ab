	.text
	.globl _start, regdiff_syscall, regdiff_calls, regdiff_return, regdiff_give_up
	.machine z13
	.p2align 2
_start:
	aghi %r15, -160
	brasl %r14, regdiff_main
regdiff_syscall:
	lg %r1, 160(%r15)
	svc 0
regdiff_return:
	br %r14
regdiff_give_up:
	.short 0
regdiff_calls:
	.short 4, 248, 174, 186, 104, 120, 281

.macro regdiff_vectors op
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\op %v\n, 256+32*\n(%r14)
	.endr
.endm

.macro regdiff_enter wide
	larl %r15, regdiff_entry_stack
	larl %r14, regdiff_before
	stg %r15, 8*15(%r14)
	regdiff_vectors vl
	lmg %r0, %r13, 0(%r14)
.endm

.macro regdiff_leave wide
	larl %r14, regdiff_after
	stmg %r0, %r15, 0(%r14)
	regdiff_vectors vst
	larl %r15, regdiff_entry_stack
	brasl %r14, regdiff_returned
.endm
