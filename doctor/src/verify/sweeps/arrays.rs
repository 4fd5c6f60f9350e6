//! Our own kernels, whose workgroups wait for each other.

use ops::prelude::*;

use super::{EPSILON, Trial, widened};
use crate::checks::numbers;
use crate::problem::Outcome;

pub(super) fn sweep(
    Trial {
        stream,
        sizes,
        tally,
    }: &mut Trial,
) -> Outcome<()> {
    for len in sizes.iter().flat_map(|&size| [size, size * size * 3]) {
        let mut host = numbers(len, len);
        let x = stream.upload(&host)?;
        tally.check(
            format_args!("an expression of {len}"),
            8.0 * EPSILON,
            || {
                let wanted = host
                    .iter()
                    .map(|&x| 3.0 * f64::from(x) + f64::from(x).exp());
                Ok((widened(&(3.0 * &x + x.exp()).to_host()?), wanted.collect()))
            },
        );
        tally.check(
            format_args!("the sum of {len} squares"),
            64.0 * EPSILON,
            || {
                let wanted = host.iter().map(|&x| f64::from(x).powi(2)).sum();
                Ok((vec![(&x * &x).sum().item()?.into()], vec![wanted]))
            },
        );
        tally.check(format_args!("the running sum of {len}"), 0.0, || {
            let counts = Vec::from_iter(host.iter().map(|x| (x * 100.0) as i32));
            let wanted = counts.iter().scan(0.0, |sum, &count| {
                *sum += f64::from(count);
                Some(*sum)
            });
            Ok((
                widened(&stream.upload(&counts)?.cumsum().to_host()?),
                wanted.collect(),
            ))
        });
        let specials = [f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e-42];
        for (place, special) in host.iter_mut().step_by(len.div_ceil(4)).zip(specials) {
            *place = special;
        }
        tally.check(format_args!("a sort of {len}, with NaN"), 0.0, || {
            let found = stream.upload(&host)?.sort().to_host()?;
            host.sort_by(f32::total_cmp);
            Ok((widened(&found), widened(&host)))
        });
    }
    Ok(())
}
