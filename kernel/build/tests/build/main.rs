//! The build step, and the bundles that it makes.

mod bundles;
mod support;
