; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+v -O2 < %s
; llc 14 lowers sp by 2*vlenb and still says CFA = sp+16 at `call may_throw`. Wrong at a call, so exceptions
; break. Later versions use a DWARF expression.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address x2, llc 14

declare void @may_throw(<vscale x 2 x i64>*)

define void @scalable_local() uwtable {
  %v = alloca <vscale x 2 x i64>
  call void @may_throw(<vscale x 2 x i64>* %v)
  ret void
}
