; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: clobber_sets=2, llc 14..
;
; Weak and linkonce definitions get an entry, but their callers keep the mask of the convention.

define weak void @weak() nounwind {
  call void asm sideeffect "", "~{rcx}"()
  ret void
}

define linkonce_odr void @once() nounwind {
  call void asm sideeffect "", "~{rcx}"()
  ret void
}

define void @caller() nounwind {
  call void @weak()
  call void @once()
  ret void
}
