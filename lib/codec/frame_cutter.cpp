#include "codec/frame_cutter.hpp"

#include "spec/array_spec.hpp"

namespace streak::codec {
namespace {

Hint hint_from(const ArraySpec& header) {
  std::vector<uint64_t> lengths;
  for (const size_t axis : header.axes_by_speed()) {
    if (header.shape[axis] > 1) lengths.push_back(header.shape[axis]);
  }
  Hint hint{.width = std::min(header.dtype.size(), max_width)};
  // A pixel's channels change together, and make one item.
  constexpr uint64_t most_channels = 4;
  if (lengths.size() > 1 && lengths[0] <= most_channels && lengths[0] * header.dtype.size() <= max_width) {
    hint.width *= lengths[0];
    lengths.erase(lengths.begin());
  } else if (lengths.size() > 1 && lengths[0] <= max_width) {
    return {};  // These may be channels or a short row, and only the items show which.
  }
  // Without rows in the shape, they are looked for: it may be a picture that was flattened.
  const uint64_t stride = lengths.size() > 1 ? lengths[0] * divide_up(header.dtype.size(), max_width) : 0;
  if (stride > 0 && stride <= max_stride) hint.stride = stride;
  return hint;
}

}  // namespace

FrameCutter::FrameCutter(size_t frame_size, ByteView start) : frame_size_{frame_size} {
  if (const auto header = try_parse_header(start.first(std::min(start.size(), start_bytes)))) {
    header_size_ = header->header_size;
    hint_ = hint_from(*header);
  }
}

}  // namespace streak::codec
