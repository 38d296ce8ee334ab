#include "formats/tiff/band.hpp"

namespace streak::formats {
namespace {

constexpr size_t most_plain_bytes = 16 * MiB;

}  // namespace

Band::Band(size_t piece_bytes, size_t count, size_t width)
    : piece_bytes_{piece_bytes},
      width_{width <= max_width && piece_bytes % width == 0 ? width : 1},
      holds_runs_{count > 1 && count > most_plain_bytes / piece_bytes},
      plain_{buffer_.reserve(piece_bytes * (holds_runs_ ? 1 : count))} {}

std::span<std::byte> Band::next_piece() { return plain_.subspan(holds_runs_ ? 0 : size_ * piece_bytes_, piece_bytes_); }

void Band::keep_piece() {
  ++size_;
  if (!holds_runs_) return;
  // A run takes more memory with its index than as it is found.
  const RunStorage storage{runs_, width_, run_capacity(piece_bytes_ / 4, width_)};
  const auto count = best_simd_kernels().find(plain_, storage);
  frames_.emplace_back(count ? simplified({.size = piece_bytes_, .list = storage.first(*count)}) : Bytes{plain_}, 0);
}

void Band::clear() {
  size_ = 0;
  frames_.clear();
}

void Band::read(size_t piece, size_t offset, std::span<std::byte> out) const {
  if (holds_runs_) {
    frames_[piece].read({offset, out.size()}, out);
  } else {
    copy_into(out, plain_.subspan(piece * piece_bytes_ + offset, out.size()));
  }
}

}  // namespace streak::formats
