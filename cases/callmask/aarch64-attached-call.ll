; RUN: llc -mtriple=arm64-apple-ios -O2 %s -o -
; The runtime call behind the marker has no mask of its own, and hands the result on in x0.
; regdiff-checks: preserved, callmask
; regdiff-requires: llc 15..
; regdiff-exercises: callmask
declare ptr @make()
declare ptr @objc_retainAutoreleasedReturnValue(ptr)
define ptr @keep() nounwind {
  %object = call ptr @make() [ "clang.arc.attachedcall"(ptr @objc_retainAutoreleasedReturnValue) ]
  ret ptr %object
}
