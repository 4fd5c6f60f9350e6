//! Loading and storing through device functions.

use rocfft::{Callback, Callbacks, Complex32, ErrorKind, Layout, Transform};
use rustfft::FftDirection::Forward;

use crate::support::{assert_close, narrow, random, real_signal, reference, stream, widen};

const SOURCE: &str = r#"
__device__ float2 windowed(float2* input, size_t index, void* window, void*) {
    return input[index] * static_cast<const float*>(window)[index];
}
__device__ void doubled(float2* output, size_t index, float2 element, void* copy, void*) {
    output[index] = element * 2.0f;
    if (copy) static_cast<float2*>(copy)[index] = element;
}
__device__ float real_windowed(float* input, size_t index, void* window, void*) {
    return input[index] * static_cast<const float*>(window)[index];
}
__device__ auto real_load = &real_windowed;
__device__ auto load = &windowed;
__device__ auto store = &doubled;
__device__ void* nothing = nullptr;
"#;

#[test]
#[ignore = "needs gfx90a or gfx942 or gfx1100 or gfx1151 or gfx1201: run `cargo xtask test`"]
fn callbacks_apply_to_their_own_execution_only() {
    let (stream, other) = (stream(), stream());
    let module = stream.device().compile(SOURCE).unwrap();
    let [load, store] =
        ["load", "store"].map(|name| Callback::new(&stream, &module, name).unwrap());
    for name in ["nothing", "absent"] {
        let error = Callback::new(&stream, &module, name).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument, "{error}");
    }
    drop(module);

    let signal = random(45);
    let weights = Vec::from_iter((0..45).map(|i| i as f32 / 8.0));
    let weighted = Vec::from_iter(signal.iter().zip(&weights).map(|(z, &w)| z * f64::from(w)));
    let [plain, windowed] = [&signal, &weighted].map(|data| reference(data, &[15], Forward));
    let window = other.upload(&weights).unwrap();
    let mut copy = other.zeros::<Complex32>(45).unwrap();

    let transform = Transform::forward(&[15]).batch(3);
    let plan = transform.plan(stream.device()).unwrap();
    let upload = || stream.upload(&narrow::<f32>(&signal)).unwrap();
    let run = |callbacks: Callbacks<'_>| {
        let mut output = stream.alloc(45).unwrap();
        // SAFETY: both functions take `float2`, and touch their own index of 45 elements.
        unsafe { plan.execute_with(&stream, &mut upload(), &mut output, callbacks) }.unwrap();
        widen(&output.to_vec().unwrap())
    };
    let loading = || Callbacks::new().load(load.reading(&window).unwrap());
    assert_close::<f32>(
        &run(loading().store(store.writing(&mut copy).unwrap())),
        &windowed,
        2.0,
    );
    assert_close::<f32>(&widen(&copy.to_vec().unwrap()), &windowed, 1.0);
    assert_close::<f32>(&run(loading()), &windowed, 1.0);
    assert_close::<f32>(&run(Callbacks::new().store(&store)), &plain, 2.0);
    assert_close::<f32>(&run(Callbacks::new()), &plain, 1.0);

    let (plan, mut data) = (transform.plan_in_place(stream.device()).unwrap(), upload());
    // SAFETY: as above.
    unsafe { plan.execute_with(&stream, &mut data, loading().store(&store)) }.unwrap();
    drop((load, store));
    assert_close::<f32>(&widen(&data.to_vec().unwrap()), &windowed, 2.0);
}

#[test]
#[ignore = "needs gfx90a or gfx942 or gfx1100 or gfx1151 or gfx1201: run `cargo xtask test`"]
fn callbacks_apply_once_to_a_transform_in_several_steps() {
    let stream = stream();
    let module = stream.device().compile(SOURCE).unwrap();
    let [load, store] =
        ["real_load", "store"].map(|name| Callback::new(&stream, &module, name).unwrap());
    for (batch, step) in [(1, 1), (3, 1), (3, 2)] {
        let (signal, half) = real_signal(&[4, 8], batch);
        let weights = Vec::from_iter((0..signal.len() * step).map(|i| (1 << (i % 3)) as f32));
        let unweighted = |(i, weight): (usize, &f32)| signal[i / step].re as f32 / weight;
        let input = Vec::from_iter(weights.iter().enumerate().map(unweighted));
        let [window, mut input] = [weights, input].map(|host| stream.upload(&host).unwrap());
        let mut output = stream.alloc::<Complex32>(half.len()).unwrap();
        let transform = Transform::real_forward(&[4, 8]).batch(batch);
        let transform = transform.input_layout(Layout::strided(&[8 * step, step]));
        let plan = transform.plan(stream.device()).unwrap();
        let callbacks = Callbacks::new().load(load.reading(&window).unwrap());
        // SAFETY: they take `float` and `float2`, and the window is as long as the input.
        unsafe { plan.execute_with(&stream, &mut input, &mut output, callbacks.store(&store)) }
            .unwrap();
        assert_close::<f32>(&widen(&output.to_vec().unwrap()), &half, 2.0);
    }
}

#[test]
#[ignore = "needs the simulator, gfx950: run `cargo xtask test --quick`"]
fn callbacks_are_refused_on_a_gpu_that_rocfft_was_not_built_for() {
    let stream = stream();
    let module = stream.device().compile(SOURCE).unwrap();
    let store = Callback::new(&stream, &module, "store").unwrap();
    let plan = Transform::forward(&[8]).plan(stream.device()).unwrap();
    let [mut input, mut output] = [(); 2].map(|()| stream.zeros::<Complex32>(8).unwrap());
    // SAFETY: it takes `float2`, and has no data.
    let outcome = unsafe {
        plan.execute_with(
            &stream,
            &mut input,
            &mut output,
            Callbacks::new().store(&store),
        )
    };
    testing::assert_refused(
        outcome,
        ErrorKind::NotSupported,
        "has no kernels for GPU 0, a gfx950",
    );
}
