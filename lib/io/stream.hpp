// Sources and sinks over a caller's standard streams.
//
// They go straight to the streams' buffers. An istream would flush the ostream that it is tied to, while another thread
// writes to that.
#pragma once

#include <iosfwd>

#include "io/sink.hpp"
#include "io/source.hpp"

namespace streak::io {

class StreamSource final : public Source {
 public:
  explicit StreamSource(std::istream& stream);

  Claim claim(std::span<std::byte> room) override;
  std::span<const std::byte> fetch(const Claim& claim, std::span<std::byte> room) const override {
    return room.first(claim.size);
  }
  std::optional<uint64_t> size() const override { return std::nullopt; }

 private:
  std::streambuf* buffer_;
  uint64_t claimed_ = 0;
};

class StreamSink final : public Sink {
 public:
  explicit StreamSink(std::ostream& stream);

  void write(std::span<const std::byte> bytes) override;
  // After the last write.
  void flush();

 private:
  std::streambuf* buffer_;
};

}  // namespace streak::io
