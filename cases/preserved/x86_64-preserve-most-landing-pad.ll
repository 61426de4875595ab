; RUN: llc -mtriple=x86_64-linux-gnu -O2 %s -o -
; The function leaves its promise to the callee, but it also returns from a landing pad.
; regdiff-checks: preserved
; regdiff-requires: llc 14..
; regdiff-expect: preserved unsound callee-saved rcx rdi rdx rsi r8 r9 r10, llc 14..21
; regdiff-expect: preserved unsound callee-saved rax rcx rdi rdx rsi r8 r9 r10, llc 22..
declare preserve_mostcc void @throws()
declare i32 @__gxx_personality_v0(...)

define preserve_mostcc void @catches() personality i32 (...)* @__gxx_personality_v0 {
  invoke preserve_mostcc void @throws() to label %done unwind label %pad
pad:
  %exception = landingpad { i8*, i32 } catch i8* null
  br label %done
done:
  ret void
}
