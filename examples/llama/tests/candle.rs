//! What candle's own tests leave out: graphs, threads, and the launchers of its static library.

use candle_core::cuda::cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use candle_core::quantized::{GgmlDType, QMatMul, QTensor};
use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::moe;

const EXPERTS: usize = 2;
const ROWS: usize = 32;
const DEPTH: usize = 512;

fn scattered(shape: &[usize]) -> Result<Tensor> {
    let values =
        (0..shape.iter().product()).map(|index: usize| ((index * index % 1009) as f32).sin());
    Tensor::from_iter(values, &Device::Cpu)?.reshape(shape)
}

/// `tolerance` is a share of the largest value.
fn assert_close(found: &Tensor, wanted: &Tensor, tolerance: f32) -> Result<()> {
    let found = found.to_device(&Device::Cpu)?.to_dtype(DType::F32)?;
    let size = |tensor: &Tensor| tensor.abs()?.mean_all()?.to_scalar::<f32>();
    let (error, size) = (size(&(found - wanted)?)?, size(wanted)?);
    assert!(error <= tolerance * size, "off by {error} in {size}");
    Ok(())
}

#[test]
fn a_graph_replays_strided_and_quantized_work_on_new_input() -> anyhow::Result<()> {
    let gpu = Device::new_cuda(0)?;
    let (weights, input) = (scattered(&[ROWS, DEPTH])?, scattered(&[2, DEPTH])?);
    let quantized = QTensor::quantize_onto(&weights, GgmlDType::Q8_0, &gpu)?;
    let (layer, on_gpu) = (QMatMul::from_qtensor(quantized)?, weights.to_device(&gpu)?);
    let x = Tensor::zeros((2, DEPTH), DType::F32, &gpu)?;
    let work = || layer.forward(&x)?.t()? + on_gpu.matmul(&x.t()?)?;
    work()?;

    let (stream, _guard) = (
        gpu.as_cuda_device()?.cuda_stream(),
        gpu.as_cuda_device()?.enable_cuda_graph_htod_cache(),
    );
    work()?;
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED)?;
    let y = work()?;
    let graph = stream
        .end_capture(CUgraphInstantiate_flags(0))?
        .expect("there is a graph");
    for factor in [1.0, -3.0] {
        let input = (&input * factor)?;
        x.slice_set(&input.to_device(&gpu)?, 0, 0)?;
        graph.launch()?;
        assert_close(&y, &(weights.matmul(&input.t()?)? * 2.0)?, 0.02)?;
    }
    Ok(())
}

#[test]
fn a_tensor_can_be_finished_on_another_thread() -> Result<()> {
    let input = scattered(&[ROWS, DEPTH])?;
    let doubled = (input.to_device(&Device::new_cuda(0)?)? * 2.0)?;
    let sums = std::thread::spawn(move || doubled.sum(1)).join().unwrap()?;
    assert_close(&sums, &(input.sum(1)? * 2.0)?, 1e-5)
}

#[test]
fn a_quantized_prompt_goes_through_the_tiled_kernels() -> Result<()> {
    let (gpu, weights, input) = (
        Device::new_cuda(0)?,
        scattered(&[70, DEPTH])?,
        scattered(&[19, DEPTH])?,
    );
    for dtype in [GgmlDType::Q8_0, GgmlDType::Q4K] {
        let wanted = input.matmul(
            &QTensor::quantize(&weights, dtype)?
                .dequantize(&Device::Cpu)?
                .t()?,
        )?;
        let layer = QMatMul::from_qtensor(QTensor::quantize_onto(&weights, dtype, &gpu)?)?;
        assert_close(&layer.forward(&input.to_device(&gpu)?)?, &wanted, 0.03)?;
    }
    Ok(())
}

/// Four tokens, of which the first two go to the first expert.
struct Mixture {
    gpu: Device,
    weights: Tensor,
    input: Tensor,
    tokens: Tensor,
    experts: Tensor,
    wanted: Tensor,
}

impl Mixture {
    fn new() -> Result<Self> {
        let (gpu, weights, input) = (
            Device::new_cuda(0)?,
            scattered(&[EXPERTS, ROWS, DEPTH])?,
            scattered(&[4, DEPTH])?,
        );
        Ok(Self {
            wanted: input
                .reshape((EXPERTS, 2, DEPTH))?
                .matmul(&weights.t()?)?
                .reshape((4, ROWS))?,
            input: input.to_device(&gpu)?,
            tokens: Tensor::new(&[0u32, 1, 2, 3], &gpu)?,
            experts: Tensor::new(&[0u32, 0, 1, 1], &gpu)?,
            weights,
            gpu,
        })
    }

    fn plain(&self, dtype: DType, is_prefill: bool) -> Result<Tensor> {
        let (input, weights) = (
            self.input.to_dtype(dtype)?,
            self.weights.to_device(&self.gpu)?.to_dtype(dtype)?,
        );
        moe::moe_gemm(
            &input,
            &weights,
            &None,
            &self.tokens,
            &self.experts,
            1,
            is_prefill,
        )
    }
}

#[test]
fn a_mixture_of_experts_runs_in_bf16_and_quantized() -> Result<()> {
    let it = Mixture::new()?;
    for is_prefill in [false, true] {
        assert_close(&it.plain(DType::BF16, is_prefill)?, &it.wanted, 0.02)?;
    }
    // These have blocks of 32 and of 256 weights, and warps of 32 and of 64 in the prefill.
    for dtype in [GgmlDType::Q8_0, GgmlDType::Q6K] {
        let quantized = QTensor::quantize_onto(&it.weights, dtype, &it.gpu)?;
        for is_prefill in [false, true] {
            let output = moe::moe_gemm_gguf(
                &it.input,
                &quantized,
                &None,
                &it.tokens,
                &it.experts,
                1,
                is_prefill,
                DType::BF16,
            )?;
            assert_close(&output, &it.wanted, 0.03)?;
        }
    }
    Ok(())
}

#[test]
fn a_launcher_that_reaches_inline_ptx_is_an_error_with_its_line() -> Result<()> {
    let output = Mixture::new()?
        .plain(DType::F16, false)
        .and_then(|it| it.to_device(&Device::Cpu));
    let error = output.unwrap_err().to_string();
    assert!(
        error.contains("moe_utils.cuh:") && error.contains("inline PTX"),
        "{error}"
    );
    Ok(())
}
