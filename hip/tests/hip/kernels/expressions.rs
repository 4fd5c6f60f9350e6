//! C++ expressions as the compiler builds them for this GPU, against the same in Rust. On the
//! simulator this checks what instructions mean, in the forms that real kernels have them.

use std::fmt::{Debug, Write};

use half::{bf16, f16};
use hip::rtc::Program;
use hip::{Family, Grid, Pod};

use crate::support::{device, stream};

const COUNT: usize = 512;

/// The type of an expression's three operands and of its result.
trait Operand: Pod + Debug {
    const NAME: &str;
    fn draw(random: &mut fastrand::Rng) -> Self;
    /// How many representable values lie between the two.
    fn distance(self, other: Self) -> u64;
}

macro_rules! integers {
    ($($type:ty: $name:literal),*) => {$(
        impl Operand for $type {
            const NAME: &str = $name;

            fn draw(random: &mut fastrand::Rng) -> Self {
                match random.u8(..4) {
                    0 => [0, 1, !0, Self::MIN, Self::MAX][random.usize(..5)],
                    _ => (random.i64(..) >> random.u32(..64)) as Self,
                }
            }

            fn distance(self, other: Self) -> u64 {
                self.abs_diff(other).into()
            }
        }
    )*};
}
integers!(u16: "unsigned short", i16: "short", u32: "unsigned", i32: "int");
integers!(u64: "unsigned long long", i64: "long long");

macro_rules! floats {
    ($($type:ty: $name:literal, $from:expr;)*) => {$(
        impl Operand for $type {
            const NAME: &str = $name;

            fn draw(random: &mut fastrand::Rng) -> Self {
                let sign = if random.bool() { 1.0 } else { -1.0 };
                let edges = [0.0, 0.5, 1.0, 2.5, f64::INFINITY, f64::NAN];
                match random.u8(..8) {
                    0 => $from(sign * edges[random.usize(..edges.len())]),
                    1 => Self::from_bits(random.u8(..).into()),
                    _ => $from(sign * random.f64() * 2f64.powi(random.i32(-4..8))),
                }
            }

            fn distance(self, other: Self) -> u64 {
                match self == other || self.is_nan() && other.is_nan() {
                    true => 0,
                    false => self.to_bits().abs_diff(other.to_bits()).into(),
                }
            }
        }
    )*};
}
floats! {
    f16: "_Float16", f16::from_f64;
    bf16: "__bf16", bf16::from_f64;
    f32: "float", |value| value as f32;
    f64: "double", |value| value;
}

/// The C++, the Rust, and how many units in the last place they may differ by.
type Expression<T> = (&'static str, fn(T, T, T) -> T, u64);

macro_rules! expressions {
    (|$a:ident, $b:ident, $c:ident| $($cpp:literal $(within $slack:literal)? => $rust:expr;)*) => {
        &[$(($cpp, |$a, $b, $c| { let _ = ($a, $b, $c); $rust }, 0 $(+ $slack)?)),*]
    };
}

/// `by_lane` keeps the operands in vector registers, and `by_wave` in scalar ones.
fn source<T: Operand>(expressions: &[Expression<T>]) -> String {
    let mut body = String::new();
    for (index, (cpp, ..)) in expressions.iter().enumerate() {
        writeln!(body, "out[{index} * {COUNT} + i] = T({cpp});").unwrap();
    }
    let name = T::NAME;
    format!(
        r#"using T = {name};
        using Pair = T __attribute__((ext_vector_type(2)));
        __device__ T other(Pair p, bool high) {{ return high ? p.y : p.x; }}
        __device__ __forceinline__ void all(const T* __restrict__ in, T* __restrict__ out, int i) {{
            T a = in[3 * i], b = in[3 * i + 1], c = in[3 * i + 2];
            Pair ab = {{a, b}}, bc = {{b, c}}, ca = {{c, a}};
            {body}
        }}
        extern "C" __global__ void by_lane(const T* __restrict__ in, T* __restrict__ out) {{
            all(in, out, blockIdx.x * blockDim.x + threadIdx.x);
        }}
        extern "C" __global__ void by_wave(const T* __restrict__ in, T* __restrict__ out) {{
            all(in, out, blockIdx.x);
        }}"#
    )
}

fn check<T: Operand>(expressions: &[Expression<T>]) {
    let mut random = fastrand::Rng::with_seed(14);
    let inputs = Vec::from_iter((0..3 * COUNT).map(|_| T::draw(&mut random)));
    let stream = stream();
    let on_device = stream.upload(&inputs).unwrap();
    let capabilities = device().target().unwrap().capabilities();
    let has_both_waves = capabilities.is_some_and(|it| matches!(it.family, Family::Rdna(_)));
    let builds = ["-O3", "-O0", "-mwavefrontsize64"];
    for option in &builds[..2 + usize::from(has_both_waves)] {
        let options = [option, "-ffp-contract=off", "-fwrapv"];
        let code = Program::new(source(expressions)).options(options);
        let module = device().load(&code.compile(device()).unwrap()).unwrap();
        for (name, threads) in [("by_lane", 128), ("by_wave", 1)] {
            let mut results = stream.zeros::<T>(expressions.len() * COUNT).unwrap();
            let kernel = module.kernel(name).unwrap();
            let mut launch = kernel.on(&stream);
            launch.arg(&on_device).arg(&mut results);
            // SAFETY: each of COUNT threads reads three inputs and writes a result per expression.
            unsafe { launch.launch(Grid::new(COUNT / threads, threads)) }.unwrap();
            let results = results.to_vec().unwrap();
            for (results, (cpp, rust, slack)) in results.chunks(COUNT).zip(expressions) {
                for (found, &[a, b, c]) in results.iter().zip(inputs.as_chunks().0) {
                    let expected = rust(a, b, c);
                    assert!(
                        found.distance(expected) <= *slack,
                        "{name} {option}: {cpp} of {a:?}, {b:?}, {c:?} is {found:?}, not {expected:?}"
                    );
                }
            }
        }
    }
}

macro_rules! integer_tests {
    ($($test:ident: $type:ty),*) => {$(
        #[test]
        #[ignore = "needs a GPU, ROCm 6.3: run `cargo xtask test`"]
        fn $test() {
            const BITS: u32 = <$type>::BITS;
            check::<$type>(expressions! { |a, b, c|
                "a + b - c" => a.wrapping_add(b).wrapping_sub(c);
                "a * b + c" => a.wrapping_mul(b).wrapping_add(c);
                "b > 0 ? a / b : c" => if b > 0 { a / b } else { c };
                "b > 0 ? a % b : c" => if b > 0 { a % b } else { c };
                "a / 7 + b % 10" => a / 7 + b % 10;
                "a & b | ~a & c" => a & b | !a & c;
                "a ^ b ^ ~c" => a ^ b ^ !c;
                "(a << (b & 8 * sizeof a - 1)) + c" => a.wrapping_shl(b as u32).wrapping_add(c);
                "a >> (b & 8 * sizeof a - 1)" => a.wrapping_shr(b as u32);
                "(a >> 3 & 0x1f) * 0x123 + (b << 2)" => ((a >> 3 & 0x1f) * 0x123).wrapping_add(b << 2);
                "(a < b) + 2 * (a == c) + 4 * (b >= c)" => [a < b, a == c, b >= c].iter().rev().fold(0, |sum, &it| 2 * sum + <$type>::from(it));
                "__builtin_elementwise_min(__builtin_elementwise_max(a, b), c)" => a.max(b).min(c);
                "__builtin_elementwise_max(__builtin_elementwise_max(a, b), c)" => a.max(b).max(c);
                "__builtin_elementwise_add_sat(ab, bc).y" => b.saturating_add(c);
                "other(__builtin_elementwise_sub_sat(ab, bc), c & 1)" => if c & 1 == 1 { b.saturating_sub(c) } else { a.saturating_sub(b) };
                "other(ab * bc + ca, c & 1)" => if c & 1 == 1 { b.wrapping_mul(c).wrapping_add(a) } else { a.wrapping_mul(b).wrapping_add(c) };
                "__builtin_elementwise_bitreverse(ab).x" => a.reverse_bits();
                "__builtin_popcountll((unsigned long long)a << 64 - 8 * sizeof a)" => a.count_ones() as _;
                "a > 0 ? __builtin_clzll(a) + __builtin_ctzll(a) : c" => if a > 0 { (a.leading_zeros() + 64 - BITS + a.trailing_zeros()) as _ } else { c };
                "T(__int128(a) * __int128(b >> 1) >> 8 * sizeof a)" => ((i128::from(a) * i128::from(b >> 1)) >> BITS) as _;
                "T(float(a >> 2))" => (a >> 2) as f32 as _;
                "T(double(a >> 2) * 0.75)" => ((a >> 2) as f64 * 0.75) as _;
                "(signed char)a + (unsigned char)(b >> 8)" => (a as i8 as $type).wrapping_add((b >> 8) as u8 as _);
            });
        }
    )*};
}
integer_tests! {
    unsigned_16_bit_integers: u16, signed_16_bit_integers: i16,
    unsigned_32_bit_integers: u32, signed_32_bit_integers: i32,
    unsigned_64_bit_integers: u64, signed_64_bit_integers: i64
}

macro_rules! float_tests {
    ($($test:ident: $type:ty),*) => {$(
        #[test]
        #[ignore = "needs a GPU, ROCm 6.3: run `cargo xtask test --quick`"]
        fn $test() {
            check::<$type>(expressions! { |a, b, c|
                "a * b - c" => a * b - c;
                "fma(a, -b, fabs(c))" => a.mul_add(-b, c.abs());
                "fma(a, T(1.7), b) + fma(b, c, T(3.3))" => a.mul_add(1.7, b) + b.mul_add(c, 3.3);
                "other(ab * bc + ca, c > 0)" => if c > 0.0 { b * c + a } else { a * b + c };
                "a / b" => a / b;
                "sqrt(a)" => a.sqrt();
                "fmin(fmax(a, b), c)" => a.max(b).min(c);
                "fmax(fmax(a, b), c)" => a.max(b).max(c);
                "a < b ? c : !(a >= c) ? a : b" => if a < b { c } else if a < c || a.is_nan() || c.is_nan() { a } else { b };
                "isnan(a) + 2 * isinf(b)" => (u8::from(a.is_nan()) + 2 * u8::from(b.is_infinite())).into();
                "floor(a) + ceil(b) * trunc(c)" => a.floor() + b.ceil() * c.trunc();
                "rint(a) + copysign(round(b), -1.0f)" => a.round_ties_even() - b.round().abs();
                "ldexp(a, 5)" => a * 32.0;
                "fmod(a, b)" => a % b;
                "isfinite(a) ? T(int(a)) + T((long long)a) : b" => if a.is_finite() { 2.0 * a.trunc() } else { b };
                "T(_Float16(float(a)))" => f16::from_f32(a as f32).to_f32() as _;
                "T(__bf16(float(a)))" => bf16::from_f32(a as f32).to_f32() as _;
                "exp(a / 4)" within 4 => (a / 4.0).exp();
                "log(a)" within 4 => a.ln();
                "sin(a)" within 4 => a.sin();
                "cos(a * 1e12f)" within 4 => (a * 1e12_f32 as $type).cos();
                "tanh(a)" within 4 => a.tanh();
                "atan(a)" within 4 => a.atan();
            });
        }
    )*};
}
float_tests!(single_floats: f32, double_floats: f64);

macro_rules! narrow_tests {
    ($($test:ident: $type:ident),*) => {$(
        #[test]
        #[ignore = "needs a GPU, ROCm 7: run `cargo xtask test`"]
        fn $test() {
            check::<$type>(expressions! { |a, b, c|
                "a + b" => a + b;
                "T(a * b) - c" => a * b - c;
                "a / b" within 1 => a / b;
                "other(Pair(ab * bc), c > 0)" => if c > $type::ZERO { b * c } else { a * b };
                "other(Pair(ca - ab), c > 0)" => if c > $type::ZERO { a - b } else { c - a };
                "__builtin_elementwise_max(ab, bc).y" => $type::from_f32(b.to_f32().max(c.to_f32()));
                "a < b ? -c : a" => if a < b { -c } else { a };
                "__builtin_fmaf(a, b, c)" within 1 => $type::from_f32(a.to_f32().mul_add(b.to_f32(), c.to_f32()));
                "__builtin_elementwise_floor(a)" => $type::from_f32(a.to_f32().floor());
                "__builtin_elementwise_sqrt(a)" within 1 => $type::from_f32(a.to_f32().sqrt());
                "a > 0 && a < 300 ? T(short(a)) : b" => if a > $type::ZERO && a.to_f32() < 300.0 { $type::from_f32(a.to_f32().trunc()) } else { b };
            });
        }
    )*};
}
narrow_tests!(half_floats: f16, brain_floats: bf16);
