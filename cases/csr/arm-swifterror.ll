; RUN: llc -mtriple=armv7-linux-gnueabihf %s -o -
; regdiff-checks: csr
; regdiff-exercises: call_masks=1
;
; A function with a swifterror parameter takes r8 out of its list and of its masks.

declare swiftcc void @thrower(i8** swifterror)

define swiftcc void @f(i8** swifterror %error) nounwind {
  store i8* null, i8** %error
  call swiftcc void @thrower(i8** swifterror %error)
  ret void
}
