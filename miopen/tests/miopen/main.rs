//! MIOpen's own kernels, against CPU references. Gradients are checked against finite differences.

mod adam;
mod convolution;
mod costs;
mod defaults;
mod dropout;
mod frozen_norm;
mod gating;
mod group_norm;
mod handle;
mod interop;
mod joining;
mod layers;
mod loss;
mod margin;
mod mixed_precision;
mod newer;
mod normalization;
mod pooling;
mod recurrent;
mod reduction;
mod response;
mod selection;
mod shapes;
mod support;
mod sweep;
mod transformer;
