; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: clobber_sets=1, llc 14..
;
; A call through an alias keeps the mask of the convention.

@other_name = alias void (), void ()* @callee

define void @callee() nounwind {
  call void asm sideeffect "", "~{rcx}"()
  ret void
}

define void @caller() nounwind {
  call void @other_name()
  ret void
}
