#include "formats/pnm.hpp"

#include <fmt/format.h>

#include <utility>

#include "support/error.hpp"
#include "support/text.hpp"

namespace streak::formats {

bool starts_like_pnm(std::string_view start) {
  return start.size() > 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '7' &&
         (start[2] == '#' || text::blanks.find(start[2]) != std::string_view::npos);
}

std::optional<ArrayInfo> PnmParser::add_to_header(char letter) {
  if (!has_magic_ && !is_in_comment_ && letter != '#' && text::blanks.find(letter) == std::string_view::npos) {
    if (letter != 'P') fail(ErrorCode::corrupt, "there is more data than its shape holds");
    has_magic_ = true;
    return std::nullopt;
  }
  const auto number = scan(letter);
  if (!number) return std::nullopt;
  numbers_.push_back(*number);
  if (numbers_[0] < text_bitmap || numbers_[0] > colour)
    fail(ErrorCode::unsupported, "of Netpbm's kinds, P1 to P6 are read, and not P{}", numbers_[0]);
  kind_ = static_cast<Kind>(numbers_[0]);
  const bool is_bitmap = kind_ == text_bitmap || kind_ == bitmap;
  if (is_bitmap && numbers_.size() == 3) numbers_.push_back(1);
  return numbers_.size() == 4 ? std::optional{begin_picture()} : std::nullopt;
}

ArrayInfo PnmParser::begin_picture() {
  const auto numbers = std::exchange(numbers_, {});
  has_magic_ = false;
  letters_ = column_ = 0;
  columns_ = numbers[1];
  largest_ = numbers[3];
  if (largest_ > UINT16_MAX) fail(ErrorCode::corrupt, "a Netpbm sample is at most 65535, not {}", largest_);
  const Dtype dtype{largest_ > UINT8_MAX ? ">u2" : "u1"};
  ArrayInfo picture{
      .shape = {numbers[2], columns_}, .look = ArrayInfo::Look::grey, .sample_bytes = dtype.size(), .dtype = dtype};
  if (kind_ == colour || kind_ == text_colour) {
    picture.shape.push_back(3);
    picture.look = ArrayInfo::Look::rgb;
  }
  return picture;
}

ByteView PnmParser::decode(std::byte byte) {
  if (kind_ == bitmap) {
    const size_t count = std::min<uint64_t>(samples_.size(), columns_ - column_);
    column_ = (column_ + count) % columns_;
    for (size_t bit = 0; bit < count; ++bit) samples_[bit] = ~byte >> (7 - bit) & std::byte{1};
    return ByteView{samples_}.first(count);
  }
  auto sample = scan(static_cast<char>(byte));
  if (kind_ == text_bitmap) sample = std::exchange(number_, std::nullopt);  // Its digits need no blanks between them.
  if (!sample) return {};
  if (*sample > largest_) fail(ErrorCode::corrupt, "a sample is {}, but its header allows {}", *sample, largest_);
  letters_ = 0;
  samples_ = {static_cast<std::byte>(*sample >> 8),
              static_cast<std::byte>(kind_ == text_bitmap ? 1 - *sample : *sample)};
  return largest_ > UINT8_MAX ? ByteView{samples_}.first(2) : ByteView{samples_}.subspan(1, 1);
}

// A comment counts as the line break that ends it.
std::optional<uint64_t> PnmParser::scan(char letter) {
  if (++letters_ > max_header_bytes)
    fail(ErrorCode::limit_exceeded, "a Netpbm header or gap passes {} bytes", max_header_bytes);
  is_in_comment_ = (is_in_comment_ || letter == '#') && letter != '\n' && letter != '\r';
  if (is_in_comment_) return std::nullopt;
  if (letter >= '0' && letter <= '9') {
    number_ = 10 * number_.value_or(0) + static_cast<uint64_t>(letter - '0');
    if (number_ > UINT32_MAX) fail(ErrorCode::limit_exceeded, "a number in the Netpbm file is too large");
    return std::nullopt;
  }
  if (text::blanks.find(letter) == std::string_view::npos)
    fail(ErrorCode::corrupt, "the Netpbm file has {} in place of a number", text::quoted({&letter, 1}));
  return std::exchange(number_, std::nullopt);
}

PnmWriter::PnmWriter(io::Sink& inner, const ArrayInfo& array, bool as_ppm)
    : out_{inner}, sample_bytes_{array.sample_bytes}, copies_{as_ppm && array.look != ArrayInfo::Look::rgb ? 3U : 1U} {
  const bool is_rgb = array.look == ArrayInfo::Look::rgb;
  if (array.look == ArrayInfo::Look::unknown || array.look > ArrayInfo::Look::rgb) {
    fail(ErrorCode::invalid_argument,
         "only a mask, or a grey or RGB picture, can go to .pgm or .ppm; .npy takes any array");
  }
  if (is_rgb && !as_ppm) fail(ErrorCode::invalid_argument, "an RGB picture can go to .ppm, but not to .pgm");
  if (const Dtype dtype = array.header().dtype; dtype.is_big_endian() || dtype.kind() == 'f')
    fail(ErrorCode::invalid_argument, ".pgm and .ppm cannot be made of {}; .npy takes any dtype", dtype.str());
  if (array.header().dtype.kind() == 'i' || sample_bytes_ > 2)
    fail(ErrorCode::invalid_argument,
         "its samples are signed, or wider than 16 bits, which .pgm and .ppm are not; .npy takes any");
  const auto sides = std::span{array.shape}.last(is_rgb ? 3 : 2);
  const uint64_t largest = array.look == ArrayInfo::Look::mask ? 1 : (1U << 8 * sample_bytes_) - 1;
  header_ = fmt::format("P{}\n{} {}\n{}\n", as_ppm ? 6 : 5, sides[1], sides[0], largest);
  picture_size_ = ArrayInfo{.shape = {sides.begin(), sides.end()}, .sample_bytes = sample_bytes_}.size();
  if (array.size() == 0) fail(ErrorCode::invalid_argument, "a picture without pixels cannot go to .pgm or .ppm");
}

void PnmWriter::write(ByteView bytes) {
  while (!bytes.empty()) {
    if (in_picture_ == 0) out_.text(header_);
    const size_t size = std::min<uint64_t>(bytes.size(), picture_size_ - in_picture_);
    put_samples(bytes.first(size));
    in_picture_ = (in_picture_ + size) % picture_size_;
    bytes = bytes.subspan(size);
  }
  out_.flush();
}

// Netpbm's samples are big-endian.
void PnmWriter::put_samples(ByteView bytes) {
  if (sample_bytes_ == 1 && copies_ == 1) {
    out_.bytes(bytes);
    return;
  }
  for (const std::byte byte : bytes) {
    if (sample_bytes_ == 2 && !low_byte_) {
      low_byte_ = byte;
      continue;
    }
    const std::array sample{byte, std::exchange(low_byte_, std::nullopt).value_or(std::byte{})};
    for (size_t copy = 0; copy < copies_; ++copy) out_.bytes(ByteView{sample}.first(sample_bytes_));
  }
}

}  // namespace streak::formats
