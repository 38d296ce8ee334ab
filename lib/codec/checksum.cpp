#include "codec/checksum.hpp"

#include <xxhash.h>

#include <new>

// These choose the widest vectors. They are an optional part of libxxhash, so the one that is loaded may lack them.
extern "C" {
[[gnu::weak]] decltype(XXH3_64bits_withSeed) XXH3_64bits_withSeed_dispatch;
[[gnu::weak]] decltype(XXH3_64bits_update) XXH3_64bits_update_dispatch;
}

namespace streak::codec {

uint64_t checksum(ByteView bytes, uint64_t seed) {
  const auto hash = XXH3_64bits_withSeed_dispatch != nullptr ? XXH3_64bits_withSeed_dispatch : XXH3_64bits_withSeed;
  return hash(bytes.data(), bytes.size(), seed);
}

uint64_t CheckedPieces::checksum() const {
  uint64_t sum = 0;
  for (uint32_t index = 0; index < count_; ++index) sum += weight(index) * codec::checksum((*this)[index]);
  return sum;
}

void Hasher::Free::operator()(XXH3_state_t* state) const noexcept { XXH3_freeState(state); }

uint64_t Hasher::checksum(std::initializer_list<ByteView> parts) {
  if (!state_) state_.reset(XXH3_createState());
  if (!state_) throw std::bad_alloc{};
  const auto update = XXH3_64bits_update_dispatch != nullptr ? XXH3_64bits_update_dispatch : XXH3_64bits_update;
  // These fail only for a null state.
  XXH3_64bits_reset(state_.get());
  for (const ByteView part : parts) update(state_.get(), part.data(), part.size());
  return XXH3_64bits_digest(state_.get());
}

}  // namespace streak::codec
