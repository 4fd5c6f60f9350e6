//! Memory that other libraries and processes share.

mod dlpack;
mod foreign;
mod processes;
