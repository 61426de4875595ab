; RUN: llc -mtriple=armv7-linux-gnueabihf -O2 %s -o -
; The upper half of the pair for %wide is 0 on both paths. The allocator makes it after the first invoke,
; where the lower half is written, so the path through the landing pad stores what the unwinder left in r3.
; regdiff-checks: values
; regdiff-requires: llc 15..
; regdiff-expect: values unsound lost-value, llc 22..

@g = external global [16384 x i8], align 64
declare i32 @__gxx_personality_v0(...)
declare void @may_throw()
define void @f(i32 %a9, i64 %v7, i32 %v8, i32 %v9, i32 %v10, i32 %v11, i32 %v12, i32 %v16, i32 %v17, i32 %v18, i32 %v58, i32 %v66, i32 %v67, i32 %v68, i64 %v69) personality ptr @__gxx_personality_v0 {
entry:
  %v23 = load volatile i32, ptr getelementptr (i8, ptr @g, i32 1024)
  %v24 = sub i64 %v7, %v7
  invoke void @may_throw() to label %join27 unwind label %side26
side26:
  %v29 = landingpad { ptr, i32 } cleanup
  invoke void @may_throw() to label %join32 unwind label %side31
side31:
  %v34 = landingpad { ptr, i32 } cleanup
  br label %join32
join32:
  %v70 = load volatile i32, ptr getelementptr (i8, ptr @g, i32 2560)
  %v71 = zext i32 %v70 to i64
  store volatile i32 %v58, ptr getelementptr (i8, ptr @g, i32 4096)
  store volatile i32 %v66, ptr getelementptr (i8, ptr @g, i32 6144)
  store volatile i32 %v67, ptr getelementptr (i8, ptr @g, i32 6400)
  store volatile i32 %v68, ptr getelementptr (i8, ptr @g, i32 6656)
  store volatile i64 %v69, ptr getelementptr (i8, ptr @g, i32 6912)
  br label %join27
join27:
  %wide = phi i64 [ %v24, %entry ], [ %v71, %join32 ]
  store volatile i32 %v8, ptr getelementptr (i8, ptr @g, i32 4096)
  store volatile i32 %v9, ptr getelementptr (i8, ptr @g, i32 4352)
  store volatile i32 %v10, ptr getelementptr (i8, ptr @g, i32 4608)
  store volatile i32 %v11, ptr getelementptr (i8, ptr @g, i32 4864)
  store volatile i32 %v12, ptr getelementptr (i8, ptr @g, i32 5120)
  store volatile i32 %v16, ptr getelementptr (i8, ptr @g, i32 6144)
  store volatile i32 %v17, ptr getelementptr (i8, ptr @g, i32 6400)
  store volatile i32 %v18, ptr getelementptr (i8, ptr @g, i32 6656)
  store volatile i64 %wide, ptr getelementptr (i8, ptr @g, i32 512)
  ret void
}
