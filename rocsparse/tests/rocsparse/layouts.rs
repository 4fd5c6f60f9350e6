//! How the further formats lie in memory, and what is refused of them.

use rocsparse::ErrorKind::{InvalidArgument, InvalidState, NotSupported};
use rocsparse::*;
use testing::assert_refused;

use crate::support::*;

/// ```text
/// 1 . 2 3
/// . 4 . .
/// . . . .
/// . . 5 .
/// ```
fn example(sparse: &Sparse) -> Result<Csr<f32>> {
    let entries = [
        (0, 0, 1.0),
        (0, 2, 2.0),
        (0, 3, 3.0),
        (1, 1, 4.0),
        (3, 2, 5.0),
    ];
    Csr::from_triplets(sparse.stream(), [4, 4], entries)
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_further_formats_are_laid_out_as_documented() -> Result<()> {
    let sparse = sparse();
    let (stream, csr) = (sparse.stream(), example(&sparse)?);
    let whole = |values: hip::Slice<'_, f32>| {
        Vec::from_iter(values.to_vec().unwrap().iter().map(|&it| it as i32))
    };

    let a = sparse.to_coo_pairs(&csr)?;
    assert_eq!(a.pairs().to_vec()?, [0, 0, 0, 2, 0, 3, 1, 1, 3, 2]);
    let a = CooPairs::from_host(stream, [2, 3], &[[0u16, 2], [1, 0]], &[1f32, 2.0])?;
    assert_eq!(
        Dense::of(&sparse.to_csr(&a)?).triplets(),
        [(0, 2, 1f32), (1, 0, 2.0)]
    );

    let a = sparse.to_gebsr(&csr, [1, 2])?;
    assert_eq!(
        (a.offsets().to_vec()?, a.columns().to_vec()?),
        (vec![0, 2, 3, 3, 4], vec![0, 1, 0, 1])
    );
    assert_eq!(
        (a.block_shape(), whole(a.values())),
        ([1, 2], vec![1, 0, 2, 3, 0, 4, 5, 0])
    );
    Gebsr::from_device(stream, [4, 4], [1, 2], a.offsets(), a.columns(), a.values())?;
    let a = Gebsr::from_host(
        stream,
        [2, 3],
        [2, 3],
        &[0, 1],
        &[0],
        &[1f32, 2.0, 3.0, 4.0, 5.0, 6.0],
    )?;
    assert_eq!(
        whole(sparse.transpose_blocks(&a)?.values()),
        [1, 4, 2, 5, 3, 6]
    );

    let a = sparse.to_blocked_ell(&csr, 2)?;
    assert_eq!(
        (a.block_size(), a.width(), a.columns().to_vec()?),
        (2, 2, vec![0, 1, 1, -1])
    );
    assert_eq!(
        whole(a.values()),
        [1, 0, 0, 4, 0, 0, 5, 0, 2, 3, 0, 0, 0, 0, 0, 0]
    );

    let a = sparse.to_sliced_ell(&csr, 3)?;
    assert_eq!((a.slice_size(), a.offsets().to_vec()?), (3, vec![0, 9, 12]));
    assert_eq!(
        a.columns().to_vec()?,
        [0, 1, -1, 2, -1, -1, 3, -1, -1, 2, -1, -1]
    );
    assert_eq!(whole(a.values()), [1, 4, 0, 2, 0, 0, 3, 0, 0, 5, 0, 0]);
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn blocks_may_reach_past_a_matrix() -> Result<()> {
    fn check<T: Number>(sparse: &Sparse, size: usize, block: usize) {
        let host = Dense::random::<T>(1, [size; 2], 1.0).keep(|i, j| i.abs_diff(j) != 1);
        let diagonal = factors::<T>()[0];
        let a = (sparse.to_bsr_padded(&host.csr(sparse), block, diagonal)).unwrap();
        let wanted = Dense::new([size.next_multiple_of(block); 2], |i, j| {
            match i.max(j) < size {
                true => host.at(i, j),
                false => diagonal.widen() * f64::from(i == j),
            }
        });
        Dense::of(&sparse.to_csr(&a).unwrap()).assert_near::<T>(&wanted, "padded");
    }
    let sparse = sparse();
    check::<f32>(&sparse, 4, 3);
    check::<f32>(&sparse, 4, 2);
    check::<f64>(&sparse, 1, 4);
    check::<Complex32>(&sparse, 5, 2);
    check::<Complex64>(&sparse, 4, 3);

    let oblong = Csr::from_triplets(sparse.stream(), [1, 3], [(0, 2, 1f32)])?;
    let a = sparse.to_bsr_padded(&oblong, 2, 0.0)?;
    assert_eq!(
        (a.shape(), a.values().to_vec()?),
        ([2, 4], vec![1.0, 0.0, 0.0, 0.0])
    );
    assert_refused(
        sparse.to_bsr_padded(&oblong, 2, 1.0),
        InvalidArgument,
        "A is 1x3",
    );
    assert_refused(
        sparse.to_bsr_padded(&oblong, 0, 0.0),
        InvalidArgument,
        "do not tile",
    );
    assert_refused(
        sparse.to_bsr_padded(&example(&sparse)?, 3, 1.0),
        InvalidArgument,
        "last diagonal block",
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn the_further_formats_may_be_empty() -> Result<()> {
    let sparse = sparse();
    let (stream, has_all) = (sparse.stream(), sparse.version()?.is_at_least(4, 2));
    for shape @ [m, n] in [[0, 0], [0, 2], [2, 0], [2, 4]] {
        let csr = Csr::<f32>::from_triplets(stream, shape, [])?;
        let x = stream.zeros::<f32>(n)?;
        let doubles = |multiply: &dyn Fn(&mut hip::Buffer<f32>) -> Result<()>| {
            let mut y = stream.filled(m, 1f32).unwrap();
            multiply(&mut y).unwrap();
            assert_eq!(y.to_vec().unwrap(), vec![2.0; m]);
        };
        in_each_format!(sparse, csr, [to_coo_pairs(), to_gebsr([2, 1])], |a| {
            doubles(&|y| sparse.spmv(1.0, &a, &x, 2.0, y));
        });
        in_each_format!(sparse, csr, [to_blocked_ell(2), to_gebsr([2, 1])], |a| {
            doubles(&|y| sparse.spmm(1.0, &a, x.row_major(n, 1)?, 2.0, y.row_major_mut(m, 1)?));
        });
        let (hyb, batch) = (sparse.to_hyb(&csr)?, sparse.stack(&[&csr])?);
        doubles(&|y| sparse.spmv_hyb(1.0, &hyb, &x, 2.0, y));
        doubles(&|y| {
            sparse.spmm_batched(1.0, &batch, x.row_major(n, 1)?, 2.0, y.row_major_mut(m, 1)?)
        });
        if has_all {
            let (a, plan) = (
                sparse.to_sliced_ell(&csr, 2)?,
                sparse.plan_spmv_binned(&csr)?,
            );
            doubles(&|y| sparse.spmv(1.0, &a, &x, 2.0, y));
            doubles(&|y| plan.spmv(1.0, &csr, &x, 2.0, y));
            assert_eq!(sparse.plan_geam(&csr, &csr)?.zeros()?.nnz(), 0);
        }
        in_each_format!(
            sparse,
            csr,
            [
                to_coo_pairs(),
                to_gebsr([2, 1]),
                to_blocked_ell(2),
                to_sliced_ell(2)
            ],
            |a| {
                assert_well_formed(&sparse, &sparse.to_csr(&a)?);
            }
        );
        let (none, values) = (stream.zeros::<i32>(0)?, stream.zeros::<f32>(0)?);
        assert_well_formed(
            &sparse,
            &Csr::from_device_triplets(&sparse, shape, &none, &none, &values)?,
        );
        assert_well_formed(&sparse, &sparse.hyb_to_csr(&hyb)?);
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn indices_on_the_device_are_refused_in_the_hosts_words() -> Result<()> {
    let sparse = sparse();
    let stream = sparse.stream();
    let (host, values) = ([1f32; 3], stream.filled(3, 1f32)?);
    let faults: [(&[i64], &[i64]); 9] = [
        (&[], &[1, 3, 0]),
        (&[1, 2, 2, 3], &[1, 3, 0]),
        (&[0, 2, 2, 2], &[1, 3, 0]),
        (&[0, 9, 2, 3], &[1, 3, 0]),
        (&[0, 2, 1, 3], &[1, 3, 0]),
        (&[0, 2, 2, 3], &[1, 3, -1]),
        (&[0, 2, 2, 3], &[1, 3, 1 << 32]),
        (&[0, 2, 2, 3], &[3, 1, 0]),
        (&[0, 0, 3, 3], &[0, 1, 1]),
    ];
    let words = |error: Error| error.to_string().replace("from_host", "from_device");
    for (offsets, columns) in faults {
        let wanted = Csr::from_host(stream, [3, 4], offsets, columns, &host).map_err(words);
        let (offsets, columns) = (stream.upload(offsets)?, stream.upload(columns)?);
        let made = Csr::from_device(stream, [3, 4], &offsets, &columns, &values);
        assert_refused(made, InvalidArgument, &wanted.unwrap_err());
    }
    for (rows, columns) in [
        ([0i16, 1, 0], [0, 1, 2]),
        ([0, 1, 1], [0, 2, 2]),
        ([0, 1, -3], [0, 1, 2]),
    ] {
        let wanted = Coo::from_host(stream, [3, 4], &rows, &columns, &host).map_err(words);
        let (rows, columns) = (stream.upload(&rows)?, stream.upload(&columns)?);
        let made = Coo::from_device(stream, [3, 4], &rows, &columns, &values);
        assert_refused(made, InvalidArgument, &wanted.unwrap_err());
    }
    let (falling, pairs) = (
        stream.upload(&[0u32, 2, 1])?,
        stream.upload(&[0, 3, 1, 0, 3, 0])?,
    );
    let made = SparseVector::from_device(stream, 3, &falling, &values);
    assert_refused(made, InvalidArgument, "indices[2] is 1 after 2");
    assert_refused(
        CooPairs::from_device(stream, [3, 4], &pairs, &values),
        InvalidArgument,
        "pairs[4] is 3, outside 0..3",
    );
    let made = Csr::from_device_triplets(&sparse, [3, 2], &falling, &falling, &values);
    assert_refused(made, InvalidArgument, "columns[1] is 2, outside 0..2");
    let made = Csr::from_device_triplets(&sparse, [3, 3], &falling, &falling, values.slice(1..)?);
    assert_refused(made, InvalidArgument, "values has 2 elements, where 3");
    let made = Csr::from_unsorted(&sparse, [2, 3], &falling, &falling, &values);
    assert_refused(made, InvalidArgument, "offsets run from 0 to 1");
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn what_a_format_cannot_do_is_named() -> Result<()> {
    let sparse = sparse();
    let (stream, csr) = (sparse.stream(), example(&sparse)?);
    let (x, mut y) = (stream.zeros::<f32>(4)?, stream.zeros::<f32>(4)?);
    let (oblong, bsr) = (sparse.to_gebsr(&csr, [2, 1])?, sparse.to_bsr(&csr, 2)?);
    assert_refused(
        sparse.to_gebsr(&csr, [3, 1]),
        InvalidArgument,
        "3x1 do not tile",
    );
    assert_refused(
        sparse.spmv(1.0, oblong.t(), &x, 0.0, &mut y),
        NotSupported,
        "cannot transpose",
    );
    assert_refused(
        sparse.triangular_solver(&oblong, Triangle::Lower, Diagonal::Unit),
        NotSupported,
        "Gebsr",
    );
    assert_refused(
        sparse.geam(1.0, &oblong, 1.0, &oblong),
        NotSupported,
        "no Gebsr",
    );
    assert_refused(sparse.transpose_blocks(&csr), NotSupported, "`transpose`");
    assert_refused(
        sparse.spmv(1.0, &sparse.to_blocked_ell(&csr, 2)?, &x, 0.0, &mut y),
        NotSupported,
        "`spmm`",
    );
    assert_refused(sparse.to_sliced_ell(&csr, 0), InvalidArgument, "0 rows");
    assert_refused(
        sparse.sparsify_as::<_, format::Bsr>(x.row_major(2, 2)?),
        NotSupported,
        "no Bsr",
    );
    assert_refused(
        sparse.tril(&sparse.to_csc(&csr)?, 1),
        NotSupported,
        "the diagonal 1",
    );
    assert_refused(sparse.tril(&bsr, 0), NotSupported, "no Bsr");
    assert_refused(
        sparse.spmv_symmetric(1.0, &bsr, &x, 0.0, &mut y),
        NotSupported,
        "Csr",
    );

    assert_refused(
        RowMask::from_host(stream, 2, &[2]),
        InvalidArgument,
        "is 2, outside 0..2",
    );
    let mask = RowMask::from_host(stream, 3, &[2])?;
    assert_refused(
        sparse.spmv_masked(1.0, &bsr, &mask, &x, 0.0, &mut y),
        InvalidArgument,
        "for 3 rows of blocks",
    );
    assert_refused(
        sparse.spmv_masked(1.0, &csr, &mask, &x, 0.0, &mut y),
        NotSupported,
        "a Bsr matrix",
    );

    assert_refused(
        sparse.stack::<f32, format::Csr>(&[]),
        InvalidArgument,
        "0 members",
    );
    assert_refused(sparse.stack(&[&bsr]), NotSupported, "no Bsr");
    assert_refused(
        sparse.stack(&[&csr, &sparse.tril(&csr, 0)?]),
        InvalidArgument,
        "member 1 is a Csr(4x4, 3",
    );
    let (two, column) = (sparse.stack(&[&csr; 2])?, x.row_major(4, 1)?);
    let product = sparse.spmm_batched(1.0, &two, column, 0.0, y.row_major_mut(4, 1)?);
    assert_refused(product, InvalidArgument, "C has 1 members, where 2");

    if !sparse.version()?.is_at_least(4, 2) {
        let too_old = ErrorKind::UnsupportedVersion;
        assert_refused(sparse.plan_geam(&csr, &csr), too_old, "ROCm 7.2");
        assert_refused(sparse.plan_spmv_binned(&csr), too_old, "ROCm 7.2");
        return Ok(());
    }
    let (plan, mut other) = (sparse.plan_geam(&csr, &csr)?, example(&sparse)?);
    assert_refused(
        plan.geam(1.0, &csr, 1.0, &other, &mut plan.zeros()?),
        InvalidArgument,
        "B does not share",
    );
    assert_refused(
        plan.geam(1.0, &csr, 1.0, &csr, &mut other),
        InvalidArgument,
        "C does not share",
    );
    let plan = sparse.plan_spmv_binned(&csr)?;
    assert_refused(
        plan.spmv(1.0, &other, &x, 0.0, &mut y),
        InvalidArgument,
        "does not share",
    );
    Ok(())
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn products_of_the_further_formats_replay() -> Result<()> {
    let sparse = sparse();
    let (stream, csr) = (sparse.stream().clone(), example(&sparse)?);
    let (mut x, mut y) = (stream.zeros::<f32>(4)?, stream.zeros::<f32>(4)?);
    let mut both = stream.zeros::<f32>(8)?;
    let mut count = 5.0;
    let graph = {
        let (hyb, pairs) = (sparse.to_hyb(&csr)?, sparse.to_coo_pairs(&csr)?);
        let (oblong, ell) = (
            sparse.to_gebsr(&csr, [2, 1])?,
            sparse.to_blocked_ell(&csr, 2)?,
        );
        let (bsr, mask) = (
            sparse.to_bsr(&csr, 2)?,
            RowMask::from_host(&stream, 2, &[0, 1])?,
        );
        let (batch, sliced) = (sparse.stack(&[&csr; 2])?, sparse.to_sliced_ell(&csr, 2)?);
        let plan = sparse.plan_spmv_binned(&csr);
        let record = || {
            let column = x.row_major(4, 1)?;
            sparse.spmv_hyb(1.0, &hyb, &x, 0.0, &mut y)?;
            sparse.spmv(1.0, &pairs, &x, 1.0, &mut y)?;
            sparse.spmv(1.0, &oblong, &x, 1.0, &mut y)?;
            sparse.spmm(1.0, &ell, column, 1.0, y.row_major_mut(4, 1)?)?;
            sparse.spmv_masked(1.0, &bsr, &mask, &x, 1.0, &mut y)?;
            if let Ok(plan) = &plan {
                plan.spmv(1.0, &csr, &x, 1.0, &mut y)?;
                sparse.spmv(1.0, &sliced, &x, 1.0, &mut y)?;
                count += 2.0;
            }
            assert_refused(sparse.to_hyb(&csr), InvalidState, "to_hyb");
            sparse.spmm_batched(
                1.0,
                &batch,
                column,
                0.0,
                both.row_major_mut(4, 1)?.batched(2, 4)?,
            )
        };
        stream.capture(record)?.0
    };
    drop((sparse, csr));
    stream.copy(&stream.upload(&[1.0, 10.0, 100.0, 1000.0])?, &mut x)?;
    let once = [3201.0, 40.0, 0.0, 500.0];
    for _ in 0..2 {
        graph.launch()?;
        assert_eq!(y.to_vec()?, once.map(|it| it * count));
        assert_eq!(both.to_vec()?, [once; 2].concat());
    }
    Ok(())
}

/// With values of one, a product gives the length of each row, exactly.
fn count_rows(sparse: &Sparse, lengths: &[usize]) -> Result<()> {
    let (stream, m, n) = (
        sparse.stream(),
        lengths.len(),
        lengths.iter().max().unwrap() + 1,
    );
    let entries = (0..m).flat_map(|i| (0..lengths[i]).map(move |j| (i, j, 1f32)));
    let (csr, x) = (
        Csr::from_triplets(stream, [m, n], entries)?,
        stream.filled(n, 1f32)?,
    );
    let check = |what: &str, multiply: &dyn Fn(&mut hip::Buffer<f32>) -> Result<()>| {
        for _ in 0..2 {
            let mut y = stream.filled(m, f32::NAN).unwrap();
            multiply(&mut y).unwrap();
            let wanted = Vec::from_iter(lengths.iter().map(|&it| it as f32));
            assert_eq!(y.to_vec().unwrap(), wanted, "{what}");
        }
    };
    in_each_format!(
        sparse,
        csr,
        [to_csr(), to_coo_pairs(), to_sliced_ell(2)],
        |a| {
            check(&format!("{a:?}"), &|y| sparse.spmv(1.0, &a, &x, 0.0, y));
        }
    );
    let (plan, hyb) = (sparse.plan_spmv_binned(&csr)?, sparse.to_hyb(&csr)?);
    check("binned", &|y| plan.spmv(1.0, &csr, &x, 0.0, y));
    check("HYB", &|y| sparse.spmv_hyb(1.0, &hyb, &x, 0.0, y));
    Ok(())
}

#[test]
#[ignore = "needs a GPU, ROCm 7: run `cargo xtask test --full`"]
fn rows_of_any_lengths_are_counted_once() -> Result<()> {
    let (sparse, mut rng) = (sparse(), fastrand::Rng::with_seed(1));
    count_rows(&sparse, &[2, 1])?;
    count_rows(
        &sparse,
        &Vec::from_iter((0..15).flat_map(|bits| [1 << bits, 0, (1 << bits) + 1])),
    )?;
    for most in [20, 200].repeat(30) {
        count_rows(
            &sparse,
            &Vec::from_iter((0..rng.usize(1..5)).map(|_| rng.usize(..most))),
        )?;
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU, the simulator: run `cargo xtask test`"]
fn what_rocsparse_allocates_is_freed() {
    testing::in_own_process(|| {
        let sparse = sparse();
        let entries = (0..3000).map(|j| (0, j, 1f32)).chain([(1, 0, 1.0)]);
        let a = Csr::from_triplets(sparse.stream(), [2, 3000], entries).unwrap();
        let has_all = sparse.version().unwrap().is_at_least(4, 2);
        let live_after = |rounds| -> Result<u64> {
            for _ in 0..rounds {
                sparse.to_hyb(&a)?;
                sparse.tril(&sparse.to_csc64(&sparse.to_csr64(&a)?)?, 0)?;
                sparse.to_csr(&sparse.to_coo_pairs(&a)?)?;
                if has_all {
                    sparse.plan_spmv_binned(&a)?;
                    let plan = sparse.plan_geam(&a, &a)?;
                    plan.geam(1.0, &a, 1.0, &a, &mut plan.zeros()?)?;
                }
            }
            sparse.stream().synchronize()?;
            Ok(testing::simulator::live_allocations())
        };
        // HIP's own pools may grow, but not in each round.
        let [before, after] = [1, 4].map(|rounds| live_after(rounds).unwrap());
        assert!(after < before + 4, "{before} allocations became {after}");
    });
}

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn entries_that_each_have_a_row_are_sorted() -> Result<()> {
    let sparse = sparse();
    for len in [1, 64, 256] {
        let falling = sparse.stream().upload(&Vec::from_iter((0..len).rev()))?;
        let values = sparse
            .stream()
            .upload(&Vec::from_iter((0..len).rev().map(|it| it as f32)))?;
        let a = Coo::from_device_triplets(&sparse, [len as usize; 2], &falling, &falling, &values)?;
        assert_eq!(
            [a.rows().to_vec()?, a.columns().to_vec()?],
            [(); 2].map(|()| Vec::from_iter(0..len))
        );
        assert_eq!(
            a.values().to_vec()?,
            Vec::from_iter((0..len).map(|it| it as f32))
        );
    }
    Ok(())
}
