; The probe of an `alloca` gets a constant, so the stack pointer after it is known in the final code alone.
; RUN: llc -mtriple=thumbv7-pc-windows-msvc -O2 %s -o -
; regdiff-requires: llc 15..
; regdiff-checks: values, preserved
declare void @use(ptr)

define void @f(i1 %is_wanted) {
  br i1 %is_wanted, label %allocate, label %done
allocate:
  %bytes = alloca i8, i32 126
  store volatile i8 62, ptr %bytes
  call void @use(ptr %bytes)
  ret void
done:
  ret void
}
