; RUN: llc -mtriple=powerpc-linux-gnu -O2 < %s
; llc 14 to 17 save cr2 at 28(r1) and overwrite it, and no directive mentions it. Wrong at `bl may_throw`, so
; a handler further up gets the wrong cr2.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound register-rule cr2, llc ..17

declare void @may_throw()

define void @uses_field() uwtable {
  call void asm sideeffect "cmpwi 2, 3, 0", "~{cr2}"()
  call void @may_throw()
  ret void
}
