// A bare PackBits stream, as in TIFF 6.0, section 9.
#include "formats/parser.hpp"

namespace streak::formats {
namespace {

// A control byte below this is followed by one literal more than it says; one above, by a byte to repeat 257 less it.
constexpr size_t no_operation = 128;
constexpr size_t longest_packet = 128;

class PacketParser final : public Parser {
 public:
  PacketParser(ByteReader& in, const Settings& /*settings*/) : in_{&in} {}

  bool parse_more(FrameBuilder& out) override {
    if (in_->at_end()) return false;
    const size_t control = in_->little_endian<uint8_t>("a packet");
    if (control > no_operation) out.add_run(in_->bytes(1, "a packet").data(), 257 - control);
    // A lone zero at the end pads the stream to an even length.
    if (control >= no_operation || (control == 0 && in_->offset() % 2 == 0 && in_->at_end())) return true;
    for (const std::byte& literal : in_->bytes(control + 1, "a packet")) out.add_run(&literal, 1);
    return true;
  }

 private:
  ByteReader* in_;
};

// TIFF wants no packet to cross the end of a row.
uint64_t row_size(const Settings& settings, std::span<const ArrayInfo> arrays) {
  if (arrays.size() > 1 || (arrays.empty() && settings.shape.empty())) return max_plain_bytes;
  ArrayInfo row = arrays.empty() ? ArrayInfo{.shape = settings.shape, .sample_bytes = settings.width} : arrays[0];
  const bool has_channels =
      arrays.empty() ? row.shape.size() > 2 && row.shape.back() <= 4 : row.look >= ArrayInfo::Look::rgb;
  row.shape.erase(row.shape.begin(), row.shape.end() - (has_channels ? 2 : 1));
  return std::max<uint64_t>(row.size(), 1);
}

class PacketEncoder final : public RunEncoder {
 public:
  PacketEncoder(Output& out, const Settings& settings, std::span<const ArrayInfo> arrays)
      : out_{&out}, row_size_{row_size(settings, arrays)}, left_in_row_{row_size_} {}

  void finish() override {
    RunEncoder::finish();
    if (row_size_ != max_plain_bytes && left_in_row_ != row_size_)
      fail(ErrorCode::invalid_argument, "the data is not whole rows of {} bytes", row_size_);
    put_literals();
  }

 private:
  void put_run(ByteView value, uint64_t count) override {
    while (count > 0) {
      const size_t size = std::min({count, left_in_row_, uint64_t{longest_packet}});
      put_packet(value[0], size);
      count -= size;
      left_in_row_ -= size;
      if (left_in_row_ > 0) continue;
      put_literals();
      left_in_row_ = row_size_;
    }
  }

  void put_packet(std::byte value, size_t size) {
    // Two are cheaper as literals only if they spare the control byte of the literals that follow.
    if (size > 2 || (size == 2 && (literals_.empty() || literals_.size() + 2 > longest_packet))) {
      put_literals();
      out_->bytes(std::array{static_cast<std::byte>(257 - size), value});
      return;
    }
    literals_.insert(literals_.end(), size, value);
    if (literals_.size() == longest_packet) put_literals();
  }

  void put_literals() {
    if (literals_.empty()) return;
    out_->byte(literals_.size() - 1);
    out_->bytes(literals_);
    literals_.clear();
  }

  Output* out_;
  uint64_t row_size_;
  uint64_t left_in_row_;
  std::vector<std::byte> literals_;
};

}  // namespace

extern constexpr Format packbits{.name = "packbits",
                                 .suffixes = ".packbits",
                                 .parse = make_parser<PacketParser>,
                                 .encode = make_encoder<PacketEncoder>};

}  // namespace streak::formats
