#include <streak/cuda.hpp>

#include "container/scanner.hpp"
#include "engine/planned_decode.hpp"
#include "io/sink.hpp"

namespace streak {

struct CudaDecoder::State {
  int device = cudart::current_device();
  uint64_t size = 0;
  ProcessLocal<engine::PlannedDecode> planned;
};

CudaDecoder::CudaDecoder(const void* encoded, size_t size, CUstream_st* stream) : state_{std::make_shared<State>()} {
  const ByteView on_device{static_cast<const std::byte*>(encoded), size};
  cudart::DeviceMemoryChecker{state_->device}.check(on_device);
  Buffer buffer;
  const auto on_host = buffer.reserve_whole(size);
  cudart::copy_and_wait(on_host.data(), encoded, size, stream);

  cudart::release_for_ended_graphs();

  io::MemorySource source{on_host};
  container::Scanner scanner{source};
  std::vector<engine::DeviceFrame> frames;
  for (Buffer unused; auto frame = scanner.next(unused);) {
    const size_t at = frame->position + codec::header_bytes;
    const std::byte* payload_on_device = frame->header.xor_key == 0 ? on_device.data() + at : nullptr;
    const auto payload = on_host.subspan(at, frame->header.payload_size);
    frame->payload = payload;
    container::remove_xor_key(*frame, payload);
    frames.push_back({*frame, payload_on_device});
  }
  state_->size = scanner.plain_size();
  state_->planned.reset(engine::plan_decode(state_->device, frames));
}

CudaDecoder::CudaDecoder(CudaDecoder&&) noexcept = default;
CudaDecoder& CudaDecoder::operator=(CudaDecoder&&) noexcept = default;
CudaDecoder::~CudaDecoder() = default;

uint64_t CudaDecoder::size() const { return state_->size; }

void CudaDecoder::decode_into(void* plain, size_t capacity, CUstream_st* stream) {
  const engine::PlannedDecode& planned = cudart::unless_forked(state_->planned);
  io::check_fit(0, size(), capacity);
  cudart::check_device_and_output(state_->device, {static_cast<const std::byte*>(plain), size()}, stream);
  cudart::keep_for_graph(state_, stream);
  planned.launch(static_cast<std::byte*>(plain), stream);
}

void CudaDecoder::check(CUstream_st* stream) const {
  const engine::PlannedDecode& planned = cudart::unless_forked(state_->planned);
  cudart::check_device_and_output(state_->device, {}, stream);
  cudart::refuse_capture(stream);
  planned.check(stream);
}

}  // namespace streak
