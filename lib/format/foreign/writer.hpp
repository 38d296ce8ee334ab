#pragma once

#include "format/foreign/format.hpp"
#include "format/format.hpp"

namespace streak::foreign {

// Takes the pipeline's frames for a foreign file.
class Writer final : public format::Writer {
 public:
  Writer(const Format& format, io::Sink& sink, const Settings& settings, std::span<const Array> arrays)
      : output_{sink}, encoder_{format.encode(output_, settings, arrays)} {}

  format::Wishes wishes() const override { return {.grid_bytes = grid_bytes, .frames_as_they_are = true}; }
  std::unique_ptr<format::Packer> make_packer() override;
  uint64_t finish() override;

  std::vector<std::byte> late_header() const { return encoder_->late_header(); }

 private:
  Output output_;
  std::unique_ptr<Encoder> encoder_;
};

}  // namespace streak::foreign
