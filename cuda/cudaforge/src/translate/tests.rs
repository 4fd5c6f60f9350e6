use super::*;

fn words(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.starts_with("#line"));
    Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" ")
}

#[test]
fn each_side_loses_the_bodies_of_the_other() {
    let source = r#"
        namespace n { template <class T, int N = (2 > 1)> struct alignas(8) A : B<decltype(x)> {
            public: __device__ A() : a{1}, b(2) { d(); }
            __device__ A& operator+=(A) { d(); }
            __host__ __device__ int operator()(int) const { keep(); }
            static constexpr __device__ int size() { keep(); }
            void print() { h("}", '{', R"x(")x"); }
        }; }
        enum class E : int { a = f(1) };
        const int table[] = {1, 2};
        __device__ void n::A::g() { d(); }
        template <class T> enable_if_t<sizeof(T) == 4> h2(T) { h(); }"#;
    let (host, device) = (words(&for_host(source)), words(&for_device(source).text));
    assert_eq!(
        [host.matches("d()").count(), host.matches("h(").count()],
        [0, 2],
        "{host}"
    );
    assert_eq!(
        [device.matches("d()").count(), device.matches("h(").count()],
        [3, 0],
        "{device}"
    );
    for text in [&host, &device] {
        assert_eq!(text.matches("keep()").count(), 2, "{text}");
        assert!(
            text.contains("{ a = f(1) }; const int table[] = {1, 2};"),
            "{text}"
        );
    }
    assert!(
        host.contains("__device__ A() ;") && !host.contains("::g"),
        "{host}"
    );
    assert!(
        device.contains("void print() ;") && !device.contains("h2"),
        "{device}"
    );
}

#[test]
fn a_kernel_passes_on_every_parameter_whether_it_has_a_name_or_not() {
    let host = words(&for_host(
        "template <class... A> __global__ void __launch_bounds__(64) k(const T* __restrict__ x, \
         const size_t, pair<int, T> p, int (*f)(int, int), unsigned int, n::T, int v[2] = 0, A... rest) {}",
    ));
    let names = host
        .split_once(".with(")
        .unwrap()
        .1
        .replace(char::is_numeric, "");
    let unnamed = "rocm_cuda_parameter_";
    assert_eq!(
        names,
        format!("x, {unnamed}, p, f, {unnamed}, {unnamed}, v, rest...); }}")
    );
}

#[test]
fn a_launch_is_rewritten_whatever_names_its_kernel() {
    for callee in ["k", "::a::b<c<1>, (2 > 1)>", "(*table[i])", "table[i].k"] {
        let source =
            format!("void f() {{ if (x) g(); else {callee} <<<(n >> 1), dim3(2)>>> (y); }}");
        let wanted = format!("else (::rocm_cuda::configure((n >> 1), dim3(2)), {callee} (y));");
        let host = words(&for_host(&source));
        assert!(host.contains(&wanted), "{host}");
    }
}

#[test]
fn only_variables_that_can_change_tie_the_kernels_together() {
    let has_globals = |source| for_device(source).has_globals;
    assert!(has_globals("__constant__ float weights[4];"));
    assert!(has_globals(
        "namespace n { static __device__ const int* next = 0; }"
    ));
    assert!(!has_globals(
        "static const __device__ int table[2] = {1, 2}; __device__ int f(int);"
    ));
}

#[test]
fn a_kernel_keeps_its_line_in_its_guard() {
    let text =
        for_device("#line 7 \"a.cu\"\nvoid h() {\n}\nextern \"C\" __global__ void k() {\n}\n").text;
    assert!(
        text.contains("defined(ROCM_KERNEL_k)\n#line 9 \"a.cu\"\nextern"),
        "{text}"
    );
    assert!(text.contains("#endif\n#line 10 \"a.cu\""), "{text}");
}

#[test]
fn a_source_that_is_cut_short_anywhere_is_left_to_the_compiler() {
    let source = "template <int N> struct A { A() : x{1} {} int operator<(A); }; extern \"C\" { \
                  __global__ void k(int, float* x,) { \"é\"; } void f() { k<1><<<1, 2>>>(3); } } (){}";
    for (cut, _) in source.char_indices() {
        for part in [&source[..cut], &source[cut..]] {
            let _ = (
                for_host(part),
                for_device(part),
                refusing_launchers(part, ""),
            );
        }
    }
}

#[test]
fn only_the_kernel_that_is_known_to_race_gets_a_barrier() {
    let device = |name| {
        let body = "for (int k_base = 0; k_base < n; k_base += qk) { load(); }";
        words(
            &for_device(&format!(
                "template <int qk> __global__ void {name}() {{ {body} }}"
            ))
            .text,
        )
    };
    assert!(device("moe_gemm_gguf_prefill_kernel").contains("{__syncthreads(); load(); }"));
    assert!(!device("another").contains("__syncthreads"));
}
