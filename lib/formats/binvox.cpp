// Voxel grids: a header of text lines, then pairs of a value and a count, a byte each.
#include "formats/array_splitter.hpp"
#include "formats/mask_values.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr std::string_view signature = "#binvox";
constexpr uint64_t longest_run = 255;

bool has_signature(ByteView start) { return text::as_text(start).starts_with(signature); }

std::string read_line(ByteReader& in) {
  constexpr size_t longest_line = 64 * KiB;
  for (std::string line; line.size() < longest_line;) {
    const auto letter = static_cast<char>(in.little_endian<uint8_t>("the header"));
    if (letter == '\n') return line;
    line += letter;
  }
  refuse(in.offset(), "a line of the header passes {} bytes", longest_line);
}

// Lines come in any order, among comments and others that we do not need.
ArrayInfo read_header(ByteReader& in) {
  if (!has_signature(in.peek(signature.size()))) refuse(0, "not a binvox file");
  // From version 2 on, a voxel is a label.
  const std::string first_line = read_line(in);
  const bool has_labels =
      text::trimmed(std::string_view{first_line}.substr(signature.size())).find_first_of("23456789") == 0;
  for (Shape shape;;) {
    const uint64_t at = in.offset();
    const std::string line = read_line(in);
    const auto words = text::words(std::string_view{line}.substr(0, line.find('#')));
    if (words.size() == 1 && words[0] == "data") {
      if (shape.empty()) refuse(at, "the header has no dim line");
      return {.shape = shape, .look = has_labels ? ArrayInfo::Look::grey : ArrayInfo::Look::mask};
    }
    if (words.empty() || words[0] != "dim") continue;
    shape.clear();
    for (const auto word : std::span{words}.subspan(1)) shape.push_back(text::whole_number(word).value_or(UINT64_MAX));
    if (shape.size() != 3 || std::ranges::max(shape) > max_side)
      refuse(at, "dim takes three numbers up to {}", max_side);
  }
}

class VoxelParser final : public Parser {
 public:
  VoxelParser(ByteReader& in, const Settings& /*settings*/) : in_{&in} {
    left_ = arrays.emplace_back(read_header(in)).size();
    if (arrays[0].look == ArrayInfo::Look::mask) largest_ = std::byte{1};
  }

  bool parse_more(FrameBuilder& out) override {
    // Some writers end the file with a line break.
    if (left_ == 0 && text::trimmed(text::as_text(in_->peek(3)), "\r\n").empty()) return false;
    const ByteView pair = in_->bytes(2, "the voxels");
    const auto count = std::to_integer<uint64_t>(pair[1]);
    if (count > left_) refuse(in_->offset() - 2, "there are more voxels than {}", shape_text(arrays[0].shape));
    const auto value = std::min(pair[0], largest_);
    out.add_run(&value, count);
    left_ -= count;
    return true;
  }

 private:
  ByteReader* in_;
  std::byte largest_{UINT8_MAX};
  uint64_t left_ = 0;
};

class VoxelEncoder final : public ArraySplitter {
 public:
  VoxelEncoder(Output& out, const Settings& settings, std::span<const ArrayInfo> arrays)
      : ArraySplitter{settings, arrays, Purpose::mask}, out_{&out} {}

 private:
  Order begin_array(const ArrayInfo& grid) override {
    const Shape shape = without_spare_sides(grid.pixel_shape(), 3);
    if (shape.size() != 3 || std::ranges::max(shape) > max_side) {
      fail(ErrorCode::invalid_argument, "a voxel grid has three sides up to {}, not {}", max_side, shape_text(shape));
    }
    values_ = MaskValues{grid, ""};
    out_->text(
        fmt::format("{} 1\ndim {} {} {}\ntranslate 0 0 0\nscale 1\ndata\n", signature, shape[0], shape[1], shape[2]));
    return Order::c;
  }

  void put_values(ByteView value, uint64_t count) override {
    const bool set = values_.is_set(value, count);
    for (; count > 0; count -= std::min(count, longest_run)) {
      out_->bytes(std::array{static_cast<std::byte>(set), static_cast<std::byte>(std::min(count, longest_run))});
    }
  }

  Output* out_;
  MaskValues values_;
};

}  // namespace

extern constexpr Format binvox{.name = "binvox",
                               .suffixes = ".binvox",
                               .has_signature = has_signature,
                               .parse = make_parser<VoxelParser>,
                               .encode = make_encoder<VoxelEncoder>};

}  // namespace streak::formats
