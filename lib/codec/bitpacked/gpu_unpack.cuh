// A block of a GPU unpacks a tile. It refuses just what cpu.cpp refuses, but cannot say why.
#pragma once

#include "codec/bitpacked/gpu_planes.cuh"

namespace streak::codec::bitpacked {

// All threads call each member, in this order, and stop once it is not whole.
class TileReader {
 public:
  // The payload holds its table, and has a margin.
  __device__ TileReader(const FrameHeader& header, const std::byte* payload, uint32_t index) {
    const PayloadLayout layout{header.layout, header.size, header.runs};
    const TileStart start = layout.start_of(index, header, payload);
    const TileStart end = layout.start_of(index + 1, header, payload);
    if (!layout.has_room(index, start, end, header.payload_size)) return;
    runs_ = layout.runs_in(index);
    width_ = layout.width;
    items_ = {start.item, end.item};
    tile_ = {payload + start.byte, end.byte - start.byte};
    prefetch(tile_.bytes, min_of(tile_.size, static_cast<uint32_t>(payload_bound(tile_runs, max_width))),
             ThreadBlock::rank(), ThreadBlock::size);
    uint32_t words = length_code().words();
    for (uint32_t column = 0; column < column_count(width_); ++column) words += __popc(kept_planes(column));
    const auto sums = scan_groups(words);
    const uint32_t words_start = words_at(runs_, width_);
    is_intact_ = words_start + sizeof(uint32_t) * sums.total == tile_.size && field(0, 1) < predictor_count;
    next_ = tile_.bytes + words_start + sizeof(uint32_t) * sums.before;
  }

  __device__ bool is_intact() const { return is_intact_; }
  __device__ uint32_t runs() const { return runs_; }
  __device__ uint32_t first_item() const { return items_.first; }

  // In items from the frame's first.
  __device__ Numbers read_ends() {
    Numbers ends = read_lengths();
    unrolled<runs_per_thread>([&](uint32_t at) {
      const bool is_inside = ThreadBlock::rank() * runs_per_thread + at < runs_;
      ends[at] = (at > 0 ? ends[at - 1] : 0) + (is_inside ? ends[at] + 1 : 0);
    });
    const auto sums = ThreadBlock::scan(uint64_t{ends.back()});
    is_intact_ = items_.first + sums.total == items_.last;
    unrolled<runs_per_thread>([&](uint32_t at) { ends[at] += items_.first + static_cast<uint32_t>(sums.before); });
    return ends;
  }

  // For each column in turn.
  __device__ Numbers read_column(uint32_t column) {
    const auto predictor = static_cast<Predictor>(field(0, 1));
    const uint32_t bytes = column_bytes(width_, column);
    Numbers values = take_planes(next_, kept_planes(column));
    unrolled<runs_per_thread>(
        [&](uint32_t at) { values[at] = value_from(predictor, values[at], at > 0 ? values[at - 1] : 0); });
    const auto combine = [predictor](uint32_t earlier, uint32_t later) {
      return predictor == Predictor::exclusive_or ? earlier ^ later : earlier + later;
    };
    const uint32_t before = ThreadBlock::scan(values.back(), field(1 + 4 * column, bytes), combine);
    unrolled<runs_per_thread>([&](uint32_t at) { values[at] = combine(before, values[at]) & mask_of(bytes); });
    return values;
  }

 private:
  static constexpr uint32_t mask_of(uint32_t bytes) { return UINT32_MAX >> (32 - 8 * bytes); }

  __device__ uint32_t field(uint32_t at, uint32_t bytes) const { return tile_.from(8 * at).word() & mask_of(bytes); }
  __device__ uint32_t descriptor_field(uint32_t at, uint32_t bytes) const {
    return own_group() < group_count(runs_) ? field(descriptor_at(own_group(), width_) + at, bytes) : 0;
  }
  __device__ LengthCode length_code() const { return LengthCode::from_byte(descriptor_field(0, 1)); }
  __device__ uint32_t kept_planes(uint32_t column) const {
    return descriptor_field(1 + 4 * column, column_bytes(width_, column));
  }

  // Less one.
  __device__ Numbers read_lengths() {
    const LengthCode code = length_code();
    Numbers lengths = take_planes(next_, (1U << code.low_bits) - 1);
    if (code.patch_words == 0) return lengths;
    const BitSource patches{next_, 4 * (1 + code.patch_words)};
    next_ += patches.size;
    const uint32_t marks = patches.word();
    const uint32_t patch_bits = code.patch_bits(__popc(marks));
    BitSource own = patches.from(first_patch_at(marks, patch_bits));
    unrolled<runs_per_thread>([&, own_marks = marks >> rank_in_group() * runs_per_thread](uint32_t at) {
      if ((own_marks >> at & 1) != 0) lengths[at] |= own.take(patch_bits) << code.low_bits;
    });
    return lengths;
  }

  bool is_intact_ = false;
  uint32_t runs_ = 0;
  uint32_t width_ = 0;
  IndexRange items_{};
  BitSource tile_{};
  const std::byte* next_ = nullptr;  // Of the group's words.
};

}  // namespace streak::codec::bitpacked
