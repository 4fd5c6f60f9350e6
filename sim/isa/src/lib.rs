//! An interpreter for AMD's gfx90a machine code.
