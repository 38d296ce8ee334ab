#pragma once

#include "format/foreign/pnm.hpp"
#include "pipeline/formats/reading.hpp"

namespace streak::pipeline {

uint64_t npy_size(const Array& array);
void write_npy_header(io::Sink& sink, const Array& array);

// Gives an output named .npy, .pgm or .ppm its header, unless the plain bytes start with one.
class ArraySink final : public io::Sink {
 public:
  // Called once, before the first write.
  using OpenOutput = std::function<io::Sink&(bool has_late_header)>;

  static bool suits(std::string_view name);

  ArraySink(std::string_view name, const Reading& reading, OpenOutput open_output);

  void write(ByteView bytes) override { chosen_for(bytes).write(bytes); }
  bool take_repeated(ByteView pattern, uint64_t total) override { return chosen_for({}).take_repeated(pattern, total); }

  // After the last write. Returns the late header, if there is one.
  std::string finish(uint64_t plain_size);
  bool has_header() const { return header_ != Header::none; }
  bool has_added_header() const { return header_ >= Header::given; }

 private:
  enum class Header : uint8_t { its_own, none, given, late };

  io::Sink& chosen_for(ByteView first_bytes);
  Header choose_header(std::string_view start) const;

  const Reading* reading_;
  OpenOutput open_output_;
  std::string suffix_;
  std::optional<Array> array_;
  Header header_ = Header::none;
  std::optional<foreign::PnmSink> pnm_;
  io::Sink* chosen_ = nullptr;
};

}  // namespace streak::pipeline
