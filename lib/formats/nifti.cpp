// NIfTI files, with or without gzip. Their plain bytes are the whole file, header and all.
#include "spec/nifti.hpp"

#include "array/sources/convert_items.hpp"
#include "formats/deflate.hpp"
#include "formats/file_reader.hpp"

namespace streak::formats {
namespace {

// Some writers pad the items, or add notes.
constexpr uint64_t most_trailing_bytes = 1 * MiB;

class NiftiParser final : public Parser {
 public:
  NiftiParser(ByteReader& in, const FormatOptions& /*options*/) : in_{&in} {
    if (starts_like_gzip(in.peek(3))) gzip_.emplace(in, Wrapper::gzip);
    hold(magic_bytes);
    hold(std::max(start_.size(), Nifti::fixed_size(start_)));
    const auto nifti = Nifti::parse(start_);
    if (!nifti) refuse(0, "not a NIfTI file that holds its own voxels");
    items_offset_ = nifti->items_offset();
    size_ = nifti->file_size();
    if (const auto spec = try_parse_header(start_)) arrays = {*spec};
  }

  // The header alone, with as much of its extensions as is wanted.
  std::vector<std::byte> peek(size_t size) override {
    const size_t most = std::min<uint64_t>(size, items_offset_);
    // Piece by piece, so that memory follows the file and not its claims.
    for (size_t held = 0; start_.size() < most && held < start_.size();)
      hold(std::min(most, (held = start_.size()) + 1 * MiB));
    return {start_.begin(), start_.begin() + static_cast<ptrdiff_t>(std::min(most, start_.size()))};
  }

  bool add_more(FrameBuilder& out) override {
    if (done_ == 0) {
      out.add_bytes(start_);
      done_ = start_.size();
      if (done_ == items_offset_) out.flush();
      return true;
    }
    if (done_ >= size_) return add_trailing_bytes(out);
    const uint64_t left = (done_ < items_offset_ ? items_offset_ : size_) - done_;
    const auto piece = out.add_bytes(std::min<uint64_t>({left, out.room(), ByteReader::most_at_once}));
    const size_t got = read(piece);
    done_ += got;
    if (got < piece.size())
      refuse(in_->offset(), "the file is cut short: it holds {} bytes, but its NIfTI header says {}", done_, size_);
    if (done_ == items_offset_) out.flush();
    return true;
  }

 private:
  size_t read(std::span<std::byte> out) {
    if (gzip_) return gzip_->read(out);
    return copy_into(out, in_->bytes(in_->peek(out.size()).size(), "the voxels")).size();
  }

  void hold(size_t size) {
    const size_t held = start_.size();
    start_.resize(size);
    start_.resize(held + read(std::span{start_}.subspan(held)));
  }

  bool add_trailing_bytes(FrameBuilder& out) {
    std::array<std::byte, 4 * KiB> piece;
    const size_t got = read(piece);
    done_ += got;
    if (done_ - size_ > most_trailing_bytes) {
      refuse(in_->offset(), "it holds far more than the {} bytes that its NIfTI header says", size_);
    }
    out.add_bytes(ByteView{piece}.first(got));
    return got == piece.size();
  }

  ByteReader* in_;
  std::optional<Inflater> gzip_;
  std::vector<std::byte> start_;
  uint64_t items_offset_;
  uint64_t size_;
  uint64_t done_ = 0;
};

bool resembles(ByteView start) try {
  io::MemorySource source{start};
  ByteReader in{source};
  std::array<std::byte, Nifti::max_fixed_size> unpacked{};
  if (starts_like_gzip(start)) {
    // No more than it takes, since the rest of the stream is missing.
    Inflater gzip{in, Wrapper::gzip};
    const size_t size = Nifti::fixed_size(ByteView{unpacked}.first(gzip.read(std::span{unpacked}.first(magic_bytes))));
    if (size == 0) return false;
    start = ByteView{unpacked}.first(magic_bytes + gzip.read(std::span{unpacked}.first(size).subspan(magic_bytes)));
  }
  return Nifti::parse(start).has_value();
} catch (const Error&) {
  return false;
}

void write(RunSourcePtr array, Destination& file) {
  array = array::as_nifti_items(std::move(array), file.pass->options());
  file.out.bytes(make_nifti_header(array->spec));
  expand_to(*array, file.out.sink());
}

}  // namespace

extern constexpr Format nifti{.name = "nifti",
                              .suffixes = ".nii.gz .nii",
                              .stored_suffix = ".nii",
                              .resembles = resembles,
                              .open = make_reader<NiftiParser>,
                              .order = std::nullopt,
                              .takes_scaling = true,
                              .takes_affine = true,
                              .create = make_writer<write>};

}  // namespace streak::formats
