//! From and to `sprs`.

use rocsparse::{Csc, Csr};
use sprs::TriMat;

use crate::support::*;

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn matrices_and_slices_of_sprs_go_there_and_back() {
    let sparse = sparse();
    let (stream, host) = (sparse.stream(), Dense::random::<f64>(1, [7, 5], 0.4));
    let mut triplets = TriMat::new((7, 5));
    for (i, j, value) in host.triplets::<f64>() {
        triplets.add_triplet(i, j, value);
    }
    let (by_rows, by_columns) = (triplets.to_csr::<usize>(), triplets.to_csc::<usize>());
    for given in [&by_rows, &by_columns] {
        let csr = Csr::from_sprs(stream, given).unwrap();
        Dense::of(&csr).assert_near::<f64>(&host, "from_sprs");
        assert_eq!(csr.to_sprs().unwrap(), by_rows);
        assert_eq!(
            Csc::from_sprs(stream, given).unwrap().to_sprs().unwrap(),
            by_columns
        );
    }
    // Its offsets do not start at zero.
    let slice = Csr::from_sprs(stream, &by_rows.slice_outer(3..6)).unwrap();
    Dense::of(&slice).assert_near::<f64>(&Dense::new([3, 5], |i, j| host.at(i + 3, j)), "slice");
}
