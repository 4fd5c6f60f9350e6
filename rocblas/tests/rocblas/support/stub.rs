//! Stands in for builds of rocBLAS that cannot be had.

use hip::Stream;
use rocblas::sys::Library;

/// Puts the C functions in `source` in front of the real rocBLAS.
pub(crate) fn stream_with_stub(source: &str) -> Stream {
    Library::Hip.load().unwrap();
    let real = Library::Rocblas.locate().unwrap();
    testing::load_stub("librocblas.so", source, Some(&real));
    // HIP's start would have loaded the real one.
    hip::Device::new(0).unwrap().create_stream().unwrap()
}

/// Runs `body` alone, with a rocBLAS that seems to hand its products to hipBLASLt.
pub(crate) fn with_hipblaslt_inside(
    variables: &[(&str, &str)],
    source: &str,
    body: impl FnOnce(&Stream),
) {
    let catalogues = tempfile::tempdir().unwrap();
    std::fs::write(catalogues.path().join("TensileLibrary.dat"), "").unwrap();
    let own = [
        ("ROCBLAS_USE_HIPBLASLT", "1"),
        (
            "ROCBLAS_TENSILE_LIBPATH",
            catalogues.path().to_str().unwrap(),
        ),
    ];
    testing::in_own_process_with(&[variables, &own].concat(), || {
        body(&stream_with_stub(&format!(
            "void hipblasLtCreate(void) {{}}\n{source}"
        )));
    });
}
