//! Each algorithm against a plain twin or a verifier.
