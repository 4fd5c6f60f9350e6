//! Descriptors from and to other code, and rocSPARSE's own aids.

use std::ptr;

use hip::Buffer;
use rocsparse::ErrorKind::{InvalidArgument, NotSupported};
use rocsparse::interop::*;
use rocsparse::sys::*;
use rocsparse::{Error, Result, *};
use testing::assert_refused;

use crate::support::*;

const ONE: rocsparse_index_base = rocsparse_index_base::rocsparse_index_base_one;
const F32: rocsparse_datatype = rocsparse_datatype::rocsparse_datatype_f32_r;
const I32: rocsparse_indextype = rocsparse_indextype::rocsparse_indextype_i32;
const I64: rocsparse_indextype = rocsparse_indextype::rocsparse_indextype_i64;
const PLAIN: rocsparse_operation = rocsparse_operation::rocsparse_operation_none;

macro_rules! c {
    ($function:ident($($argument:expr),*)) => {
        // SAFETY: each test keeps its operands alive, and waits for their work.
        Error::check(stringify!($function), unsafe { $function($($argument as _),*) })
    };
}

/// Lends `a`, and copies it back.
fn round_trip<F: Format, To: Format>(
    sparse: &Sparse,
    a: &SparseMatrix<f32, F>,
) -> Result<SparseMatrix<f32, To>> {
    let lent = sparse.with_raw(|_, op| read_sparse_matrix(op, a))?;
    // SAFETY: `a` is alive, and at home on this stream.
    unsafe { SparseMatrix::copy_raw(sparse, lent.as_raw()) }
}

/// Copies the matrix of a descriptor, and destroys that.
fn copy<F: Format>(sparse: &Sparse, raw: rocsparse_spmat_descr) -> Result<SparseMatrix<f32, F>> {
    // SAFETY: each test keeps the arrays alive on this stream.
    let copy = unsafe { SparseMatrix::copy_raw(sparse, raw) };
    c!(rocsparse_destroy_spmat_descr(raw)).and(copy)
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn each_format_is_lent_and_copied_back() -> Result<()> {
    let sparse = sparse();
    for density in [0.3, 0.0] {
        let host = Dense::random::<f32>(1, [6, 8], density);
        let csr = host.csr::<f32>(&sparse);
        let check =
            |got: Result<Csr<f32>>| Dense::of(&got.unwrap()).assert_near::<f32>(&host, "copied");
        in_each_format!(
            sparse,
            csr,
            [
                to_csr(),
                to_csc(),
                to_coo(),
                to_coo_pairs(),
                to_bsr(2),
                to_csr64(),
                to_coo64(),
                to_ell(),
                to_blocked_ell(2)
            ],
            |a| check(round_trip(&sparse, &a))
        );
        let wide: Csc64<f32> = round_trip(&sparse, &sparse.to_csc(&csr)?)?;
        check(sparse.to_csr(&wide));
        let blocks: Bsr<f32> = round_trip(&sparse, &sparse.to_bsr(&csr, 2)?)?;
        check(sparse.to_csr(&blocks));
        let other = round_trip::<_, format::Coo>(&sparse, &csr);
        assert_refused(other, NotSupported, "it is a Csr matrix");
        let oblong = round_trip::<_, format::Csr>(&sparse, &sparse.to_gebsr(&csr, [3, 2])?);
        assert_refused(oblong, NotSupported, "not square");
        let turned = sparse.with_raw(|_, op| read_sparse_matrix(op, csr.t()));
        assert_refused(turned, NotSupported, "no transposition");
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU, ROCm 7: run `cargo xtask test`"]
fn sliced_ell_is_lent_and_copied_back() -> Result<()> {
    let sparse = sparse();
    let host = Dense::random::<f32>(1, [7, 8], 0.3);
    let a = sparse.to_sliced_ell(&host.csr::<f32>(&sparse), 3)?;
    Dense::of(&round_trip(&sparse, &a)?).assert_near::<f32>(&host, "copied");
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_foreign_matrix_may_count_from_one_in_any_order() -> Result<()> {
    let sparse = sparse();
    let (stream, mut raw) = (sparse.stream(), ptr::null_mut());
    let out = &raw mut raw;
    let entries = |a: Csr<f32>| Dense::of(&a).triplets::<f32>();
    let values = stream.upload(&[1f32, 2.0, 3.0, 4.0])?;
    let (offsets, columns) = (stream.upload(&[1i64, 4, 5])?, stream.upload(&[3, 1, 3, 2])?);
    let (major, minor, at) = (offsets.as_raw(), columns.as_raw(), values.as_raw());
    c!(rocsparse_create_csr_descr(
        out, 2, 3, 4, major, minor, at, I64, I32, ONE, F32
    ))?;
    assert_eq!(
        entries(copy(&sparse, raw)?),
        [(0, 0, 2.0), (0, 2, 4.0), (1, 1, 4.0)]
    );
    c!(rocsparse_create_csc_descr(
        out, 3, 2, 4, major, minor, at, I64, I32, ONE, F32
    ))?;
    assert_eq!(
        entries(copy(&sparse, raw)?),
        [(0, 0, 2.0), (1, 1, 4.0), (2, 0, 4.0)]
    );
    c!(rocsparse_create_csr_descr(
        out, 2, 3, 4, major, minor, at, I64, I32, ONE, F32
    ))?;
    assert_refused(
        copy::<format::Csr64>(&sparse, raw),
        InvalidArgument,
        "must rise",
    );
    c!(rocsparse_create_csr_descr(
        out, 2, 2, 4, major, minor, at, I64, I32, ONE, F32
    ))?;
    assert_refused(
        copy::<format::Csr>(&sparse, raw),
        InvalidArgument,
        "columns[0] is 3, outside 1..3",
    );

    let (one_block, by_columns) = (
        stream.upload(&[1, 2])?,
        rocsparse_direction::rocsparse_direction_column,
    );
    let both = one_block.as_raw();
    c!(rocsparse_create_bsr_descr(
        out, 1, 1, 1, by_columns, 2, both, both, at, I32, I32, ONE, F32
    ))?;
    assert_eq!(
        copy::<format::Bsr>(&sparse, raw)?.values().to_vec()?,
        [1.0, 3.0, 2.0, 4.0]
    );

    for (columns, wanted) in [
        (
            [1, 2, 3, -1],
            Ok(vec![(0, 0, 1.0), (0, 2, 3.0), (1, 1, 2.0)]),
        ),
        ([-1, -1, -1, -1], Ok(vec![])),
        (
            [1, -1, 3, 2],
            Err("row 1 must rise, and end at its padding"),
        ),
        ([3, 2, 1, -1], Err("row 0 must rise")),
        ([1, 2, 4, -1], Err("columns[2] is 4")),
    ] {
        let columns = stream.upload(&columns)?;
        c!(rocsparse_create_ell_descr(
            out,
            2,
            3,
            columns.as_raw(),
            at,
            2,
            I32,
            ONE,
            F32
        ))?;
        match (copy(&sparse, raw), wanted) {
            (got, Ok(wanted)) => assert_eq!(entries(got?), wanted),
            (got, Err(words)) => assert_refused(got, InvalidArgument, words),
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_foreign_matrix_is_refused_unless_it_is_what_it_seems() -> Result<()> {
    let sparse = sparse();
    let mut a = Dense::random::<f32>(1, [2, 2], 1.0).csr::<f32>(&sparse);
    let lent = sparse.with_raw(|_, op| write_sparse_matrix(op, &mut a))?;
    let raw = lent.as_raw();
    // SAFETY: `a` is alive, and at home on this stream.
    let (as_f32, as_f64) = unsafe {
        (
            || Csr::<f32>::copy_raw(&sparse, raw),
            Csr::<f64>::copy_raw(&sparse, raw),
        )
    };
    assert_refused(
        as_f64,
        InvalidArgument,
        "its values are rocsparse_datatype_f32_r",
    );
    let on_host = [0f32; 4];
    c!(rocsparse_spmat_set_values(raw, on_host.as_ptr()))?;
    assert_refused(
        as_f32(),
        InvalidArgument,
        "HIP knows only 0 of the 16 bytes",
    );
    let (attribute, symmetric) = (
        rocsparse_spmat_attribute::rocsparse_spmat_matrix_type,
        rocsparse_matrix_type::rocsparse_matrix_type_symmetric,
    );
    c!(rocsparse_spmat_set_attribute(
        raw,
        attribute,
        &raw const symmetric,
        4
    ))?;
    assert_refused(as_f32(), NotSupported, "symmetric");
    c!(rocsparse_csr_set_strided_batch(raw, 2, 0, 0))?;
    assert_refused(as_f32(), NotSupported, "a batch of 2");
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn c_routines_take_our_operands() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    let mut x = SparseVector::from_host(stream, 4, &[1, 3], &[5f32, 6.0])?;
    let (other, mut y) = (
        stream.upload(&[1f32, 2.0, 3.0, 4.0])?,
        stream.zeros::<f32>(4)?,
    );
    let lent = sparse.with_raw(|handle, op| {
        let (x, y) = (read_sparse_vector(op, &x)?, write_vector(op, &mut y)?);
        c!(rocsparse_scatter(handle, x.as_raw(), y.as_raw())).map(|()| x)
    })?;
    assert_eq!(y.to_vec()?, [0.0, 5.0, 0.0, 6.0]);
    // SAFETY: `x` is alive, and at home on this stream.
    let copy = unsafe { SparseVector::<f32>::copy_raw(stream, lent.as_raw())? };
    sparse.with_raw(|handle, op| {
        let (y, x) = (read_vector(op, &other)?, write_sparse_vector(op, &mut x)?);
        c!(rocsparse_gather(handle, y.as_raw(), x.as_raw()))
    })?;
    assert_eq!(x.values().to_vec()?, [2.0, 4.0]);
    assert_eq!(
        (copy.len(), copy.indices_to_vec()?, copy.values().to_vec()?),
        (4, vec![1, 3], vec![5.0, 6.0])
    );

    let (host, right) = (
        Dense::random::<f32>(1, [3, 4], 0.5),
        Dense::random::<f32>(2, [4, 2], 1.0),
    );
    let (a, b) = (
        sparse.to_coo(&host.csr::<f32>(&sparse))?,
        right.upload::<f32>(&sparse, Order::RowMajor),
    );
    let mut c = Dense::random::<f32>(3, [3, 2], 1.0).upload::<f32>(&sparse, Order::ColumnMajor);
    sparse.with_raw(|handle, op| {
        let (a, b, c) = (
            read_sparse_matrix(op, &a)?,
            read_matrix(op, b.view())?,
            write_matrix(op, c.view_mut())?,
        );
        let (how, stage) = (
            rocsparse_spmm_alg::rocsparse_spmm_alg_coo_atomic,
            rocsparse_spmm_stage::rocsparse_spmm_stage_compute,
        );
        let (alpha, beta, mut bytes, workspace) = (1f32, 0f32, 4usize, stream.alloc::<u8>(4)?);
        c!(rocsparse_spmm(
            handle,
            PLAIN,
            PLAIN,
            &raw const alpha,
            a.as_raw(),
            b.as_raw(),
            &raw const beta,
            c.as_raw(),
            F32,
            how,
            stage,
            &raw mut bytes,
            workspace.as_raw()
        ))
    })?;
    c.download().assert_near::<f32>(&host.times(&right), "lent");
    let reversed = other.vector(4, -1)?;
    assert_refused(
        sparse.with_raw(|_, op| read_vector(op, reversed)),
        NotSupported,
        "increment of -1",
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn foreign_elements_are_operands_where_they_lie() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    let mut a = Csr::from_triplets(stream, [2, 2], [(0, 1, 1f32), (1, 0, 1.0)])?;
    let (x, mut y) = (
        stream.upload(&[1f32, 2.0, 3.0, 4.0, 5.0])?,
        stream.zeros::<f32>(5)?,
    );
    let (matrix, from, to) = sparse.with_raw(|_, op| {
        let (from, to) = (
            read_vector(op, x.slice(..2)?)?,
            write_vector(op, y.slice_mut(..2)?)?,
        );
        Ok((write_sparse_matrix(op, &mut a)?, from, to))
    })?;
    // SAFETY: all are alive, and at home on this stream.
    let [mut new, values, mut from, mut to] = unsafe {
        [
            Borrowed::<f32>::values_mut(stream, matrix.as_raw())?,
            Borrowed::values(stream, matrix.as_raw())?,
            Borrowed::vector(stream, from.as_raw())?,
            Borrowed::vector_mut(stream, to.as_raw())?,
        ]
    };
    stream.fill(new.as_slice_mut()?, 10.0)?;
    sparse.spmv(
        1.0,
        a.view_with(values.as_slice())?,
        from.as_slice(),
        0.0,
        to.as_slice_mut()?,
    )?;
    assert_eq!(y.to_vec()?, [20.0, 10.0, 0.0, 0.0, 0.0]);
    assert_refused(from.view_mut(), InvalidArgument, "borrowed to read");

    let batch = |memory: &Buffer<f32>, count: i32| {
        let (mut raw, order) = (ptr::null_mut(), rocsparse_order::rocsparse_order_column);
        c!(rocsparse_create_dnmat_descr(
            &raw mut raw,
            2,
            1,
            2,
            memory.as_raw(),
            F32,
            order
        ))?;
        c!(rocsparse_dnmat_set_strided_batch(raw, count, 3))?;
        // SAFETY: the memory is alive, and at home on this stream.
        let both = unsafe {
            (
                Borrowed::<f32>::matrix(stream, raw),
                Borrowed::matrix_mut(stream, raw),
            )
        };
        c!(rocsparse_destroy_dnmat_descr(raw))?;
        Ok::<_, Error>((both.0?, both.1?))
    };
    sparse.spmm(
        1.0,
        &a,
        batch(&x, 2)?.0.view()?,
        0.0,
        batch(&y, 2)?.1.view_mut()?,
    )?;
    assert_eq!(y.to_vec()?, [20.0, 10.0, 0.0, 50.0, 40.0]);
    assert_refused(batch(&x, i32::MAX), InvalidArgument, "HIP knows only");
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn a_foreign_hybrid_matrix_is_copied() -> Result<()> {
    let sparse = sparse();
    let host = Dense::random::<f32>(1, [5, 9], 1.0).keep(|i, j| i == j || i == 2);
    let a = sparse.to_hyb(&host.csr::<f32>(&sparse))?;
    // SAFETY: it has just been made so.
    let copy = unsafe { Hyb::<f32>::copy_raw(&sparse, a.as_raw(), a.shape(), a.nnz())? };
    drop(a);
    assert_eq!(format!("{copy:?}"), "Hyb(5x9, 13 values)");
    Dense::of(&sparse.hyb_to_csr(&copy)?).assert_near::<f32>(&host, "copied");
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_handle_comes_back_in_its_mode_and_on_its_stream() -> Result<()> {
    let sparse = sparse();
    let (stream, other) = (sparse.stream(), sparse.stream().device().create_stream()?);
    sparse.with_raw(|handle, _| {
        c!(rocsparse_set_pointer_mode(
            handle,
            rocsparse_pointer_mode::rocsparse_pointer_mode_device
        ))?;
        c!(rocsparse_set_stream(handle, other.as_raw()))
    })?;
    let (mut mode, mut aim) = (
        rocsparse_pointer_mode::rocsparse_pointer_mode_device,
        ptr::null_mut(),
    );
    sparse.with_raw(|handle, _| {
        c!(rocsparse_get_pointer_mode(handle, &raw mut mode))?;
        c!(rocsparse_get_stream(handle, &raw mut aim))
    })?;
    assert_eq!(
        (mode, aim),
        (
            rocsparse_pointer_mode::rocsparse_pointer_mode_host,
            stream.as_raw()
        )
    );
    let revision = sparse.revision()?;
    assert!(revision.is_none_or(|it| !it.is_empty() && it.is_ascii()));
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn diagnostics_turn_on_and_off() {
    use Diagnostic::*;
    testing::in_own_process(|| {
        let sparse = sparse();
        let has_all = sparse.version().unwrap().is_at_least(4, 2);
        // SAFETY: this process has no other test.
        let set = |aid: Diagnostic, is_on| unsafe { aid.set(is_on) };
        let aids = [
            Debug,
            Arguments,
            ArgumentMessages,
            Traces,
            Launches,
            Assertions,
        ];
        for aid in aids.into_iter().chain(has_all.then_some(Ranges)) {
            for is_on in [true, false] {
                set(aid, is_on).unwrap();
                assert_eq!(aid.is_on().unwrap(), is_on, "{aid:?}");
            }
        }
        assert_eq!(
            [true, false].map(|is_on| set(Warnings, is_on).is_ok()),
            [has_all; 2]
        );
        assert_refused(Warnings.is_on(), NotSupported, "does not tell");
    });
}
