; The far address of the memory operand is made in a0, which the early clobber overwrites.
; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+m,+f -target-abi=lp64f -O2 %s -o -
; regdiff-checks: values
; regdiff-requires: llc 17..
; regdiff-expect: values unsound operands x10, llc 17..22
define <4 x i32> @f(i32 %v15) "frame-pointer"="all" {
  %local0 = alloca i8, i32 70000
  %v16 = zext i32 %v15 to i64
  %v18 = icmp slt i64 %v16, 0
  br i1 %v18, label %loop48, label %join14
loop48:
  %v50 = call i64 asm sideeffect "li $0, 7", "=&r,*m"(ptr elementtype(i8) %local0)
  br label %loop48
join14:
  ret <4 x i32> zeroinitializer
}
