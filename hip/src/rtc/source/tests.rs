use super::*;

fn describe(found: &Type) -> String {
    match found {
        Type::Scalar(scalar) => scalar.name().into(),
        Type::Vector(scalar, len) => format!("{}x{len}", scalar.name()),
        Type::Array(item, len) => format!("[{}; {len}]", describe(item)),
        Type::Pointer(target, true) => format!("&{}", describe(target)),
        Type::Pointer(target, false) => format!("&mut {}", describe(target)),
        Type::Struct(it) => {
            let fields = it
                .fields
                .iter()
                .map(|(name, it, at)| format!(" {name}:{}@{at}", describe(it)));
            format!("{}{{{} }}{}", it.name, String::from_iter(fields), it.size)
        }
        other => format!("{other:?}"),
    }
}

fn list(signatures: Vec<Signature>) -> String {
    let one = |signature: Signature| {
        let types = Vec::from_iter(signature.parameters.iter().map(|it| describe(&it.found)));
        format!("{}({})", signature.name, types.join(", "))
    };
    Vec::from_iter(signatures.into_iter().map(one)).join(" ")
}

#[track_caller]
fn assert_reads(program: Program, expected: &str) {
    assert_eq!(list(Source::of(&program).kernels()), expected);
}

const TYPES: &str = r#"
    typedef unsigned long long u64, *table; using real = double; typedef const float cf;
    enum class Mode : uint8_t { a, b }; enum Old { c };
    typedef float lanes __attribute__((ext_vector_type(4)));
    typedef struct { char tag; float2 at; const int* next, counts[2 * 3]; __device__ int f() { return 1; } } Node;
    struct Bits { int a : 3; }; struct alignas(64) Wide { int a; };
    template <class T> struct Box { T x; };
    // __global__ void comment(int);
    const char* text = R"x(")x" "__global__ void string(int);";
    extern "C" {
    __global__ void __launch_bounds__(64) a(u64 n, table t, real const* __restrict__ x, cf* y, float z[], void** p) {}
    __global__ void b(Mode, Old o, lanes l, Node n, Bits b, Wide w, const Box<int>* boxes, long double, half2* h);
    }
    namespace ops { using real = float; namespace { __global__ void c(real* x, ::real y, std::size_t n = 1 < 2) {} } }
    __global__ void d(void) {}"#;

#[test]
fn types_are_followed_through_their_declarations() {
    assert_reads(
        Program::new(TYPES),
        "a(u64, &mut u64, &f64, &f32, &mut f32, &mut &mut Void) \
         b(u8, i32, Unknown, Node{ tag:i8@0 at:f32x2@8 next:&i32@16 counts:[i32; 6]@24 }48, Opaque, \
         Opaque, &Opaque, Unknown, &mut f16x2) d() ops::c(&mut f32, f64, usize)",
    );
}

const MACROS: &str = r#"
    #include "ops/all.h"
    #include <stdint.h>
    #define PASTE(a, b) a##b
    #define BOTH(name, ...) OP(float, PASTE(name, _f32), ##__VA_ARGS__) OP(REAL, name ## _real)
    BOTH(copy) BOTH(scale, int n, bool b)
    #if __CUDA_ARCH__ >= 800 && !defined(OLD) || defined __gfx90a__ && 0
    OP(__nv_bfloat16, brain)
    #elif VERSION * 2 > (1 << 2)
    OP(int16_t, newer)
    #else
    OP(char, older)
    #endif"#;

#[test]
fn macros_and_conditions_are_followed() {
    let op = "#ifndef __OP_H\n#define __OP_H\n#define OP(T, name, ...) \\\n\
              extern \"C\" __global__ void name(const T* x, ##__VA_ARGS__) {}\n#endif";
    let all = "#pragma once\n#include \"../op.h\"\n#include \"all.h\"";
    let program = Program::new(MACROS)
        .header("op.h", op)
        .header("ops/all.h", all);
    let program = program.define("REAL", "double");
    let both = "copy_f32(&f32) copy_real(&f64)";
    let scales = "scale_f32(&f32, i32, bool) scale_real(&f64)";
    assert_reads(
        program.clone().cuda(),
        &format!("brain(&bf16) {both} {scales}"),
    );
    assert_reads(program.clone(), &format!("{both} older(&i8) {scales}"));
    assert_reads(
        program.options(["-D", "VERSION=3"]),
        &format!("{both} newer(&i16) {scales}"),
    );
}

#[test]
fn what_depends_on_the_gpu_or_on_an_unread_header_is_unknown() {
    let source = "#if CONDITION
        typedef float A; typedef int Same;
        #define B float
        __global__ void two(int);
        #else
        typedef int A; typedef int Same;
        #define B int
        __global__ void two(float);
        #endif
        __global__ void one(A a, B b, Same c);";
    let known = "one(i32, i32, i32) two(f32)";
    assert_reads(Program::new(source), known);
    for start in ["#define CONDITION __gfx942__", "#include \"elsewhere.h\""] {
        assert_reads(
            Program::new(format!("{start}\n{source}")),
            "one(Unknown, Unknown, i32)",
        );
    }
}

const TEMPLATES: &str = "
    template <class T> using Wide = double;
    namespace ops { template <typename T, int N, class U = const T> __global__ void f(T* x, U* y, Wide<T> w, typename T::V v) {} }
    template __global__ void ops::f<int, 1>(int*, const int*, double, int);
    template <class... T> __global__ void pack(T... all) {}";

#[test]
fn a_name_expression_gives_a_template_its_types() {
    let names = [
        "&ops::f<unsigned short, (2 > 1)>",
        "ops::f<float, 2, double>",
        "pack<int>",
    ];
    assert_reads(
        names
            .into_iter()
            .fold(Program::new(TEMPLATES), Program::name_expression),
        "&ops::f<unsigned short, (2 > 1)>(&mut u16, &u16, Unknown, Unknown) \
         ops::f<float, 2, double>(&mut f32, &mut f64, Unknown, Unknown)",
    );
}

#[test]
fn launchers_are_told_from_kernels() {
    let text = r#"__global__ void k() {} extern "C" __device__ int helper(int) { return 1; }
        extern "C" int launch(float* x, hipStream_t s) { k<<<1, 1, 0, s>>>(); return 0; }"#;
    let source = Source::of(&Program::new(text));
    assert_eq!(list(source.host_functions()), "launch(&mut f32, Stream)");
    assert!(source.has_launches() && !Source::of(&Program::new(TYPES)).has_launches());
}

#[test]
fn no_text_makes_it_panic_or_hang() {
    let read = |text: &str| {
        let program = Program::new(text)
            .header("op.h", text)
            .name_expression("ops::f<float, 2>");
        let source = Source::of(&program);
        drop((source.kernels(), source.host_functions()));
    };
    let mut random = fastrand::Rng::with_seed(1);
    for text in [TYPES, MACROS, TEMPLATES] {
        for _ in 0..300 {
            let [start, end] = [(); 2].map(|()| random.usize(..text.len()));
            read(&format!("{}{}", &text[..start], &text[end..]));
        }
    }
    for piece in ["(", "namespace a {", "*", "!", "F(", "#include \"op.h\"\n"] {
        let deep = piece.repeat(if piece.starts_with('#') { 3 } else { 2000 });
        read(&format!(
            "#define F(x) x\n#if {deep}\n#endif\ntypedef int {deep}"
        ));
    }
}
