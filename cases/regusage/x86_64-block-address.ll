; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; regdiff-checks: regusage
; regdiff-exercises: clobber_sets=1, llc ..20
; regdiff-exercises: clobber_sets=0, llc 21..
;
; The address of a block is a use of its function until LLVM 21.

@label = global i8* blockaddress(@f, %target)

define void @f() nounwind {
  br label %target
target:
  ret void
}
