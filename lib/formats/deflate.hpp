// gzip and zlib streams, by ISA-L. On labels it reads three times and writes six times as fast as zlib.
#pragma once

#include "formats/byte_reader.hpp"

struct inflate_state;
struct isal_zstream;

namespace streak::formats {

enum class Wrapper : uint8_t { gzip, zlib, none };

bool starts_like_gzip(ByteView start);

// Reads one stream; of gzip, one or more members, and any zeros that pad them.
class Inflater {
 public:
  Inflater(ByteReader& in, Wrapper wrapper);
  Inflater(const Inflater&) = delete;
  Inflater& operator=(const Inflater&) = delete;
  ~Inflater();

  // Returns how many bytes it has put there: fewer only at the end, once all is checked.
  size_t read(std::span<std::byte> out);

 private:
  bool starts_another_member();
  void read_gzip_header();
  // Shows the input to one of ISA-L's functions, and returns its status.
  template <class Step>
  int feed(const Step& step);
  std::string_view name() const { return wrapper_ == Wrapper::gzip ? "gzip" : "deflated"; }

  ByteReader* in_;
  Wrapper wrapper_;
  std::unique_ptr<inflate_state> state_;
  bool is_in_member_ = true;
};

class Deflater final : public io::Sink {
 public:
  // As gzip or zlib.
  Deflater(io::Sink& inner, Wrapper wrapper);
  Deflater(const Deflater&) = delete;
  Deflater& operator=(const Deflater&) = delete;
  ~Deflater() override;

  void write(ByteView bytes) override;
  // After the last write.
  void finish();

 private:
  void deflate_held();

  io::Sink* inner_;
  std::unique_ptr<isal_zstream> stream_;
  Buffer tables_;
  Buffer plain_;  // ISA-L's output depends on how its input is cut, so that is always cut alike.
  size_t held_ = 0;
  Buffer packed_;
};

}  // namespace streak::formats
