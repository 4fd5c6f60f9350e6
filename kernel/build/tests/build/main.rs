//! The build step, and the bundles that it makes.

mod bundles;
mod hipcc;
mod rust;
mod support;
