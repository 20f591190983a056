//! The Rayfall language, through a session.

mod calls;
mod cases;
mod differences;
mod embedding;
mod printed;
mod reference;
mod small_inputs;
