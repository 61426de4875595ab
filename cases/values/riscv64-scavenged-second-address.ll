; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+m,+c,+d -target-abi=lp64d -O2 %s -o -
; The first address is right. The second is scavenged into a register that the assembly clobbers.
; regdiff-checks: values
; regdiff-requires: llc 22..
; regdiff-expect: values unsound lost-value x10, llc 22
define void @f() {
entry:
  %local0 = alloca i8, i32 70000, align 64
  %local1 = alloca i8, i32 70000, align 8
  call void asm sideeffect "", "*m,*m,~{x24},~{x25},~{x26},~{x27},~{x28},~{x29},~{x30},~{x31},~{x5},~{x6},~{x7},~{x10},~{f15},~{f16},~{f17},~{f18},~{f19},~{f20},~{x1},~{f6},~{f7},~{f8},~{f9},~{f10},~{cc}"(ptr elementtype(i8) %local1, ptr elementtype(i8) %local0)
  ret void
}
