#include "formats/box_file.hpp"

#include "array/stored_array.hpp"
#include "formats/encoder.hpp"
#include "pipeline/pipeline.hpp"
#include "spec/nifti.hpp"
#include "spec/values.hpp"

namespace streak::formats {
namespace {

ArrayInfo::Look look_of_part(const ArrayInfo& whole, const Slice& last) {
  using Look = ArrayInfo::Look;
  if (whole.look < Look::rgb || (last.count == whole.shape.back() && last.step == 1)) return whole.look;
  if (last.count < 2) return Look::grey;
  return last.count == 3 && whole.look != Look::other_colour ? Look::rgb : Look::other_colour;
}

std::shared_ptr<const Attributes> attributes_of_part(const Attributes& whole, const Box& box, bool is_one_channel) {
  Attributes part = whole;
  if (is_one_channel) part.colour_space.clear();
  part.spacing.clear();
  for (size_t axis = 0; axis < whole.spacing.size(); ++axis) {
    if (!box.are_numbers[axis])
      part.spacing.push_back(whole.spacing[axis] * std::abs(static_cast<double>(box.slices[axis].step)));
  }
  return std::make_shared<const Attributes>(std::move(part));
}

// Its sides mean what the whole's do.
ArrayInfo part_of(const InputFile& file, const Array& whole, const Box& box) {
  const ArraySpec& header = array::StoredArray::of(whole).header;
  ArrayInfo part{.shape = box.shape(),
                 .sample_bytes = whole.dtype().size(),
                 .dtype = whole.dtype(),
                 .is_nifti = header.header == HeaderKind::nifti,
                 .tolerance = header.tolerance};
  if (file.arrays().empty()) return part;
  const ArrayInfo& first = file.arrays().front();
  part.look = look_of_part(first, box.slices.back());
  const bool is_one_channel = first.look >= ArrayInfo::Look::rgb && part.look < ArrayInfo::Look::rgb;
  if (first.attributes) part.attributes = attributes_of_part(*first.attributes, box, is_one_channel);
  return part;
}

}  // namespace

BoxFile::BoxFile(InputFile& whole, const std::vector<AxisIndex>& indices, const Options& options)
    : InputFile{items_format, {.option_prefix = whole.settings().option_prefix}},
      whole_{array_in(whole, options)},
      box_{resolve(indices, whole_.shape())},
      part_{part_of(whole, whole_, box_)},
      has_fields_{whole.has_fields()},
      warnings_{whole.warnings().begin(), whole.warnings().end()} {
  if (box_.is_cut) warnings_.push_back("the box passes the shape " + shape_text(whole_.shape()) + ", and is cut to it");
}

void BoxFile::prepare_for(std::string_view suffix) {
  if (part_.is_nifti && suffix.starts_with(".nii")) keep_nifti();
  // Netpbm takes any box that has a picture's shape.
  part_.look = info_of(part_.header()).look;
}

void BoxFile::keep_nifti() {
  const array::StoredArray& stored = array::StoredArray::of(whole_);
  std::vector<std::byte> start = stored.header_bytes();
  const auto whole = Nifti::parse(start);
  if (!whole) fail(ErrorCode::corrupt, "its NIfTI header has changed");
  Nifti::Place place;
  for (size_t side = 0; side < std::min(box_.slices.size(), place.first.size()); ++side) {
    place.first.at(side) = box_.slices[side].start;
    place.step.at(side) = box_.slices[side].step;
  }
  // Each side has a meaning of its own, so a number drops one only if no other follows.
  const auto last_slice = std::ranges::find(box_.are_numbers.rbegin(), box_.are_numbers.rend(), false);
  const size_t kept_sides = std::max(Nifti::spatial_axes, static_cast<size_t>(box_.are_numbers.rend() - last_slice));
  nifti_header_ = whole->cropped(box_.shape(kept_sides), place).bytes(std::move(start));

  // The header keeps its scaling, so the items stay as they are stored.
  whole_ = stored.without_scaling();
  part_.dtype = whole_.dtype();
  part_.sample_bytes = whole_.dtype().size();
}

io::Report BoxFile::decode(Context& context, io::Sink& sink, const io::Request& request) {
  io::check_limit(0, part_.size(), pipeline::Pipeline::of(context).options().max_output);
  sink.write(nifti_header_);
  return read(request, [&](ByteView slab) { sink.write(slab); });
}

// Streams can be joined, so the header and each slab are one.
io::Report BoxFile::pack(Context& context, io::Sink& sink, const io::Request& request) {
  uint64_t encoded_size = 0;
  const auto put = [&](ByteView plain) {
    io::MemorySource source{plain};
    encoded_size += context.encode(source, sink).encoded_size;
  };
  put(npy_header(part_));
  io::Report report = read(request, put);
  report.encoded_size = encoded_size;
  return report;
}

io::Report BoxFile::convert(Context& /*context*/, Encoder& encoder, const io::Request& request) {
  io::Report report = read(request, [&](ByteView slab) { encoder.add(slab); });
  encoder.finish();
  return report;
}

io::Report BoxFile::read(const io::Request& request, const VisitSlab& visit) const {
  require_whole(request);
  read_in_slabs(whole_, box_.slices, nifti_header_.empty() ? Order::c : Order::fortran, [&](ByteView slab) {
    visit(slab);
    if (request.progress) request.progress(slab.size());
  });
  return {.plain_size = part_.size()};
}

}  // namespace streak::formats
