// A vector holds one byte of each of a group's numbers, so a plane is one of its masks. Highway compiles this file once
// for each instruction set, and the compiler vectorises the loops over a group.
#include "codec/bitpacked/cpu_tile.hpp"

#include "runs/items.hpp"
#include "support/instruction_set.hpp"

// clang-format off
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "codec/bitpacked/cpu_tile.cpp"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include "codec/vectors.hpp"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace streak::codec::bitpacked::HWY_NAMESPACE {
namespace {

using namespace codec::HWY_NAMESPACE;

using ByteTag = hn::CappedTag<uint8_t, HWY_HAVE_SCALABLE ? 16 : group_runs>;
constexpr uint32_t vector_bytes = hn::MaxLanes(ByteTag{});

using GroupWords = std::array<uint32_t, group_runs>;
using GroupBytes = std::array<uint8_t, group_runs>;

template <class Tag>
HWY_INLINE uint32_t bits_of(Tag tag, hn::Mask<Tag> mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(tag, mask, reinterpret_cast<uint8_t*>(&bits));
  return static_cast<uint32_t>(bits);
}

// A bit for each of a group's numbers that needs more than so many bits.
HWY_INLINE uint32_t find_wider(const uint32_t* numbers, uint32_t bits) {
  uint32_t marks = 0;
  for (uint32_t at = 0; at < group_runs; at += vector_size)
    marks |= bits_of(IntTag{}, load(reinterpret_cast<const int32_t*>(numbers) + at) > all((1U << bits) - 1)) << at;
  return marks;
}

// The planes of the bits that are set in `kept`. All eight of a byte are made, since a branch would be mispredicted.
HWY_INLINE std::byte* put_planes(const uint32_t* numbers, uint32_t kept, std::byte* out) {
  for (uint32_t shift = 0; kept != 0; shift += 8, kept >>= 8) {
    if (kept % 256 == 0) continue;
    GroupBytes bytes;
    for (uint32_t run = 0; run < group_runs; ++run) bytes[run] = static_cast<uint8_t>(numbers[run] >> shift);
#pragma GCC unroll 8
    for (uint32_t bit = 0; bit < 8; ++bit) {
      const auto own = hn::Set(ByteTag{}, static_cast<uint8_t>(1U << bit));
      uint32_t plane = 0;
      for (uint32_t at = 0; at < group_runs; at += vector_bytes)
        plane |= bits_of(ByteTag{}, hn::TestBit(hn::LoadU(ByteTag{}, &bytes[at]), own)) << at;
      memcpy(out, &plane, sizeof plane);
      out += sizeof plane * (kept >> bit & 1);
    }
  }
  return out;
}

// The mirror of that. For a plane that is left out it loads the word before, and so never passes the payload's end.
HWY_INLINE const std::byte* take_planes(const std::byte* in, uint32_t kept, uint32_t* numbers) {
  auto* words = reinterpret_cast<int32_t*>(numbers);
  for (uint32_t at = 0; at < group_runs; at += vector_size) store(all(0), words + at);
  for (uint32_t shift = 0; kept != 0; shift += 8, kept >>= 8) {
    if (kept % 256 == 0) continue;
    GroupBytes bytes;
    const std::byte* const first = in;
    for (uint32_t at = 0; at < group_runs; at += vector_bytes) {
      auto own = hn::Zero(ByteTag{});
      in = first;
#pragma GCC unroll 8
      for (uint32_t bit = 0; bit < 8; ++bit) {
        in += sizeof(uint32_t) * (kept >> bit & 1);
        const uint64_t plane = load_word<uint32_t>(in - sizeof(uint32_t)) >> at;
        const auto is_set = hn::LoadMaskBits(ByteTag{}, reinterpret_cast<const uint8_t*>(&plane));
        own = hn::Or(own, hn::IfThenElseZero(is_set, hn::Set(ByteTag{}, static_cast<uint8_t>(1U << bit))));
      }
      hn::StoreU(hn::And(own, hn::Set(ByteTag{}, static_cast<uint8_t>(kept))), ByteTag{}, &bytes[at]);
    }
    for (uint32_t at = 0; at < group_runs; at += vector_size)
      store(hn::Or(load(words + at), shift_left(load_bytes(&bytes[at]), all(shift))), words + at);
  }
  return in;
}

HWY_INLINE uint32_t bits_in_use(const uint32_t* numbers) {
  uint32_t bits = 0;
#pragma GCC unroll 1
  for (uint32_t run = 0; run < group_runs; ++run) bits |= numbers[run];
  return bits;
}

HWY_INLINE WiderCounts count_wider(const uint32_t* numbers) {
  WiderCounts counts;
  for (uint32_t bits = 0; bits < counts.size(); bits += vector_size) {
    const Ints least = shift_left(all(1), iota(static_cast<int32_t>(bits)));
    Ints even = all(group_runs);
    Ints odd = all(0);
    // A difference's sign counts a number that is too small.
    for (uint32_t run = 0; run < group_runs; run += 2) {
      even += hn::ShiftRight<31>(all(numbers[run]) - least);
      odd += hn::ShiftRight<31>(all(numbers[run + 1]) - least);
    }
    store(even + odd, reinterpret_cast<int32_t*>(&counts[bits]));
  }
  return counts;
}

HWY_INLINE std::byte* put_lengths(const uint32_t* lengths, LengthCode code, std::byte* out) {
  std::byte* const end = out + sizeof(uint32_t) * code.words();
  out = put_planes(lengths, (1U << code.low_bits) - 1, out);
  if (code.patch_words == 0) return end;
  const uint32_t marks = find_wider(lengths, code.low_bits);
  const uint32_t patch_bits = code.patch_bits(static_cast<uint32_t>(std::popcount(marks)));
  memcpy(out, &marks, sizeof marks);
  out += sizeof marks;
  // Each store also clears what lies ahead.
  uint64_t pending = 0;
  uint32_t pending_bits = 0;
  for (uint32_t left = marks; left != 0; left &= left - 1) {
    pending |= uint64_t{lengths[std::countr_zero(left)] >> code.low_bits} << pending_bits;
    pending_bits += patch_bits;
    memcpy(out, &pending, sizeof pending);
    out += pending_bits / 8;
    pending >>= pending_bits / 8 * 8;
    pending_bits %= 8;
  }
  memcpy(out, &pending, sizeof pending);
  return end;
}

HWY_INLINE const std::byte* take_lengths(const std::byte* in, LengthCode code, uint32_t* lengths) {
  in = take_planes(in, (1U << code.low_bits) - 1, lengths);
  if (code.patch_words == 0) return in;
  const auto marks = load_word<uint32_t>(in);
  const uint32_t patch_bits = code.patch_bits(static_cast<uint32_t>(std::popcount(marks)));
  // Each patch is cut from the word that holds its last bit, and the one before.
  uint32_t end = patch_bits;
  for (uint32_t left = marks; left != 0; left &= left - 1, end += patch_bits) {
    const uint64_t pair = load_word(in + sizeof(uint32_t) * ((end - 1) / 32));
    lengths[std::countr_zero(left)] |= static_cast<uint32_t>(pair << (-end % 32) >> (64 - patch_bits)) << code.low_bits;
  }
  return in + sizeof(uint32_t) * (1 + code.patch_words);
}

HWY_INLINE GroupWords residuals_of(const TileWords& tile, uint32_t group, uint32_t column, Predictor predictor) {
  const uint32_t* values = tile.column(column) + size_t{group} * group_runs;
  const uint32_t* before = values - 1;
  const uint32_t bytes = column_bytes(tile.width, column);
  GroupWords residuals;
#pragma GCC unroll 1
  for (uint32_t run = 0; run < group_runs; ++run)
    residuals[run] = residual_of(predictor, values[run], before[run], bytes);
  return residuals;
}

using KeptPlanes = std::array<std::array<uint32_t, most_columns>, tile_groups>;

// Returns their number.
HWY_INLINE uint32_t find_kept_planes(const TileWords& tile, Predictor predictor, KeptPlanes& kept) {
  uint32_t count = 0;
  for (uint32_t column = 0; column < column_count(tile.width); ++column) {
    for (uint32_t group = 0; group < group_count(tile.runs); ++group) {
      kept[group][column] = bits_in_use(residuals_of(tile, group, column, predictor).data());
      count += static_cast<uint32_t>(std::popcount(kept[group][column]));
    }
  }
  return count;
}

// The last group is filled up with runs that need no bits. Returns the number of items.
HWY_INLINE uint32_t load_runs(const RunList& list, TileWords& tile) {
  const size_t count = list.count();
  const size_t padded = round_up(count, group_runs);
  tile.runs = static_cast<uint32_t>(count);
  tile.width = static_cast<uint32_t>(list.width);
  uint32_t items = 0;
  for (size_t run = 0; run < count; ++run) {
    items += list.lengths[run];
    tile.lengths[run] = list.lengths[run] - 1;
  }
  std::fill(tile.lengths.data() + count, tile.lengths.data() + padded, 0);
  by_width(list.width, [&](auto width) HWY_ATTR {
    const std::byte* values = list.values.data();
    for (uint32_t column = 0; column < column_count(width); ++column) {
      uint32_t* words = tile.column(column);
      for (size_t run = 0; run < count; ++run) words[run] = load_column(values + run * width, width, column);
      words[-1] = words[0];
      std::fill(words + count, words + padded, words[count - 1]);
    }
  });
  return items;
}

HWY_FLATTEN TileSize pack_tile(const RunList& list, TileWords& tile, std::byte* bytes) {
  const uint32_t items = load_runs(list, tile);
  std::array<KeptPlanes, predictor_count> kept;
  const bool differences_pay =
      find_kept_planes(tile, Predictor::difference, kept[1]) < find_kept_planes(tile, Predictor::exclusive_or, kept[0]);
  const Predictor predictor = differences_pay ? Predictor::difference : Predictor::exclusive_or;
  const uint32_t width = tile.width;
  std::byte* out = bytes + words_at(tile.runs, width);
  memset(out - sizeof(uint32_t), 0, sizeof(uint32_t));
  bytes[0] = static_cast<std::byte>(predictor);
  for (uint32_t column = 0; column < column_count(width); ++column)
    store_column(tile.column(column)[-1], bytes + 1, width, column);
  // In a loop of their own, so that no store's place waits for a choice.
  for (uint32_t group = 0; group < group_count(tile.runs); ++group) {
    const uint32_t* lengths = &tile.lengths[size_t{group} * group_runs];
    bytes[descriptor_at(group, width)] =
        choose_length_code(bit_width(bits_in_use(lengths)), count_wider(lengths)).to_byte();
  }
  for (uint32_t group = 0; group < group_count(tile.runs); ++group) {
    std::byte* descriptor = bytes + descriptor_at(group, width);
    out = put_lengths(&tile.lengths[size_t{group} * group_runs],
                      LengthCode::from_byte(std::to_integer<uint32_t>(descriptor[0])), out);
    for (uint32_t column = 0; column < column_count(width); ++column) {
      const uint32_t own = kept[static_cast<size_t>(predictor)][group][column];
      store_column(own, descriptor + 1, width, column);
      out = put_planes(residuals_of(tile, group, column, predictor).data(), own, out);
    }
  }
  return {static_cast<uint32_t>(out - bytes), items};
}

// From a column's residuals to its values.
HWY_INLINE void accumulate(uint32_t* words, uint32_t runs, Predictor predictor, uint32_t first) {
  Ints before = all(first);
  auto* numbers = reinterpret_cast<int32_t*>(words);
  for (uint32_t at = 0; at < runs; at += vector_size) {
    Ints own = load(numbers + at);
    if (predictor == Predictor::exclusive_or) {
#pragma GCC unroll 4
      for (int32_t distance = 1; distance < vector_size; distance *= 2)
        own = hn::Xor(own, shift_up(own, distance, all(0)));
      store(hn::Xor(own, before), numbers + at);
      before = hn::Xor(before, last_lane(own));
    } else {
      own = inclusive_sum(hn::Xor(shift_right(own, all(1)), all(0) - hn::And(own, all(1))));
      store(own + before, numbers + at);
      before += last_lane(own);
    }
  }
}

// Returns the number of items.
HWY_INLINE uint64_t store_runs(const TileWords& tile, const RunStorage& list) {
  const size_t count = tile.runs;
  by_width(tile.width, [&](auto width) HWY_ATTR {
    std::byte* values = list.values.data();
    for (size_t run = 0; run < count; ++run) {
      for (uint32_t column = 0; column < column_count(width); ++column)
        store_column(tile.column(column)[run], values + run * width, width, column);
    }
  });
  uint32_t* lengths = list.lengths.data();
  uint64_t items = 0;
  for (size_t run = 0; run < count; ++run) items += lengths[run] = tile.lengths[run] + 1;
  return items;
}

// Into lengths and residuals. False unless the tile is as long as its descriptors say.
HWY_INLINE bool take_groups(ByteView bytes, TileWords& tile) {
  const uint32_t width = tile.width;
  const std::byte* in = bytes.data() + words_at(tile.runs, width);
  const auto has_words = [&, end = bytes.data() + bytes.size()](auto count) {
    return std::cmp_less_equal(count, (end - in) / 4);
  };
  for (uint32_t group = 0; group < group_count(tile.runs); ++group) {
    const std::byte* descriptor = &bytes[descriptor_at(group, width)];
    const auto code = LengthCode::from_byte(std::to_integer<uint32_t>(descriptor[0]));
    if (!has_words(code.words())) return false;
    in = take_lengths(in, code, &tile.lengths[size_t{group} * group_runs]);
    for (uint32_t column = 0; column < column_count(width); ++column) {
      const uint32_t kept = load_column(descriptor + 1, width, column);
      if (!has_words(std::popcount(kept))) return false;
      in = take_planes(in, kept, tile.column(column) + size_t{group} * group_runs);
    }
  }
  return in == bytes.data() + bytes.size();
}

HWY_FLATTEN std::optional<uint64_t> unpack_tile(ByteView bytes, TileWords& tile, const RunStorage& list) {
  tile.runs = static_cast<uint32_t>(list.lengths.size());
  tile.width = static_cast<uint32_t>(list.width);
  if (std::to_integer<uint32_t>(bytes[0]) >= predictor_count || !take_groups(bytes, tile)) return std::nullopt;
  for (uint32_t column = 0; column < column_count(tile.width); ++column)
    accumulate(tile.column(column), tile.runs, static_cast<Predictor>(bytes[0]),
               load_column(&bytes[1], tile.width, column));
  return store_runs(tile, list);
}

}  // namespace
}  // namespace streak::codec::bitpacked::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace streak::codec::bitpacked {

TileSize pack_tile(const RunList& list, TileWords& tile, std::byte* out) {
  return STREAK_DISPATCH(pack_tile)(list, tile, out);
}

std::optional<uint64_t> unpack_tile(ByteView bytes, TileWords& tile, const RunStorage& list) {
  return STREAK_DISPATCH(unpack_tile)(bytes, tile, list);
}

}  // namespace streak::codec::bitpacked
#endif
