; RUN: llc -mtriple=riscv64-linux-gnu -mattr=+m,+d,+v -target-abi=lp64d -O2 %s -o -
; The greedy allocator loses the output of the `asm goto`. Later the scavenger puts an address into a
; register that the other assembly clobbers. The finding is the first of these.
; regdiff-checks: values
; regdiff-requires: llc 22..
; regdiff-expect: values unsound lost-value, llc 22
@g = external global [16384 x i8], align 64
define void @f(i64 %a7) {
entry:
  %local0 = alloca i8, i32 2048, align 8
  %local1 = alloca i8, i32 70000, align 64
  %v1 = load volatile i64, ptr getelementptr (i8, ptr @g, i32 4096)
  %v2 = load volatile i64, ptr getelementptr (i8, ptr @g, i32 4352)
  %v6 = icmp eq i64 %a7, 0
  br i1 %v6, label %leg4, label %leg5
leg4:
  %v10 = callbr i64 asm sideeffect "li $0, 7", "=r,!i,~{x19},~{x20},~{x21},~{x22},~{x23},~{x24},~{x25},~{x26},~{x27},~{x28},~{x29},~{x30},~{x31},~{x5},~{x6},~{x7},~{x10},~{x11},~{x12},~{x13},~{x14},~{x15},~{x1},~{f6},~{f7},~{f8},~{f9},~{f10},~{f11},~{f12},~{f13},~{f14},~{f15},~{f16},~{f17},~{f18},~{f19},~{f20},~{cc}"() to label %next7 [label %side8]
side8:
  store volatile i64 %v10, ptr %local1, align 8
  %v11 = load volatile i64, ptr %local1, align 8
  br label %join9
next7:
  br label %join9
join9:
  %v12 = phi i64 [ %v10, %next7 ], [ %v11, %side8 ]
  br label %join3
leg5:
  call void asm sideeffect "", "*m,~{x25},~{x26},~{x27},~{x28},~{x29},~{x30},~{x31},~{x5},~{x6},~{x7},~{x10},~{f16},~{f17},~{f18},~{f19},~{f20},~{x1},~{f6},~{f7},~{f8},~{f9},~{f10},~{cc}"(ptr elementtype(i8) %local0)
  ret void
join3:
  store volatile i64 %v1, ptr getelementptr (i8, ptr @g, i32 4096)
  store volatile i64 %v2, ptr getelementptr (i8, ptr @g, i32 4352)
  ret void
}
