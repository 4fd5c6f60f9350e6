//! Owners of rocSPARSE's descriptors.

use std::ptr;
use std::sync::OnceLock;

use hip::Resource;
use rocblas::Triangle;
use rocsparse_sys::*;

use crate::{Result, Sparse};

/// What a triangular matrix has on its diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Diagonal {
    /// Its own entries, of which none may be missing.
    Stored,
    /// Ones, whatever it stores there.
    Unit,
}

pub(crate) const BASE: rocsparse_index_base = rocsparse_index_base::rocsparse_index_base_zero;
pub(crate) const PLAIN: rocsparse_operation = rocsparse_operation::rocsparse_operation_none;
pub(crate) const BY_ROWS: rocsparse_direction = rocsparse_direction::rocsparse_direction_row;

macro_rules! descriptors {
    ($($(#[$about:meta])* $name:ident($raw:ty), $destroy:ident;)*) => {$(
        $(#[$about])*
        #[derive(Debug)]
        pub(crate) struct $name($raw);

        // SAFETY: a descriptor is bound to no thread.
        unsafe impl Send for $name {}
        // SAFETY: it only hands out its address, and whoever passes that to C holds a lock.
        unsafe impl Sync for $name {}

        impl $name {
            /// # Safety
            ///
            /// If `create` succeeds, it has stored a new descriptor.
            pub(crate) unsafe fn new(create: impl FnOnce(*mut $raw) -> Result<()>) -> Result<Self> {
                let mut raw = ptr::null_mut();
                create(&raw mut raw)?;
                Ok(Self(raw))
            }

            pub(crate) fn as_raw(&self) -> $raw {
                self.0
            }
        }

        impl Drop for $name {
            fn drop(&mut self) {
                // SAFETY: we own it. One that has device memory is in a `Resource`, which has waited.
                let _ = unsafe { call!($destroy(self.0)) };
            }
        }
    )*};
}

descriptors! {
    DenseVector(rocsparse_dnvec_descr), rocsparse_destroy_dnvec_descr;
    DenseMatrix(rocsparse_dnmat_descr), rocsparse_destroy_dnmat_descr;
    VectorDescriptor(rocsparse_spvec_descr), rocsparse_destroy_spvec_descr;
    /// It holds an [`Info`], so it too belongs in a `Resource`.
    SparseDescriptor(rocsparse_spmat_descr), rocsparse_destroy_spmat_descr;
    /// Which part of a matrix counts.
    Properties(rocsparse_mat_descr), rocsparse_destroy_mat_descr;
    /// What an analysis found. To destroy it may wait for the device, which a capture must put off.
    Info(rocsparse_mat_info), rocsparse_destroy_mat_info;
}

impl Properties {
    pub(crate) fn general() -> Result<Self> {
        // SAFETY: rocSPARSE writes one descriptor.
        unsafe { Self::new(|raw| call!(rocsparse_create_mat_descr(raw))) }
    }

    /// Those of a general matrix, for all calls that only read them.
    #[inline]
    pub(crate) fn shared() -> Result<&'static Self> {
        static SHARED: OnceLock<Properties> = OnceLock::new();
        match SHARED.get() {
            Some(shared) => Ok(shared),
            None => Self::general().map(|made| SHARED.get_or_init(|| made)),
        }
    }

    pub(crate) fn triangular(triangle: Triangle, diagonal: Diagonal) -> Result<Self> {
        let fill = match triangle {
            Triangle::Lower => rocsparse_fill_mode::rocsparse_fill_mode_lower,
            Triangle::Upper => rocsparse_fill_mode::rocsparse_fill_mode_upper,
        };
        let diagonal = match diagonal {
            Diagonal::Stored => rocsparse_diag_type::rocsparse_diag_type_non_unit,
            Diagonal::Unit => rocsparse_diag_type::rocsparse_diag_type_unit,
        };
        let properties = Self::general()?;
        // SAFETY: the descriptor is ours.
        unsafe {
            call!(rocsparse_set_mat_fill_mode(properties.0, fill))?;
            call!(rocsparse_set_mat_diag_type(properties.0, diagonal))?;
        }
        Ok(properties)
    }
}

impl Info {
    pub(crate) fn empty(sparse: &Sparse) -> Result<Resource<Self>> {
        hip::ensure_callable()?;
        // SAFETY: rocSPARSE writes one descriptor.
        let info = unsafe { Self::new(|raw| call!(rocsparse_create_mat_info(raw)))? };
        Ok(Resource::new(sparse.stream().device(), info))
    }
}
