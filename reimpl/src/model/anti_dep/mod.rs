//! CriticalAntiDepBreaker.
