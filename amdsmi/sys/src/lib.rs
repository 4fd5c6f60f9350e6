//! Raw bindings for AMD SMI, loaded at run time.
