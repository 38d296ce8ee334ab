#include "formats/box_file.hpp"

#include "array/stored_array.hpp"
#include "formats/encoder.hpp"
#include "header/nifti.hpp"
#include "pipeline/pipeline.hpp"

namespace streak::formats {
namespace {

// Its sides mean what the whole's do.
ArrayInfo part_of(const InputFile& file, const Array& whole, const header::Box& box) {
  using Look = ArrayInfo::Look;
  Look look = file.arrays().empty() ? Look::unknown : file.arrays().front().look;
  if (look >= Look::rgb) {
    const uint64_t channels = box.slices.back().count;
    look = channels == 3 ? Look::rgb : Look::other_colour;
    if (channels < 2) look = Look::grey;
  }
  return {.shape = box.shape(),
          .look = look,
          .sample_bytes = whole.dtype().size(),
          .dtype = whole.dtype(),
          .is_nifti = array::StoredArray::of(whole).header.format == header::Format::nifti};
}

}  // namespace

BoxFile::BoxFile(InputFile& whole, const std::vector<header::Index>& indices, const Options& options)
    : InputFile{items_format, {.option_prefix = whole.settings().option_prefix}},
      whole_{array_in(whole, options)},
      box_{resolve(indices, whole_.shape())},
      part_{part_of(whole, whole_, box_)},
      has_fields_{whole.has_fields()},
      warnings_{whole.warnings().begin(), whole.warnings().end()} {
  if (array::StoredArray::of(whole_).header.is_scaled) warnings_.emplace_back(unscaled_warning);
  if (box_.is_cut) warnings_.push_back("the box passes the shape " + shape_text(whole_.shape()) + ", and is cut to it");
}

void BoxFile::prepare_for(std::string_view suffix) {
  if (part_.is_nifti && suffix.starts_with(".nii")) keep_nifti();
  // Netpbm takes any box that has a picture's shape.
  part_ = info_of(part_.header());
}

void BoxFile::keep_nifti() {
  using header::Nifti;
  const array::StoredArray& stored = array::StoredArray::of(whole_);
  std::array<std::byte, Nifti::max_fixed_size> start{};
  const auto whole = Nifti::parse(ByteView{start}.first(stored.input->read(0, start)));
  if (!whole) fail(ErrorCode::corrupt, "its NIfTI header has changed");
  Nifti::Place place;
  for (size_t side = 0; side < std::min(box_.slices.size(), place.first.size()); ++side) {
    place.first.at(side) = box_.slices[side].start;
    place.step.at(side) = box_.slices[side].step;
  }
  nifti_header_ = whole->cropped(box_.shape(Nifti::spatial_sides), place).bytes();
  std::erase(warnings_, unscaled_warning);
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
