#include "formats/background.hpp"

#include <utility>

#include "support/error.hpp"
#include "support/limits.hpp"

namespace streak::formats {
namespace {

using Rgba = std::array<std::byte, 4>;

constexpr std::array<std::byte, max_width> zeros{};
constexpr std::array<std::byte, max_width> ink{std::byte{1}};

bool is_clear(const Rgba& entry) { return entry.back() == std::byte{0}; }
bool is_black(const Rgba& entry) { return is_all_zeros(ByteView{entry}.first(3)); }
bool is_white(const Rgba& entry) { return (entry[0] & entry[1] & entry[2]) == std::byte{0xFF}; }
bool is_grey(const Rgba& entry) { return entry[0] == entry[1] && entry[1] == entry[2]; }

// Other palettes only tell labels apart, and index 0 is their background.
bool shows_background(const std::vector<Rgba>& palette) {
  if (palette.empty() || is_clear(palette[0])) return false;
  // The entries after those that are used may be any padding.
  const bool has_black_second = palette.size() > 1 && is_black(palette[1]);
  return std::ranges::any_of(palette, is_clear) ||
         (is_white(palette[0]) && (has_black_second || std::ranges::all_of(palette, is_grey)));
}

}  // namespace

bool BackgroundFinder::is_needed(const ArrayInfo& array, Purpose purpose) {
  if (array.look == ArrayInfo::Look::with_alpha) return purpose != Purpose::values;
  const Attributes* attributes = array.attributes.get();
  return purpose == Purpose::mask && attributes != nullptr &&
         (shows_background(attributes->palette) || !is_all_zeros(attributes->clear_pixel));
}

BackgroundFinder::BackgroundFinder(const ArrayInfo& array, Purpose purpose, Put put)
    : colours_{array}, has_alpha_{array.look == ArrayInfo::Look::with_alpha}, purpose_{purpose}, put_{std::move(put)} {
  if (!has_alpha_ && array.attributes->palette.empty()) return;
  const bool has_one_channel = has_alpha_ && array.shape.back() == 2;
  colours_.shape = array.pixel_shape();
  colours_.look = has_one_channel ? ArrayInfo::Look::grey : ArrayInfo::Look::rgb;
  if (!has_one_channel) colours_.shape.push_back(3);
}

void BackgroundFinder::add(ByteView pixel, uint64_t count) {
  const auto [colour, is_clear] = shown(pixel);
  const bool is_black = !is_clear && is_all_zeros(colour);
  if (is_clear) note_clear(colour);
  has_black_ = has_black_ || is_black;
  has_colour_ = has_colour_ || (!is_clear && !is_black);
  if (has_black_ && !clear_colour_.empty() && (has_colour_ || purpose_ == Purpose::labels)) {
    fail(ErrorCode::invalid_argument,
         "it has both clear and black pixels, so its background is in doubt; save it without alpha");
  }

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

void BackgroundFinder::finish() {
  put_black(std::exchange(leading_black_, 0));
  if (has_clear_colours_ && !has_black_ && !has_colour_)
    fail(ErrorCode::invalid_argument, "all its pixels are clear, but they differ in colour; save it without alpha");
}

BackgroundFinder::Shown BackgroundFinder::shown(ByteView pixel) {
  const size_t colour_size = colours_.pixel_bytes();
  if (!has_alpha_) {
    const Attributes& attributes = *colours_.attributes;
    if (attributes.palette.empty()) return {pixel, std::ranges::equal(pixel, attributes.clear_pixel)};
    const auto index = std::to_integer<size_t>(pixel[0]);
    if (index >= attributes.palette.size())
      fail(ErrorCode::corrupt, "its palette has no colour for the index {}", index);
    pixel = attributes.palette[index];
  }
  const ByteView alpha = pixel.subspan(colour_size);
  if (is_all_zeros(alpha)) return {pixel.first(colour_size), true};
  if (alpha_.empty()) alpha_.assign(alpha.begin(), alpha.end());
  if (!std::ranges::equal(alpha, alpha_))
    fail(ErrorCode::invalid_argument, "it is neither a mask nor a label map: its alpha has several levels above 0");
  return {pixel.first(colour_size), false};
}

void BackgroundFinder::note_clear(ByteView colour) {
  if (clear_colour_.empty()) clear_colour_.assign(colour.begin(), colour.end());
  has_clear_colours_ = has_clear_colours_ || !std::ranges::equal(colour, clear_colour_);
}

void BackgroundFinder::put_black(uint64_t count) const {
  if (count > 0) put_(ByteView{clear_colour_.empty() ? zeros : ink}.first(colours_.pixel_bytes()), count);
}

}  // namespace streak::formats
