#include "codec/palette.hpp"

#include <chrono>

#include "codec/checksum.hpp"
#include "runs/items.hpp"

namespace streak::codec {
namespace {

// An open-addressed table of the labels given so far. Standard maps take several times as long as the rest of a coding.
template <size_t Width>
class Labeller {
 public:
  explicit Labeller(Workspace& workspace) : palette_{&workspace.palette}, table_{&workspace.label_table} { rebuild(); }

  Label label(const std::byte* value) {
    const size_t bucket = find(value);
    return buckets_[bucket] != no_label ? buckets_[bucket] : add(value, bucket);
  }

 private:
  static constexpr size_t most_probes = 64;

  size_t home(const std::byte* value) const {
    if (secret_ == 0) [[likely]]
      return value_hash<Width>(value) >> shift_;
    return checksum({value, Width}, secret_) >> shift_;
  }

  size_t find(const std::byte* value) const {
    size_t bucket = home(value);
    while (buckets_[bucket] != no_label && std::memcmp(&(*palette_)[buckets_[bucket] * Width], value, Width) != 0) {
      bucket = (bucket + 1) & (buckets_.size() - 1);
    }
    return bucket;
  }

  [[gnu::noinline]] Label add(const std::byte* value, size_t bucket) {
    const auto added = static_cast<Label>(palette_->size() / Width);
    palette_->insert(palette_->end(), value, value + Width);
    buckets_[bucket] = added;
    // Small tables stay nearly empty, since a second probe is a mispredicted branch.
    if (size_t{added} * (buckets_.size() < 64 * KiB ? 16 : 2) > buckets_.size()) {
      --shift_;
      rebuild();
    } else if (secret_ == 0 && ((bucket - home(value)) & (buckets_.size() - 1)) > most_probes) {
      // Values that collide under the quick hash would take quadratic time. The labels do not depend on the hash.
      secret_ = static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()) | 1;
      rebuild();
    }
    return added;
  }

  void rebuild() {
    table_->assign(size_t{1} << (64 - shift_), no_label);
    buckets_ = *table_;
    for (Label known = 0; known < palette_->size() / Width; ++known)
      buckets_[find(&(*palette_)[known * Width])] = known;
  }

  std::vector<std::byte>* palette_;
  std::vector<Label>* table_;
  std::span<Label> buckets_;
  int shift_ = 64 - 10;
  uint64_t secret_ = 0;
};

// A byte is its own bucket.
template <>
class Labeller<1> {
 public:
  explicit Labeller(Workspace& workspace) : palette_{&workspace.palette} { buckets_.fill(no_label); }

  Label label(const std::byte* value) {
    Label& bucket = buckets_[std::to_integer<size_t>(*value)];
    if (bucket == no_label) [[unlikely]] {
      bucket = static_cast<Label>(palette_->size());
      palette_->push_back(*value);
    }
    return bucket;
  }

 private:
  std::vector<std::byte>* palette_;
  std::array<Label, 256> buckets_;
};

}  // namespace

LabelledRuns::LabelledRuns(std::span<std::byte> buffer, size_t runs)
    : labels{reinterpret_cast<Label*>(buffer.data()) + margin},
      ends{reinterpret_cast<int32_t*>(labels + runs) + 2 * margin},
      count{static_cast<ptrdiff_t>(runs)} {
  std::fill_n(labels - margin, margin, no_label);
  std::fill_n(labels + count, margin, no_label);
  std::fill_n(ends - margin, margin, 0);
  std::fill_n(ends + count, margin, INT32_MAX);
}

Labelling label_runs(const RunList& list, Workspace& workspace) {
  const LabelledRuns labelled{workspace.labels.reserve(LabelledRuns::bytes_for(list.count())), list.count()};
  workspace.palette.clear();
  by_width(list.width, [&workspace, list, runs = labelled](auto width) {
    Labeller<width()> labeller{workspace};
    uint32_t end = 0;
    for (size_t run = 0; run < list.count(); ++run) {
      runs.labels[run] = labeller.label(&list.values[run * width]);
      end += list.lengths[run];
      runs.ends[run] = static_cast<int32_t>(end);
    }
  });
  return {.runs = labelled, .palette = workspace.palette};
}

void unlabel_runs(const LabelledRuns& runs, size_t label_count, Cursor palette, const RunStorage& list) {
  const std::byte* values = palette.bytes(label_count * list.width, "the palette").data();
  palette.expect_end("the palette");
  std::transform(runs.ends, runs.ends + runs.count, runs.ends - 1, list.lengths.begin(), std::minus{});
  by_width(list.width, [values, runs, out = list.values.data()](auto width) {
    for (ptrdiff_t run = 0; run < runs.count; ++run) {
      std::memcpy(out + static_cast<size_t>(run) * width, values + size_t{runs.labels[run]} * width, width);
    }
  });
}

}  // namespace streak::codec
