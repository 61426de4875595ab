; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks
;
; A function with a swifterror parameter takes r12 out of its list and of its masks.

declare swiftcc void @thrower(i8** swifterror)

define swiftcc void @f(i8** swifterror %error) nounwind {
  store i8* null, i8** %error
  call swiftcc void @thrower(i8** swifterror %error)
  ret void
}
