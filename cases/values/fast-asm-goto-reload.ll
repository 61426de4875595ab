; RUN: llc -mtriple=x86_64-linux-gnu -O0 %s -o -
; In %jumped the fast allocator reloads the asm's output from its slot before it spills it there. The store to
; %out reads the uninitialised slot in ecx, not %x + 5. llc 14 and 16 refuse this form of callbr.
; regdiff-checks: values
; regdiff-requires: llc 17..
; regdiff-expect: values unsound lost-value, llc 17..20
define void @bump(ptr %out, i32 %x) {
entry:
  %y = callbr i32 asm sideeffect "leal 5($1), $0; jmp ${2:l}", "=r,r,!i"(i32 %x) to label %straight [label %jumped]
straight:
  ret void
jumped:
  store i32 %y, ptr %out
  ret void
}
