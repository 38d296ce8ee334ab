#include "codec/palette.hpp"

#include <chrono>

#include "codec/checksum.hpp"
#include "runs/items.hpp"

namespace streak::codec {
namespace {

// Small tables stay nearly empty, since a second probe is a mispredicted branch.
bool is_too_full(size_t buckets, size_t labels) { return labels * (buckets < 512 * KiB ? 16 : 2) > buckets; }

void clear(LabelTable& table, size_t width, size_t expected_labels) {
  size_t buckets = 1 * KiB;
  while (is_too_full(buckets, expected_labels)) buckets *= 2;
  table.buckets.assign(width == 1 ? 0 : buckets, no_label);
  table.values.clear();
  table.values.reserve(expected_labels * width);
  table.secret = 0;
}

// An open-addressed table of the labels given so far. Standard maps take several times as long as the rest of a coding.
template <size_t Width>
class Labeller {
 public:
  // It goes on from the labels that the table has.
  explicit Labeller(LabelTable& table) : table_{&table}, palette_{&table.values}, buckets_{table.buckets} {}

  Label label_if_known(const std::byte* value) const { return buckets_[find(value)]; }

  // For a table that is larger than the cache: the bucket of a later value, and the known value in that of a sooner
  // one.
  void prefetch(const std::byte* later, const std::byte* sooner) const {
    __builtin_prefetch(&buckets_[home(later)]);
    if (const Label known = buckets_[home(sooner)]; known != no_label) __builtin_prefetch(&(*palette_)[known * Width]);
  }

  Label label(const std::byte* value) {
    const size_t bucket = find(value);
    return buckets_[bucket] != no_label ? buckets_[bucket] : add(value, bucket);
  }

 private:
  static constexpr size_t most_probes = 64;

  size_t home(const std::byte* value) const {
    if (secret_ == 0) [[likely]]
      return value_hash<std::min(Width, max_width)>(value) >> shift_;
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
    if (is_too_full(buckets_.size(), added)) {
      --shift_;
      rebuild();
    } else if (secret_ == 0 && ((bucket - home(value)) & (buckets_.size() - 1)) > most_probes) {
      // Values that collide under the quick hash would take quadratic time. The labels do not depend on the hash.
      table_->secret = secret_ = static_cast<uint64_t>(std::chrono::steady_clock::now().time_since_epoch().count()) | 1;
      rebuild();
    }
    return added;
  }

  void rebuild() {
    table_->buckets.assign(size_t{1} << (64 - shift_), no_label);
    buckets_ = table_->buckets;
    for (Label known = 0; known < palette_->size() / Width; ++known)
      buckets_[find(&(*palette_)[known * Width])] = known;
  }

  LabelTable* table_;
  std::vector<std::byte>* palette_;
  std::span<Label> buckets_;
  int shift_ = std::countl_zero(buckets_.size()) + 1;
  uint64_t secret_ = table_->secret;
};

// A byte is its own bucket.
template <>
class Labeller<1> {
 public:
  explicit Labeller(LabelTable& table) : palette_{&table.values} {
    buckets_.fill(no_label);
    for (Label known = 0; known < palette_->size(); ++known)
      buckets_[std::to_integer<size_t>((*palette_)[known])] = known;
  }

  Label label_if_known(const std::byte* value) const { return buckets_[std::to_integer<size_t>(*value)]; }
  static void prefetch(const std::byte* /*later*/, const std::byte* /*sooner*/) {}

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

Labelling label_runs(const RunList& list, Workspace& workspace, size_t expected_labels) {
  const LabelledRuns labelled{workspace.labels.reserve(LabelledRuns::bytes_for(list.count())), list.count()};
  clear(workspace.palette, list.width, expected_labels);
  by_width(list.width, [&workspace, list, runs = labelled](auto width) {
    Labeller<width()> labeller{workspace.palette};
    uint32_t end = 0;
    for (size_t run = 0; run < list.count(); ++run) {
      runs.labels[run] = labeller.label(&list.values[run * width]);
      end += list.lengths[run];
      runs.ends[run] = static_cast<int32_t>(end);
    }
  });
  return {.runs = labelled, .palette = workspace.palette.values};
}

Palette::Palette(size_t width, size_t expected_values) : width_{width} { clear(table_, width, expected_values); }

template <class LabelOf>
std::span<const Label> Palette::label_each(ByteView values, const LabelOf& label_of) {
  const auto labels = as_span_of<Label>(labels_.reserve_whole(values.size() / width_ * sizeof(Label)));
  by_item_size(width_, [&](auto width) {
    Labeller<width()> labeller{table_};
    constexpr size_t ahead = 16;
    for (size_t at = 0; at < labels.size(); ++at) {
      if (at + 2 * ahead < labels.size())
        labeller.prefetch(&values[(at + 2 * ahead) * width], &values[(at + ahead) * width]);
      labels[at] = label_of(labeller, &values[at * width]);
    }
  });
  return labels;
}

std::span<const Label> Palette::add(ByteView values) {
  return label_each(values, [](auto& labeller, const std::byte* value) { return labeller.label(value); });
}

std::span<const Label> Palette::find(ByteView values) {
  return label_each(values, [](auto& labeller, const std::byte* value) { return labeller.label_if_known(value); });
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
