// ITK's MetaImage files. Their axes are x, y, z and then any channels, which are layers here.
#include <fmt/ranges.h>

#include <cmath>

#include "formats/text/text_reader.hpp"
#include "formats/volume/header.hpp"
#include "formats/volume/voxels.hpp"
#include "spec/place.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

// The fields that are not free keys. Each row has one's names; the last row has those that follow from the others.
constexpr auto field_names = std::to_array<std::string_view>({
    "ObjectType",
    "NDims",
    "DimSize",
    "ElementType",
    "ElementNumberOfChannels",
    "BinaryData",
    "BinaryDataByteOrderMSB ElementByteOrderMSB",
    "CompressedData",
    "HeaderSize",
    "TransformMatrix Rotation Orientation",
    "Offset Origin Position",
    "ElementSpacing",
    "ElementSize",
    "ElementDataFile",
    "CompressedDataSize AnatomicalOrientation ElementMin ElementMax",
});

// The first name of each dtype is written.
constexpr auto type_names = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"i1", "MET_CHAR"},
    {"u1", "MET_UCHAR"},
    {"i2", "MET_SHORT"},
    {"u2", "MET_USHORT"},
    {"i4", "MET_INT"},
    {"u4", "MET_UINT"},
    {"i4", "MET_LONG"},
    {"u4", "MET_ULONG"},
    {"i8", "MET_LONG_LONG"},
    {"u8", "MET_ULONG_LONG"},
    {"f4", "MET_FLOAT"},
    {"f8", "MET_DOUBLE"},
});
using TypeName = decltype(type_names)::value_type;

// Null for a free key.
const std::string_view* field_named(std::string_view name) {
  const auto* row = std::ranges::find_if(
      field_names, [&](std::string_view names) { return std::ranges::count(text::words(names), name) > 0; });
  return row == field_names.end() ? nullptr : row;
}

// The header ends with the name of the data file.
void read_header(ByteReader& in, HeaderFields& fields, Keys& keys) {
  HeaderLines lines{in};
  while (fields.find("ElementDataFile") == nullptr) {
    const auto line = lines.next();
    if (!line) refuse(in.offset(), "the file is cut short, inside its MetaImage header");
    if (text::trimmed(*line).empty()) continue;
    const size_t equals = line->find_first_of("=:");
    if (equals == std::string_view::npos)
      refuse_line(lines.number(), fmt::format("{} is no field of a MetaImage header", text::quoted(*line)));
    const std::string_view name = text::trimmed(line->substr(0, equals));
    const std::string_view value = text::trimmed(line->substr(equals + 1));
    if (const std::string_view* row = field_named(name); row == nullptr) {
      if (name != "CenterOfRotation" || value.find_first_not_of("0 ") != std::string_view::npos)
        keys.emplace_back(name, value);
    } else if (row != &field_names.back()) {
      fields.add(std::string{text::words(*row)[0]}, value);
    }
  }
}

bool is_set(const HeaderFields& fields, const std::string& name, bool usual = false) {
  const std::string* value = fields.find(name);
  return value == nullptr ? usual : value->find_first_of("Tt1") == 0;
}

Dtype dtype_in(const HeaderFields& fields) {
  constexpr std::string_view of_channels = "_ARRAY";
  std::string_view name = fields.required("ElementType");
  if (name.ends_with(of_channels)) name.remove_suffix(of_channels.size());
  const auto* type = std::ranges::find(type_names, name, &TypeName::second);
  if (type == type_names.end()) fields.refuse_value("ElementType", "a type of numbers");
  return Dtype{fmt::format("{}{}", is_set(fields, "BinaryDataByteOrderMSB") ? '>' : '<', type->first)};
}

Grid grid_in(const HeaderFields& fields, size_t axes) {
  const auto spacing =
      fields.numbers(fields.find("ElementSpacing") != nullptr ? "ElementSpacing" : "ElementSize", axes);
  const auto directions = fields.numbers("TransformMatrix", axes * axes);
  Grid grid{{axes, std::vector<double>(axes)}, fields.numbers("Offset", axes)};
  grid.origin.resize(axes);
  for (size_t axis = 0; axis < axes; ++axis) {
    for (size_t row = 0; row < axes; ++row) {
      const double direction = directions.empty() ? static_cast<double>(row == axis) : directions[axis * axes + row];
      grid.steps[axis][row] = direction * (spacing.empty() || spacing[axis] == 0 ? 1 : spacing[axis]);
    }
  }
  return grid;
}

std::unique_ptr<FormatReader> open(ByteReader& in, const FormatOptions& options) {
  HeaderFields fields;
  Keys keys;
  read_header(in, fields, keys);
  if (const std::string* type = fields.find("ObjectType"); type != nullptr && *type != "Image")
    fields.refuse_value("ObjectType", "Image");

  VoxelLayout layout;
  ArraySpec& spec = layout.spec;
  spec.dtype = dtype_in(fields);
  spec.shape = fields.shape("NDims", "DimSize");
  set_grid(spec.attributes, grid_in(fields, spec.shape.size()));
  set_keys(spec.attributes, std::move(keys));
  if (const int64_t channels = fields.integer("ElementNumberOfChannels", 1).value_or(1); channels > 1) {
    spec.shape.push_back(static_cast<uint64_t>(channels));
    set_attribute(spec.attributes, attribute::layers, "vector");
    layout.has_layers_first = true;
  }

  if (is_set(fields, "CompressedData")) layout.encoding = Encoding::deflate;
  if (!is_set(fields, "BinaryData", true)) layout.encoding = Encoding::text;
  layout.bytes_skipped = fields.integer("HeaderSize", -1).value_or(0);
  const std::string& file = fields.required("ElementDataFile");
  if (file == "LIST" || file.starts_with("LIST ") || file.find('%') != std::string::npos)
    fail(ErrorCode::unsupported, "its voxels are in a list of files; save it as one file");
  if (text::lower_case(file) != "local") {
    layout.data_file = file;
  } else if (layout.bytes_skipped > 0) {  // It counts from the file's start.
    layout.bytes_skipped = std::max<int64_t>(layout.bytes_skipped - static_cast<int64_t>(in.offset()), 0);
  }
  return open_voxels(in, options, std::move(layout));
}

bool resembles(ByteView start) {
  const std::string_view letters = text::as_text(start);
  return letters.starts_with("ObjectType") || letters.starts_with("NDims");
}

std::string grid_lines(const Grid& grid) {
  std::vector<double> spacing;
  std::vector<double> directions;
  std::string orientation;  // For each axis, the side that it comes from.
  for (const auto& step : grid.steps) {
    const double length = spacing.emplace_back(norm(step));
    for (const double part : step) directions.push_back(length > 0 ? part / length : 0);
    const auto largest = std::ranges::max_element(step, {}, [](double part) { return std::abs(part); });
    const auto row = static_cast<size_t>(largest - step.begin());
    orientation += row < spatial_axes ? std::string_view{*largest < 0 ? "LPS" : "RAI"}[row] : '?';
  }
  return fmt::format("TransformMatrix = {}\nOffset = {}\nAnatomicalOrientation = {}\nElementSpacing = {}\n",
                     numbers_text(directions, " "), numbers_text(grid.origin, " "), orientation,
                     numbers_text(spacing, " "));
}

// The format has no escapes, so other keys would be read as something else.
bool can_hold(std::string_view name, std::string_view value) {
  constexpr size_t longest_name = 200;
  constexpr size_t longest_value = 32000;
  return field_named(text::trimmed(name)) == nullptr && !text::trimmed(name).empty() && name.size() <= longest_name &&
         name.find_first_of("=:\r\n") == std::string_view::npos && value.size() <= longest_value &&
         value.find_first_of("\r\n") == std::string_view::npos && !text::trimmed(value, " \t=:").empty();
}

void write(RunSourcePtr array, Destination& file) {
  VoxelWriter voxels{std::move(array), file, "MetaImage"};
  const ArraySpec& spec = voxels.spec();
  Shape lengths = voxels.lengths();
  if (is_oblique(spec, lengths.size())) lengths.resize(spatial_axes, 1);
  std::string header = fmt::format(
      "ObjectType = Image\nNDims = {}\nBinaryData = True\nBinaryDataByteOrderMSB = {}\nCompressedData = {}\n",
      lengths.size(), spec.dtype.is_big_endian() ? "True" : "False", voxels.is_compressed() ? "True" : "False");
  // ITK needs the size of compressed voxels, which is put in afterwards.
  constexpr size_t size_digits = 20;
  if (voxels.is_compressed()) header += "CompressedDataSize = ";
  const size_t size_offset = header.size();
  if (voxels.is_compressed()) header += std::string(size_digits, ' ') + '\n';
  header += grid_lines(grid_of(spec, lengths.size(), lengths.size()));
  for (const auto& [name, value] : keys_of(spec)) {
    if (can_hold(name, value)) {
      header += fmt::format("{} = {}\n", name, value);
    } else if (!value.empty()) {
      file.warn(fmt::format("the key {} is left out: a MetaImage header cannot hold it", text::quoted(name)));
    }
  }
  header += fmt::format("DimSize = {}\n", fmt::join(lengths, " "));
  if (voxels.has_layers()) header += fmt::format("ElementNumberOfChannels = {}\n", spec.shape.back());
  header += fmt::format("ElementType = {}\nElementDataFile = {}\n",
                        std::ranges::find(type_names, spec.dtype.str().substr(1), &TypeName::first)->second,
                        file.suffix == ".mhd" ? voxels.detach(voxels.is_compressed() ? ".zraw" : ".raw") : "LOCAL");

  if (voxels.is_compressed()) file.out.allow_rewriting();
  file.out.text(header);
  const std::string size = std::to_string(voxels.write(Wrapper::zlib, true));
  if (voxels.is_compressed()) file.out.overwrite(size_offset, std::as_bytes(std::span{size}));
}

}  // namespace

extern constexpr Format mha{.name = "mha",
                            .suffixes = ".mha .mhd",
                            .stored_suffix = ".npy",
                            .resembles = resembles,
                            .open = open,
                            .order = std::nullopt,
                            .takes_affine = true,
                            .takes_segments = true,
                            .own_option = "compression",
                            .create = make_writer<write>};

}  // namespace streak::formats
