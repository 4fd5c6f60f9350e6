//! Products that may cut their inputs.

use fastrand::Rng;
use hipblaslt::Order;

use crate::case::{Operand, dot, handle};

#[test]
#[ignore = "needs a GPU: run `cargo xtask test`"]
fn tf32_keeps_ten_bits_and_all_where_the_gpu_lacks_it() {
    let (lt, rng) = (handle(), &mut Rng::with_seed(32));
    let [a, b, mut d] = [[37, 83], [83, 21], [37, 21]]
        .map(|shape| Operand::<f32>::new(lt.stream(), rng, shape, Order::RowMajor, 1));
    let target = lt.stream().device().target().unwrap();
    let unit = if matches!(target.architecture(), "gfx942" | "gfx950") {
        2e3
    } else {
        1.0
    };
    lt.matmul(a.view(), b.view(), d.view_mut())
        .allow_tf32()
        .run()
        .unwrap();
    d.assert_near("tf32", unit, |_, i, j| dot(&a, &b, 0, i, j));

    let mut product = lt
        .matmul(a.view(), b.view(), d.view_mut())
        .alpha(2.0)
        .allow_tf32();
    let listed = product.algorithms(1).unwrap();
    product.run_with(&listed[0]).unwrap();
    d.assert_near("a listed kernel", unit, |_, i, j| {
        2.0 * dot(&a, &b, 0, i, j)
    });
}
