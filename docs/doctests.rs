//! Runs the examples of the manual as doctests.
