#include "format/strk/palette.hpp"

#include <chrono>

#include "format/strk/checksum.hpp"
#include "frame/by_width.hpp"
#include "frame/value_hash.hpp"

namespace streak::strk {
namespace {

// An open-addressed table of the labels given so far. Standard maps take several times as long as the rest of a coding.
template <size_t Width>
class Labeller {
 public:
  explicit Labeller(std::vector<std::byte>& palette) : palette_{&palette} {}

  Label label(const std::byte* value) {
    const size_t cell = find(value);
    return cells_[cell] != no_label ? cells_[cell] : add(value, cell);
  }

 private:
  static constexpr size_t most_probes = 64;

  size_t home(const std::byte* value) const {
    if (secret_ == 0) [[likely]]
      return value_hash<Width>(value) >> shift_;
    return checksum({value, Width}, secret_) >> shift_;
  }

  size_t find(const std::byte* value) const {
    size_t cell = home(value);
    while (cells_[cell] != no_label && std::memcmp(&(*palette_)[cells_[cell] * Width], value, Width) != 0) {
      cell = (cell + 1) & (cells_.size() - 1);
    }
    return cell;
  }

  [[gnu::noinline]] Label add(const std::byte* value, size_t cell) {
    const auto added = static_cast<Label>(palette_->size() / Width);
    palette_->insert(palette_->end(), value, value + Width);
    cells_[cell] = added;
    // Small tables stay nearly empty, since a second probe is a mispredicted branch.
    if (size_t{added} * (cells_.size() < 64 * KiB ? 16 : 2) > cells_.size()) {
      --shift_;
      rebuild();
    } else if (secret_ == 0 && ((cell - home(value)) & (cells_.size() - 1)) > most_probes) {
      // Values that collide under the quick hash would take quadratic time. The labels do not depend on the hash.
      secret_ = static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()) | 1;
      rebuild();
    }
    return added;
  }

  void rebuild() {
    cells_.assign(size_t{1} << (64 - shift_), no_label);
    for (Label known = 0; known < palette_->size() / Width; ++known) cells_[find(&(*palette_)[known * Width])] = known;
  }

  std::vector<std::byte>* palette_;
  std::vector<Label> cells_ = std::vector<Label>(1024, no_label);
  int shift_ = 64 - 10;
  uint64_t secret_ = 0;
};

// A byte is its own cell.
template <>
class Labeller<1> {
 public:
  explicit Labeller(std::vector<std::byte>& palette) : palette_{&palette} { cells_.fill(no_label); }

  Label label(const std::byte* value) {
    Label& cell = cells_[std::to_integer<size_t>(*value)];
    if (cell == no_label) [[unlikely]] {
      cell = static_cast<Label>(palette_->size());
      palette_->push_back(*value);
    }
    return cell;
  }

 private:
  std::vector<std::byte>* palette_;
  std::array<Label, 256> cells_;
};

}  // namespace

LabelledRuns::LabelledRuns(std::span<std::byte> room, size_t runs)
    : labels{reinterpret_cast<Label*>(room.data()) + margin},
      ends{reinterpret_cast<int32_t*>(labels + runs) + margin},
      count{static_cast<ptrdiff_t>(runs)} {
  std::fill(labels - margin, labels, no_label);
  std::fill(ends - margin, ends, 0);
}

Labelling label_runs(const RunList& list, Buffer& room) {
  Labelling result{.runs = {room.reserve(LabelledRuns::bytes_for(list.count())), list.count()}};
  by_width(list.width, [&result, list, runs = result.runs](auto width) {
    Labeller<width()> labeller{result.palette};
    uint32_t end = 0;
    for (size_t run = 0; run < list.count(); ++run) {
      runs.labels[run] = labeller.label(&list.values[run * width]);
      end += list.lengths[run];
      runs.ends[run] = static_cast<int32_t>(end);
    }
  });
  return result;
}

void unlabel_runs(const LabelledRuns& runs, size_t label_count, format::Cursor palette, const RunRoom& list) {
  const std::byte* values = palette.bytes(label_count * list.width, "the palette").data();
  palette.expect_end("the palette");
  std::transform(runs.ends, runs.ends + runs.count, runs.ends - 1, list.lengths.begin(), std::minus{});
  by_width(list.width, [values, runs, out = list.values.data()](auto width) {
    for (ptrdiff_t run = 0; run < runs.count; ++run) {
      std::memcpy(out + static_cast<size_t>(run) * width, values + size_t{runs.labels[run]} * width, width);
    }
  });
}

}  // namespace streak::strk
