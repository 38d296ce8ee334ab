#include "formats/tiff/description.hpp"

#include <fmt/ranges.h>

#include <cmath>
#include <numeric>

#include "formats/text/json.hpp"
#include "formats/tiff/ome.hpp"
#include "spec/place.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

using Properties = XmlAttributes;

constexpr std::string_view imagej_mark = "ImageJ=";
constexpr std::string_view imagej_axes = "TZC";
constexpr std::array<std::string_view, 3> imagej_names{"frames", "slices", "channels"};
constexpr double no_resolution_unit = 1;

std::string_view text_in(const Properties& properties, std::string_view name, std::string_view usual = "") {
  const auto found = properties.find(name);
  return found == properties.end() ? usual : found->second;
}

uint64_t number_in(const Properties& properties, std::string_view name, uint64_t usual) {
  return text::whole_number(text_in(properties, name)).value_or(usual);
}

double step_in(const Properties& properties, std::string_view name) {
  const double step = std::abs(text::finite_number(text_in(properties, name)).value_or(0));
  return step > 0 ? step : 1;
}

// It stops at UINT64_MAX.
uint64_t product(std::span<const uint64_t> lengths) {
  return std::accumulate(lengths.begin(), lengths.end(), uint64_t{1}, [](uint64_t all, uint64_t one) {
    return one > 0 && all > UINT64_MAX / one ? UINT64_MAX : all * one;
  });
}

std::string unit_named(std::string_view name) {
  constexpr auto micrometres =
      std::to_array<std::string_view>({"\u00B5m", "\u03BCm", "\xB5m", "\\u00B5m", "micron", "microns"});
  return std::string{std::ranges::count(micrometres, name) > 0 ? "um" : name};
}

// 1 unless both are known.
double ratio_of(std::string_view unit, std::string_view other) {
  const double ratio = millimetres_in(unit) / millimetres_in(other);
  return std::isnormal(ratio) ? ratio : 1;
}

// Axes of length 1 are left out, as tifffile does.
Series stack_of(std::string_view axes, std::span<const uint64_t> lengths, const Page& page) {
  Series series;
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    if (lengths[axis] == 1) continue;
    series.shape.push_back(lengths[axis]);
    series.axes += axes[axis];
  }
  std::ranges::copy(page.shape(), std::back_inserter(series.shape));
  series.axes += page.is_planar ? "SYX" : "YX";
  series.axes.resize(series.shape.size(), 'S');
  return series;
}

void set_spacing(Series& series, const std::array<double, 3>& zyx, std::string unit) {
  for (const char axis : series.axes) {
    const size_t place = std::string_view{"ZYX"}.find(axis);
    series.spacing.push_back(place < zyx.size() ? zyx.at(place) : 1);
  }
  series.unit = std::move(unit);
}

class JsonDescription final : public JsonHandler {
 public:
  void null() override {}
  void boolean(bool value) override { is_truncated = is_truncated || (depth_ == 1 && key_ == "truncated" && value); }
  void number(std::string_view text) override {
    if (depth_ == 2 && key_ == "shape") series.shape.push_back(text::whole_number(text).value_or(0));
    if (depth_ == 2 && key_ == "spacing") series.spacing.push_back(std::abs(text::finite_number(text).value_or(0)));
  }
  void string(std::string_view text) override {
    if (depth_ == 1 && key_ == "axes") series.axes = text;
    if (depth_ == 1 && key_ == "unit") series.unit = unit_named(text);
  }
  void key(std::string_view name) override {
    if (depth_ == 1) key_ = name;
  }
  void open(bool /*is_array*/) override { ++depth_; }
  void close(bool /*is_array*/) override { --depth_; }

  Series series;
  bool is_truncated = false;

 private:
  size_t depth_ = 0;
  std::string key_;
};

std::optional<Series> tifffile_series(std::string_view description) try {
  if (!description.starts_with('{') || description.find("\"shape\"") == std::string_view::npos) return std::nullopt;
  io::MemorySource source{std::as_bytes(std::span{description})};
  ByteReader in{source};
  JsonDescription json;
  JsonFile{in}.parse(json);
  Series& series = json.series;
  if (series.axes.size() != series.shape.size()) series.axes.clear();
  if (series.spacing.size() != series.shape.size()) series.spacing.clear();
  if (series.spacing.empty()) series.unit.clear();
  series.is_contiguous = series.has_more = json.is_truncated;
  return series;
} catch (const Error&) {
  return std::nullopt;
}

std::optional<Series> imagej_series(std::string_view description, const Pages& pages) {
  if (!description.starts_with(imagej_mark)) return std::nullopt;
  Properties properties;
  for (const std::string_view line : text::split(description, '\n')) {
    const size_t equals = std::min(line.find('='), line.size());
    properties.emplace(line.substr(0, equals), text::trimmed(line.substr(equals), "= \r"));
  }
  std::array<uint64_t, 3> lengths{};
  std::ranges::transform(imagej_names, lengths.begin(), [&](auto name) { return number_in(properties, name, 1); });
  if (pages.page.is_planar && lengths[2] == pages.page.samples) lengths[2] = 1;
  if (product(lengths) == 1) lengths[1] = number_in(properties, "images", pages.count);
  Series series = stack_of(imagej_axes, lengths, pages.page);
  series.is_contiguous = true;

  // libtiff holds a resolution as a float, whose last digits are noise.
  const auto step = [&](size_t index) {
    const double resolution = index < pages.resolution.size() ? pages.resolution[index] : 0;
    return text::finite_number(fmt::format("{:.7g}", resolution > 0 ? 1 / resolution : 1)).value_or(1);
  };
  const std::string unit = unit_named(text_in(properties, "unit", "pixel"));
  const auto scale = [&](std::string_view name) { return ratio_of(unit_named(text_in(properties, name)), unit); };
  const std::array zyx{step_in(properties, "spacing") * scale("zunit"), step(1) * scale("yunit"), step(0)};
  if (properties.contains("unit") || zyx != std::array{1.0, 1.0, 1.0}) set_spacing(series, zyx, unit);
  return series;
}

// Empty if they are in order, or if the list does not give each plane a page of its own.
std::vector<uint64_t> ome_order(const OmeImage& image, std::string_view axes, const Shape& lengths, uint64_t pages) {
  std::vector<uint64_t> order(pages, UINT64_MAX);
  uint64_t left = pages;
  for (const XmlAttributes& data : image.tiff_data) {
    uint64_t plane = 0;
    for (size_t axis = 0; axis < axes.size(); ++axis)
      plane = plane * lengths[axis] + number_in(data, fmt::format("First{}", axes[axis]), 0);
    const uint64_t count = number_in(data, "PlaneCount", data.contains("IFD") ? 1 : pages);
    if (count > left || plane > pages - count) return {};
    left -= count;
    std::iota(order.begin() + static_cast<ptrdiff_t>(plane), order.begin() + static_cast<ptrdiff_t>(plane + count),
              number_in(data, "IFD", 0));
  }
  std::vector<uint64_t> sorted = order;
  std::ranges::sort(sorted);
  const bool is_whole = sorted.back() == pages - 1 && std::ranges::adjacent_find(sorted) == sorted.end();
  return is_whole && sorted != order ? order : std::vector<uint64_t>{};
}

bool is_ome_type(std::string_view type, const Page& page) {
  if (type == "bit") return page.bits == 1;
  if (type == "float" || type == "double") return page.dtype == Dtype{type == "float" ? "f4" : "f8"};
  if (type.ends_with("complex")) return page.dtype.kind() == 'c';
  return type ==
         fmt::format("{}int{}", page.dtype.kind() == 'i' ? "" : std::string{page.dtype.kind()}, 8 * page.dtype.size());
}

std::optional<Series> ome_series(std::string_view description, const Pages& pages) {
  const auto image = parse_ome(description);
  if (!image) return std::nullopt;
  const Properties& pixels = image->pixels;
  const std::string_view fastest_first = text_in(pixels, "DimensionOrder");
  if (!fastest_first.starts_with("XY") || !std::ranges::is_permutation(fastest_first.substr(2), imagej_axes))
    return Series{};
  std::string axes{fastest_first.rbegin(), fastest_first.rend() - 2};
  Shape lengths;
  for (const char axis : axes)
    lengths.push_back(
        divide_up(number_in(pixels, fmt::format("Size{}", axis), 1), axis == 'C' ? pages.page.samples : 1));
  const std::vector<uint64_t> order =
      product(lengths) == pages.count ? ome_order(*image, axes, lengths, pages.count) : std::vector<uint64_t>{};
  axes.insert(0, 1, 'I');
  lengths.insert(lengths.begin(), image->images > 1 && product(lengths) != pages.count ? image->images : 1);
  Series series = stack_of(axes, lengths, pages.page);
  series.order = order;
  series.has_more = lengths[0] != image->images;
  series.is_stated = number_in(pixels, "SizeX", 0) == pages.page.columns &&
                     number_in(pixels, "SizeY", 0) == pages.page.rows &&
                     is_ome_type(text::lower_case(text_in(pixels, "Type")), pages.page);

  const auto unit = [&](char axis) {
    return unit_named(text_in(pixels, fmt::format("PhysicalSize{}Unit", axis), "um"));
  };
  const auto step = [&](char axis) {
    const std::string name = fmt::format("PhysicalSize{}", axis);
    return step_in(pixels, name) * (pixels.contains(name) ? ratio_of(unit(axis), unit('X')) : 1);
  };
  if (pixels.contains("PhysicalSizeX") || pixels.contains("PhysicalSizeZ"))
    set_spacing(series, {step('Z'), step('Y'), step('X')}, unit('X'));
  return series;
}

bool is_near(double a, double b) { return std::abs(a - b) <= 1e-6 * b; }

bool says_just(const Series& series, const std::string& description, const Pages& pages) {
  const Series said = series_of(description, pages);
  return said.is_stated && !said.has_more && said.order.empty() && said.shape == series.shape &&
         std::ranges::equal(said.spacing, series.spacing, is_near);
}

bool suits_imagej(const Page& page) {
  const std::string type = page.dtype.str().substr(1);
  return !page.is_packed() && (type == "u1" || (page.samples == 1 && (type == "u2" || type == "i2" || type == "f4")));
}

std::string imagej_description(const Series& series, Pages& pages) {
  const auto step = [&](char axis) {
    const size_t place = series.axes.find(axis);
    return place < series.spacing.size() ? series.spacing[place] : 1;
  };
  std::string text = fmt::format("{}1.11a\nimages={}\n", imagej_mark, pages.count);
  for (size_t name = 0; name < imagej_names.size(); ++name) {
    if (const size_t axis = series.axes.find(imagej_axes[name]); axis < series.shape.size())
      text += fmt::format("{}={}\n", imagej_names.at(name), series.shape[axis]);
  }
  if (series.spacing.empty()) return text + "hyperstack=true\n";
  pages.resolution = {1 / step('X'), 1 / step('Y'), no_resolution_unit};
  return text + fmt::format("hyperstack=true\nspacing={}\nunit={}\n", step('Z'), text::printable(series.unit));
}

std::string tifffile_description(const Series& series, std::string_view note) {
  std::string json = fmt::format(R"({{"shape": [{}])", fmt::join(series.shape, ", "));
  if (!series.spacing.empty()) json += fmt::format(R"(, "spacing": [{}])", numbers_text(series.spacing, ", "));
  for (const auto& [name, value] :
       {std::pair<const char*, std::string_view>{"unit", series.unit}, {"axes", series.axes}, {"description", note}}) {
    if (!value.empty()) json += fmt::format(R"(, "{}": {})", name, text::json_string(value));
  }
  return json + '}';
}

}  // namespace

Series series_of(const std::string& description, const Pages& pages) {
  auto series = tifffile_series(description);
  const bool is_from_tifffile = series.has_value();
  if (!series) series = imagej_series(description, pages);
  if (!series) series = ome_series(description, pages);
  Series plain{.shape = stack_of("I", std::array{pages.count}, pages.page).shape, .is_stated = !series};
  if (!series) return plain;
  const uint64_t page_items = product(pages.page.shape());
  const uint64_t items = series->shape.empty() ? 0 : product(series->shape);
  if (const uint64_t count = items % page_items == 0 ? items / page_items : 0; count > 0) {
    series->is_contiguous = series->is_contiguous && pages.count == 1 && count > 1 && count <= pages.most_contiguous;
    if (count == pages.count || series->is_contiguous) return *series;
    if (is_from_tifffile && pages.count % count == 0) {  // Each array that was appended describes only itself.
      series->shape.insert(series->shape.begin(), pages.count / count);
      return {.shape = series->shape, .is_stated = false};
    }
  }
  return plain;
}

std::string describe(const Series& series, std::string old, Pages& pages, bool is_compressed) {
  const bool is_note = !tifffile_series(old) && !imagej_series(old, pages) && !parse_ome(old);
  const auto fits = [&](const std::string& text) {
    return says_just(series, text, pages) && (!text.starts_with(imagej_mark) || suits_imagej(pages.page));
  };
  if (!fits(old)) {
    std::string for_imagej = series.axes.empty() || (is_note && !old.empty()) ? "" : imagej_description(series, pages);
    if (for_imagej.empty() || !fits(for_imagej)) return tifffile_description(series, is_note ? old : "");
    old = std::move(for_imagej);
  }
  // Given their number, ImageJ takes the pixels of uncompressed pages to follow each other, and here they do not.
  if (const size_t line = old.find("\nimages=");
      old.starts_with(imagej_mark) && !is_compressed && line != std::string::npos)
    old.erase(line, old.find('\n', line + 1) - line);
  return old;
}

}  // namespace streak::formats
