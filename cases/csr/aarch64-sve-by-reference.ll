; RUN: llc -mtriple=aarch64-linux-gnu -mattr=+sve %s -o -
; regdiff-requires: llc 14..
; regdiff-checks: csr
; regdiff-exercises: saved_registers call_masks=12
;
; A scalable argument that finds no free register goes by reference. From LLVM 15, it then does not
; give the function, or a call of it, SVE's convention.

declare void @plain()

define void @last_register([7 x double], <vscale x 2 x i64>) nounwind {
  call void @plain()
  ret void
}

define void @calls_last_register() nounwind {
  call void @last_register([7 x double] undef, <vscale x 2 x i64> undef)
  ret void
}

define void @no_register([8 x double], <vscale x 2 x i64>) nounwind {
  call void @plain()
  ret void
}

define void @calls_no_register() nounwind {
  call void @no_register([8 x double] undef, <vscale x 2 x i64> undef)
  ret void
}

define void @predicate([8 x double], <vscale x 16 x i1>) nounwind {
  call void @plain()
  ret void
}

define void @calls_predicate() nounwind {
  call void @predicate([8 x double] undef, <vscale x 16 x i1> undef)
  ret void
}

define void @half_would_fit([7 x double], <vscale x 4 x i64>) nounwind {
  call void @plain()
  ret void
}

define void @calls_half_would_fit() nounwind {
  call void @half_would_fit([7 x double] undef, <vscale x 4 x i64> undef)
  ret void
}

define void @after_long_vector([6 x double], <8 x i32>, <vscale x 2 x i64>) nounwind {
  call void @plain()
  ret void
}

define void @calls_after_long_vector() nounwind {
  call void @after_long_vector([6 x double] undef, <8 x i32> undef, <vscale x 2 x i64> undef)
  ret void
}

define void @after_general_vector([7 x double], <3 x i8>, <vscale x 2 x i64>) nounwind {
  call void @plain()
  ret void
}

define void @calls_after_general_vector() nounwind {
  call void @after_general_vector([7 x double] undef, <3 x i8> undef, <vscale x 2 x i64> undef)
  ret void
}
