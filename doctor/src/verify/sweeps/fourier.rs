//! rocFFT, on lengths that are powers of two, primes and neither.

use rocfft::Complex32;

use super::{EPSILON, Trial, widened};
use crate::checks::{numbers, spectrum_of};
use crate::problem::Outcome;

fn parts(values: &[Complex32]) -> Vec<f64> {
    values.iter().flat_map(|z| widened(&[z.re, z.im])).collect()
}

pub(super) fn sweep(
    Trial {
        stream,
        sizes,
        tally,
    }: &mut Trial,
) -> Outcome<()> {
    let longest = sizes[sizes.len() - 1];
    for n in sizes
        .iter()
        .copied()
        .chain([4 * longest - 1, 8 * (longest - 1)])
    {
        let real = numbers(n, n);
        tally.check(
            format_args!("a complex transform of {n}"),
            64.0 * EPSILON,
            || {
                let pairs = real.iter().zip(real.iter().rev());
                let signal = Vec::from_iter(pairs.map(|(&re, &im)| Complex32::new(re, im / 2.0)));
                let mut data = stream.upload(&signal)?;
                rocfft::fft(&mut data)?;
                Ok((parts(&data.to_vec()?), spectrum_of(&signal)))
            },
        );
        tally.check(
            format_args!("a real transform of {n}, and back"),
            64.0 * EPSILON,
            || {
                let spectrum = rocfft::rfft(&stream.upload(&real)?)?;
                let mut wanted = spectrum_of(&Vec::from_iter(real.iter().map(Complex32::from)));
                wanted.truncate(2 * (n / 2 + 1));
                let back = widened(&rocfft::irfft(&spectrum, n)?.to_vec()?);
                Ok((
                    [parts(&spectrum.to_vec()?), back].concat(),
                    [wanted, widened(&real)].concat(),
                ))
            },
        );
    }
    Ok(())
}
