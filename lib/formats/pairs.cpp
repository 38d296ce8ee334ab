// Bare records of a count and a value.
#include "formats/file_reader.hpp"

namespace streak::formats {
namespace {

struct CountLayout {
  size_t bytes;  // 0 for a varint.
  bool big_endian = false;

  uint64_t largest() const { return bytes == 0 || bytes == 8 ? UINT64_MAX : (uint64_t{1} << 8 * bytes) - 1; }
  size_t shift(size_t byte) const { return 8 * (big_endian ? bytes - 1 - byte : byte); }
};

CountLayout layout_of(CountType type) {
  constexpr std::array<CountLayout, 7> layouts{{{1}, {2}, {4}, {8}, {2, true}, {4, true}, {0}}};
  return layouts.at(static_cast<size_t>(type));
}

class PairParser final : public Parser {
 public:
  PairParser(ByteReader& in, const FormatOptions& given)
      : in_{&in},
        layout_{layout_of(given.count_type)},
        record_{
            fmt::format("a record; check {} and {}", option_name(given, "width"), option_name(given, "count-type"))} {
    width = given.width;
  }

  bool add_more(FrameBuilder& out) override {
    if (in_->at_end()) return false;
    const uint64_t at = in_->offset();
    std::array<std::byte, max_width> value{};
    const auto read_value = [&] { std::ranges::copy(in_->bytes(width, record_.c_str()), value.begin()); };
    if (options.value_first) read_value();
    const uint64_t count = layout_.bytes == 0 ? read_varint() : read_fixed();
    if (!options.value_first) read_value();
    if (count > max_plain_bytes - options.count_bias)
      refuse(at, "a count of {} is too large; check {}", count, option_name(options, "count-type"));
    out.add_run(value.data(), count + options.count_bias);
    return true;
  }

 private:
  uint64_t read_fixed() {
    const ByteView bytes = in_->bytes(layout_.bytes, record_.c_str());
    uint64_t count = 0;
    for (size_t i = 0; i < bytes.size(); ++i) count |= std::to_integer<uint64_t>(bytes[i]) << layout_.shift(i);
    return count;
  }

  uint64_t read_varint() {
    uint64_t count = 0;
    for (size_t shift = 0;; shift += 7) {
      const uint64_t byte = in_->little_endian<uint8_t>(record_.c_str());
      if (shift == 63 && byte > 1) refuse(in_->offset() - 1, "a varint passes 64 bits");
      count |= (byte & 0x7F) << shift;
      if (byte < 0x80) return count;
    }
  }

  ByteReader* in_;
  CountLayout layout_;
  std::string record_;
};

void put_count(ByteWriter& out, const CountLayout& layout, uint64_t count) {
  for (size_t i = 0; i < layout.bytes; ++i) out.byte(count >> layout.shift(i));
  if (layout.bytes > 0) return;
  for (; count >= 0x80; count >>= 7) out.byte(count | 0x80);
  out.byte(count);
}

void write(RunSourcePtr plain, Destination& file) {
  const FormatOptions& options = file.options;
  const CountLayout layout = layout_of(options.count_type);
  const uint64_t bias = options.count_bias;
  const uint64_t longest = std::min(layout.largest(), max_plain_bytes) + bias;
  for_each_run(*plain, file.input->options.width, [&](ByteView value, uint64_t count) {
    // Every record stands for the bias at least, so that is set aside for each before the rest is shared out.
    const uint64_t records = count <= longest ? 1 : (count - 1) / longest + 1;
    if (count < records * bias)
      fail(ErrorCode::invalid_argument, "a run of {} cannot be written with a count bias of {}", count, bias);
    uint64_t rest = count - records * bias;
    for (uint64_t record = 0; record < records; ++record) {
      const uint64_t stored = std::min(rest, layout.largest());
      rest -= stored;
      if (options.value_first) file.out.bytes(value);
      put_count(file.out, layout, stored);
      if (!options.value_first) file.out.bytes(value);
    }
  });
}

}  // namespace

extern constexpr Format pairs{.name = "pairs",
                              .suffixes = ".pairs",
                              .holds = Holds::bytes,
                              .open = make_reader<PairParser>,
                              .create = make_writer<write>};

}  // namespace streak::formats
