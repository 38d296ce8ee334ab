// Saves and loads a GPU's memory as .strk data. Only runs cross the bus. See streak(3).
//
// This is plain C++: it needs neither nvcc nor CUDA's headers.
#pragma once

#include <streak/streak.hpp>

struct CUstream_st;  // What a cudaStream_t points to.

namespace streak {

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

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace streak
