; RUN: llc -mtriple=aarch64-linux-gnu -O2 -basic-block-sections=all < %s
; Each block has its own FDE, and llc 14 to 19 restate nothing in the later ones. At `bl complain` the table
; says CFA = sp and lr unsaved, where CFA = sp+16. Wrong at a call, so exceptions break.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address sp, llc ..19

declare i1 @ready()
declare void @complain()

define i32 @gate(i32 %n) uwtable {
  %ok = call i1 @ready()
  br i1 %ok, label %done, label %rare
rare:
  call void @complain()
  br label %done
done:
  ret i32 %n
}
