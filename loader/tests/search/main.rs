//! The search, tried on real folders and stub libraries. Each test runs in a process of its own.

#![cfg(target_os = "linux")]

mod calls;
mod order;
mod paths;
mod refusals;
mod siblings;
mod world;
