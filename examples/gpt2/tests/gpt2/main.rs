//! The program and its library, against GPT-2 on the CPU.

mod files;
mod full;
mod generation;
mod hub;
mod reference;
mod support;
mod text;
