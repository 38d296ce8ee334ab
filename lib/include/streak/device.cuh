// Run-length decode and encode on the GPU, each in one pass, at any spread of run lengths. See streak(3).
//
// As in CUB, a first call with `temp == nullptr` only sets `temp_bytes`. The scratch may be dirty or unaligned, and
// what serves one size serves every smaller one. Inputs and outputs are random-access iterators that work on the
// current device; no output may overlap anything else. Work is queued on `stream`: nothing allocates or synchronises.
//
// A negative size, or too little scratch, gives cudaErrorInvalidValue. Faults in the data are found on the device: the
// total is then -1, and the output is unspecified but within its bounds.
#pragma once

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>

#include <cstddef>
#include <cstdint>

#include <streak/device/call_writer.cuh>
#include <streak/device/encode.cuh>
#include <streak/device/expand.cuh>
#include <streak/device/value_writer.cuh>

namespace streak::device {

// Calls op(run, rank, position), all int64_t, once for each output position below `capacity`, in no order.
// *total gets the sum of the counts, or -1 if one is negative or the sum does not fit an int64_t.
//
//   counts 2 0 1  ->  op(0, 0, 0), op(0, 1, 1), op(2, 0, 2); total 3
template <class CountIt, class Op, class TotalIt>
cudaError_t expand(void* temp, size_t& temp_bytes, CountIt counts, int64_t runs, Op op, int64_t capacity, TotalIt total,
                   cudaStream_t stream = {}) {
  using namespace detail;
  return launch_expand(temp, temp_bytes, ExpandJob{unwrap(counts), runs, capacity, total}, CallWriter{op}, stream);
}

// Writes values[i], counts[i] times each, but only the first `capacity` items. *total is as for expand: the uncut size.
//
//   values a b c, counts 2 0 3, capacity 4  ->  out a a c c; total 5
template <class ValueIt, class CountIt, class OutIt, class TotalIt>
cudaError_t decode(void* temp, size_t& temp_bytes, ValueIt values, CountIt counts, int64_t runs, OutIt out,
                   int64_t capacity, TotalIt total, cudaStream_t stream = {}) {
  using namespace detail;
  if constexpr (Packable<ValueIt, decltype(unwrap(out))>) {
    const ValueWriter writer{unwrap(values), runs, unwrap(out)};
    return launch_expand(temp, temp_bytes, ExpandJob{unwrap(counts), runs, capacity, total}, writer, stream);
  } else {
    return device::expand(temp, temp_bytes, counts, runs, CopyValue{unwrap(values), unwrap(out)}, capacity, total,
                          stream);
  }
}

// Groups neighbours for which same(left, right) holds. Writes each group's first item and its length, but only for the
// first `capacity` groups. *runs gets the number of all groups, or -1 if a length does not fit the type of the counts.
//
//   in 1 2 3 7 8, same(a, b) = a + 1 == b  ->  values 1 7, counts 3 2; runs 2
template <class InIt, class Same, class ValueIt, class CountIt, class TotalIt>
cudaError_t chunk_by(void* temp, size_t& temp_bytes, InIt in, int64_t items, Same same, ValueIt values, CountIt counts,
                     int64_t capacity, TotalIt runs, cudaStream_t stream = {}) {
  using namespace detail;
  if (capacity < 0) return cudaErrorInvalidValue;
  if constexpr (sizeof(ValueOf<InIt>) <= max_staged_item_bytes) {
    const RunOutput output{unwrap(values), unwrap(counts), capacity, runs, items};
    return launch_encode(temp, temp_bytes, unwrap(in), items, same, output, stream);
  } else {
    const ItemAt item_at{unwrap(in)};
    return device::chunk_by(temp, temp_bytes, thrust::counting_iterator<int64_t>{0}, items, SameAt{item_at, same},
                            thrust::make_transform_output_iterator(values, item_at), counts, capacity, runs, stream);
  }
}

// chunk_by for items with the same bits, so that decode restores every one exactly. They need no operator==.
//
//   in a a b c c c, capacity 2  ->  values a b, counts 2 1; runs 3
template <class InIt, class ValueIt, class CountIt, class TotalIt>
cudaError_t encode(void* temp, size_t& temp_bytes, InIt in, int64_t items, ValueIt values, CountIt counts,
                   int64_t capacity, TotalIt runs, cudaStream_t stream = {}) {
  return device::chunk_by(temp, temp_bytes, in, items, detail::SameBits{}, values, counts, capacity, runs, stream);
}

}  // namespace streak::device
