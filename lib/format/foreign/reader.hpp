#pragma once

#include "format/foreign/format.hpp"
#include "format/format.hpp"

namespace streak::foreign {

// For frames that only pass through: this size stays in the core's cache.
inline constexpr size_t cached_frame_bytes = 1 * MiB;

// Gives a foreign file's frames to the pipeline.
class Reader final : public format::Reader {
 public:
  // Reads as much as it takes to know the arrays.
  Reader(const Format& format, io::Source& source, const Settings& settings, size_t frame_bytes);

  std::unique_ptr<format::Unpacker> make_unpacker() override;
  uint64_t bytes_taken() const override { return input_.offset(); }
  std::optional<format::Forecast> forecast() const override;

  std::span<const Array> arrays() const { return parser_->arrays; }
  // More may come as it is read.
  std::span<const std::string> warnings() const { return parser_->warnings; }

 private:
  class Unpacker;

  Input input_;
  std::unique_ptr<Parser> parser_;
  FrameBuilder frames_;
  bool parsed_ = false;
};

}  // namespace streak::foreign
