// One-line forms of <streak/device.cuh> over thrust::device_vector. See streak(3).
//
// They allocate, work on the default stream and wait for the result. A CUDA error throws thrust::system_error.
#pragma once

#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/discard_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/system/cuda/error.h>
#include <thrust/system_error.h>

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <stdexcept>

#include <streak/device.cuh>

namespace streak {

template <class T, class Count>
struct EncodedRuns {
  thrust::device_vector<T> values;
  thrust::device_vector<Count> counts;
};

// Each of some values, a number of times in a row. It stores nothing, and is valid as long as their iterators are.
template <class ValueIt>
class ReplicatedView {
 public:
  struct RunOf {
    int64_t times;
    __host__ __device__ int64_t operator()(int64_t position) const { return position / times; }
  };

  ReplicatedView(ValueIt values, int64_t runs, int64_t times) : values_{values}, runs_{runs}, times_{times} {}

  auto begin() const {
    const thrust::counting_iterator<int64_t> positions{0};
    return thrust::make_permutation_iterator(values_, thrust::make_transform_iterator(positions, RunOf{times_}));
  }
  auto end() const { return begin() + runs_ * times_; }
  size_t size() const { return runs_ * times_; }
  bool empty() const { return size() == 0; }
  auto operator[](size_t position) const { return begin()[position]; }

 private:
  ValueIt values_;
  int64_t runs_;
  int64_t times_;
};

namespace device::detail {

// Makes both calls of a primitive, given as call(temp, temp_bytes, total), and waits for its total.
template <class Call>
int64_t call_and_wait(Call call) {
  const auto check = [](cudaError_t status) {
    if (status != cudaSuccess) throw thrust::system_error{status, thrust::cuda_category(), "streak"};
  };
  size_t temp_bytes = 0;
  check(call(nullptr, temp_bytes, nullptr));
  thrust::device_vector<uint8_t> temp(temp_bytes);
  thrust::device_vector<int64_t> total(1);
  check(call(thrust::raw_pointer_cast(temp.data()), temp_bytes, thrust::raw_pointer_cast(total.data())));
  return total[0];
}

}  // namespace device::detail

// values[i], counts[i] times each. Throws std::invalid_argument if the sizes differ or the counts have no valid sum.
template <class T, class ValueAllocator, class Count, class CountAllocator>
thrust::device_vector<T> replicate(const thrust::device_vector<T, ValueAllocator>& values,
                                   const thrust::device_vector<Count, CountAllocator>& counts) {
  if (values.size() != counts.size()) throw std::invalid_argument{"streak::replicate: needs one count for each value"};
  thrust::device_vector<T> items;
  const auto decode = [&](void* temp, size_t& temp_bytes, int64_t* total) {
    return device::decode(temp, temp_bytes, values.data(), counts.data(), std::ssize(counts), items.data(),
                          std::ssize(items), total);
  };
  const int64_t total = device::detail::call_and_wait(decode);
  if (total < 0) throw std::invalid_argument{"streak::replicate: a count is negative, or their sum passes 2^63"};
  items.resize(total);
  device::detail::call_and_wait(decode);
  return items;
}

// Each value `times` times, lazily. Throws std::invalid_argument if `times` is negative or the size passes 2^63.
template <class T, class Allocator>
auto replicate(const thrust::device_vector<T, Allocator>& values, int64_t times) {
  const int64_t runs = std::ssize(values);
  if (times < 0 || (runs > 0 && times > std::numeric_limits<int64_t>::max() / runs)) {
    throw std::invalid_argument{"streak::replicate: the count is negative, or the size passes 2^63"};
  }
  return ReplicatedView{values.begin(), runs, times};
}

// The view would outlive the values.
template <class T, class Allocator>
void replicate(const thrust::device_vector<T, Allocator>&& values, int64_t times) = delete;

// The number of runs of items with the same bits.
template <class T, class Allocator>
int64_t count_runs(const thrust::device_vector<T, Allocator>& items) {
  return device::detail::call_and_wait([&](void* temp, size_t& temp_bytes, int64_t* runs) {
    const thrust::discard_iterator<> nowhere;
    return device::encode(temp, temp_bytes, items.data(), std::ssize(items), nowhere, nowhere, 0, runs);
  });
}

// The inverse of replicate. Throws std::overflow_error if a length does not fit a Count.
template <class Count = int64_t, class T, class Allocator>
EncodedRuns<T, Count> run_length_encode(const thrust::device_vector<T, Allocator>& items) {
  EncodedRuns<T, Count> result;
  const auto encode = [&](void* temp, size_t& temp_bytes, int64_t* runs) {
    return device::encode(temp, temp_bytes, items.data(), std::ssize(items), result.values.data(), result.counts.data(),
                          std::ssize(result.counts), runs);
  };
  const int64_t runs = device::detail::call_and_wait(encode);
  if (runs < 0) throw std::overflow_error{"streak::run_length_encode: a run is too long for the count type"};
  result.values.resize(runs);
  result.counts.resize(runs);
  device::detail::call_and_wait(encode);
  return result;
}

}  // namespace streak
