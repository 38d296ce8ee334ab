// Netpbm's PBM, PGM and PPM files. Several pictures follow each other, each with its header.
#include "array/sources/convert_items.hpp"
#include "formats/file_reader.hpp"
#include "formats/picture/samples.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

// The digit after the P.
enum PnmKind : uint8_t { text_bitmap = 1, text_grey, text_colour, bitmap, grey, colour };

bool is_blank(char letter) { return text::blanks.find(letter) != std::string_view::npos; }

bool resembles(ByteView bytes) {
  const std::string_view start = text::as_text(bytes);
  return start.size() > 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '7' &&
         (start[2] == '#' || is_blank(start[2]));
}

bool suits_suffix(ByteView start, std::string_view suffix) {
  constexpr std::array<std::string_view, 3> suffixes{".pbm", ".pgm", ".ppm"};
  return suffix == ".pnm" || suffix == suffixes.at(static_cast<size_t>(text::as_text(start)[1] - '1') % 3);
}

class PictureReader {
 public:
  explicit PictureReader(ByteReader& in) : in_{&in} {}

  // Nothing after the last.
  std::optional<ArraySpec> begin_picture() {
    const auto first = next_word_start();
    if (!first) return std::nullopt;
    if (first != 'P') fail(ErrorCode::corrupt, "there is more data than its shape holds");
    const uint64_t kind = number("its Netpbm header");
    if (kind < text_bitmap || kind > colour)
      fail(ErrorCode::unsupported, "of Netpbm's kinds, P1 to P6 are read, and not P{}", kind);
    kind_ = static_cast<PnmKind>(kind);
    columns_ = number("its Netpbm header");
    ArraySpec picture{.shape = {number("its Netpbm header"), columns_}, .kind = ArrayKind::pictures};
    largest_ = kind_ == text_bitmap || kind_ == bitmap ? 1 : number("its Netpbm header");
    if (largest_ > UINT16_MAX) fail(ErrorCode::corrupt, "a Netpbm sample is at most 65535, not {}", largest_);
    if (largest_ > UINT8_MAX) picture.dtype = Dtype{">u2"};
    picture.add_channels(kind_ == colour || kind_ == text_colour ? 3 : 1);
    left_ = picture.items_size();
    column_ = 0;
    return picture;
  }

  // Some more of its samples, as bare ones; none at its end. In a bitmap, white is 1.
  ByteView next_samples() {
    samples_.clear();
    const size_t most = std::min<uint64_t>(left_, ByteReader::most_at_once);
    if (kind_ > bitmap) {
      left_ -= most;
      return in_->bytes(most, "its samples");
    }
    while (samples_.size() < most) kind_ == bitmap ? add_bits() : add_number();
    left_ -= samples_.size();
    return samples_;
  }

 private:
  // Nothing at the file's end. A comment counts as the line break that ends it.
  std::optional<char> next_letter() {
    for (bool is_comment = false; !in_->at_end();) {
      if (++letters_ > max_header_bytes)
        fail(ErrorCode::limit_exceeded, "a Netpbm header or gap passes {} bytes", max_header_bytes);
      const auto letter = static_cast<char>(in_->bytes(1, "a number")[0]);
      is_comment = (is_comment || letter == '#') && letter != '\n' && letter != '\r';
      if (!is_comment) return letter;
    }
    return std::nullopt;
  }

  std::optional<char> next_word_start() {
    letters_ = 0;
    auto letter = next_letter();
    while (letter && is_blank(*letter)) letter = next_letter();
    return letter;
  }

  // It takes the blank that ends it too, unless it is one digit alone.
  uint64_t number(const char* inside, bool is_digit = false) {
    auto letter = next_word_start();
    if (!letter) fail(ErrorCode::corrupt, "the file is cut short, inside {}", inside);
    uint64_t number = 0;
    for (; letter && !is_blank(*letter); letter = is_digit ? std::nullopt : next_letter()) {
      if (*letter < '0' || *letter > '9')
        fail(ErrorCode::corrupt, "the Netpbm file has {} in place of a number", text::quoted({&*letter, 1}));
      number = 10 * number + static_cast<uint64_t>(*letter - '0');
      if (number > UINT32_MAX) fail(ErrorCode::limit_exceeded, "a number in the Netpbm file is too large");
    }
    return number;
  }

  void add_bits() {
    const std::byte byte = in_->bytes(1, "its samples")[0];
    const size_t count = std::min<uint64_t>(8, columns_ - column_);
    column_ = (column_ + count) % columns_;
    for (size_t bit = 0; bit < count; ++bit) samples_.push_back(~byte >> (7 - bit) & std::byte{1});
  }

  void add_number() {
    const uint64_t sample = number("its samples", kind_ == text_bitmap);
    if (sample > largest_) fail(ErrorCode::corrupt, "a sample is {}, but its header allows {}", sample, largest_);
    if (largest_ > UINT8_MAX) samples_.push_back(static_cast<std::byte>(sample >> 8));
    samples_.push_back(static_cast<std::byte>(kind_ == text_bitmap ? 1 - sample : sample));
  }

  ByteReader* in_;
  PnmKind kind_ = grey;
  uint64_t columns_ = 0;
  uint64_t largest_ = 1;
  uint64_t left_ = 0;  // In bytes.
  uint64_t column_ = 0;
  size_t letters_ = 0;
  std::vector<std::byte> samples_;
};

class PnmParser final : public Parser {
 public:
  PnmParser(ByteReader& in, const FormatOptions& /*options*/) : in_{&in}, pictures_{in} {}

  // Samples are no file's start.
  std::vector<std::byte> peek(size_t /*size*/) override { return {}; }

  RunSourcePtr next_array(Pass& pass, bool /*takes_streams*/) override {
    const auto picture = pictures_.begin_picture();
    if (!picture) return nullptr;
    check_shape(*picture, options.shape);
    pass.advance(picture->items_size());
    return source_of(*picture, [this] { return pictures_.next_samples(); });
  }

  // To be one array, they must be counted first.
  RunSourcePtr items(Pass& pass) override {
    in_->make_seekable();
    ByteReader in = in_->fork();
    for (PictureReader ahead{in}; const auto picture = ahead.begin_picture();) {
      arrays.push_back(*picture);
      while (!ahead.next_samples().empty()) continue;
    }
    return plain(pass);
  }

  bool add_more(FrameBuilder& out) override {
    const ByteView samples = pictures_.next_samples();
    out.add_bytes(samples);
    return !samples.empty() || pictures_.begin_picture().has_value();
  }

 private:
  ByteReader* in_;
  PictureReader pictures_;
};

// Puts the header before each picture's samples.
class PictureSink final : public io::Sink {
 public:
  PictureSink(ByteWriter& out, std::string header, uint64_t size)
      : out_{&out}, header_{std::move(header)}, size_{size} {}

  void write(ByteView bytes) override {
    while (!bytes.empty()) {
      if (done_ == 0) out_->text(header_);
      const size_t size = std::min<uint64_t>(bytes.size(), size_ - done_);
      out_->bytes(std::exchange(bytes, bytes.subspan(size)).first(size));
      done_ = (done_ + size) % size_;
    }
  }

 private:
  ByteWriter* out_;
  std::string header_;
  uint64_t size_;
  uint64_t done_ = 0;
};

RunSourcePtr grey_as_rgb(RunSourcePtr grey_samples) {
  ArraySpec spec = grey_samples->spec;
  spec.add_channels(3);
  return array::converted(std::move(grey_samples), spec,
                          [size = spec.dtype.size()](ByteView from, std::span<std::byte> to) {
                            for (size_t at = 0; at < to.size(); ++at) to[at] = from[at / (3 * size) * size + at % size];
                          });
}

void write(RunSourcePtr source, Destination& file) {
  const ArraySpec spec = source->spec;
  const bool is_rgb =
      spec.channels == 3 || (spec.kind < ArrayKind::pictures && spec.shape.size() > 2 && spec.shape.back() == 3);
  if (file.suffix == ".pbm") fail(ErrorCode::invalid_argument, "PBM is read, but not written; .pgm takes a mask");
  if (spec.shape.size() < 2 ||
      (spec.channels > 1 && (!is_rgb || has_attribute(spec.attributes, attribute::colour_space))))
    fail(ErrorCode::invalid_argument,
         "only a mask, or a grey or RGB picture, can go to .pgm or .ppm; .npy takes any array");
  if (is_rgb && file.suffix == ".pgm")
    fail(ErrorCode::invalid_argument, "an RGB picture can go to .ppm, but not to .pgm");
  if (spec.items_size() == 0) fail(ErrorCode::invalid_argument, "a picture without pixels cannot go to .pgm or .ppm");

  std::optional<HeldArray> held;
  source = array::with_bools_as_numbers(std::move(source));
  if (!is_sample_type(source->spec.dtype)) source = held.emplace(std::move(source)).samples("Netpbm");
  source = array::in_byte_order(std::move(source), true);
  const bool is_ppm = is_rgb || file.suffix == ".ppm";
  if (is_ppm && !is_rgb) source = grey_as_rgb(std::move(source));

  const auto lengths = std::span{spec.shape}.last(is_rgb ? 3 : 2);
  const size_t sample_bytes = source->spec.dtype.size();
  const uint64_t largest = spec.kind >= ArrayKind::masks ? 1 : (1U << 8 * sample_bytes) - 1;
  PictureSink pictures{file.out, fmt::format("P{}\n{} {}\n{}\n", is_ppm ? 6 : 5, lengths[1], lengths[0], largest),
                       lengths[0] * lengths[1] * (is_ppm ? 3 : 1) * sample_bytes};
  expand_to(*source, pictures);
}

}  // namespace

extern constexpr Format pnm{.name = "pnm",
                            .suffixes = ".pnm .pgm .ppm .pbm",
                            .holds = Holds::arrays,
                            .is_plain = true,
                            .resembles = resembles,
                            .open = make_reader<PnmParser>,
                            .suits_suffix = suits_suffix,
                            .create = make_writer<write>};

}  // namespace streak::formats
