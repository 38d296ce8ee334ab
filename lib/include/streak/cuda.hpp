// Saves and loads a GPU's memory as .strk data. Only packed bytes, or runs, cross the bus. See streak(3).
//
// This is plain C++: it needs neither nvcc nor CUDA's headers.
#pragma once

#include <optional>
#include <utility>

#include <streak/attributes.hpp>
#include <streak/dtype.hpp>
#include <streak/streak.hpp>

struct CUstream_st;  // What a cudaStream_t points to.

namespace streak {

class Array;

namespace array {
struct RunsOnDevice;
}  // namespace array

namespace pipeline {
class DevicePipelines;
}  // namespace pipeline

// One buffer of a batch. Its plain bytes are in device memory, and its encoded ones in host memory.
struct BatchItem {
  const void* input = nullptr;
  std::size_t input_size = 0;
  void* output = nullptr;
  std::size_t capacity = 0;

  // The result: the output's size, or the error that a call for this buffer alone would throw.
  std::size_t size = 0;
  std::optional<Error> error = std::nullopt;
};

// Keeps threads, pinned memory and scratch from call to call. Calls from several threads take turns.
//
// A call works on the calling thread's current device, whatever `Options::device` and `Options::gpu` say, and `plain`
// must be that device's memory or managed memory, at any alignment. It begins once `stream` has done its work so far,
// and has ended on the device too when it returns or throws.
class CudaContext {
 public:
  // Starts CUDA, or throws the reason why it cannot.
  CudaContext();
  CudaContext(CudaContext&& other) noexcept;
  CudaContext& operator=(CudaContext&& other) noexcept;
  ~CudaContext();

  // As the functions of the same names, and with the same bytes.
  std::vector<std::byte> encode(const void* plain, std::size_t size, const Options& options = {},
                                CUstream_st* stream = {});
  std::size_t encode_into(const void* plain, std::size_t size, std::span<std::byte> encoded,
                          const Options& options = {}, CUstream_st* stream = {});
  void encode_file(const void* plain, std::size_t size, const std::filesystem::path& encoded,
                   const Options& options = {}, CUstream_st* stream = {});

  // All of the plain bytes, with the reader's options. Returns their number, and throws if that is over `capacity`.
  std::size_t decode_into(const Reader& encoded, void* plain, std::size_t capacity, CUstream_st* stream = {});
  // A range of them, as Reader::read.
  std::size_t read(const Reader& encoded, std::uint64_t offset, void* plain, std::size_t size,
                   CUstream_st* stream = {});

  // As encode_into and decode_into for each item, in one pass. They throw only for what is no one item's fault.
  void encode_batch(std::span<BatchItem> items, const Options& options = {}, CUstream_st* stream = {});
  void decode_batch(std::span<BatchItem> items, const Options& options = {}, CUstream_st* stream = {});

 private:
  friend pipeline::DevicePipelines;
  std::unique_ptr<pipeline::DevicePipelines> pipelines_;
};

// Decodes .strk data that lies in device memory, in a stream's order, any number of times.
//
// It belongs to the device that is current when it is made. Its decodes share memory, so they must not overlap.
class CudaDecoder {
 public:
  // The set-up: it waits for `stream`, reads the data, and allocates. The data must outlive the decoder, unchanged.
  CudaDecoder(const void* encoded, std::size_t size, CUstream_st* stream = {});
  CudaDecoder(CudaDecoder&& other) noexcept;
  CudaDecoder& operator=(CudaDecoder&& other) noexcept;
  ~CudaDecoder();

  // Of the plain bytes.
  std::uint64_t size() const;
  // Only launches kernels, so a graph can capture it. Of a damaged frame nothing is written.
  void decode_into(void* plain, std::size_t capacity, CUstream_st* stream = {});
  // Waits for `stream`, and throws if the last decode met a damaged frame.
  void check(CUstream_st* stream = {}) const;

 private:
  struct State;

  std::shared_ptr<State> state_;  // With the graphs that have captured it.
};

// An array's items, contiguous in device memory.
struct DeviceItems {
  const void* data;
  Dtype dtype;
  std::vector<std::uint64_t> shape;
  Order order = Order::c;
};

// An array whose runs lie in the memory of the device that was current when it was made, and must be for `read` and
// `crops`. Copies share them, and any number of threads and streams may use it at once.
class CudaArray {
 public:
  // Unpacks all of it, and waits until the runs are on the device.
  explicit CudaArray(const Array& array);
  // Finds the runs once `stream` has done its work so far, and waits: the items are free on return. They are aligned to
  // their size, of up to 16 bytes. The options are for `array`.
  explicit CudaArray(const DeviceItems& items, const Options& options = {}, CUstream_st* stream = {});
  CudaArray(const CudaArray&) = default;
  CudaArray& operator=(const CudaArray&) = default;

  Dtype dtype() const;
  const std::vector<std::uint64_t>& shape() const;
  Order order() const;

  Attributes attributes() const;
  std::optional<Affine> affine() const;
  std::vector<double> spacing() const;

  // As an Array's, from the runs on the device. Each waits for its own kernels.
  const std::vector<Scalar>& labels() const;
  const std::vector<std::uint64_t>& counts() const;
  const std::vector<double>& centroids() const;
  const std::vector<std::uint64_t>& bounding_boxes() const;
  std::vector<std::uint64_t> locate(Scalar label, std::uint64_t k) const;
  CudaArray remap(const std::vector<std::pair<Scalar, Scalar>>& old_and_new) const;
  CudaArray mask(Scalar label) const;

  // The same array on the host, to save it. If it was made from items, the first call packs it on the device, with the
  // context if one is given.
  const Array& array(CudaContext* context = nullptr) const;
  // The same values, in the byte order that kernels read.
  CudaArray little_endian() const;

  // As the array's, into `size` bytes of device memory that are aligned for the items. Each launches one kernel on
  // `stream`, and does not wait. The other arguments are host memory, which is free on return.
  void read(const std::vector<Slice>& box, void* out, std::size_t size, Order order = Order::c,
            CUstream_st* stream = {}) const;
  void crops(std::span<const std::int64_t> corners, const std::vector<std::uint64_t>& shape, void* out,
             std::size_t size, Scalar fill = {}, CUstream_st* stream = {}) const;

 private:
  friend array::RunsOnDevice;
  struct State;

  explicit CudaArray(std::shared_ptr<State> state) : state_{std::move(state)} {}

  std::shared_ptr<State> state_;
};

// Whole arrays in one pass, as a CudaContext's own calls. An error among several starts with the array's number.
// Each vector gets what Array::encoded would give, and keeps its capacity.
void encode_arrays(CudaContext& context, std::span<const DeviceItems> arrays, std::span<std::vector<std::byte>> encoded,
                   const Options& options = {}, CUstream_st* stream = {});
// Each array's items go to its place in device memory, in the order in which they are stored.
void decode_arrays(CudaContext& context, std::span<const Array> arrays, std::span<void* const> out,
                   const Options& options = {}, CUstream_st* stream = {});

}  // namespace streak
