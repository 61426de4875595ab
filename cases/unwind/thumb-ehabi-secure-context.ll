; RUN: llc -mtriple=thumbv8.1m.main-none-eabi -mattr=+8msecext,+fp-armv8d16sp -O2 %s -o -
; The push of the floating-point context has no `.pad`, so at the call the table unwinds 12 of the frame's 16 bytes.
; regdiff-checks: unwind
; regdiff-requires: llc 14..
; regdiff-expect: unwind unsound frame-address sp

declare void @pause()

define void @gateway() uwtable "cmse_nonsecure_entry" {
  call void @pause()
  ret void
}
