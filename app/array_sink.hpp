#pragma once

#include "format/foreign/pnm.hpp"
#include "io/limited_sink.hpp"
#include "output.hpp"
#include "reading.hpp"

namespace streak::app {

// Gives an output named .npy, .pgm or .ppm its header, unless the plain bytes start with one.
class ArraySink final : public io::Sink {
 public:
  static bool suits(std::string_view name);

  ArraySink(const Command& command, std::string_view name, const Reading& reading, Output& output);

  void write(ByteView bytes) override { chosen_for(bytes).write(bytes); }
  bool take_repeated(ByteView pattern, uint64_t total) override { return chosen_for({}).take_repeated(pattern, total); }

  // Finishes the output too. False if it has no header.
  bool finish(uint64_t plain_size);

 private:
  enum class Header : uint8_t { its_own, none, given, late };

  io::Sink& chosen_for(ByteView first_bytes);
  Header choose_header(std::string_view start) const;

  const Command* command_;
  const Reading* reading_;
  Output* output_;
  std::string suffix_;
  std::optional<foreign::Array> array_;
  Header header_ = Header::none;
  std::optional<io::LimitedSink> limited_;
  std::optional<foreign::PnmSink> pnm_;
  io::Sink* chosen_ = nullptr;
};

}  // namespace streak::app
