; RUN: llc -mtriple=aarch64-linux-gnu -homogeneous-prolog-epilog %s -o -
; regdiff-checks: regusage
; regdiff-exercises: clobber_sets=1 custom_masks=0
;
; A pass over the whole module comes before the collector, so no call gets a narrowed mask.

define void @callee() nounwind {
  call void asm sideeffect "", "~{x9}"()
  ret void
}

define void @caller() nounwind {
  call void @callee()
  ret void
}
