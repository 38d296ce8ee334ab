#include "formats/picture/picture.hpp"

#include <bit>

namespace streak::formats {

namespace {

// A run of fewer bytes is held as literals, so that it and the packet after it take no more than its pixels.
constexpr size_t least_run_bytes = 12;
constexpr size_t most_pixels_at_once = FrameBuilder::most_bytes_at_once / sizeof(Pixel);

// Some writers look for no runs. The start of each packet is a sample of whether there are any.
bool starts_with_run(ByteView pixels, size_t pixel_bytes) {
  const size_t size = 4 * pixel_bytes;
  return pixels.size() >= size && std::memcmp(pixels.data(), pixels.data() + pixel_bytes, size - pixel_bytes) == 0;
}

}  // namespace

Picture::Picture(const Geometry& geometry, std::vector<Pixel> palette)
    : geometry_{geometry},
      palette_{std::move(palette)},
      pixel_bytes_{palette_.empty() ? geometry.channels : 1},
      left_{geometry.rows * geometry.columns},
      left_in_row_{geometry.columns} {
  if (left_ == 0 || std::max(geometry.rows, geometry.columns) > max_length) {
    fail(ErrorCode::limit_exceeded, "a picture of {}x{} has a length that is not from 1 to {}", geometry.rows,
         geometry.columns, max_length);
  }
  width = geometry.channels;
  arrays.emplace_back(ArraySpec{.shape = {geometry.rows, geometry.columns}, .kind = ArrayKind::pictures})
      .add_channels(width);
}

void Picture::add_run(const std::byte* pixel, uint64_t count) {
  for (count = std::min(count, left_); count > 0;) {
    const uint64_t length = std::min(count, left_in_row_);
    const bool is_short = length * pixel_bytes_ < least_run_bytes && open_literals_ != nullptr;
    std::byte* to = open_packet(is_short || length == 1 ? Kind::literals : Kind::run, length);
    for (uint64_t copy = 0; copy < (is_short ? length : 1); ++copy) to = std::copy_n(pixel, pixel_bytes_, to);
    advance(length);
    count -= length;
  }
}

void Picture::add_literals(ByteView pixels) {
  while (!pixels.empty() && left_ > 0) {
    const uint64_t length = std::min<uint64_t>(pixels.size() / pixel_bytes_, left_in_row_);
    const ByteView literals = pixels.first(length * pixel_bytes_);
    std::ranges::copy(literals, open_packet(Kind::literals, length));
    if (starts_with_run(literals, pixel_bytes_)) flat_bytes_ += literals.size();
    advance(length);
    pixels = pixels.subspan(literals.size());
  }
}

void Picture::add_alternating(std::array<std::byte, 2> indices, uint64_t count) {
  if (indices[0] == indices[1] || count < 2) {
    add_run(indices.data(), count);
    return;
  }
  std::ranges::copy(indices, open_packet(Kind::alternating, count));
  advance(count);
}

// Returns the place for its pixels.
std::byte* Picture::open_packet(Kind kind, uint64_t count) {
  const size_t largest_row = geometry_.columns * (sizeof(Packet) + pixel_bytes_);
  if (row_size_ == 0 && room_.size() < largest_row) {
    Block& block = blocks_.emplace_back();
    // A buffer of the larger size is mapped, so its memory goes back to the system when it is freed.
    room_ = block.room = block.buffer.reserve(std::max(blocks_.size() == 1 ? 1 * MiB : 2 * MiB, 8 * largest_row));
  }
  Packet packet{0, static_cast<uint32_t>(kind) & 3};
  std::byte* at = kind == Kind::literals ? open_literals_ : nullptr;
  if (at != nullptr) {
    std::memcpy(&packet, at, sizeof packet);
    row_size_ -= size_of(packet);
  } else {
    at = &room_[row_size_];
  }
  std::byte* pixels = at + sizeof packet + packet.count * pixel_bytes_;
  packet.count = (packet.count + count) & 0x3FFF'FFFF;
  std::memcpy(at, &packet, sizeof packet);
  row_size_ += size_of(packet);
  open_literals_ = kind == Kind::literals ? at : nullptr;
  return pixels;
}

void Picture::advance(uint64_t count) {
  left_ -= count;
  left_in_row_ -= count;
  if (left_in_row_ > 0) return;
  rows_.emplace_back(room_.first(row_size_));
  held_bytes_ += row_size_;
  room_ = room_.subspan(std::exchange(row_size_, 0));
  left_in_row_ = geometry_.columns;
  open_literals_ = nullptr;
}

size_t Picture::size_of(Packet packet) const {
  const auto kind = static_cast<Kind>(packet.kind);
  if (kind == Kind::literals) return sizeof packet + packet.count * pixel_bytes_;
  return sizeof packet + (kind == Kind::run ? pixel_bytes_ : 2);
}

const std::byte* Picture::colour_of(const std::byte* pixel) const {
  return palette_.empty() ? pixel : palette_[std::to_integer<size_t>(*pixel)].data();
}

bool Picture::add_more(FrameBuilder& out) {
  if (rows_given_ == geometry_.rows) return false;
  const ByteView row = rows_[geometry_.bottom_up ? geometry_.rows - 1 - rows_given_ : rows_given_];
  std::vector<const std::byte*> reversed;
  Packet packet{};
  for (size_t at = 0; at < row.size(); at += size_of(packet)) {
    std::memcpy(&packet, &row[at], sizeof packet);
    if (geometry_.right_to_left) {
      reversed.push_back(&row[at]);
    } else {
      put_packet(&row[at], out);
    }
  }
  for (; !reversed.empty(); reversed.pop_back()) put_packet(reversed.back(), out);
  ++rows_given_;
  release_blocks_before(row);
  return true;
}

uint64_t Picture::unpacked_bytes() const { return geometry_.rows * geometry_.columns * pixel_bytes_; }

// Each thread holds a frame several times over, and noise gains little from large ones.
size_t Picture::largest_frame(size_t wanted) const {
  const uint64_t size = arrays[0].items_size();
  if (size <= 2 * wanted || held_bytes_ - flat_bytes_ <= unpacked_bytes() / 2) return wanted;
  return std::min<uint64_t>(wanted, std::max<uint64_t>(std::bit_floor(size / 64), 256 * KiB));
}

// Else all is given as runs: each change between the two would end a frame.
bool Picture::is_given_as_bytes() const { return held_bytes_ > unpacked_bytes() / 8; }

// An output that must hold the whole picture then takes their room.
void Picture::release_blocks_before(ByteView row) {
  const Block& oldest = geometry_.bottom_up ? blocks_.back() : blocks_.front();
  if (std::less_equal{}(oldest.room.data(), row.data()) && std::less{}(row.data(), std::to_address(oldest.room.end())))
    return;
  if (geometry_.bottom_up) {
    blocks_.pop_back();
  } else {
    blocks_.pop_front();
  }
}

void Picture::put_packet(const std::byte* at, FrameBuilder& out) const {
  Packet packet{};
  std::memcpy(&packet, at, sizeof packet);
  const std::byte* pixels = at + sizeof packet;
  const size_t count = packet.count;
  const auto kind = static_cast<Kind>(packet.kind);
  if (kind == Kind::run) {
    put_run(pixels, count, out);
  } else if (kind == Kind::alternating) {
    for (size_t i = 0; i < count; ++i) put_run(pixels + i % 2, 1, out);
  } else if (geometry_.right_to_left) {
    for (size_t i = count; i-- > 0;) put_run(pixels + i * pixel_bytes_, 1, out);
  } else {
    put_literals(pixels, count, out);
  }
}

void Picture::put_run(const std::byte* pixel, size_t count, FrameBuilder& out) const {
  if (!is_given_as_bytes()) {
    out.add_run(colour_of(pixel), count);
    return;
  }
  for (size_t taken = 0; count > 0; count -= taken) {
    taken = std::min(count, most_pixels_at_once);
    repeat_into(out.add_bytes(taken * width), {colour_of(pixel), width});
  }
}

void Picture::put_literals(const std::byte* pixels, size_t count, FrameBuilder& out) const {
  if (!is_given_as_bytes()) {
    for (size_t i = 0; i < count; ++i) out.add_run(colour_of(pixels + i * pixel_bytes_), 1);
    return;
  }
  for (size_t taken = 0; count > 0; count -= taken) {
    taken = std::min(count, most_pixels_at_once);
    const auto to = out.add_bytes(taken * width);
    for (size_t at = 0; at < to.size(); pixels += pixel_bytes_) {
      const std::byte* colour = colour_of(pixels);
      for (size_t channel = 0; channel < geometry_.channels; ++channel) to[at++] = colour[channel];
    }
  }
}

}  // namespace streak::formats
