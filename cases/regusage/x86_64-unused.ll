; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: clobber_sets=1, llc 14..
;
; A function that nothing refers to gets no entry. Taking its address is enough for one.

@table = global void ()* @referenced

define void @unused() nounwind {
  call void asm sideeffect "", "~{rcx}"()
  ret void
}

define void @referenced() nounwind {
  call void asm sideeffect "", "~{rcx}"()
  ret void
}
