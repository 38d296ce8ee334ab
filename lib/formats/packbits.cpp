// A bare PackBits stream, as in TIFF 6.0, section 9.
#include "formats/file_reader.hpp"

namespace streak::formats {
namespace {

// A control byte below this is followed by one literal more than it says; one above, by a byte to repeat 257 less it.
constexpr size_t no_operation = 128;
constexpr size_t longest_packet = 128;

class PacketParser final : public Parser {
 public:
  PacketParser(ByteReader& in, const FormatOptions& /*options*/) : in_{&in} {}

  bool add_more(FrameBuilder& out) override {
    for (int packets = 0; packets < 64; ++packets) {
      if (in_->at_end()) return false;
      add_packet(out);
    }
    return true;
  }

 private:
  void add_packet(FrameBuilder& out) {
    const size_t control = in_->little_endian<uint8_t>("a packet");
    if (control > no_operation) out.add_run(in_->bytes(1, "a packet").data(), 257 - control);
    // A lone zero at the end pads the stream to an even length.
    if (control >= no_operation || (control == 0 && in_->offset() % 2 == 0 && in_->at_end())) return;
    for (const std::byte& literal : in_->bytes(control + 1, "a packet")) out.add_run(&literal, 1);
  }

  ByteReader* in_;
};

// TIFF wants no packet to cross the end of a row.
uint64_t row_size(const ArraySpec& spec, const FormatReader& input) {
  const Shape shape = spec.pixel_shape();
  if (shape.empty() || input.arrays.size() > 1) return max_plain_bytes;
  const bool has_channels =
      spec.kind == ArrayKind::unknown && input.arrays.empty() && shape.size() > 2 && shape.back() <= 4;
  return std::max<uint64_t>(shape_bytes({shape.end() - (has_channels ? 2 : 1), shape.end()}, spec.value_size()), 1);
}

class PacketWriter {
 public:
  explicit PacketWriter(ByteWriter& out) : out_{&out} {}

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

 private:
  ByteWriter* out_;
  std::vector<std::byte> literals_;
};

void write(RunSourcePtr plain, Destination& file) {
  const uint64_t row = row_size(plain->spec, *file.input);
  uint64_t left_in_row = row;
  PacketWriter packets{file.out};
  for_each_run(*plain, 1, [&](ByteView value, uint64_t count) {
    while (count > 0) {
      const size_t size = std::min({count, left_in_row, uint64_t{longest_packet}});
      packets.put_packet(value[0], size);
      count -= size;
      left_in_row -= size;
      if (left_in_row > 0) continue;
      packets.put_literals();
      left_in_row = row;
    }
  });
  if (row != max_plain_bytes && left_in_row != row)
    fail(ErrorCode::invalid_argument, "the data is not whole rows of {} bytes", row);
  packets.put_literals();
}

}  // namespace

extern constexpr Format packbits{.name = "packbits",
                                 .suffixes = ".packbits",
                                 .holds = Holds::bytes,
                                 .open = make_reader<PacketParser>,
                                 .create = make_writer<write>};

}  // namespace streak::formats
