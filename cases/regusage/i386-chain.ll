; RUN: llc -mtriple=i386-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=2
;
; Masks pass up a chain of calls, past the saves of esi and edi.

define void @leaf() nounwind {
  call void asm sideeffect "", "~{ecx},~{esi}"()
  ret void
}

define void @middle() nounwind {
  call void asm sideeffect "", "~{edx},~{edi}"()
  call void @leaf()
  ret void
}

define void @top() nounwind {
  call void @middle()
  ret void
}
