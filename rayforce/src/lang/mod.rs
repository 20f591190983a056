//! Rayfall text.
