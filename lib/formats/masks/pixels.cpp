#include "formats/masks/pixels.hpp"

#include <cmath>

#include "formats/text/fields.hpp"
#include "runs/run_table.hpp"
#include "spec/values.hpp"
#include "support/error.hpp"
#include "support/warnings.hpp"

namespace streak::formats {
namespace {

using PutPixels = std::function<void(ByteView colour, uint64_t count)>;

constexpr std::array<std::byte, max_width> zeros{};
constexpr std::array<std::byte, max_width> ink{std::byte{1}};

// Empty if it has none.
std::vector<std::byte> clear_pixel_of(const ArraySpec& spec) {
  std::vector<std::byte> pixel;
  for (const double sample : attribute_or_empty<Attribute::Numbers>(spec.attributes, attribute::no_data)) {
    if (const auto item = to_item(spec.dtype, sample))
      pixel.insert(pixel.end(), item->begin(), item->begin() + spec.dtype.size());
  }
  return pixel.size() == spec.value_size() && pixel.size() <= max_width ? pixel : std::vector<std::byte>{};
}

// Gives each pixel as its colour without alpha, and the background as zeros. A clear pixel is background. So is a black
// one, except in a mask that is drawn in black on clear. Labels are a palette's indices, whatever their colours.
class BackgroundFinder {
 public:
  BackgroundFinder(const ArraySpec& spec, bool is_mask)
      : is_mask_{is_mask},
        has_alpha_{(spec.channels == 2 || spec.channels == 4) &&
                   !has_attribute(spec.attributes, attribute::colour_space)},
        colour_size_{spec.value_size() - (has_alpha_ ? spec.dtype.size() : 0)} {
    if (!is_mask || has_alpha_) return;
    const auto& palette = attribute_or_empty<Attribute::Palette>(spec.attributes, attribute::palette);
    if (spec.dtype == Dtype{} && spec.channels == 1 && shows_background(palette)) {
      palette_ = palette;
      colour_size_ = 3;
    } else if (auto pixel = clear_pixel_of(spec); !is_all_zeros(pixel)) {
      clear_pixel_ = std::move(pixel);
    }
  }

  size_t colour_size() const { return colour_size_; }

  // Throws where the background is ambiguous.
  template <class Put>
  void read(RunSource& source, const Put& put) {
    const size_t width = source.spec.value_size();
    if (!has_alpha_ && palette_.empty() && clear_pixel_.empty()) {
      for_each_run(source, width, put);
      return;
    }
    put_ = put;
    for_each_run(source, width, [this](ByteView pixel, uint64_t count) { add(pixel, count); });
    put_black(leading_black_);
    if (has_clear_colours_ && !has_black_ && !has_colour_)
      fail(ErrorCode::invalid_argument, "all its pixels are clear, but they differ in colour; save it without alpha");
  }

 private:
  void add(ByteView pixel, uint64_t count) {
    const bool is_clear = !shows(pixel);
    const ByteView colour = pixel.first(colour_size_);
    const bool is_black = !is_clear && is_all_zeros(colour);
    if (is_clear && clear_colour_.empty()) clear_colour_.assign(colour.begin(), colour.end());
    has_clear_colours_ = has_clear_colours_ || (is_clear && !std::ranges::equal(colour, clear_colour_));
    has_black_ = has_black_ || is_black;
    has_colour_ = has_colour_ || (!is_clear && !is_black);
    if (has_black_ && !clear_colour_.empty() && (has_colour_ || !is_mask_))
      fail(ErrorCode::invalid_argument,
           "it has both clear and black pixels, so its background is in doubt; save it without alpha");
    if (is_black && !has_colour_ && clear_colour_.empty()) {
      leading_black_ += count;
      return;
    }
    put_black(std::exchange(leading_black_, 0));
    if (is_black) {
      put_black(count);
    } else {
      put_(is_clear ? ByteView{zeros}.first(colour.size()) : colour, count);
    }
  }

  // An index becomes its palette's entry.
  bool shows(ByteView& pixel) {
    if (!clear_pixel_.empty()) return !std::ranges::equal(pixel, clear_pixel_);
    if (!palette_.empty()) {
      const auto index = std::to_integer<size_t>(pixel[0]);
      if (index >= palette_.size()) fail(ErrorCode::corrupt, "its palette has no colour for the index {}", index);
      pixel = std::as_bytes(std::span{palette_[index]});
    }
    const ByteView alpha = pixel.subspan(colour_size_);
    if (is_all_zeros(alpha)) return false;
    if (alpha_.empty()) alpha_.assign(alpha.begin(), alpha.end());
    if (!std::ranges::equal(alpha, alpha_))
      fail(ErrorCode::invalid_argument, "it is neither a mask nor a label map: its alpha has several levels above 0");
    return true;
  }

  void put_black(uint64_t count) const {
    if (count > 0) put_(ByteView{clear_colour_.empty() ? zeros : ink}.first(colour_size_), count);
  }

  bool is_mask_;
  bool has_alpha_;
  size_t colour_size_;
  Attribute::Palette palette_;  // These two only if they identify the background.
  std::vector<std::byte> clear_pixel_;
  PutPixels put_;
  std::vector<std::byte> alpha_;         // Of the pixels that show.
  std::vector<std::byte> clear_colour_;  // Of the first clear pixel.
  bool has_clear_colours_ = false;       // Several.
  bool has_black_ = false;
  bool has_colour_ = false;
  uint64_t leading_black_ = 0;  // Held back until a pixel of another kind shows what it is.
};

void check_pixels(const ArraySpec& spec) {
  if (spec.dtype.kind() == 'c') fail(ErrorCode::unsupported, "the type '{}' is not a plain number", spec.dtype.str());
  if (spec.value_size() > max_width) fail(ErrorCode::unsupported, "items of over {} bytes are not taken", max_width);
}

}  // namespace

void for_each_mask_run(RunSource& source, std::string_view advice, const std::function<void(bool, uint64_t)>& visit) {
  const ArraySpec& spec = source.spec;
  check_pixels(spec);
  // Equal values of these types may differ in their bytes.
  const bool has_numbers = (spec.dtype.kind() == 'f' || spec.dtype.kind() == 'b') && spec.channels == 1;
  std::vector<std::byte> set_value;
  long double set_number = 0;
  uint64_t item = 0;
  const auto is_set = [&](ByteView value) {
    if (is_all_zeros(value)) return false;
    if (std::ranges::equal(value, set_value)) return true;
    if (has_numbers) {
      const long double number = to_label(to_scalar(spec.dtype, value.data()), spec.tolerance).real;
      if (number == 0 || std::isnan(number)) return false;
      if (number == std::exchange(set_number, number)) return true;
    }
    if (!set_value.empty())
      fail(ErrorCode::invalid_argument, "it is not a mask: item {} has a second value that is not zero{}", item,
           advice);
    set_value.assign(value.begin(), value.end());
    return true;
  };
  BackgroundFinder{spec, true}.read(source, [&](ByteView value, uint64_t count) {
    visit(is_set(value), count);
    item += count;
  });
}

void for_each_label_run(RunSource& source, std::vector<std::string>& warnings,
                        const std::function<void(long double, uint64_t)>& visit) {
  const ArraySpec& spec = source.spec;
  check_pixels(spec);
  BackgroundFinder background{spec, false};
  const bool are_colours = background.colour_size() != spec.dtype.size();
  if (are_colours && background.colour_size() != 3) {
    fail(ErrorCode::invalid_argument, "a label map is grey, indexed, or RGB of 8 bits, but this has {} bytes a pixel",
         background.colour_size());
  }
  if (are_colours) warn_once(warnings, "its labels are colours, so a class is R + 256 G + 65536 B");
  const auto label_of = [&](ByteView value) -> long double {
    if (is_all_zeros(value)) return 0;
    if (are_colours)
      return std::to_integer<int>(value[0]) | std::to_integer<int>(value[1]) << 8 |
             std::to_integer<int>(value[2]) << 16;
    const long double label = to_label(to_scalar(spec.dtype, value.data()), spec.tolerance).real;
    if (spec.dtype.kind() == 'f' && (label < -0x1p63L || label >= 0x1p63L || std::trunc(label) != label))
      fail(ErrorCode::invalid_argument, "it is no label map: {} is not a whole number of 64 bits", to_text(label));
    return label;
  };
  background.read(source, [&](ByteView value, uint64_t count) { visit(label_of(value), count); });
}

RunSourcePtr labels_of_colours(RunSource& source, std::vector<std::string>& warnings) {
  RunTable labels{sizeof(uint32_t)};
  for_each_label_run(source, warnings, [&](long double label, uint64_t count) {
    labels.add(std::as_bytes(std::span<const uint32_t>{std::array{static_cast<uint32_t>(label)}}), count);
  });
  return source_of(spec_of_width(sizeof(uint32_t), source.spec.pixel_shape()), std::move(labels));
}

}  // namespace streak::formats
