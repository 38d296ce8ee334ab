#include "format/strk/checksum.hpp"

#include <xxhash.h>
#ifdef STREAK_XXHASH_DISPATCH
#include <xxh_x86dispatch.h>  // Redirects the same names to the widest vectors that the processor has.
#endif

#include <memory>
#include <new>

namespace streak::strk {

uint64_t checksum(ByteView bytes, uint64_t seed) { return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed); }

uint64_t checksum_of_joined(std::initializer_list<ByteView> parts) {
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state{XXH3_createState(), XXH3_freeState};
  if (!state) throw std::bad_alloc{};
  // These fail only for a null state.
  XXH3_64bits_reset(state.get());
  for (const ByteView part : parts) XXH3_64bits_update(state.get(), part.data(), part.size());
  return XXH3_64bits_digest(state.get());
}

uint64_t checksum(const Runs& runs) {
  return checksum_of_joined({runs.head, runs.tail, runs.list.values, std::as_bytes(runs.list.lengths)});
}

}  // namespace streak::strk
