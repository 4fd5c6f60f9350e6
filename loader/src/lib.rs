//! Finds and opens ROCm's libraries at run time.
