//! Matrix products tuned to a recurrent network's shapes, in f32, bf16 or int8.
//!
//! Operands are packed into 32-bit words, each holding one f32 or two bf16 values that are
//! neighbours along the summed axis. Every element of a result is summed in index order, so how
//! the work is tiled or shared between threads never changes a bit of it.

mod bf16;
pub mod int8;
mod kernel;
mod operands;
mod precision;

pub use operands::{ALIGN, Left, Matrix, Product, Strided};
pub use precision::Precision;
