//! Runs the doctor as a user does, on machines that work and on machines that do not.

#![cfg(target_os = "linux")]

mod installs;
mod simulated;
mod support;
mod verify;
