// gzip streams, by zlib.
#pragma once

#include "formats/byte_reader.hpp"

struct z_stream_s;

namespace streak::formats {

bool starts_like_gzip(ByteView start);

// Reads one or more members, and any zeros that pad them.
class GzipReader {
 public:
  explicit GzipReader(ByteReader& in);

  // Returns how many bytes it has put there: fewer only at the end, once all is checked.
  size_t read(std::span<std::byte> out);

 private:
  struct End {
    void operator()(z_stream_s* stream) const noexcept;
  };

  bool starts_another_member();

  ByteReader* in_;
  std::unique_ptr<z_stream_s, End> stream_;
  bool is_in_member_ = true;
};

class GzipSink final : public io::Sink {
 public:
  explicit GzipSink(io::Sink& inner);

  void write(ByteView bytes) override;
  // After the last write.
  void finish();

 private:
  struct End {
    void operator()(z_stream_s* stream) const noexcept;
  };

  void deflate(ByteView bytes, int flush);

  io::Sink* inner_;
  std::unique_ptr<z_stream_s, End> stream_;
  Buffer buffer_;
};

}  // namespace streak::formats
