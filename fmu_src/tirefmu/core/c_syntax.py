"""How each operation of a graph is spelled in C, on a number and on a vector of four lanes."""

from tirefmu.core.graph import Graph

_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*"}
_COMPARISONS = {"less": "<", "at_most": "<=", "equal": "==", "and": "&", "or": "|"}

_SCALAR = {name: f"{{0}} {operator} {{1}}" for name, operator in (_OPERATORS | _COMPARISONS).items()} | {
    "not": "!{0}",
    "negate": "-{0}",
    "invert": "1.0 / {0}",
    "select": "{0} ? {1} : {2}",
    "power_of_two": "exp2({0})",
    "any": "ANY({0})",
    "sum": "SUM({0})",
    "lane": "LANE({0}, {text})",
}
_WIDE = {
    **{name: f"WIDE({{0}}, {operator}, {{1}})" for name, operator in _OPERATORS.items()},
    **{name: f"MASK({{0}}, {operator}, {{1}})" for name, operator in _COMPARISONS.items()},
    "not": "MASK({0}, ^, FLAGS(1, 1, 1, 1))",
    "negate": "WIDE(FOUR(-0.0, -0.0, -0.0, -0.0), -, {0})",
    "invert": "WIDE(FOUR(1, 1, 1, 1), /, {0})",
    "select": "BLEND({0}, {1}, {2})",
    "power_of_two": "POWER_OF_TWO({0})",
    "gather": "FOUR({0}, {1}, {2}, {3})",
}

PREAMBLE = r"""#include <math.h>
#include <string.h>

/* Independent points take eight lanes: two vectors then fill each other's waits. */
#define FROM(n, on, f, a, b) on(n, f, a, b), on(n + 1, f, a, b), on(n + 2, f, a, b), on(n + 3, f, a, b)
#ifdef EIGHT_LANES
#define LANE_COUNT 8
#define LANES_OF_FOUR(a, b, c, d) a, b, c, d, a, b, c, d
#define EACH(on, f, a, b) FROM(0, on, f, a, b), FROM(4, on, f, a, b)
#else
#define LANE_COUNT 4
#define LANES_OF_FOUR(a, b, c, d) a, b, c, d
#define EACH(on, f, a, b) FROM(0, on, f, a, b)
#endif

/* Lanes: vector registers where the compiler has them, and plain arrays elsewhere. A mask's lanes are 0 or -1. */
#if defined(__GNUC__) && !defined(PLAIN_LANES)
#pragma GCC diagnostic ignored "-Wpsabi"
typedef double Wide __attribute__((vector_size(8 * LANE_COUNT), aligned(8)));
typedef long long Mask __attribute__((vector_size(8 * LANE_COUNT), aligned(8)));
typedef unsigned long long Bits __attribute__((vector_size(8 * LANE_COUNT), aligned(8)));
#define INLINE static inline __attribute__((always_inline))
#define APART __attribute__((noinline))
#define FOUR(a, b, c, d) ((Wide){LANES_OF_FOUR(a, b, c, d)})
#define FLAGS(a, b, c, d) ((Mask){LANES_OF_FOUR(-!!(a), -!!(b), -!!(c), -!!(d))})
#define LIST(...) ((Wide){__VA_ARGS__})
#define LANE(x, n) (x)[n]
#define WIDE(a, operator, b) ((a) operator (b))
#define MASK(a, operator, b) ((Mask)((a) operator (b)))
#define BLEND(mask, a, b) ((Wide)(((Mask)(a) & (mask)) | ((Mask)(b) & ~(mask))))
#define POWER_OF_TWO(n) ((Wide)((Bits)((n) + (0x1.8p52 + 1023)) << 52))
#define WIDE_DIFFERS(a, b) ANY((Mask)(a) ^ (Mask)(b))
#else
typedef struct { double lanes[4]; } Wide;
typedef struct { int lanes[4]; } Mask;
#define INLINE static inline
#define APART
#define FOUR(a, b, c, d) ((Wide){{a, b, c, d}})
#define LIST(...) ((Wide){{__VA_ARGS__}})
#define FLAGS(a, b, c, d) ((Mask){{-!!(a), -!!(b), -!!(c), -!!(d)}})
#define LANE(x, n) (x).lanes[n]
#define PAIRS(make, a, op, b) make(LANE(a, 0) op LANE(b, 0), LANE(a, 1) op LANE(b, 1), \
                                   LANE(a, 2) op LANE(b, 2), LANE(a, 3) op LANE(b, 3))
#define WIDE(a, operator, b) PAIRS(FOUR, a, operator, b)
#define MASK(a, operator, b) PAIRS(FLAGS, a, operator, b)
#define PICK(mask, a, b, n) (LANE(mask, n) ? LANE(a, n) : LANE(b, n))
#define BLEND(mask, a, b) FOUR(PICK(mask, a, b, 0), PICK(mask, a, b, 1), PICK(mask, a, b, 2), PICK(mask, a, b, 3))
#define POWER_OF_TWO(n) EACH1(exp2, n)
#define WIDE_DIFFERS(a, b) memcmp(&(a), &(b), sizeof(Wide))
#endif
#ifdef __clang__
#define UNOPTIMIZED __attribute__((noinline, optnone))
#else
#define UNOPTIMIZED APART
#endif
#if defined(__clang__) && !defined(PLAIN_LANES) && __clang_major__ >= 14
#define ANY(mask) (__builtin_reduce_or((mask) != 0) != 0)
#else
#define ANY(mask) ((LANE(mask, 0) | LANE(mask, 1) | LANE(mask, 2) | LANE(mask, 3)) != 0)
#endif
#define SUM(x) ((LANE(x, 0) + LANE(x, 2)) + (LANE(x, 1) + LANE(x, 3)))
#define ON1(n, f, a, b) f(LANE(a, n))
#define ON2(n, f, a, b) f(LANE(a, n), LANE(b, n))
#define EACH1(f, a) LIST(EACH(ON1, f, a, a))
#define EACH2(f, a, b) LIST(EACH(ON2, f, a, b))

/* A costly call remembers its last arguments. They are compared as bits, so its result is what the call would give. */
#define DIFFERS(a, b) memcmp(&(a), &(double){b}, sizeof(double))
#define RECALL1(differs, last, call, a) (differs(last[1], a) ? last[1] = a, last[0] = call : last[0])
#define RECALL2(differs, last, call, a, b) \
    (differs(last[1], a) || differs(last[2], b) ? last[1] = a, last[2] = b, last[0] = call : last[0])

/* Wider instructions are used where the processor and the system have them. Nothing is fused, so the bits are equal. */
enum { BASELINE, AVX2, AVX512 };
#define WITH_BASELINE
#if defined(__GNUC__) && defined(__x86_64__) && !defined(PLAIN_LANES)
#include <cpuid.h>
#define WITH_AVX2 __attribute__((target("avx2")))
#define WITH_AVX512 __attribute__((target("avx512f,avx512dq,avx512vl")))
static int widest_instructions(void) {
    unsigned a, b, c, d, saved_registers;
    if (!__get_cpuid(1, &a, &b, &c, &d) || !(c & bit_OSXSAVE)) return BASELINE;
    __asm__("xgetbv" : "=a"(saved_registers), "=d"(d) : "c"(0));
    if ((saved_registers & 6) != 6 || !__get_cpuid_count(7, 0, &a, &b, &c, &d) || !(b & bit_AVX2)) return BASELINE;
    const unsigned wanted = bit_AVX512F | bit_AVX512DQ | bit_AVX512VL;
    return (saved_registers & 0xE0) == 0xE0 && (b & wanted) == wanted ? AVX512 : AVX2;
}
#else
#define WITH_AVX2
#define WITH_AVX512
#define widest_instructions() BASELINE
#endif

/* After a pause, a long kernel would wait for its code one cache line at a time. Reading it first, as data, brings
   many lines at once. The linker gives the ends of a section. */
#if defined(__GNUC__) && defined(__ELF__)
#define FETCHABLE(name) __attribute__((noinline, used, section(#name "_code")))
#define FETCH(name, fetched)                                                                          \
    extern __attribute__((visibility("hidden"))) const char __start_##name##_code[], __stop_##name##_code[]; \
    if (fetched != __start_##name##_code) fetch(fetched = __start_##name##_code, __stop_##name##_code)
static inline void fetch(const volatile char *code, const char *end) {
    for (; code < end; code += 64) (void)*code;
}
#else
#define FETCHABLE(name) APART
#define FETCH(name, fetched)
#endif
"""


def c_type(graph: Graph, node: int) -> str:
    return (("double", "int"), ("Wide", "Mask"))[graph.wide[node]][graph.is_condition(node)]


def expression(graph: Graph, node: int, operands: list[str]) -> str:
    operation, sources, text = graph.nodes[node]
    if not graph.wide[node] or (operation == "select" and not graph.wide[sources[0]]):
        template = _SCALAR.get(operation, f"{operation}({', '.join(['{}'] * len(operands))})")
        return template.format(*operands, text=text) + (
            " != 0" if operation == "lane" and graph.is_condition(node) else ""
        )
    if operation == "gather" and graph.is_condition(node):
        return f"FLAGS({', '.join(operands)})"
    if operation in _WIDE:
        return _WIDE[operation].format(*operands)
    return f"EACH{len(operands)}({operation}, {', '.join(operands)})"
