; RUN: llc -mtriple=powerpc64le-linux-gnu -mcpu=pwr10 -mattr=+rop-protect -O2 %s -o -
; With a stack protector, the return address's hash gets a slot below the arrays, which `hashst` cannot reach. The
; encoder cuts the offset short, and so the hash lands in the array.
; regdiff-checks: values
; regdiff-requires: llc 16..
; regdiff-expect: values unsound operands, pass prologepilog
; regdiff-exercises: values

declare void @use(ptr)

define void @large() nounwind sspstrong {
  %array = alloca [9000 x i8]
  call void @use(ptr %array)
  ret void
}
