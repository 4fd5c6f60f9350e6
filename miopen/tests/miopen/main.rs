//! MIOpen's own kernels, against CPU references. Gradients are checked against finite differences.

mod adam;
mod convolution;
mod costs;
mod defaults;
mod dropout;
mod frozen_norm;
mod handle;
mod layers;
mod loss;
mod mixed_precision;
mod normalization;
mod pooling;
mod recurrent;
mod reduction;
mod shapes;
mod support;
mod sweep;
mod transformer;
