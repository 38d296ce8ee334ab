// Sends other people's files through a Context.
#pragma once

#include "formats/input_file.hpp"
#include "formats/parser.hpp"

namespace streak::formats {

class ForeignFile final : public FramedFile {
 public:
  // For frames that only pass through: this size stays in the core's cache.
  static constexpr size_t cached_frame_size = 1 * MiB;

  // `pack` makes frames of the context's size instead.
  ForeignFile(io::Source& source, const Format& format, const Settings& settings,
              size_t frame_size = cached_frame_size);

  std::span<const ArrayInfo> arrays() const override { return parser_->arrays; }
  std::optional<ArraySpec> own_header() const override { return parser_->own_header; }
  const MaskParser* masks() const override;
  bool has_fields() const override;
  bool has_gaps() const override { return parser_->has_gaps; }
  // Under the name NAME.npy.strk, any array gets that header.
  void check_packed_name(const std::string& name, const std::string& own_name) override;
  std::optional<uint64_t> plain_size() const override;
  std::span<const std::string> warnings() const override { return parser_->warnings; }

  io::Report decode(Context& context, io::Sink& sink, const io::Request& request) override;
  io::Report test(Context& context, const io::Request& request) override;
  io::Report pack(Context& context, io::Sink& sink, const io::Request& request) override;
  io::FileInfo info(const VisitFrame& visit) override;

 private:
  class Frames;

  void shrink_frames_of_noise();
  io::Report read_frames(Context& context, pipeline::FrameWriter& writer, const io::Request& request) override;
  io::Report decode_to(Context& context, io::Sink* sink, const io::Request& request);

  io::Source* source_;
  ByteReader input_;
  std::unique_ptr<Parser> parser_;
  size_t frame_size_;
  FrameBuilder::SmallFrames small_frames_ = FrameBuilder::SmallFrames::keep;
  bool gets_npy_header_ = format().stored_suffix == ".npy";
  std::vector<std::byte> added_header_;
};

}  // namespace streak::formats
