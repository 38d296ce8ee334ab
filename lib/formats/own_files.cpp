#include "formats/own_files.hpp"

#include "container/scanner.hpp"
#include "engine/host.hpp"
#include "formats/recognise.hpp"
#include "io/file_kinds.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/strk_io.hpp"

namespace streak::formats {
namespace {

using pipeline::Pipeline;

// Reads a file's start in order, and leaves it to be read again.
class PeekingSource final : public io::Source {
 public:
  explicit PeekingSource(io::Source& file) : file_{&file} {}

  std::optional<uint64_t> size() const override { return std::nullopt; }
  ByteView read(uint64_t offset, std::span<std::byte> buffer) override {
    if (file_->size()) return file_->read(offset, buffer);
    if (held_.size() < offset + buffer.size())
      held_ = peek(*file_, std::max(offset + buffer.size(), 2 * held_.size())).value_or(held_);
    return copy_into(buffer, io::MemorySource{ByteView{held_}}.read(offset, buffer));
  }

 private:
  io::Source* file_;
  std::vector<std::byte> held_;
};

// The first plain bytes of a .strk file, or all if they are fewer. Nothing is taken of the input.
std::vector<std::byte> peek_plain(io::Source& encoded, size_t size) {
  PeekingSource source{encoded};
  container::Scanner scanner{source};
  engine::ThreadState thread;
  Buffer payload;
  std::vector<std::byte> start;
  while (start.size() < size) {
    auto packed = scanner.next(payload);
    if (!packed) break;
    container::remove_xor_key(*packed, payload.reserve(packed->payload.size()));
    const size_t held = start.size();
    start.resize(std::min<uint64_t>(size, scanner.plain_size()));
    read_frame(unpack_frame(*packed, thread.runs, thread.workspace), 0, std::span{start}.subspan(held));
  }
  return start;
}

// The header that those start with. No fault is reported.
std::optional<ArraySpec> peek_header(io::Source& encoded) try {
  std::vector<std::byte> start;
  return parse_header([&](size_t size) { return ByteView{start = peek_plain(encoded, size)}; });
} catch (const Error&) {
  return std::nullopt;
}

class StrkFile final : public FramedFile {
 public:
  StrkFile(io::Source& source, const Settings& settings) : FramedFile{strk_format, settings}, source_{&source} {}

  std::optional<ArraySpec> own_header() const override { return header_; }

  void check_packed_name(const std::string& name, const std::string& own_name) override {
    const std::string suffix = io::inner_suffix_of(name);
    if (io::kind_of_suffix(suffix).empty() || !source_->size()) return;
    io::check_start(name, suffix, peek_plain(*source_, io::kind_bytes), io::inner_suffix_of(own_name));
  }

  std::optional<uint64_t> plain_size() const override try {
    return source_->size() ? std::optional{decoded_size(*source_)} : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;  // Whatever reads it will meet the damage too.
  }

  io::Report decode(Context& context, io::Sink& sink, const io::Request& request) override {
    return context.decode(*source_, sink, request);
  }

  io::Report test(Context& context, const io::Request& request) override { return context.test(*source_, request); }

  io::FileInfo info(const VisitFrame& visit) override {
    const auto header = peek_header(*source_);
    const io::FileInfo file = list_frames(*source_, visit);
    if (header && header->suits_file(file.plain_size)) header_ = header;
    return file;
  }

  Reader open(const Options& options) override {
    return source_->size() ? Reader{*source_, options} : Reader{io::read_all(*source_), options};
  }

 private:
  io::Report read_frames(Context& context, pipeline::FrameWriter& writer, const io::Request& request) override {
    require_whole(request);
    pipeline::StrkReader reader{*source_};
    return pipeline::convert(Pipeline::of(context), reader, writer, request);
  }

  io::Source* source_;
  std::optional<ArraySpec> header_;
};

class RawFile final : public FramedFile {
 public:
  RawFile(io::Source& source, const Settings& settings) : FramedFile{raw_format, settings}, source_{&source} {}

  std::optional<uint64_t> plain_size() const override { return source_->size(); }
  std::span<const std::string> warnings() const override { return warnings_; }

  void check_packed_name(const std::string& name, const std::string& own_name) override {
    const std::string suffix = io::inner_suffix_of(name);
    if (const auto start = io::kind_of_suffix(suffix).empty() ? std::nullopt : peek(*source_, io::kind_bytes))
      io::check_start(name, suffix, *start, io::suffix_of(own_name));
  }

  io::Report decode(Context& /*context*/, io::Sink& sink, const io::Request& request) override {
    io::Report report;
    io::read_pieces(io::SourceCursor{*source_, request.range}, [&](ByteView piece) {
      sink.write(piece);
      report.plain_size += piece.size();
      if (request.progress) request.progress(piece.size());
    });
    return report;
  }

  io::Report pack(Context& context, io::Sink& sink, const io::Request& request) override {
    const auto start = request.range == io::Range{} ? peek(*source_, 1 * KiB) : std::nullopt;
    io::Report report = FramedFile::pack(context, sink, request);
    if (const auto advice = start ? packing_advice(*start, report) : ""; !advice.empty())
      warnings_.emplace_back(advice);
    return report;
  }

  io::FileInfo info(const VisitFrame& visit) override {
    const uint64_t size = InputFile::info(visit).plain_size;
    return {.plain_size = size, .encoded_size = size};
  }

  Reader open(const Options& options) override {
    const Reader reader = InputFile::open(options);
    warnings_.clear();  // How well it packs does not matter here.
    return reader;
  }

 private:
  io::Report read_frames(Context& context, pipeline::FrameWriter& writer, const io::Request& request) override {
    require_whole({.salvage = request.salvage});
    return pipeline::encode(Pipeline::of(context), *source_, writer, request);
  }

  io::Source* source_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::unique_ptr<InputFile> make_strk_file(io::Source& source, const Settings& settings) {
  return std::make_unique<StrkFile>(source, settings);
}

std::unique_ptr<InputFile> make_raw_file(io::Source& source, const Settings& settings) {
  return std::make_unique<RawFile>(source, settings);
}

}  // namespace streak::formats
