; RUN: llc -mtriple=riscv64-linux-gnu -O2 %s -o -
; A realigned frame with a dynamic alloca addresses its locals through x9, which the assembly overwrites.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound frame-pointer x9, function clobber
; regdiff-expect: preserved unsound frame-pointer x9, function output
define void @clobber(i32 %n) nounwind {
  %fixed = alloca i64, align 64
  %varying = alloca i8, i32 %n
  store volatile i8 0, i8* %varying
  call void asm sideeffect "", "~{x9}"()
  store volatile i64 0, i64* %fixed
  ret void
}
define void @output(i32 %n) nounwind {
  %fixed = alloca i64, align 64
  %varying = alloca i8, i32 %n
  store volatile i8 0, i8* %varying
  %v = call i64 asm sideeffect "", "={x9}"()
  store volatile i64 %v, i64* %fixed
  ret void
}
define void @correct() nounwind {
  %fixed = alloca i64
  %address = ptrtoint i64* %fixed to i64
  %v = call i64 asm sideeffect "", "={x9},0"(i64 %address)
  store volatile i64 %v, i64* %fixed
  ret void
}
