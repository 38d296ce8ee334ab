#include <mutex>

#include <streak/cuda.hpp>

#include "api/output_file.hpp"
#include "api/reader.hpp"
#include "io/memory.hpp"
#include "pipeline/resident_codec.hpp"

namespace streak {

// Both calls return the output's size.
class CudaContext::State {
 public:
  size_t encode(const void* plain, size_t size, io::Sink& sink, const Options& options, CUstream_st* stream) {
    const std::scoped_lock lock{mutex_};
    return codec_.encode({static_cast<const std::byte*>(plain), size}, sink, options, stream).encoded_size;
  }

  size_t decode(const Reader& encoded, io::Range range, void* plain, size_t size, CUstream_st* stream) {
    const std::scoped_lock lock{mutex_};
    io::SourceView source = encoded.input_->view();
    return codec_.decode(source, range, {static_cast<std::byte*>(plain), size}, encoded.input_->options(), stream)
        .plain_size;
  }

 private:
  std::mutex mutex_;
  pipeline::ResidentCodec codec_;
};

CudaContext::CudaContext() : state_{std::make_unique<State>()} {}
CudaContext::CudaContext(CudaContext&&) noexcept = default;
CudaContext& CudaContext::operator=(CudaContext&&) noexcept = default;
CudaContext::~CudaContext() = default;

std::vector<std::byte> CudaContext::encode(const void* plain, size_t size, const Options& options,
                                           CUstream_st* stream) {
  std::vector<std::byte> encoded;
  io::VectorSink sink{encoded};
  state_->encode(plain, size, sink, options, stream);
  return encoded;
}

size_t CudaContext::encode_into(const void* plain, size_t size, std::span<std::byte> encoded, const Options& options,
                                CUstream_st* stream) {
  io::SpanSink sink{encoded};
  return state_->encode(plain, size, sink, options, stream);
}

void CudaContext::encode_file(const void* plain, size_t size, const std::filesystem::path& encoded,
                              const Options& options, CUstream_st* stream) {
  api::write_file(encoded, nullptr, [&](io::Sink& sink) { state_->encode(plain, size, sink, options, stream); });
}

size_t CudaContext::decode_into(const Reader& encoded, void* plain, size_t capacity, CUstream_st* stream) {
  return state_->decode(encoded, {}, plain, capacity, stream);
}

size_t CudaContext::read(const Reader& encoded, uint64_t offset, void* plain, size_t size, CUstream_st* stream) {
  return state_->decode(encoded, {.start = offset, .length = size}, plain, size, stream);
}

}  // namespace streak
