// Kernels that make no bad access, in forms that a guard could stop or change. A language model wrote them.
#include <cuda_fp16.h>
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
namespace cg = cooperative_groups;

// Each takes 1024 words to write, 1024 words of any bits to read, and the number 64. It runs as 2 blocks of 64 threads.
#define KERNEL(name) extern "C" __global__ void name(unsigned* out, const unsigned* in, int n)
#define GID (blockIdx.x * blockDim.x + threadIdx.x)

// Only the borrow of the first subtraction is used.
KERNEL(borrow) {
    unsigned less;
    asm("{ .reg .u32 t; sub.cc.u32 t, %1, %2; subc.u32 %0, 0, 0; }" : "=r"(less) : "r"(in[GID]), "r"(in[GID + 128]));
    out[GID] = less;
}

// Only the low bit of the first sum is used, but all its bits decide the carry.
KERNEL(carry) {
    unsigned low, high;
    asm("add.cc.u32 %0, %2, %3; addc.u32 %1, 0, 0;" : "=r"(low), "=r"(high) : "r"(in[GID]), "r"(in[GID + 128]));
    out[GID] = (low & 1) + 2 * high;
}

KERNEL(wide_product) {
    auto x = (const unsigned __int128*)in;
    out[GID] = (unsigned)((x[GID] * x[GID + 128] + x[GID]) >> 96);
}

KERNEL(backwards) {
    unsigned sum = 0;
    for (const unsigned* p = in + 1024; p != in + GID;) sum = 3 * sum + *--p;
    out[GID] = sum;
}

KERNEL(from_one) {
    const unsigned* x = in - 1;
    unsigned* y = out - 1;
    for (int i = GID + 1; i <= 16 * n; i += 128) y[i] = x[16 * n + 1 - i];
}

KERNEL(same_offset) {
    const unsigned* p = in + in[GID] % 1024;
    out[GID] = *p + (p - in);
    *(unsigned*)((char*)out + ((char*)(in + 128 + GID) - (char*)in)) = 1;
}

KERNEL(by_xor) {
    size_t both = (size_t)out ^ (size_t)in, p = (size_t)in;
    for (int i = 0; i < n; i++) p ^= both;
    out[GID] = ((const unsigned*)p)[GID];
}

KERNEL(rounded_up) {
    auto p = (const uint4*)(((size_t)(in + 1 + GID) + 15) / 16 * 16);
    out[GID] = p->y ^ p->w;
}

KERNEL(shuffled_pointer) {
    auto p = (const unsigned*)__shfl_xor_sync(~0u, (size_t)(in + GID), 1);
    out[GID] = *p;
}

KERNEL(pointers_in_shared) {
    __shared__ const unsigned* rows[64];
    __shared__ unsigned own[64];
    own[threadIdx.x] = GID;
    rows[threadIdx.x] = threadIdx.x & 1 ? in + GID : own + threadIdx.x;
    __syncthreads();
    out[GID] = *rows[63 - threadIdx.x];
}

KERNEL(any_space) {
    __shared__ unsigned staged[64];
    unsigned own[8];
    for (int i = 0; i < 8; i++) own[i] = in[i] + GID;
    staged[threadIdx.x] = ~in[GID];
    __syncthreads();
    const unsigned* all[] = {own, staged, in};
    out[GID] = all[in[GID] % 3][in[GID + 128] % 8];
}

struct Odd { unsigned char bytes[3]; };
struct Mixed { char tag; double value; short pair[2]; const unsigned* rest; };
__device__ __noinline__ Odd rotated(Odd odd, int by) { return {{odd.bytes[by % 3], odd.bytes[(by + 1) % 3], odd.bytes[0]}}; }
__device__ __noinline__ Mixed stepped(Mixed m, int at) { m.pair[at & 1] += *m.rest++; m.tag++; return m; }

KERNEL(structs_by_value) {
    Odd odd = rotated(((const Odd*)in)[1364 - GID], GID);
    Mixed m = stepped(stepped({1, 2.0, {3, 4}, in + GID}, GID), n);
    out[GID] = odd.bytes[0] + 3 * odd.bytes[1] + 5 * odd.bytes[2] + m.tag + m.pair[0] + 7 * m.pair[1] + *m.rest;
}

__device__ __noinline__ void fill(unsigned* to, const unsigned* from, int count) { while (count--) *to++ = *from++; }
__device__ __noinline__ unsigned relay(unsigned* outer, const unsigned* in, int at) {
    unsigned inner[5];
    fill(inner, in, 5);
    fill(outer, inner + 1, 4);
    return inner[at % 5];
}

KERNEL(nested_stacks) {
    unsigned outer[4];
    out[GID] = relay(outer, in + GID, GID);
    fill(out + 128 + 4 * GID, outer, 4);
}

__constant__ unsigned short primes[5] = {2, 3, 5, 7, 11};
__device__ unsigned squares[4] = {0, 1, 4, 9};
__device__ const unsigned* to_squares = squares;
__device__ const unsigned short* to_primes = primes;
__device__ const char* words[2] = {"left", "right"};

KERNEL(variable_by_pointer) { out[GID] = to_squares[GID % 4]; }
KERNEL(constant_by_pointer) { out[GID] = to_primes[GID % 5]; }
KERNEL(string_by_pointer) { out[GID] = words[GID % 2][GID % 5] + "0123456789abcdef"[in[GID] % 16]; }

KERNEL(constant_or_buffer) {
    const unsigned short* p = in[GID] & 1 ? primes : (const unsigned short*)in;
    out[GID] = p[GID % 5];
}

KERNEL(copied_bytes) { memcpy((char*)out + 31 * GID + 1, (const char*)in + 4096 - 31 * (GID + 1), in[GID] % 31); }

KERNEL(switched) {
    unsigned x = in[GID];
    for (int i = 0; i < n; i++) switch (x % 7) {
        case 0: x = x * 5 + in[i]; break;
        case 1: x ^= in[x % 1024];
        case 2: x += 77; continue;
        case 3: out[128 + GID] += x++; break;
        case 4: x = __brev(x) + 1; break;
        case 5: if (x & 64) goto done;
        default: x = x / 3 + 1;
    }
done:
    out[GID] = x;
}

// A float from 1 to 2.
#define value(at) __uint_as_float(in[(at) % 1024u] >> 9 | 0x3f800000)

KERNEL(fused) {
    float product = value(GID) * value(GID + 1), sum = 0;
    for (int i = 0; i < n; i++) {
        float term = value(i) * product;
        if (in[i + GID] & 1) term -= value(in[i]);
        sum = sum * value(in[GID + i]) / 2 + term;
    }
    out[GID] = __float_as_uint(sum);
    out[GID + 128] = __float_as_uint(sqrtf(sum) + sinf(1e6f * product));
}

// The compiler leaves the products of these kernels for the assembler to fuse.
KERNEL(fused_in_arm) {
    if (GID < 2 * n) ((float*)out)[GID] = value(GID) * value(GID + 1) - value(GID + 2);
}

KERNEL(fused_in_short_arm) {
    float x = value(GID), y = value(GID + 1);
    if (GID < 2 * n - 1) x = x * y - value(7);
    ((float*)out)[GID] = x;
}

KERNEL(fused_with_gathered) { ((float*)out)[GID] = value(GID) * value(GID + 1) - value(in[GID + 2]); }

KERNEL(two_products) {
    float first = value(GID) * value(GID + 1);
    out[GID + 128] = in[in[GID] % 1024];
    ((float*)out)[GID] = first - value(GID + 2) * value(in[GID + 3]);
    ((double*)out)[GID + 128] = (double)value(GID + 4) / 3 * value(GID + 5) - (double)first / 7 * value(in[GID + 6]);
}

KERNEL(product_also_stored) {
    float product = value(GID) * value(GID + 1);
    ((float*)out)[GID + 128] = product;
    ((float*)out)[GID] = value(in[GID + 2]) - product;
}

KERNEL(product_before_branch) {
    float product = value(GID) * value(GID + 1);
    if (in[GID] & 1) ((float*)out)[GID] = product - value(in[GID + 2]);
    else ((float*)out)[GID + 128] = value(GID + 3) - product;
}

KERNEL(product_before_loop) {
    float product = value(GID) * value(GID + 1);
    for (int i = 0; i < n / 9; i++) ((float*)out)[GID + 128 * i] = product - value(GID + i + 2);
}

// ptxas fuses a product with a constant in any block. These are PTX, so that nvcc does not fuse them first.
#define MUL(a, b) ({ float r; asm volatile("mul.f32 %0, %1, %2;" : "=f"(r) : "f"(a), "f"(b)); r; })
__constant__ float weights[2] = {0.7310586f, 1.6180339f};

KERNEL(constant_before_branch) {
    float a = MUL(value(GID), 3.14159265f), b = MUL(value(GID + 1), weights[1]);
    if (in[GID] & 1) ((float*)out)[GID] = a - value(in[GID + 2]);
    for (int i = 0; i < n / 16; i++) ((float*)out)[GID + 128 * (i + 1)] = b - value(GID + i + 2);
}

KERNEL(constant_in_loop) {
    float last;
    int i = 0;
#pragma unroll 1
    do last = MUL(value(GID + i), 3.14159265f); while (++i < n);
    ((float*)out)[GID] = last - value(in[GID + 2]);
}

KERNEL(product_before_reciprocal) {
    float product = MUL(value(GID), value(GID + 1));
    ((float*)out)[GID + 128] = __frcp_rn(__uint_as_float(in[GID + 3]));
    ((float*)out)[GID] = product - value(in[GID + 2]);
}

// An approximate quotient is a product with a reciprocal. Some of the divisors are subnormal, and some huge.
#define QUOTIENT(row, division, sum, a, b) { \
    float q, r; \
    asm volatile(division ".f32 %0, %1, %2;" : "=f"(q) : "f"(a), "f"(b)); \
    asm volatile(sum ".f32 %0, %1, %2;" : "=f"(r) : "f"(q), "f"(value(in[GID + row]))); \
    ((float*)out)[GID + 128 * row] = r; }

KERNEL(quotients) {
    float scale = GID % 4 == 0 ? 1e-39f : GID % 4 == 1 ? 1e38f : 1, a = __fmul_rn(value(GID), scale), b = __fmul_rn(value(GID + 1), scale);
    QUOTIENT(0, "div.approx", "sub", a, b)
    QUOTIENT(1, "div.approx.ftz", "sub.ftz", a, b)
    QUOTIENT(2, "div.full", "sub", a, b)
    QUOTIENT(3, "div.full.ftz", "sub.ftz", a, b)
    QUOTIENT(4, "div.approx", "add", a, 7.f)
    QUOTIENT(5, "div.full", "add", a, 3.14159265f)
}

KERNEL(fused_late) {
    float product = value(GID) * value(GID + 1);
    out[GID + 128] = in[in[GID] % 1024];
    out[GID] = __float_as_uint(value(in[GID + 2]) - product);
    __half2 h = __floats2half2_rn(value(GID + 3), value(GID + 4)), square = __hmul2(h, h);
    out[GID + 256] = in[in[GID + 1] % 1024];
    ((__half2*)out)[GID + 384] = __hadd2(square, __float2half2_rn(value(in[GID + 5])));
}

KERNEL(by_groups) {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    out[GID] = cg::reduce(warp, in[GID], cg::plus<unsigned>()) + cg::inclusive_scan(warp, in[GID + 128]);
}

KERNEL(across_warps) {
    auto both = cg::tiled_partition<64>(cg::this_thread_block());
    out[GID] = cg::reduce(both, in[GID], cg::plus<unsigned>());
}

// The lanes of a warp leave the loop at different times, and then meet again.
KERNEL(ragged_rows) {
    unsigned sum = 0;
    for (unsigned i = in[GID] % 512, end = i + in[GID + 128] % 64; i < end; i++) sum += in[i];
    out[GID] = sum + __shfl_down_sync(~0u, sum, 1) + __syncthreads_count(sum & 1);
}

// Each of these changes a pointer on the stack in a way that is easy to miss, and so to hold it to the wrong buffer.
__device__ __noinline__ void exchange(const unsigned** a, const unsigned** b) { auto kept = *a; *a = *b; *b = kept; }
__device__ __noinline__ void copy_bytes(char* to, const char* from, int count) { while (count--) *to++ = *from++; }

KERNEL(swapped_by_callee) {
    const unsigned *p = out, *q = in;
    exchange(&p, &q);
    out[GID] = p[GID];
}

KERNEL(swapped_by_bytes) {
    const unsigned *p = out, *q = in;
    copy_bytes((char*)&p, (const char*)&q, n / 8);
    out[GID] = p[GID];
}

KERNEL(swapped_by_halves) {
    union { const unsigned* p[2]; unsigned halves[4]; } u = {{out, out}};
    u.halves[n / 32] = (unsigned)(size_t)in;
    u.halves[n / 32 + 1] = (size_t)in >> 32;
    out[GID] = u.p[1][GID];
}

KERNEL(swapped_through_shared) {
    __shared__ const unsigned** volatile places[64];
    const unsigned* p = out;
    places[threadIdx.x] = &p;
    *places[threadIdx.x] = in;
    out[GID] = p[GID];
}

KERNEL(swapped_from_memory) {
    __shared__ const unsigned* volatile stored[64];
    stored[threadIdx.x] = in;
    const unsigned* all[2] = {out, out};
    all[n / 64] = stored[threadIdx.x];
    out[GID] = all[1][GID];
}
