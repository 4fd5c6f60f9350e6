//! The formats beyond CSR, CSC, COO, BSR and ELL, and matrices that are made on the GPU.

use rocsparse::*;

use super::{Case, Hardship, QUICK, Scale, all_hardships, sweep};
use crate::support::*;

sweeps! {
    oblong_blocks: oblong,
    pairs_of_coordinates: pairs,
    hybrid_products: hybrid,
    blocked_ell_products: blocked_ell,
    sliced_ell_products: sliced_ell from ROCm 7,
    assembly_on_the_device: assembly,
    conversions_of_wide_indices: wide,
}

impl Case<'_> {
    /// Checks `multiply`, which takes `alpha`, `x`, `beta` and `y`, against `host`.
    pub(super) fn check_spmv<T: Number>(
        &mut self,
        host: &Dense,
        what: &str,
        multiply: impl for<'a> FnOnce(
            Factor<'a, T>,
            Vector<'a, T>,
            Factor<'a, T>,
            VectorMut<'a, T>,
        ) -> Result<()>,
    ) {
        let (factors, [p, q]) = (self.factors::<T>(), self.exponents::<T>());
        let [x, y, wanted] = self.product(host, 1, &factors);
        let [x, mut y] = [x, y].map(|it| it.vector::<T>(self.sparse));
        let [alpha, beta] = factors.each_ref().map(Scale::get);
        multiply(alpha, (&x).into(), beta, (&mut y).into()).unwrap();
        let got = Dense::column(&y).scaled(-p - q);
        got.assert_near::<T>(&wanted, what);
    }

    fn check_view<T: Number>(&mut self, a: SparseView<'_, T>, host: &Dense, what: &str) {
        let sparse = self.sparse;
        self.check_spmv(host, what, |alpha, x, beta, y| {
            sparse.spmv(alpha, a, x, beta, y)
        });
    }

    fn check_spmm<T: Number>(&mut self, a: SparseView<'_, T>, host: &Dense, n: usize, what: &str) {
        let (factors, [p, q]) = (self.factors::<T>(), self.exponents::<T>());
        let orders = [self.order(), self.order()];
        let [b, c, wanted] = self.product(host, n, &factors);
        let b = b.upload::<T>(self.sparse, orders[0]);
        let mut c = c.upload::<T>(self.sparse, orders[1]);
        let [alpha, beta] = factors.each_ref().map(Scale::get);
        (self.sparse.spmm(alpha, a, b.view(), beta, c.view_mut())).unwrap();
        let what = format!("{what}, {n} columns, {orders:?}");
        c.download().scaled(-p - q).assert_near::<T>(&wanted, &what);
    }

    /// A first input, on the host and scaled on the GPU.
    pub(super) fn matrix<T: Number>(&mut self, shape: [usize; 2]) -> (Dense, Csr<T>) {
        let host = self.entries::<T>(shape);
        let host = self.spoil(0, host);
        let csr = host.scaled(self.exponents::<T>()[0]).csr(self.sparse);
        (host, csr)
    }

    /// The same in whole blocks. Their zeros are entries, so if the second input has a special value
    /// each block is full or missing.
    pub(super) fn tiled<T: Number>(
        &mut self,
        [m, n]: [usize; 2],
        [down, across]: [usize; 2],
    ) -> (Dense, Csr<T>) {
        let shape = [m.next_multiple_of(down), n.next_multiple_of(across)];
        if !matches!(self.hardship, Hardship::Special(_, 1)) {
            return self.matrix(shape);
        }
        let blocks = self.entries::<T>([shape[0] / down, shape[1] / across]);
        let host = (self.dense::<T>(shape)).keep(|i, j| blocks.at(i / down, j / across) != C::ZERO);
        let csr = host.csr(self.sparse);
        (host, csr)
    }

    #[track_caller]
    fn check_holds<T: Number, F: Format>(&self, a: &SparseMatrix<T, F>, host: &Dense) {
        let csr = self.sparse.to_csr(a).unwrap();
        assert_well_formed(self.sparse, &csr);
        let got = Dense::of(&csr).scaled(-self.exponents::<T>()[0]);
        got.assert_near::<T>(host, &format!("{a:?}"));
    }
}

fn oblong<T: Number>(case: &mut Case<'_>) {
    // Blocks of 5 to 16 rows have kernels of their own, of which a vector must avoid some.
    for heights in [&[1, 2, 3, 4, 17, 33][..], &[5, 8, 12, 16]] {
        let down = *case.rng.choice(heights).unwrap();
        let widths = [1, 2, 3, 4, 5, 8, 12, 16, 17, 33];
        let widths = Vec::from_iter(widths.into_iter().filter(|it| *it != down));
        let across = case.rng.choice(widths).unwrap();
        in_blocks::<T>(case, [down, across]);
    }
}

fn in_blocks<T: Number>(case: &mut Case<'_>, block: [usize; 2]) {
    let (sparse, [m, n, k]) = (case.sparse, case.sizes());
    let (host, csr) = case.tiled::<T>([m, k], block);
    let (a, what) = (sparse.to_gebsr(&csr, block).unwrap(), format!("{block:?}"));
    case.check_holds(&a, &host);
    case.check_view(a.view(), &host, &what);
    case.check_spmm(a.view(), &host, n, &what);

    case.check_holds(&sparse.transpose_blocks(&a).unwrap(), &host.t());
    let other = host.shape.map(|size| {
        let divisors = Vec::from_iter((1..=40).filter(|side| size % side == 0));
        case.rng.choice(divisors).unwrap()
    });
    case.check_holds(&sparse.to_gebsr(&a, other).unwrap(), &host);
}

fn pairs<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape) = (case.sparse, case.sizes());
    let (host, csr) = case.matrix::<T>(shape);
    let a = sparse.to_coo_pairs(&csr).unwrap();
    CooPairs::from_device(sparse.stream(), shape, a.pairs(), a.values()).unwrap();
    case.check_holds(&a, &host);
    case.check_view(a.view(), &host, "plain");
    case.check_view(a.t(), &host.t(), "transposed");
    case.check_view(a.adjoint(), &host.adjoint(), "adjoint");
}

fn hybrid<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape) = (case.sparse, case.sizes());
    let (host, csr) = case.matrix::<T>(shape);
    let a = sparse.to_hyb(&csr).unwrap();
    case.check_holds(&sparse.hyb_to_csr(&a).unwrap(), &host);
    case.check_spmv(&host, "HYB", |alpha, x, beta, y| {
        sparse.spmv_hyb(alpha, &a, x, beta, y)
    });
}

fn blocked_ell<T: Number>(case: &mut Case<'_>) {
    let (sparse, [m, n, k]) = (case.sparse, case.sizes());
    let block = case.rng.choice([1, 2, 3, 8, 32, 33]).unwrap();
    let (host, csr) = case.tiled::<T>([m, k], [block; 2]);
    let a = sparse.to_blocked_ell(&csr, block).unwrap();
    case.check_holds(&a, &host);
    case.check_spmm(a.view(), &host, n, &format!("blocks of {block}"));
}

fn sliced_ell<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape) = (case.sparse, case.sizes());
    let size = case.rng.choice([1, 2, 3, 32, 64, 200, 2000]).unwrap();
    let (host, csr) = case.matrix::<T>(shape);
    let a = sparse.to_sliced_ell(&csr, size).unwrap();
    case.check_holds(&a, &host);
    case.check_view(a.view(), &host, &format!("{shape:?} in slices of {size}"));
}

fn assembly<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape, [p, _]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let (stream, (host, csr)) = (sparse.stream(), case.matrix::<T>(shape));
    let mut entries = Vec::new();
    for (i, j, value) in host.scaled(p).triplets::<T>() {
        match case.rng.bool() {
            true => entries.push((i, j, value)),
            false => entries.extend([(i, j, T::narrow(value.widen().unscale(2.0))); 2]),
        }
    }
    case.rng.shuffle(&mut entries);
    let upload = |entries: &[(usize, usize, T)]| {
        let (rows, columns, values): (Vec<_>, Vec<_>, Vec<_>) = entries.iter().copied().collect();
        let indices = [rows, columns].map(|it| stream.upload(&it).unwrap());
        (indices, stream.upload(&values).unwrap())
    };
    let ([rows, columns], values) = upload(&entries);
    let by_rows = Csr::from_device_triplets(sparse, shape, &rows, &columns, &values).unwrap();
    let by_columns = Csc::from_device_triplets(sparse, shape, &rows, &columns, &values).unwrap();
    let coo = Coo::from_device_triplets(sparse, shape, &rows, &columns, &values).unwrap();
    assert_eq!([by_rows.nnz(), by_columns.nnz(), coo.nnz()], [csr.nnz(); 3]);
    case.check_holds(&by_rows, &host);
    case.check_holds(&by_columns, &host);
    case.check_holds(&coo, &host);

    entries.sort_by_key(|it| it.0);
    let offsets = (0..=shape[0]).map(|row| entries.partition_point(|it| it.0 < row));
    let offsets = stream.upload(&Vec::from_iter(offsets)).unwrap();
    let ([_, indices], values) = upload(&entries);
    let a = Csr::from_unsorted(sparse, shape, &offsets, &indices, &values).unwrap();
    case.check_holds(&a, &host);
    let a = Csc::from_unsorted(sparse, [shape[1], shape[0]], &offsets, &indices, &values).unwrap();
    case.check_holds(&a, &host.t());
}

fn wide<T: Number>(case: &mut Case<'_>) {
    let (sparse, shape, [p, _]) = (case.sparse, case.sizes(), case.exponents::<T>());
    let (host, _) = case.matrix::<T>(shape);
    let dense = host.scaled(p).upload::<T>(sparse, case.order());
    let coo: Coo64<T> = sparse.sparsify_as(dense.view()).unwrap();
    let csc: Csc64<T> = sparse.sparsify_as(dense.view()).unwrap();
    let csr = sparse.to_csr64(&coo).unwrap();
    case.check_holds(&csr, &host);
    case.check_holds(&sparse.to_coo64(&csc).unwrap(), &host);
    case.check_holds(&sparse.to_csc64(&csr).unwrap(), &host);
    let strict = case.rng.usize(..2);
    let lower = host.keep(|i, j| j + strict <= i);
    let upper = host.keep(|i, j| j >= i + strict);
    let strict = strict as isize;
    case.check_holds(&sparse.tril(&csr, -strict).unwrap(), &lower);
    case.check_holds(&sparse.triu(&csr, strict).unwrap(), &upper);
    case.check_holds(&sparse.tril(&csc, -strict).unwrap(), &lower);
    case.check_holds(&sparse.triu(&csc, strict).unwrap(), &upper);
}
