; RUN: llc -mtriple=x86_64-pc-windows-msvc -O2 %s -o -
; The offset of a catch object is lowered by its remainder, and not by what is missing to a multiple. After a catch
; object of one byte, the vector is misaligned, and `movaps` reads it.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound object-alignment rsp
@char = external global i8
@vector = external global i8
declare i32 @__CxxFrameHandler3(...)
declare void @throws()

define void @f(<4 x float>* %out) personality i32 (...)* @__CxxFrameHandler3 {
  %byte = alloca i8
  %wide = alloca <4 x float>, align 16
  invoke void @throws() to label %done unwind label %switch
switch:
  %s = catchswitch within none [label %first, label %second] unwind to caller
first:
  %p = catchpad within %s [i8* @char, i32 0, i8* %byte]
  catchret from %p to label %done
second:
  %q = catchpad within %s [i8* @vector, i32 0, <4 x float>* %wide]
  %value = load <4 x float>, <4 x float>* %wide
  store <4 x float> %value, <4 x float>* %out
  catchret from %q to label %done
done:
  ret void
}
