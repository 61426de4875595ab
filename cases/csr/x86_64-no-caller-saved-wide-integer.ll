; RUN: llc -mtriple=x86_64-linux-gnu %s -o -
; Whether a wide integer, or the argument after it, takes r9 depends on the version.
; regdiff-checks: csr
; regdiff-requires: llc 14..
define void @last(i64, i64, i64, i64, i64, i128 %wide) "no_caller_saved_registers" { ret void }
define void @followed(i64, i64, i64, i64, i64, i128 %wide, i64 %next) "no_caller_saved_registers" { ret void }
define void @wider(i64, i64, i64, i64, i64, i256 %wide) "no_caller_saved_registers" { ret void }
define void @field(i64, i64, i64, i64, { i64, i128 } %wide) "no_caller_saved_registers" { ret void }
define void @element(i64, i64, i64, [2 x i128] %wide) "no_caller_saved_registers" { ret void }
define void @split_vector(i64, i64, i64, i64, i64, <3 x i64> %wide) "no_caller_saved_registers" { ret void }
define void @narrow_fields(i64, i64, i64, i64, i64, { i64, i64 } %wide) "no_caller_saved_registers" { ret void }
