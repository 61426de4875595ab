; RUN: llc -mtriple=powerpc-linux-gnu -O2 %s -o -
; The `alloca` writes a back chain that leaves out what the prologue added to align the frame. For a
; word that is nothing. For 8 bytes, r1 comes back wrong if it came in ill-aligned, as `stackrealign` allows.
; regdiff-checks: preserved, values
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound stack-pointer r1, function double_word
define void @word(i32 %size) "stackrealign" {
  %dynamic = alloca i8, i32 %size
  store volatile i8 1, i8* %dynamic
  ret void
}

define void @double_word(i32 %size) "stackrealign" {
  %aligned = alloca i8, align 8
  %dynamic = alloca i8, i32 %size
  store volatile i8 1, i8* %dynamic
  store volatile i8 1, i8* %aligned
  ret void
}
