//! The search, tried on real folders and stub libraries. Each test runs in a process of its own.

#![cfg(any(target_os = "linux", all(windows, target_arch = "x86_64")))]

#[cfg(target_os = "linux")]
mod ahead;
mod calls;
#[cfg(target_os = "linux")]
mod layouts;
#[cfg(target_os = "linux")]
mod order;
#[cfg(target_os = "linux")]
mod paths;
#[cfg(target_os = "linux")]
mod refusals;
#[cfg(target_os = "linux")]
mod siblings;
#[cfg(target_os = "linux")]
mod successors;
#[cfg(windows)]
mod windows;
mod world;
