//! Images, textures and surfaces, against loops on the host.

use std::fmt::Debug;

use fastrand::Rng;
use hip::{Edge, ErrorKind, Grid, ImageShape, Module, PinnedBuffer, Sampling, Stream, Texel};

use crate::support::{assert_refused, device, stream};

const SOURCE: &str = r#"
#define SAMPLER(name, read) \
    extern "C" __global__ void name(float* y, const float* places, hipTextureObject_t t) { \
        const float* p = places + 3 * threadIdx.x; \
        y[threadIdx.x] = read; \
    }
SAMPLER(line, tex1D<float>(t, p[2]))
SAMPLER(plane, tex2D<float>(t, p[2], p[1]))
SAMPLER(volume, tex3D<float>(t, p[2], p[1], p[0]))
SAMPLER(layers, tex2DLayered<float>(t, p[2], p[1], int(p[0])))

extern "C" __global__ void colour(float4* y, hipTextureObject_t t) { *y = tex2D<float4>(t, 1.0f, 0.5f); }

extern "C" __global__ void brighten(hipSurfaceObject_t s) {
    int value, x = threadIdx.x * sizeof(int);
    surf2Dread(&value, s, x, threadIdx.y);
    surf2Dwrite(value + 100, s, x, threadIdx.y);
}"#;

const SHAPES: [ImageShape; 4] = [
    ImageShape::Line([37]),
    ImageShape::Plane([5, 19]),
    ImageShape::Volume([3, 4, 7]),
    ImageShape::Layers([3, 4, 7]),
];

fn module() -> Module {
    device().compile(SOURCE).unwrap()
}

fn len(extent: [usize; 3]) -> usize {
    extent.iter().product()
}

fn index(size: [usize; 3], [z, y, x]: [usize; 3]) -> usize {
    (z * size[1] + y) * size[2] + x
}

fn texels_in<T: Texel>(bytes: &[u8]) -> Vec<T> {
    Vec::from_iter(
        bytes
            .chunks(size_of::<T>())
            .map(bytemuck::pod_read_unaligned),
    )
}

/// Fills each shape, overwrites a box from an odd address, and reads both back.
fn copies<T: Texel + PartialEq + Debug>(stream: &Stream, rng: &mut Rng) {
    for shape in SHAPES {
        let size = shape.extent();
        let corner = size.map(|size| rng.usize(..size));
        let extent = [0, 1, 2].map(|axis| rng.usize(1..=size[axis] - corner[axis]));
        let mut random = |len: usize| Vec::from_iter((0..len).map(|_| rng.u8(..0x70)));
        let mut wanted: Vec<T> = texels_in(&random(len(size) * size_of::<T>()));
        let mut image = stream.image::<T>(shape).unwrap();
        let whole = stream.upload(&wanted).unwrap();
        stream.copy_to_image(&whole, &mut image).unwrap();

        let skipped = align_of::<T>();
        let bytes = random(skipped + len(extent) * size_of::<T>());
        let patch: Vec<T> = texels_in(&bytes[skipped..]);
        let uploaded = stream.upload(&bytes).unwrap();
        let source = uploaded.slice(skipped..).unwrap().cast().unwrap();
        (stream.copy_to_image_at(source, &mut image, corner, extent)).unwrap();
        for (at, &texel) in patch.iter().enumerate() {
            let inside = [
                at / extent[2] / extent[1],
                at / extent[2] % extent[1],
                at % extent[2],
            ];
            wanted[index(size, [0, 1, 2].map(|axis| corner[axis] + inside[axis]))] = texel;
        }

        let mut found = stream.zeros::<T>(1 + wanted.len()).unwrap();
        (stream.copy_from_image(&image, found.slice_mut(1..).unwrap())).unwrap();
        assert_eq!(found.to_vec().unwrap()[1..], wanted, "{shape:?}");
        let mut pinned = PinnedBuffer::<T>::alloc(patch.len()).unwrap();
        (stream.copy_from_image_at(&image, &mut pinned, corner, extent)).unwrap();
        assert_eq!(stream.download(&pinned).unwrap(), patch, "{shape:?}");
    }
}

#[test]
#[ignore = "needs ROCm 6.3, gfx90a or gfx1100 or gfx1151 or gfx1201: run `cargo xtask test --quick`"]
fn boxes_of_every_size_of_texel_go_in_and_come_out() {
    let (stream, rng) = (&stream(), &mut Rng::with_seed(5));
    copies::<u8>(stream, rng);
    copies::<[i8; 2]>(stream, rng);
    copies::<[u8; 4]>(stream, rng);
    copies::<i16>(stream, rng);
    copies::<[u16; 2]>(stream, rng);
    copies::<[hip::f16; 4]>(stream, rng);
    copies::<f32>(stream, rng);
    copies::<[i32; 2]>(stream, rng);
    copies::<[f32; 4]>(stream, rng);
}

/// The texel that stands at `at` on an axis of `size`.
fn at_edge(edge: Edge, at: i64, size: usize) -> Option<usize> {
    let (size, mut at) = (size as i64, at);
    while !(0..size).contains(&at) {
        at = match edge {
            Edge::Clamp => at - at.signum(),
            Edge::Wrap => at - at.signum() * size,
            Edge::Mirror if at < 0 => -1 - at,
            Edge::Mirror => 2 * size - 1 - at,
            _ => return None,
        };
    }
    Some(at as usize)
}

/// CUDA's definition of a texture read, with `place` in texels.
fn sampled(texels: &[f32], shape: ImageShape, edge: Edge, is_linear: bool, place: [f32; 3]) -> f32 {
    let size = shape.extent();
    let [z, y, x] = [0, 1, 2].map(|axis| {
        let is_blended = is_linear && !(axis == 0 && matches!(shape, ImageShape::Layers(_)));
        let at = |position: f32| at_edge(edge, position.floor() as i64, size[axis]);
        let weight = (place[axis] - 0.5).rem_euclid(1.0);
        match (size[axis], is_blended) {
            (1, _) => vec![(Some(0), 1.0)],
            (_, false) => vec![(at(place[axis]), 1.0)],
            _ => vec![
                (at(place[axis] - 0.5), 1.0 - weight),
                (at(place[axis] + 0.5), weight),
            ],
        }
    });
    let mut sum = 0.0;
    for (z, y) in z.iter().flat_map(|z| y.iter().map(move |y| (z, y))) {
        for x in &x {
            if let (Some(k), Some(j), Some(i)) = (z.0, y.0, x.0) {
                sum += z.1 * y.1 * x.1 * texels[index(size, [k, j, i])];
            }
        }
    }
    sum
}

#[test]
#[ignore = "needs ROCm 6.3, gfx90a or gfx1100 or gfx1151 or gfx1201: run `cargo xtask test --quick`"]
fn textures_blend_and_end_as_they_are_told() {
    const PLACES: usize = 64;
    let (stream, module, mut rng) = (stream(), module(), Rng::with_seed(6));
    let cannot_blend_depth = device().target().unwrap().as_str().starts_with("gfx90a");
    for (shape, name) in SHAPES
        .into_iter()
        .zip(["line", "plane", "volume", "layers"])
    {
        let (size, kernel) = (shape.extent(), module.kernel(name).unwrap());
        let texels = Vec::from_iter((0..len(size)).map(|_| rng.f32() + 1.0));
        let mut image = stream.image(shape).unwrap();
        (stream.copy_to_image(&stream.upload(&texels).unwrap(), &mut image)).unwrap();
        for case in 0..12 {
            let (is_linear, is_normalized) = (case % 2 == 1, case >= 4);
            let edge =
                [Edge::Clamp, Edge::Zero, Edge::Wrap, Edge::Mirror][[0, 1, 0, 1, 2, 3][case / 2]];
            let mut sampling = [Sampling::nearest(), Sampling::linear()][case % 2].edge(edge);
            if is_normalized {
                sampling = sampling.normalized_coordinates();
            }
            let texture = image.texture(sampling);
            if is_linear && size[0] > 1 && cannot_blend_depth {
                assert_eq!(texture.unwrap_err().kind(), ErrorKind::NotSupported);
                continue;
            }
            let is_layer = |axis| axis == 0 && name == "layers";
            // Odd sixteenths, so that no rounding decides between two texels.
            let mut coordinate = |axis: usize| match is_layer(axis) {
                true => rng.usize(..size[0]) as f32,
                false => (2 * rng.i32(-24..8 * size[axis] as i32 + 24) + 1) as f32 / 16.0,
            };
            let places = [(); PLACES].map(|()| [0, 1, 2].map(&mut coordinate));
            let unit = |axis: usize| {
                if is_normalized && !is_layer(axis) {
                    size[axis]
                } else {
                    1
                }
            };
            let given = places.map(|place| [0, 1, 2].map(|axis| place[axis] / unit(axis) as f32));
            let given = stream.upload(given.as_flattened()).unwrap();
            let mut y = stream.alloc::<f32>(PLACES).unwrap();
            let mut launch = kernel.on(&stream);
            launch.arg(&mut y).arg(&given).arg(texture.unwrap());
            // SAFETY: each thread reads three coordinates, and writes one result.
            unsafe { launch.launch(Grid::new(1, PLACES)).unwrap() };
            for (found, place) in y.to_vec().unwrap().into_iter().zip(places) {
                let wanted = sampled(&texels, shape, edge, is_linear, place);
                let is_close = (found - wanted).abs() < 0.02;
                assert!(
                    is_close,
                    "{shape:?}, {sampling:?} at {place:?}: {found} for {wanted}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs ROCm 6.3, gfx90a or gfx1100 or gfx1151 or gfx1201: run `cargo xtask test`"]
fn bytes_are_read_as_fractions_and_blended() {
    let (stream, colour) = (stream(), module().kernel("colour").unwrap());
    let pixels = stream
        .upload(&[[0u8, 255, 51, 102], [255, 255, 153, 0]])
        .unwrap();
    let (mut image, mut y) = (
        stream.image([1, 2]).unwrap(),
        stream.zeros::<f32>(4).unwrap(),
    );
    stream.copy_to_image(&pixels, &mut image).unwrap();
    let texture = image
        .texture(Sampling::linear().normalized_values())
        .unwrap();
    // SAFETY: it writes four floats.
    unsafe { (colour.on(&stream).arg(&mut y).arg(texture)).launch(Grid::new(1, 1)) }.unwrap();
    for (found, wanted) in y.to_vec().unwrap().into_iter().zip([0.5, 1.0, 0.4, 0.2]) {
        assert!((found - wanted).abs() < 1.0 / 255.0, "{found} for {wanted}");
    }
}

#[test]
#[ignore = "needs ROCm 6.3, gfx90a or gfx1100 or gfx1151 or gfx1201: run `cargo xtask test --quick`"]
fn a_graph_on_another_stream_writes_an_image_that_it_keeps() {
    let (home, other) = (stream(), stream());
    let brighten = module().kernel("brighten").unwrap();
    let (mut image, mut y) = (home.image([2, 3]).unwrap(), home.zeros(6).unwrap());
    let start = home.upload(&[-3i32, -2, -1, 0, 1, 2]).unwrap();
    home.copy_to_image(&start, &mut image).unwrap();
    let graph = other.capture(|| {
        let mut launch = brighten.on(&other);
        // SAFETY: the image holds `int`s, and the threads outside it do nothing.
        unsafe { launch.arg(image.surface()?).launch(Grid::new(1, [4, 4]))? };
        other.copy_from_image(&image, &mut y)
    });
    let (graph, ()) = graph.unwrap();
    drop(image);
    for _ in 0..2 {
        graph.launch().unwrap();
    }
    assert_eq!(y.to_vec().unwrap(), [197, 198, 199, 200, 201, 202]);
}

#[test]
#[ignore = "needs ROCm 6.3, gfx90a or gfx1100 or gfx1151 or gfx1201: run `cargo xtask test`"]
fn what_hip_would_change_or_overrun_is_refused() {
    let (stream, invalid) = (stream(), ErrorKind::InvalidArgument);
    assert_refused(stream.image::<u8>([0, 4]), invalid, "is empty");
    assert_refused(stream.image::<u8>([1, 1 << 20]), invalid, "larger than");
    let (mut image, x) = (
        stream.image([2, 3]).unwrap(),
        stream.zeros::<u32>(4).unwrap(),
    );
    assert_refused(
        stream.copy_to_image(&x, &mut image),
        invalid,
        "has 4 elements",
    );
    for corner in [[0, 0, 2], [1, 0, 0], [0, usize::MAX, 0]] {
        let copy = stream.copy_to_image_at(&x, &mut image, corner, [1, 2, 2]);
        assert_refused(copy, invalid, "leaves an image of [1, 2, 3]");
    }
    for (sampling, words) in [
        (Sampling::linear(), "u32 cannot be blended"),
        (
            Sampling::nearest().normalized_values(),
            "cannot be normalized",
        ),
        (
            Sampling::nearest().edge(Edge::Wrap),
            "needs normalized coordinates",
        ),
    ] {
        assert_refused(image.texture(sampling), invalid, words);
    }
}

#[test]
#[ignore = "needs gfx942 or gfx950: run `cargo xtask test --quick`"]
fn a_gpu_without_texture_units_says_so() {
    let image = stream().image::<f32>([4, 4]);
    assert_refused(image, ErrorKind::NotSupported, "has no texture units");
}
