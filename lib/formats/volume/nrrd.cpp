// NRRD files, with 3D Slicer's segments. Their axes are x, y, z and then any layers.
#include <fmt/ranges.h>

#include <cmath>

#include "formats/text/text_reader.hpp"
#include "formats/volume/header.hpp"
#include "formats/volume/voxels.hpp"
#include "spec/place.hpp"
#include "spec/scalar.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr std::string_view magic = "NRRD000";

// The attribute with the fields that are not interpreted, but are written back while `sizes` is unchanged.
constexpr const char* own_fields_name = "nrrd_fields";
// All the fields, as they are written. The first few are of that kind.
constexpr auto field_names = std::to_array<std::string_view>(
    {"content",           "kinds",     "labels",    "units",     "thicknesses", "centerings",      "sample units",
     "measurement frame", "space",     "sizes",     "type",      "dimension",   "space dimension", "space directions",
     "space origin",      "spacings",  "axis mins", "axis maxs", "space units", "endian",          "encoding",
     "data file",         "line skip", "byte skip"});
constexpr size_t own_field_count = 10;

// Each row is a dtype, and then its names without their blanks. The first name is written.
constexpr auto type_names = std::to_array<std::string_view>({
    "i1 int8 int8_t signedchar",
    "u1 uint8 uint8_t uchar unsignedchar",
    "i2 int16 int16_t short shortint signedshort signedshortint",
    "u2 uint16 uint16_t ushort unsignedshort unsignedshortint",
    "i4 int32 int32_t int signedint",
    "u4 uint32 uint32_t uint unsignedint",
    "i8 int64 int64_t longlong longlongint signedlonglong signedlonglongint",
    "u8 uint64 uint64_t ulonglong unsignedlonglong unsignedlonglongint",
    "f4 float",
    "f8 double",
});

// The format minds neither the case of its words nor the blanks in them.
std::string bare(std::string_view word) {
  std::string letters = text::lower_case(word);
  std::erase_if(letters, [](char letter) { return letter == ' ' || letter == '\t'; });
  return letters;
}

bool is_one_of(std::string_view word, std::string_view words) {
  return std::ranges::count(text::words(words), bare(word)) > 0;
}

std::string unescaped(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool is_newline = text.substr(at).starts_with("\\n");
    if (is_newline || text.substr(at).starts_with("\\\\")) ++at;
    plain += is_newline ? '\n' : text[at];
  }
  return plain;
}

std::string escaped(std::string_view text) {
  std::string line;
  for (const char letter : text) {
    if (letter == '\n' || letter == '\r' || letter == '\\') line += '\\';
    line += letter == '\n' || letter == '\r' ? 'n' : letter;
  }
  return line;
}

// Turns a grid from that space to ITK's, or back. ITK takes any other space for its own.
void flip_for_space(Grid& grid, std::string_view space) {
  const bool is_ras = is_one_of(space, "ras rast right-anterior-superior right-anterior-superior-time");
  const bool is_las = is_one_of(space, "las last left-anterior-superior left-anterior-superior-time");
  const auto flip = [&](std::vector<double>& vector) {
    if (is_ras) vector[0] = 0 - vector[0];
    if (is_ras || is_las) vector[1] = 0 - vector[1];
  };
  std::ranges::for_each(grid.steps, flip);
  flip(grid.origin);
}

size_t axes_of_space(std::string_view space) {
  return bare(space).ends_with("time") || is_one_of(space, "rast last lpst") ? spatial_axes + 1 : spatial_axes;
}

bool is_layer_kind(std::string_view kind) { return !is_one_of(kind, "domain space time none ???"); }

// Others would be read as a comment, a field or another key.
bool can_be_key(std::string_view name) {
  const size_t colon = name.find(':');
  return !name.starts_with('#') && name.find(":=") == std::string_view::npos &&
         name.find(": ") == std::string_view::npos &&
         (colon == std::string_view::npos || std::ranges::count(field_names, bare(name.substr(0, colon)), bare) == 0);
}

class HeaderParser {
 public:
  explicit HeaderParser(ByteReader& in) {
    HeaderLines lines{in};
    if (!lines.next().value_or("").starts_with(magic)) refuse(0, "not an NRRD file");
    for (auto line = lines.next(); line && !line->empty(); line = lines.next()) add_line(*line, lines.number());
  }

  VoxelLayout layout() {
    VoxelLayout layout;
    ArraySpec& spec = layout.spec;
    spec.shape = fields_.shape("dimension", "sizes");
    read_storage(layout);
    spec.dtype = dtype(layout.encoding);
    const auto directions = vectors("space directions", spec.shape.size());
    const auto layers = layer_axis(directions, spec.shape.size());
    read_place(spec, directions, layers);
    if (layers) {
      const auto kinds = text::words(text_of("kinds"));
      set_attribute(spec.attributes, attribute::layers, std::string{kinds.empty() ? "list" : kinds[*layers]});
      layout.has_layers_first = layers == 0;
      if (layers == 0) std::ranges::rotate(spec.shape, spec.shape.begin() + 1);
    }
    set_keys(spec.attributes, std::move(keys_));
    keep_own_fields(spec.attributes);
    return layout;
  }

 private:
  using Vectors = std::vector<std::vector<double>>;

  void add_line(std::string_view line, uint64_t number) {
    if (line.starts_with('#')) return;
    const size_t colon = line.find(':');
    const std::string name = bare(line.substr(0, colon));
    const auto* known = std::ranges::find(field_names, name == "centers" ? "centerings" : name, bare);
    const size_t equals = line.find(":=");
    if (equals != std::string_view::npos && (equals == colon || known == field_names.end())) {
      keys_.emplace_back(unescaped(line.substr(0, equals)), unescaped(line.substr(equals + 2)));
    } else if (colon == std::string_view::npos) {
      refuse_line(number, fmt::format("{} is neither a field nor a key", text::quoted(line)));
    } else if (known != field_names.end()) {
      const std::string_view value = text::trimmed(line.substr(colon + 1));
      if (*known == "data file" && (value == "LIST" || value.starts_with("LIST ") || is_pattern(value)))
        fail(ErrorCode::unsupported, "its voxels are in a list of files; save it as one file");
      fields_.add(std::string{*known}, value);
    }
  }

  static bool is_pattern(std::string_view name) {
    return name.find('%') != std::string_view::npos && text::words(name).size() >= 4;
  }

  std::string_view text_of(const std::string& name) const {
    const std::string* value = fields_.find(name);
    return value != nullptr ? *value : std::string_view{};
  }

  void read_storage(VoxelLayout& layout) const {
    const std::string& encoding = fields_.required("encoding");
    if (is_one_of(encoding, "gzip gz")) {
      layout.encoding = Encoding::deflate;
    } else if (is_one_of(encoding, "ascii text txt")) {
      layout.encoding = Encoding::text;
    } else if (bare(encoding) != "raw") {
      fail(ErrorCode::unsupported, "its encoding is {}; save it as gzip, raw or ascii", text::quoted(encoding));
    }
    layout.data_file = text_of("data file");
    layout.lines_skipped = static_cast<uint64_t>(fields_.integer("line skip", 0).value_or(0));
    (layout.encoding == Encoding::deflate ? layout.inflated_bytes_skipped : layout.bytes_skipped) =
        fields_.integer("byte skip", -1).value_or(0);
  }

  Dtype dtype(Encoding encoding) const {
    const auto* row = std::ranges::find_if(
        type_names, [&](std::string_view names) { return is_one_of(fields_.required("type"), names.substr(3)); });
    if (row == type_names.end()) fields_.refuse_value("type", "a type of numbers");
    const Dtype dtype{row->substr(0, 2)};
    if (dtype.size() == 1 || encoding == Encoding::text) return dtype;
    if (!is_one_of(fields_.required("endian"), "little big")) fields_.refuse_value("endian", "little or big");
    return with_byte_order(dtype, bare(text_of("endian")) == "big");
  }

  // Such as "none (1, 0) (0, 1)". `none` is an empty one, and so is one of NaNs.
  Vectors vectors(const std::string& name, size_t count) const {
    if (fields_.find(name) == nullptr) return {};
    Vectors found;
    const std::string all = bare(text_of(name));
    for (std::string_view rest = all; !rest.empty() && found.size() <= count;) {
      const bool is_none = rest.starts_with("none");
      const size_t end = is_none ? 3 : rest.find(')');
      auto vector = is_none ? std::vector<double>{}
                            : parse_numbers(text::split(rest.substr(0, end).substr(end > 0 ? 1 : 0), ','));
      if (!vector || end == std::string_view::npos || (!is_none && (rest[0] != '(' || vector->size() != space_axes())))
        fields_.refuse_value(name, fmt::format("vectors of {} numbers", space_axes()));
      if (std::ranges::all_of(*vector, [](double part) { return std::isnan(part); })) vector->clear();
      found.push_back(std::move(*vector));
      rest.remove_prefix(end + 1);
    }
    if (found.size() != count) fields_.refuse_value(name, fmt::format("{} vectors", count));
    return found;
  }

  size_t space_axes() const {
    if (fields_.find("space") != nullptr) return axes_of_space(text_of("space"));
    return static_cast<size_t>(fields_.integer("space dimension", 1).value_or(spatial_axes));
  }

  std::optional<size_t> layer_axis(const Vectors& directions, size_t axes) const {
    const auto kinds = text::words(text_of("kinds"));
    if (!kinds.empty() && kinds.size() != axes) fields_.refuse_value("kinds", fmt::format("{} words", axes));
    const bool is_placed = std::ranges::any_of(directions, [](const auto& step) { return !step.empty(); });
    std::vector<size_t> found;
    for (size_t axis = 0; axis < axes; ++axis) {
      if (is_placed ? directions[axis].empty() : !kinds.empty() && is_layer_kind(kinds[axis])) found.push_back(axis);
    }
    if (found.size() == 1 && axes > 1 && (found[0] == 0 || found[0] == axes - 1)) return found[0];
    if (is_placed && !found.empty())
      fail(ErrorCode::unsupported, "beside its axes in space it may have one more, which is the first or the last");
    return std::nullopt;
  }

  void read_place(ArraySpec& spec, Vectors directions, std::optional<size_t> layers) const {
    std::erase_if(directions, [](const auto& step) { return step.empty(); });
    const Vectors origin = vectors("space origin", 1);
    if (directions.empty() && origin.empty() && text_of("spacings").empty() && text_of("axis mins").empty()) return;
    Grid grid =
        directions.empty() ? upright_grid(spec.shape, layers) : Grid{directions, std::vector<double>(space_axes())};
    if (grid.steps.size() > grid.origin.size())
      fail(ErrorCode::corrupt, "it has more axes in space than its space has");
    if (!origin.empty())
      std::copy_n(origin[0].begin(), std::min(origin[0].size(), grid.origin.size()), grid.origin.begin());
    if (!directions.empty()) flip_for_space(grid, text_of("space"));
    set_grid(spec.attributes, grid);
    if (!text_of("space units").empty())
      set_attribute(spec.attributes, attribute::space_units, std::string{text_of("space units")});
  }

  // Of a file without directions, as ITK places it.
  Grid upright_grid(const Shape& shape, std::optional<size_t> layers) const {
    const auto numbers = [&](const std::string& name) {
      std::vector<double> given = fields_.numbers(name, shape.size());
      given.resize(shape.size(), NAN);
      return given;
    };
    const auto spacings = numbers("spacings");
    const auto mins = numbers("axis mins");
    const auto maxs = numbers("axis maxs");
    const auto centerings = text::words(text_of("centerings"));
    Grid grid;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (axis == layers) continue;
      const bool is_node = axis < centerings.size() && bare(centerings[axis]) == "node";
      const double width =
          std::isnan(spacings[axis]) ? (maxs[axis] - mins[axis]) / static_cast<double>(shape[axis]) : spacings[axis];
      grid.steps.emplace_back(shape.size() - (layers ? 1 : 0))[grid.origin.size()] =
          std::isnormal(spacings[axis]) ? spacings[axis] : 1;
      grid.origin.push_back(mins[axis] + (is_node ? 0 : width / 2));
    }
    return grid;
  }

  void keep_own_fields(Attributes& attributes) const {
    Attributes own;
    for (const std::string_view name : std::span{field_names}.first(own_field_count)) {
      if (const std::string* value = fields_.find(std::string{name})) own.push_back({std::string{name}, *value});
    }
    if (text_of("space directions").empty()) erase_attribute(own, "units");  // An axis cannot have both.
    set_attribute(attributes, own_fields_name, std::move(own));
  }

  HeaderFields fields_;
  Keys keys_;
};

class HeaderWriter {
 public:
  HeaderWriter(const VoxelWriter& voxels, Destination& file) : spec_{&voxels.spec()}, has_layers_{voxels.has_layers()} {
    own_ = attribute_or_empty<Attributes>(spec_->attributes, own_fields_name);
    const auto kinds = text::words(own("kinds"));
    has_layers_first = has_layers_ && (kinds.size() != spec_->shape.size() || is_layer_kind(kinds.front()));
    const std::string sizes = for_each_axis(voxels.lengths(), spec_->shape.back());
    if (text::words(sizes) != text::words(own("sizes"))) own_.clear();

    const Dtype dtype = spec_->dtype;
    add("type", text::words(*std::ranges::find(type_names, dtype.str().substr(1),
                                               [](auto row) { return row.substr(0, 2); }))[1]);
    add("dimension", spec_->shape.size());
    add("sizes", sizes);
    const size_t axes = voxels.lengths().size();
    if (const ItkPlace place = itk_place_of(*spec_); place.affine) {
      add_space(axes);
    } else if (std::ranges::any_of(spec_->attributes, states_place)) {
      add("spacings", for_each_axis(std::array{numbers_text(std::span{place.spacing}.first(axes), " ")}, "nan"));
    }
    const auto& kind = attribute_or_empty<std::string>(spec_->attributes, attribute::layers);
    if (own("kinds").empty())
      add("kinds", for_each_axis(std::vector<std::string_view>(axes, "domain"), kind == "vector" ? "vector" : "list"));
    add_own_fields();
    if (dtype.size() > 1) add("endian", dtype.is_big_endian() ? "big" : "little");
    add("encoding", voxels.is_compressed() ? "gzip" : "raw");
    for (const auto& [name, value] : keys_of(*spec_)) {
      if (can_be_key(name)) {
        text += fmt::format("{}:={}\n", escaped(name), escaped(value));
      } else {
        file.warn(fmt::format("the key {} is left out: an NRRD header cannot hold it", text::quoted(name)));
      }
    }
  }

  template <class Value>
  void add(std::string_view name, const Value& value) {
    text += fmt::format("{}: {}\n", name, value);
  }

  std::string text = "NRRD0005\n";
  bool has_layers_first = false;

 private:
  const std::string& own(std::string_view name) const { return attribute_or_empty<std::string>(own_, name); }

  template <class Items, class Item>
  std::string for_each_axis(const Items& in_space, const Item& of_layers) const {
    std::string joined = fmt::to_string(fmt::join(in_space, " "));
    if (!has_layers_) return joined;
    return has_layers_first ? fmt::format("{} {}", of_layers, joined) : fmt::format("{} {}", joined, of_layers);
  }

  void add_space(size_t axes) {
    std::string space = own("space").empty() || axes_of_space(own("space")) < axes ? "" : escaped(own("space"));
    if (space.empty() && (axes == spatial_axes || is_oblique(*spec_, axes))) space = "left-posterior-superior";
    space.empty() ? add("space dimension", axes) : add("space", space);
    Grid grid = grid_of(*spec_, axes, space.empty() ? axes : axes_of_space(space));
    flip_for_space(grid, space);
    const auto in_brackets = [](const std::vector<double>& vector) {
      return fmt::format("({})", numbers_text(vector, ","));
    };
    std::vector<std::string> directions(axes);
    std::ranges::transform(grid.steps, directions.begin(), in_brackets);
    add("space directions", for_each_axis(directions, "none"));
    add("space origin", in_brackets(grid.origin));
    const auto& units = attribute_or_empty<std::string>(spec_->attributes, attribute::space_units);
    if (std::ranges::count(units, '"') == 2 * std::ssize(grid.origin)) add("space units", text::printable(units));
  }

  void add_own_fields() {
    for (const std::string_view name : std::span{field_names}.first(own_field_count)) {
      const std::string& value = own(name);
      if (!value.empty() && name != "space" && name != "sizes" && value.find_first_of("\r\n") == std::string::npos)
        add(name, value);
    }
  }

  const ArraySpec* spec_;
  bool has_layers_;
  Attributes own_;
};

bool resembles(ByteView start) { return text::as_text(start).starts_with(magic); }

std::unique_ptr<FormatReader> open(ByteReader& in, const FormatOptions& options) {
  return open_voxels(in, options, HeaderParser{in}.layout());
}

void write(RunSourcePtr array, Destination& file) {
  VoxelWriter voxels{std::move(array), file, "NRRD"};
  HeaderWriter header{voxels, file};
  if (file.suffix == ".nhdr") header.add("data file", voxels.detach(voxels.is_compressed() ? ".raw.gz" : ".raw"));
  file.out.text(header.text + '\n');
  voxels.write(Wrapper::gzip, header.has_layers_first);
}

}  // namespace

extern constexpr Format nrrd{.name = "nrrd",
                             .suffixes = ".nrrd .nhdr",
                             .stored_suffix = ".npy",
                             .resembles = resembles,
                             .open = open,
                             .order = std::nullopt,
                             .takes_affine = true,
                             .takes_segments = true,
                             .own_option = "compression",
                             .create = make_writer<write>};

}  // namespace streak::formats
