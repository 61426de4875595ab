//! Shrinks a case while it keeps its finding.
