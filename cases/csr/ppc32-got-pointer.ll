; RUN: llc -mtriple=powerpc-linux-gnu -relocation-model=pic %s -o -
; regdiff-checks: csr
; regdiff-exercises: saved_registers=1
;
; Position-independent 32-bit code keeps r30, its GOT pointer, in a slot of its own.

@global = external global i32

define void @f() nounwind {
  call void asm sideeffect "", "~{r29}"()
  store i32 0, i32* @global
  ret void
}
