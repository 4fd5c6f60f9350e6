//! Safe bindings for AMD SMI.
