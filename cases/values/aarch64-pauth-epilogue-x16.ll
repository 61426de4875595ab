; RUN: llc -mtriple=aarch64-linux-gnu -O2 %s -o -
; A shrink-wrapped epilogue puts the signing address in x16, which holds a value that the code after it reads. From llc
; 23 the pseudo-instruction declares x16, so the pass that places it is at fault.
; The cause is that of https://github.com/llvm/llvm-project/pull/220191
; regdiff-checks: values, preserved, callmask, unwind
; regdiff-requires: llc 14..
; regdiff-expect: values unsound lost-value x16, llc 18..22, pass aarch64-ptrauth
; regdiff-expect: values unsound lost-value x16, llc 23.., pass prologepilog
; regdiff-exercises: values

declare void @slow()

define i64 @mostly_leaf(i1 %rare) nounwind "sign-return-address"="non-leaf" "branch-protection-pauth-lr"="true" {
entry:
  br i1 %rare, label %call, label %leaf
call:
  call void @slow()
  %a = call i64 asm sideeffect "mov $0, #5", "={x16}"()
  br label %join
leaf:
  %b = call i64 asm sideeffect "mov $0, #9", "={x16}"()
  br label %join
join:
  %v = phi i64 [ %a, %call ], [ %b, %leaf ]
  %r = call i64 asm sideeffect "add $0, $1, #1\0Aadd $0, $0, #2", "=r,{x16}"(i64 %v)
  %s = mul i64 %r, %r
  %t = xor i64 %s, 255
  %u = mul i64 %t, %r
  ret i64 %u
}
