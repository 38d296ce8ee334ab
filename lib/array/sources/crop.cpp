#include "array/sources/crop.hpp"

#include "array/box.hpp"
#include "array/slabs.hpp"
#include "array/sources/transpose.hpp"
#include "spec/nifti.hpp"

namespace streak::array {
namespace {

// Shorter rows are quicker to expand together than to take as runs one by one.
constexpr uint64_t least_row_bytes = 256;
constexpr uint64_t cached_slab_bytes = 1 * MiB;
constexpr uint64_t slab_bytes = 32 * MiB;
constexpr uint64_t most_passes = 8;

class BoxSource final : public RunGenerator {
 public:
  BoxSource(StoredArray whole, std::vector<Slice> box, ArraySpec array, pipeline::Pass& pass)
      : RunGenerator{std::move(array)}, whole_{std::move(whole)}, box_{std::move(box)}, pass_{&pass} {
    whole_.spec.scaling.reset();
    cut(spec.order == whole_.spec.order && spec.value_size() <= max_width &&
        row_bytes(whole_.spec, box_) >= least_row_bytes);
  }

  std::optional<Frame> next() override {
    if (takes_runs_) return RunGenerator::next();
    if (!next_slab()) return std::nullopt;
    const auto slab = slab_.reserve_whole(slabs_->size());
    read_box(whole_, slabs_->box(), slab, spec.order);
    pass_->advance(slab.size());
    return Bytes{slab};
  }

  void write_to(RunSink& sink) override {
    if (sink.byte_sink() != nullptr) cut(false);
    RunSource::write_to(sink);
  }

 private:
  void cut(bool takes_runs) {
    takes_runs_ = takes_runs;
    // In the other order each slab passes over all of the runs, so there are only a few.
    uint64_t slab = std::max(slab_bytes, spec.order == whole_.spec.order ? 0 : spec.items_size() / most_passes);
    if (whole_.sequential) slab = cached_slab_bytes;  // No threads share its work.
    slabs_ =
        std::make_unique<Slabs>(box_, spec.order, spec.dtype.size(), takes_runs ? row_bytes(whole_.spec, box_) : slab);
  }

  bool next_slab() {
    if (slabs_->next()) return true;
    if (whole_.sequential) whole_.sequential->finish();
    return false;
  }

  bool start_row() {
    if (!next_slab()) return false;
    offset_ = whole_.spec.header_size;
    for (size_t axis = 0; const Slice& slice : slabs_->box())
      offset_ += slice.start * static_cast<uint64_t>(strides_[axis++]) * spec.dtype.size();
    left_ = slabs_->size();
    return true;
  }

  bool generate(FrameBuilder& out) override {
    if (left_ == 0 && !start_row()) return false;
    if (!frame_ || !frame_->holds(offset_)) frame_ = whole_.frame_at(offset_);
    const size_t width = spec.value_size();
    uint64_t size = std::min(left_, frame_->end() - offset_) / width * width;
    if (size == 0 || !frame_->add_runs(offset_, size, width, out)) {
      size = std::clamp<uint64_t>(size, width, out.room());
      whole_.read(offset_, out.add_bytes(size));
    }
    offset_ += size;
    left_ -= size;
    pass_->advance(size);
    return true;
  }

  StoredArray whole_;
  std::vector<Slice> box_;
  std::vector<int64_t> strides_ = strides_of(whole_.spec.shape, whole_.spec.order);
  pipeline::Pass* pass_;
  bool takes_runs_ = false;
  std::unique_ptr<Slabs> slabs_;
  Buffer slab_;
  std::shared_ptr<const IndexedFrame> frame_;  // The last that was used.
  uint64_t offset_ = 0;                        // These two are of the rest of a row.
  uint64_t left_ = 0;
};

void crop_channels(ArraySpec& part, const Slice& channels) {
  if (channels.count == part.channels && channels.step == 1) return;
  erase_attribute(part.attributes, attribute::no_data);
  if (channels.count < 2) erase_attribute(part.attributes, attribute::colour_space);
  if (channels.count % 2 == 0 && !has_attribute(part.attributes, attribute::colour_space))
    set_attribute(part.attributes, attribute::colour_space, "some of the channels");
  part.channels = std::max<size_t>(channels.count, 1);
}

// How many of the first axes a volume keeps, so that its affine still places them.
size_t placed_axes(const Box& box) {
  const auto last_slice = std::ranges::find(box.are_numbers.rbegin(), box.are_numbers.rend(), false);
  return std::max(spatial_axes, static_cast<size_t>(box.are_numbers.rend() - last_slice));
}

}  // namespace

ArraySpec cropped_spec(const StoredArray& whole, const Box& box, bool keeps_place) {
  ArraySpec part = keeps_place ? whole.full_spec() : whole.spec;
  // A map is in C order, and loses its axes as any picture does.
  const bool has_affine = affine_attribute(part.attributes) && !has_attribute(part.attributes, attribute::tiff_tags);
  const bool is_placed = keeps_place && (has_affine || nifti_of(part.attributes));
  const size_t kept_axes = is_placed ? placed_axes(box) : 0;
  part.shape = box.shape(kept_axes);
  part.header.reset();
  part.header_size = 0;
  if (part.kind == ArrayKind::instance) part.kind = ArrayKind::masks;
  if (part.channels > 1) crop_channels(part, box.slices.back());
  if (!is_placed) {
    part.order = Order::c;
    erase_attribute(part.attributes, attribute::nifti_header);
  }
  std::vector<AxisMove> moves;
  std::vector<bool> are_dropped;
  for (size_t axis = 0; axis < box.slices.size(); ++axis) {
    moves.push_back(
        {static_cast<long double>(box.slices[axis].start), static_cast<long double>(box.slices[axis].step)});
    are_dropped.push_back(box.are_numbers[axis] && axis >= kept_axes);
  }
  move_place(part, moves);
  drop_axes(part.attributes, are_dropped);
  return part;
}

RunSourcePtr crop(const StoredArray& whole, const Box& box, ArraySpec spec, pipeline::Pass& pass) {
  const Order order = spec.order;
  if (!whole.sequential || order == whole.spec.order)
    return std::make_unique<BoxSource>(whole, box.slices, std::move(spec), pass);
  spec.order = whole.spec.order;
  return in_order(std::make_unique<BoxSource>(whole, box.slices, std::move(spec), pass), order, pass.options());
}

}  // namespace streak::array
