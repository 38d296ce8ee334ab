// Voxel grids: a header of text lines, then pairs of a value and a count, a byte each.
#include <fmt/ranges.h>

#include "formats/file_reader.hpp"
#include "formats/masks/pixels.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr std::string_view signature = "#binvox";
constexpr uint64_t longest_run = 255;

// The lines that place the grid in space. They are attributes of the same names.
struct Placement {
  const char* name;
  size_t count;
  double usual;
};
constexpr auto placement = std::to_array<Placement>({{"translate", 3, 0}, {"scale", 1, 1}});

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

// Any other line is ignored.
void read_placement(std::string_view keyword, std::span<const std::string_view> values, Attributes& attributes) {
  for (const auto& [name, count, usual] : placement) {
    if (keyword != name) continue;
    Attribute::Numbers numbers;
    for (const auto word : values) numbers.push_back(text::finite_number(word).value_or(usual));
    numbers.resize(count, usual);
    if (numbers != Attribute::Numbers(count, usual)) set_attribute(attributes, name, std::move(numbers));
  }
}

// Lines come in any order, among comments and others that we do not need.
ArraySpec read_header(ByteReader& in) {
  if (!has_signature(in.peek(signature.size()))) refuse(0, "not a binvox file");
  ArraySpec grid{.kind = ArrayKind::masks};
  // From version 2 on, a voxel is a label.
  const std::string first_line = read_line(in);
  if (text::trimmed(std::string_view{first_line}.substr(signature.size())).find_first_of("23456789") == 0) {
    grid.kind = ArrayKind::pictures;
    set_attribute(grid.attributes, attribute::binvox_version, Attribute::Numbers{2});
  }
  for (;;) {
    const uint64_t at = in.offset();
    const std::string line = read_line(in);
    const auto words = text::words(std::string_view{line}.substr(0, line.find('#')));
    if (words.empty()) continue;
    const auto values = std::span{words}.subspan(1);
    if (words[0] == "data" && values.empty()) {
      if (grid.shape.empty()) refuse(at, "the header has no dim line");
      return grid;
    }
    if (words[0] == "dim") {
      grid.shape.clear();
      for (const auto word : values) grid.shape.push_back(text::whole_number(word).value_or(UINT64_MAX));
      if (grid.shape.size() != 3 || std::ranges::max(grid.shape) > max_length)
        refuse(at, "dim takes three numbers up to {}", max_length);
    }
    read_placement(words[0], values, grid.attributes);
  }
}

class VoxelParser final : public Parser {
 public:
  VoxelParser(ByteReader& in, const FormatOptions& /*options*/) : in_{&in} {
    left_ = arrays.emplace_back(read_header(in)).items_size();
    if (arrays[0].kind == ArrayKind::masks) largest_ = std::byte{1};
  }

  bool add_more(FrameBuilder& out) override {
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

void write(RunSourcePtr grid, Destination& file) {
  const ArraySpec& spec = grid->spec;
  const Shape shape = squeezed(spec.pixel_shape(), 3);
  if (shape.size() != 3 || std::ranges::max(shape) > max_length)
    fail(ErrorCode::invalid_argument, "a voxel grid has three axes, of up to {}, not {}", max_length,
         shape_text(shape));
  const bool has_labels =
      has_attribute(spec.attributes, attribute::binvox_version) && spec.dtype == Dtype{} && spec.channels == 1;
  file.out.text(fmt::format("{} {}\ndim {}\n", signature, has_labels ? 2 : 1, fmt::join(shape, " ")));
  for (const auto& [name, count, usual] : placement) {
    const auto* own = find_attribute<Attribute::Numbers>(spec.attributes, name);
    file.out.text(name);
    for (const double number : own ? *own : Attribute::Numbers(count, usual)) file.out.text(fmt::format(" {}", number));
    file.out.text("\n");
  }
  file.out.text("data\n");
  const auto put = [&](std::byte value, uint64_t count) {
    for (; count > 0; count -= std::min(count, longest_run))
      file.out.bytes(std::array{value, static_cast<std::byte>(std::min(count, longest_run))});
  };
  if (has_labels) {
    for_each_run(*grid, 1, [&](ByteView value, uint64_t count) { put(value[0], count); });
  } else {
    for_each_mask_run(*grid, "", [&](bool is_set, uint64_t count) { put(std::byte{is_set}, count); });
  }
}

}  // namespace

extern constexpr Format binvox{.name = "binvox",
                               .suffixes = ".binvox",
                               .has_signature = has_signature,
                               .open = make_reader<VoxelParser>,
                               .create = make_writer<write>};

}  // namespace streak::formats
