#include "array/sources/map_values.hpp"

#include <numeric>

#include "array/value_numbering.hpp"
#include "codec/linked/cpu.hpp"
#include "pipeline/strk_io.hpp"
#include "runs/item_cursor.hpp"
#include "runs/items.hpp"
#include "spec/nifti.hpp"
#include "spec/npy.hpp"
#include "spec/record.hpp"

namespace streak::array {
namespace {

// Gives each run the new item of its label, and joins those that become equal.
template <size_t Width>
RunList relabel(const RunList& old, std::span<const codec::Label> labels, const std::byte* items,
                const RunStorage& storage) {
  std::byte* const values = storage.values.data();
  uint32_t* const lengths = storage.lengths.data();
  size_t last = 0;
  uint32_t length = 0;
  const std::byte* previous = items + labels[0] * Width;
  for (size_t run = 0; run < labels.size(); ++run) {
    const std::byte* value = items + labels[run] * Width;
    const bool is_new = std::memcmp(value, std::exchange(previous, value), Width) != 0;
    last += is_new ? 1 : 0;
    length = (is_new ? 0 : length) + old.lengths[run];
    lengths[last] = length;
    std::memcpy(values + last * Width, value, Width);
  }
  return storage.first(last + 1);
}

// The array's frames with their values changed. They are unpacked in order here, and packed in parallel.
class MappingReader final : public pipeline::FrameReader {
 public:
  MappingReader(const StoredArray& array, const ValueMap& map, pipeline::Pass& pass)
      : inner_{array.items(pass)},
        cursor_{array.spec.dtype.size(), array.options().max_output},
        labels_{array.spec},
        width_{map.spec.dtype.size()},
        map_{&map},
        verifies_{array.options().verify} {}

  std::optional<codec::AnyFrame> next(pipeline::FrameBuffers& buffers) override {
    while (ready_.empty()) {
      if (!map_next_frame()) return std::nullopt;
    }
    const codec::AnyFrame frame = ready_.front().frame;
    spare_ = std::exchange(buffers.unpacked, std::move(ready_.front().memory));
    ready_.pop_front();
    return frame;
  }

  bool packs_its_own() const override { return true; }
  bool is_at_end() const override { return ready_.empty() && inner_->reader().is_at_end(); }

 private:
  struct OwnedFrame {
    Buffer memory;
    codec::AnyFrame frame;
  };

  bool map_next_frame() {
    const auto frame = inner_->next();
    if (!frame) return false;
    const auto* own = std::get_if<Runs>(&*frame);
    for (cursor_.start(*frame); const auto runs = cursor_.next_runs();) {
      const bool are_the_frames = own != nullptr && own->list.values.data() == runs->list.values.data() &&
                                  own->head.empty() && own->tail.empty();
      add(*runs, are_the_frames ? inner_->packed() : nullptr);
    }
    return true;
  }

  // `packed` is the frame that holds just these runs, or null.
  void add(const ItemRuns& runs, const codec::PackedFrame* packed) {
    const auto labels = labels_.label(runs.list);
    items_.resize(labels_.count() * width_);
    map_->convert(labels_.values(), items_);
    if (width_ > max_width) {
      for (size_t run = 0; run < labels.size(); ++run)
        add_wide_run(ByteView{items_}.subspan(labels[run] * width_, width_), runs.length(run));
      return;
    }
    Buffer memory = std::move(spare_);
    const RunStorage storage{memory, width_, labels.size()};
    const RunList list =
        by_width(width_, [&](auto width) { return relabel<width()>(runs.list, labels, items_.data(), storage); });
    const auto& labelled = labels_.runs();
    if (labelled && packed != nullptr && packed->header.coding == codec::Coding::linked &&
        list.count() == labels.size() && width_ == runs.list.width && !verifies_) {
      add_with_new_palette(*packed, *labelled, std::move(memory));
      return;
    }
    const uint64_t size =
        std::accumulate(list.lengths.begin(), list.lengths.end(), uint64_t{0}) * runs.repeats * width_;
    ready_.push_back(
        {std::move(memory), list.count() == 1 ? Frame{Fill{list.value(0), size}} : Runs{.size = size, .list = list}});
  }

  // Where no runs are joined, their coding stays as it is.
  void add_with_new_palette(const codec::PackedFrame& packed, const codec::LabelledRuns& runs, Buffer memory) {
    const auto change = [&](ByteView items, std::span<std::byte> changed) {
      const auto values = values_.reserve(items.size() / width_ * value_dtype(inner_->spec).size());
      to_values(inner_->spec, items, values);
      map_->convert(values, changed);
    };
    const codec::PackedFrame changed = codec::linked::with_new_values(packed, change, {runs, items_}, memory);
    ready_.push_back({std::move(memory), changed});
  }

  // No frame has runs of such items.
  void add_wide_run(ByteView value, uint64_t length) {
    if (length * width_ >= default_frame_size && std::ranges::equal(value.first(max_width), value.last(max_width))) {
      ready_.push_back({.frame = Fill{value.first(max_width), length * width_}});
      return;
    }
    for (uint64_t left = length * width_; left > 0;) {
      const auto* open = ready_.empty() ? nullptr : std::get_if<Bytes>(std::get_if<Frame>(&ready_.back().frame));
      const size_t used = open && open->plain.size() < default_frame_size ? open->plain.size() : 0;
      if (used == 0) ready_.emplace_back();
      const size_t size = std::min<uint64_t>(left, default_frame_size - used);
      const auto plain = ready_.back().memory.reserve(default_frame_size).first(used + size);
      repeat_into(plain.subspan(used), value);
      ready_.back().frame = Bytes{plain};
      left -= size;
    }
  }

  std::unique_ptr<pipeline::FrameSource> inner_;
  ItemCursor cursor_;
  ValueNumbering labels_;
  size_t width_;
  const ValueMap* map_;
  bool verifies_;
  std::vector<std::byte> items_;  // For each label.
  Buffer values_;
  std::deque<OwnedFrame> ready_;
  Buffer spare_;
};

}  // namespace

Array map_values(const StoredArray& array, HeaderKind header, const ValueMap& map) {
  ArraySpec spec = map.spec;
  const std::vector<std::byte> start = header == HeaderKind::nifti ? make_nifti_header(spec) : make_npy_header(spec);
  const Attributes record = to_record(spec, header);
  std::vector<std::byte> encoded;
  io::VectorSink sink{encoded};
  pipeline::StrkWriter writer{sink, record};
  pipeline::Pass pass{array.pass_options()};
  MappingReader reader{array, map, pass};
  convert(pass.pipeline(), reader, writer, {}, start);
  encoded.shrink_to_fit();

  const Dtype dtype = spec.dtype;
  spec = parse_spec([&](size_t size) { return ByteView{start}.first(std::min(size, start.size())); }, record);
  spec.dtype = dtype;  // NIfTI has no bool, and says uint8.
  return StoredArray::make(Reader{std::move(encoded), array.options()}, std::move(spec), true);
}

}  // namespace streak::array
