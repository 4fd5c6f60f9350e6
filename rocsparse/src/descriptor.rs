//! Owners of rocSPARSE's descriptors.

use std::ptr;
use std::sync::OnceLock;

use hip::Resource;
use rocblas::{Field, Triangle};
use rocsparse_sys::*;

use crate::scalar::datatype;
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

            #[inline]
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
    Conversion(rocsparse_sparse_to_sparse_descr), rocsparse_destroy_sparse_to_sparse_descr;
    // These hold device memory as well.
    Hybrid(rocsparse_hyb_mat), rocsparse_destroy_hyb_mat;
    Extraction(rocsparse_extract_descr), rocsparse_destroy_extract_descr;
    Product(rocsparse_spmv_descr), rocsparse_destroy_spmv_descr;
    Sum(rocsparse_spgeam_descr), rocsparse_destroy_spgeam_descr;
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
            None => Self::share(&SHARED),
        }
    }

    #[cold]
    fn share(cell: &OnceLock<Self>) -> Result<&Self> {
        Self::general().map(|made| cell.get_or_init(|| made))
    }

    pub(crate) fn symmetric() -> Result<Self> {
        let properties = Self::general()?;
        let symmetric = rocsparse_matrix_type::rocsparse_matrix_type_symmetric;
        // SAFETY: the descriptor is ours.
        unsafe { call!(rocsparse_set_mat_type(properties.0, symmetric))? };
        Ok(properties)
    }

    pub(crate) fn triangular(triangle: Triangle, diagonal: Diagonal) -> Result<Self> {
        let properties = Self::general()?;
        // SAFETY: the descriptor is ours.
        unsafe {
            call!(rocsparse_set_mat_fill_mode(
                properties.0,
                fill_mode(triangle)
            ))?;
            call!(rocsparse_set_mat_diag_type(
                properties.0,
                diag_type(diagonal)
            ))?;
        }
        Ok(properties)
    }
}

impl SparseDescriptor {
    /// Tells which part of the matrix counts.
    ///
    /// # Safety
    ///
    /// Nothing else uses the descriptor meanwhile.
    pub(crate) unsafe fn set_part(&self, triangle: Triangle, diagonal: Diagonal) -> Result<()> {
        let (fill, diagonal) = (fill_mode(triangle), diag_type(diagonal));
        // SAFETY: the caller's promise, and each attribute has this type.
        unsafe {
            cast_call!(rocsparse_spmat_set_attribute => (
                self.0, rocsparse_spmat_attribute::rocsparse_spmat_fill_mode, &raw const fill, size_of_val(&fill)
            ))?;
            cast_call!(rocsparse_spmat_set_attribute => (
                self.0, rocsparse_spmat_attribute::rocsparse_spmat_diag_type, &raw const diagonal, size_of_val(&diagonal)
            ))
        }
    }
}

fn fill_mode(triangle: Triangle) -> rocsparse_fill_mode {
    match triangle {
        Triangle::Lower => rocsparse_fill_mode::rocsparse_fill_mode_lower,
        Triangle::Upper => rocsparse_fill_mode::rocsparse_fill_mode_upper,
    }
}

fn diag_type(diagonal: Diagonal) -> rocsparse_diag_type {
    match diagonal {
        Diagonal::Stored => rocsparse_diag_type::rocsparse_diag_type_non_unit,
        Diagonal::Unit => rocsparse_diag_type::rocsparse_diag_type_unit,
    }
}

impl Product {
    /// That of products of `T` without a transposition.
    ///
    /// # Safety
    ///
    /// The handle is locked.
    pub(crate) unsafe fn plain<T: Field>(
        handle: rocsparse_handle,
        how: rocsparse_spmv_alg,
    ) -> Result<Self> {
        // SAFETY: rocSPARSE writes one descriptor, and copies its options.
        unsafe {
            let product = Self::new(|raw| call!(rocsparse_create_spmv_descr(raw)))?;
            set_inputs!(rocsparse_spmv_set_input(handle, product.0): rocsparse_spmv_input::{
                rocsparse_spmv_input_alg = how,
                rocsparse_spmv_input_operation = PLAIN,
                rocsparse_spmv_input_scalar_datatype = datatype::<T>(),
                rocsparse_spmv_input_compute_datatype = datatype::<T>()
            });
            Ok(product)
        }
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
