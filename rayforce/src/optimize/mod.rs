//! Rewrites a plan.
