; RUN: llc -mtriple=arm64ec-pc-windows-msvc %s -o -
; regdiff-requires: llc 18..
; regdiff-checks: regusage
; regdiff-exercises: clobber_sets
;
; The entry thunk that llc adds saves q6 and q7 for its x64 caller, and their parts with them.

define void @entered() nounwind {
  ret void
}
