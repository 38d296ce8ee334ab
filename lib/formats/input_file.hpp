// Whatever a writer can be given: a file of any format, a box of one, or an entry.
#pragma once

#include "formats/catalog.hpp"

namespace streak::pipeline {
class FrameWriter;
}  // namespace streak::pipeline

namespace streak::formats {

class MaskParser;

using VisitFrame = std::function<void(const io::FrameInfo&)>;

// It can be read once.
class InputFile {
 public:
  InputFile(const Format& format, Settings settings) : format_{&format}, settings_{std::move(settings)} {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  virtual ~InputFile() = default;

  const Format& format() const { return *format_; }
  const Settings& settings() const { return settings_; }
  // What its plain bytes are. None if the format has no shapes.
  virtual std::span<const ArrayInfo> arrays() const { return {}; }
  // Those as one, or else the array that the settings describe. Throws if the two disagree.
  std::optional<ArrayInfo> given_array(const Settings& settings) const;
  // That the plain bytes start with, if it is known.
  virtual std::optional<ArraySpec> own_header() const { return std::nullopt; }
  // Null unless its format holds masks.
  virtual const MaskParser* masks() const { return nullptr; }
  // Such as ids, which the plain bytes lack.
  virtual bool has_fields() const { return false; }
  // Blocks that a flasher is to leave alone, which the plain bytes have as zeros. It is known once all is read.
  virtual bool has_gaps() const { return false; }
  // Throws if the name of a .strk file says that it holds another kind of file than `pack` would put there.
  // `own_name` is this file's.
  virtual void check_packed_name(const std::string& name, const std::string& own_name);
  // If it can be told ahead.
  virtual std::optional<uint64_t> plain_size() const = 0;
  // More may come as it is read.
  virtual std::span<const std::string> warnings() const { return {}; }

  // Each of the rest reads it.
  virtual io::Report decode(Context& context, io::Sink& sink, const io::Request& request) = 0;
  virtual io::Report test(Context& context, const io::Request& request);
  // To .strk, as the kind of file that the format's stored suffix names.
  virtual io::Report pack(Context& context, io::Sink& sink, const io::Request& request) = 0;
  // It also finishes the encoder.
  virtual io::Report convert(Context& context, Encoder& encoder, const io::Request& request) = 0;
  virtual io::FileInfo info(const VisitFrame& visit);
  // What `pack` would give, for reading at random.
  virtual Reader open(const Options& options);

 private:
  const Format* format_;
  Settings settings_;
};

// One that passes through the context's pipeline, as frames.
class FramedFile : public InputFile {
 public:
  using InputFile::InputFile;

  io::Report pack(Context& context, io::Sink& sink, const io::Request& request) override;
  io::Report convert(Context& context, Encoder& encoder, const io::Request& request) final;

 private:
  virtual io::Report read_frames(Context& context, pipeline::FrameWriter& writer, const io::Request& request) = 0;
};

// Throws if it asks for a range, or for salvage.
void require_whole(const io::Request& request);

// For work that the caller gives no context for.
Context make_plain_context();

// Reads as much as it takes to know the arrays. The source must outlive it.
std::unique_ptr<InputFile> open_file(io::Source& source, const Format& format, const Settings& settings);

// Throws unless it has a header, arrays or settings that make it one.
Array array_in(InputFile& file, const Options& options);

}  // namespace streak::formats
