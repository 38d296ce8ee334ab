// Expands boxes of an array from the frames in the cache.
#pragma once

#include <map>

#include "array/stored_array.hpp"
#include "array/strided_copy.hpp"

namespace streak::array {

class BoxReader {
 public:
  // The array must outlive it. A helper works for another thread, so it neither polls nor starts threads of its own.
  explicit BoxReader(const StoredArray& array, bool is_helper = false);

  // The box has a slice for each axis, and `out_strides` are in items.
  void read(const std::vector<Slice>& box, std::byte* out, const std::vector<int64_t>& out_strides);
  // For boxes that come in the order of their first items. From now on it holds the frames that it uses, whatever the
  // cache does, except those that end before this offset.
  void hold_frames_from(uint64_t offset);

 private:
  struct Copy;

  void read_scaled(const std::vector<Slice>& box, std::byte* out, const std::vector<int64_t>& out_strides);
  void read_items(const std::vector<Slice>& box, std::byte* out, const std::vector<int64_t>& out_strides);
  void read(const Copy& copy);
  void read_through_tile(const Copy& copy);
  void read_packed(uint64_t from, size_t row_size, std::span<const CopyAxis> axes, std::span<std::byte> out);
  void read_short_gathers(uint64_t from, size_t row_size, CopyAxis inner, CopyAxis outer, std::byte* out);
  void read_rows(Rows rows, std::span<std::byte> out);
  void read_in_frame(const Rows& rows, std::span<std::byte> out);
  void read_across_frames(uint64_t offset, std::span<std::byte> out);
  void use_frame_at(uint64_t offset);
  size_t count_within_frame(const Rows& rows);

  const StoredArray* array_;
  bool is_helper_;
  std::vector<size_t> axes_;
  std::vector<int64_t> strides_;
  std::shared_ptr<const IndexedFrame> frame_;  // The last that was used.
  bool holds_frames_ = false;
  std::map<uint64_t, std::shared_ptr<const IndexedFrame>> held_;  // By their ends.
  Buffer tile_;
  Buffer gathered_;
  Buffer spans_;
  Buffer values_;
};

}  // namespace streak::array
