// The HDF5 filter plugin: each chunk is one .strk stream. streak-c(3) describes its parameters.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <span>
#include <stdexcept>
#include <string>

#include <streak/streak.h>

#include "hdf5_library.hpp"

namespace streak::hdf5 {
namespace {

constexpr int filter_id = 47882;  // From the range for private use.
// The cap on a chunk whose size was not recorded: the largest that HDF5 1 has.
constexpr uint64_t most_chunk_bytes = UINT32_MAX;

// HDF5's cd_values. Those that are left out are as here.
class Parameters {
 public:
  static constexpr size_t count = 5;

  explicit Parameters(std::span<const unsigned> given) {
    std::ranges::copy(given.first(std::min(given.size(), count)), values.begin());
  }

  int64_t level() const { return values[0]; }
  int64_t width() const { return values[1]; }
  int64_t stride() const { return int64_t{values[2]} - 1; }
  int64_t frame_size() const { return values[3]; }
  unsigned chunk_size() const { return values[4]; }  // 0 if it is not known.
  void set_chunk_size(uint64_t size) { values[4] = size <= most_chunk_bytes ? static_cast<unsigned>(size) : 0; }

  std::array<unsigned, count> values{2};
};

// Borrows the one context that is kept, so that its buffers are warm. That is never freed: HDF5 writes its last chunks
// while the process exits.
class Codec {
 public:
  Codec() : context_{idle.exchange(nullptr)} {
    if (context_ == nullptr) context_ = streak_context_new();
    if (context_ == nullptr) throw std::bad_alloc{};
  }
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  ~Codec() { streak_context_free(idle.exchange(context_)); }

  void set(const Parameters& parameters) const {
    call(streak_set, STREAK_LEVEL, parameters.level());
    call(streak_set, STREAK_WIDTH, parameters.width());
    call(streak_set, STREAK_STRIDE, parameters.stride());
    call(streak_set, STREAK_FRAME_SIZE, parameters.frame_size());
  }

  template <class Function, class... Arguments>
  void call(Function function, Arguments... arguments) const {
    if (function(context_, arguments...) != 0) throw std::runtime_error{streak_error_message(context_)};
  }

 private:
  static inline std::atomic<streak_context*> idle;

  streak_context* context_;
};

// HDF5 frees it.
struct Chunk {
  struct Free {
    void operator()(void* start) const noexcept { std::free(start); }
  };

  explicit Chunk(size_t bytes) : memory{std::malloc(bytes)}, capacity{bytes} {
    if (!memory) throw std::bad_alloc{};
  }

  std::unique_ptr<void, Free> memory;
  size_t capacity;
  size_t size = 0;
};

void check_size(uint64_t size, const Parameters& parameters) {
  const uint64_t expected = parameters.chunk_size();
  if (expected == 0 ? size > 0 && size <= most_chunk_bytes : size == expected) return;
  throw std::runtime_error{"the chunk holds " + std::to_string(size) + " bytes, not " +
                           (expected == 0 ? "from 1 byte to 4 GiB" : std::to_string(expected))};
}

Chunk encode(const void* plain, size_t size, const Parameters& parameters) {
  check_size(size, parameters);  // Or it could not be read again.
  const Codec codec;
  codec.set(parameters);
  Chunk chunk{streak_max_encoded_size(size)};
  codec.call(streak_encode, plain, size, chunk.memory.get(), chunk.capacity, &chunk.size);
  return chunk;
}

Chunk decode(const void* encoded, size_t size, const Parameters& parameters) {
  const Codec codec;
  uint64_t plain_size = 0;
  codec.call(streak_decoded_size, encoded, size, &plain_size);
  check_size(plain_size, parameters);
  Chunk chunk{plain_size};
  codec.call(streak_decode, encoded, size, chunk.memory.get(), chunk.capacity, &chunk.size);
  return chunk;
}

size_t filter(unsigned flags, size_t count, const unsigned* values, size_t size, size_t* capacity, void** buffer) try {
  Chunk chunk = ((flags & flag_reverse) != 0 ? decode : encode)(*buffer, size, Parameters{{values, count}});
  std::free(*buffer);
  *buffer = chunk.memory.release();
  *capacity = chunk.capacity;
  return chunk.size;
} catch (const std::exception& error) {
  Library{__builtin_return_address(0)}.push_error(error.what());
  return 0;
}

// 0 if a filter comes before ours, since that may change it.
uint64_t find_chunk_size(const Library& library, Id properties, Id type) {
  if (library.get_filter(properties, 0, nullptr, nullptr, nullptr, 0, nullptr, nullptr) != filter_id) return 0;
  std::array<uint64_t, most_axes> shape{};
  const int count = library.get_chunk(properties, most_axes, shape.data());
  uint64_t size = count > 0 ? library.get_type_size(type) : 0;
  for (int axis = 0; axis < count; ++axis) size *= shape.at(static_cast<size_t>(axis));
  return size;
}

// As a dataset is made: refuses bad parameters, which would leave its chunks raw, and records the size of a chunk.
int set_local(Id properties, Id type, Id /*space*/) {
  const Library library{__builtin_return_address(0)};
  if (!library.has_properties()) return 0;
  unsigned flags = 0;
  std::array<unsigned, Parameters::count> given{};
  size_t count = given.size();
  if (library.get_filter_by_id(properties, filter_id, &flags, &count, given.data(), 0, nullptr, nullptr) < 0) return -1;
  Parameters parameters{std::span{given}.first(std::min(count, given.size()))};
  try {
    Codec{}.set(parameters);
  } catch (const std::exception& error) {
    library.push_error(error.what());
    return -1;
  }
  parameters.set_chunk_size(find_chunk_size(library, properties, type));
  return library.modify_filter(properties, filter_id, flags, Parameters::count, parameters.values.data());
}

constexpr FilterClass filter_class{.version = 1,
                                   .id = filter_id,
                                   .has_encoder = 1,
                                   .has_decoder = 1,
                                   .name = "streak",
                                   .set_local = set_local,
                                   .filter = filter};

}  // namespace
}  // namespace streak::hdf5

extern "C" {

int H5PLget_plugin_type() { return 0; }  // H5PL_TYPE_FILTER
const void* H5PLget_plugin_info() { return &streak::hdf5::filter_class; }
}
