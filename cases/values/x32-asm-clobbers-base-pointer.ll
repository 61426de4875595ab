; RUN: llc -mtriple=x86_64-linux-gnux32 -O2 %s -o -
; A realigned frame with a dynamic alloca addresses its locals through ebx, which the assembly clobbers.
; regdiff-checks: values
; regdiff-requires: llc 14..19
; regdiff-expect: values unsound lost-value

declare void @use(i32*, i32*)

define void @f(i32 %n) nounwind {
  %fixed = alloca i32, align 64
  %varying = alloca i32, i32 %n
  call void asm sideeffect "movl $$0, %ebx", "~{ebx}"()
  call void @use(i32* %fixed, i32* %varying)
  ret void
}
