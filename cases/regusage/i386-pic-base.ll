; RUN: llc -mtriple=i386-linux-gnu -relocation-model=pic %s -o -
; regdiff-checks: regusage
; regdiff-exercises: propagated_masks=1
;
; The instruction that finds the GOT clobbers its register.

@global = external global i32

define internal void @callee() nounwind {
  store i32 0, i32* @global
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
