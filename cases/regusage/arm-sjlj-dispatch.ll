; RUN: llc -mtriple=thumbv7-apple-ios9 %s -o -
; RUN: llc -mtriple=armv7-apple-ios9 -mattr=+soft-float %s -o -
; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: regusage
; regdiff-exercises: clobber_sets
;
; SjLj's landing pad has a mask that the final code no longer shows. It clobbers q4, though both
; halves are saved.

declare i32 @personality(...)
declare void @outside()

define void @catches() personality i32 (...)* @personality {
  invoke void @outside() to label %done unwind label %pad
pad:
  %caught = landingpad { i8*, i32 } cleanup
  ret void
done:
  ret void
}

define void @caller() {
  call void @catches()
  ret void
}
