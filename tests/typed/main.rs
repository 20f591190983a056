//! The derives and `rayfall!`, as a user meets them.

mod agreement;
mod conversion;
mod derive;
mod fixtures;
mod functions;
mod mistakes;
mod newtypes;
mod select;
