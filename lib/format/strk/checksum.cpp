#include "format/strk/checksum.hpp"

#include <xxhash.h>
#ifdef STREAK_XXHASH_DISPATCH
#include <xxh_x86dispatch.h>  // Redirects the same names to the widest vectors that the processor has.
#endif

#include <new>

namespace streak::strk {

uint64_t checksum(ByteView bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

void RunningChecksum::Free::operator()(XXH3_state_s* state) const noexcept { XXH3_freeState(state); }

// Resetting and updating fail only for a null state.
RunningChecksum::RunningChecksum() : state_{XXH3_createState()} {
  if (!state_) throw std::bad_alloc{};
  XXH3_64bits_reset(state_.get());
}

void RunningChecksum::add(ByteView bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }

uint64_t RunningChecksum::value() const { return XXH3_64bits_digest(state_.get()); }

uint64_t checksum_of_joined(std::initializer_list<ByteView> parts) {
  RunningChecksum sum;
  for (const ByteView part : parts) sum.add(part);
  return sum.value();
}

uint64_t checksum(const Runs& runs) {
  return checksum_of_joined({runs.head, runs.tail, runs.list.values, std::as_bytes(runs.list.lengths)});
}

}  // namespace streak::strk
