// CASE constant_index_into_a_neighbour grid=1
__global__ void constant_index_into_a_neighbour(const unsigned* values, unsigned* results) {
  unsigned first[4] = {1, 2, 3, 4};
  unsigned second[4] = {5, 6, 7, 8};
#if !MENDED
  // EXPECT out_of_bounds write private first[5]
  first[5] = second[0];
#endif
  results[threadIdx.x] = first[values[threadIdx.x] % 4] + second[threadIdx.x % 4];
}

// CASE named_constant_before_the_start grid=1
__global__ void named_constant_before_the_start(const unsigned* values, unsigned* results) {
  constexpr int kAt = MENDED ? 0 : -1;
  unsigned first[4] = {1, 2, 3, 4};
  unsigned second[4] = {5, 6, 7, 8};
  // EXPECT out_of_bounds read private second[-1]
  const unsigned taken = second[kAt];
  results[threadIdx.x] = taken + first[values[threadIdx.x] % 4] + second[threadIdx.x % 4];
}

// CASE column_past_its_row grid=1 block=16,4
__global__ void column_past_its_row(unsigned* results) {
  __shared__ unsigned tile[4][16];
  tile[threadIdx.y][threadIdx.x] = threadIdx.x;
  __syncthreads();
  const unsigned row = threadIdx.y / 4 + 1;
  // EXPECT out_of_bounds read workgroup tile[16] by 15 31 47 63
  results[threadIdx.y * 16 + threadIdx.x] = tile[row][threadIdx.x + (MENDED ? 0 : 1)];
}

// CASE constant_column_past_its_row grid=1
__global__ void constant_column_past_its_row(unsigned* results) {
  constexpr int kColumn = MENDED ? 15 : 16;
  __shared__ unsigned tile[4][16];
  tile[threadIdx.x / 16][threadIdx.x % 16] = threadIdx.x;
  __syncthreads();
  // EXPECT out_of_bounds read workgroup tile[16]
  results[threadIdx.x] = tile[threadIdx.x / 64 + 2][kColumn];
}

// CASE element_of_a_row_never_written grid=1
// SAYS tile[3][15]
__global__ void element_of_a_row_never_written(unsigned* results) {
  __shared__ unsigned tile[4][17];
  if (MENDED || threadIdx.x < 63) tile[threadIdx.x / 16][threadIdx.x % 16] = threadIdx.x;
  __syncthreads();
  // EXPECT uninitialized read workgroup tile[66] by 63
  // EXPECT uninitialized use
  results[threadIdx.x] = tile[threadIdx.x % 4][threadIdx.x / 4];
}

// CASE past_a_string_literal grid=1
// SAYS literal)[5]
__global__ void past_a_string_literal(unsigned* results) {
  // EXPECT out_of_bounds read
  results[threadIdx.x] = "0123"[threadIdx.x % (MENDED ? 5 : 6)];
}

// CASE through_a_struct_and_recursion grid=1
struct Window {
  __device__ unsigned& operator[](unsigned index) const { return start[index]; }

  unsigned length;
  unsigned* start;
};

__device__ Window WindowOn(unsigned* start, unsigned length) { return {length, start}; }

__device__ unsigned SumOf(Window window, unsigned index) {
  if (index == window.length) return 0;
  const unsigned* const start = window.start;
  const unsigned rest = SumOf(window, index + 1);
  // EXPECT out_of_bounds read private digits[3]
  return start[index] + rest;
}

__global__ void through_a_struct_and_recursion(const unsigned* values, unsigned* results) {
  unsigned digits[3] = {values[1], values[2], values[3]};
  unsigned after[3] = {4, 5, 6};
  results[threadIdx.x] = SumOf(WindowOn(digits, MENDED ? 3 : 4), 0) + WindowOn(after, 3)[2];
}

// CASE pointer_kept_in_shared_memory grid=1
__global__ void pointer_kept_in_shared_memory(unsigned* results) {
  __shared__ unsigned short near[64], far[64];
  __shared__ unsigned short* halves[2];
  near[threadIdx.x] = far[threadIdx.x] = threadIdx.x;
  if (threadIdx.x < 2) halves[threadIdx.x] = threadIdx.x == 0 ? near : far;
  __syncthreads();
  // EXPECT out_of_bounds read workgroup near[64] by 63
  results[threadIdx.x] = halves[0][threadIdx.x + (MENDED ? 0 : 1)];
}

namespace tables {
struct Pair {
  unsigned key;
  unsigned value;
};
__device__ Pair pairs[5];
}  // namespace tables

// CASE table_of_structs
__global__ void table_of_structs(const unsigned* values, unsigned* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  // EXPECT out_of_bounds read buffer tables::pairs[5]
  results[id] = tables::pairs[values[id] % (MENDED ? 5 : 6)].value;
}

// CASE one_allocation_into_the_next grid=1 block=2
__global__ void one_allocation_into_the_next(unsigned* results) {
  auto* const own = static_cast<unsigned*>(malloc(16));
  own[0] = 1;
  // EXPECT out_of_bounds write buffer malloc(16)[8]
  own[MENDED ? 3 : 8] = 2;
  results[threadIdx.x] = own[0];
  free(own);
}

// CASE pointers_that_stay_in_bounds grid=1
__global__ void pointers_that_stay_in_bounds(const unsigned* values, unsigned* results) {
  const unsigned thread = threadIdx.x;
  __shared__ uint4 quads[16];
  __shared__ unsigned tile[4][16];
  unsigned left[4];
  unsigned right[4];
  for (unsigned* each = left; each != left + 4; ++each) *each = thread;
  unsigned* const from_one = right - (thread / 64 + 1);
  for (unsigned i = 1; i <= 4; ++i) from_one[i] = i;
  reinterpret_cast<unsigned*>(quads)[thread] = thread;
  unsigned* const flat = &tile[thread / 64][0];
  flat[thread] = values[thread];
  __syncthreads();
  const unsigned* const end = left + 4;
  const auto distance = reinterpret_cast<size_t>(right) - reinterpret_cast<size_t>(left);
  const auto* const moved = reinterpret_cast<unsigned*>(reinterpret_cast<size_t>(left) + distance);
  results[thread] = end[-1] + moved[thread % 4] + (quads + thread % 15 + 1)->y +
                    (&tile[thread / 64][thread % 16])[32] + (thread % 2 == 0 ? left : right)[3] +
                    reinterpret_cast<uint2*>(tile[thread / 32])[thread % 16].x;
}

// CASE products_fuse_as_when_unchecked
__global__ void products_fuse_as_when_unchecked(const unsigned* values, float* results) {
  const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
  const float first = 1.0f / (values[id] + 3);
  const float second = 1.0f / (values[127 - id] + 7);
  float sum = second * second + first * first;
  for (unsigned i = 0; i < values[9]; ++i) sum = sum * first + second;
  results[id] = (sum * 1000.1f - 0.3f) * first - second;
}

struct alignas(16) Padded {
  char tag;
  unsigned value;
};

__device__ Padded Pad(unsigned value) {
  Padded padded;
  padded.tag = 1;
  padded.value = value;
  return padded;
}

// CASE structs_are_copied_with_their_padding grid=1 block=8
__global__ void structs_are_copied_with_their_padding(Padded* fresh, unsigned* results) {
  const unsigned thread = threadIdx.x;
  fresh[thread].tag = 2;
  fresh[thread].value = thread;
  fresh[8 + thread] = fresh[thread];
  fresh[16 + thread] = Pad(thread);
  fresh[24 + thread] = Padded{3, thread};
  __shared__ Padded staged[8];
  staged[thread].tag = 4;
  staged[thread].value = thread;
  __syncthreads();
  if (thread == 0) fresh[0] = staged[7];
  results[thread] = fresh[8 + thread].value + fresh[16 + thread].value + fresh[24 + thread].tag;
}

// CASE a_member_is_no_padding grid=1 block=8
__global__ void a_member_is_no_padding(Padded* fresh) {
  Padded padded;
  padded.tag = 1;
  if (MENDED) padded.value = 2;
  // EXPECT uninitialized read private padded
  // EXPECT uninitialized use
  fresh[threadIdx.x] = padded;
}

// CASE factor_that_is_never_set grid=1
__global__ void factor_that_is_never_set(const unsigned* values, float* results) {
  float factor;
#if MENDED
  factor = 2;
#endif
  // EXPECT uninitialized read private factor
  // EXPECT uninitialized use
  results[threadIdx.x] = values[threadIdx.x] * factor;
}

// Its constructor makes the compiler pass it in temporaries, as it does `__half2`.
struct Boxed {
  __device__ explicit Boxed(unsigned given) : value(given) {}
  __device__ Boxed(const Boxed& other) : value(other.value) {}

  unsigned value;
};

__device__ Boxed Doubled(Boxed boxed) { return Boxed(2 * boxed.value); }

// CASE a_temporary_is_no_padding grid=1
__global__ void a_temporary_is_no_padding(unsigned* results) {
  __shared__ unsigned tile[64];
  if (MENDED || threadIdx.x != 7) tile[threadIdx.x] = threadIdx.x;
  // EXPECT uninitialized read workgroup tile[7] by 7
  // EXPECT uninitialized use
  results[threadIdx.x] = Doubled(Boxed(tile[threadIdx.x])).value;
}
