#pragma once

#include "formats/format.hpp"
#include "pipeline/frame_readers.hpp"

namespace streak::formats {

// A file whose plain bytes come as frames. Unless its format lists the arrays, they are looked for in those bytes.
class FileReader : public FormatReader {
 public:
  // Reads as much as it takes to know what the format lists. The source must outlive the reader. A plain
  // format is parsed only as another reader's contents.
  static std::unique_ptr<FormatReader> open(const Format& format, io::Source& source, std::string name,
                                            const FormatOptions& options, bool is_inner = false);

  RunSourcePtr plain(Pass& pass) override;
  FormatReader& contents() override;
  RunSourcePtr items(Pass& pass) override;
  void scan_attributes() override;
  std::vector<std::string> all_warnings() const override;
  void test(Pass& pass) override;
  io::FileInfo info(const std::function<void(const io::FrameInfo&)>& visit) override;

 protected:
  ByteReader& input() const { return *input_; }
  // Of a header that the plain bytes start with, or of the attributes. It is a stream if they describe no array.
  ArraySpec stored_spec();

 private:
  virtual std::shared_ptr<pipeline::FrameReader> frames(const io::Request& request) = 0;
  // The plain bytes, to read at random.
  virtual io::Source& plain_file();

  ArraySpec given_spec() const;

  std::unique_ptr<ByteReader> input_;
  bool has_looked_ = false;
  std::unique_ptr<io::Source> plain_file_;
  std::unique_ptr<FormatReader> inner_;
};

// A format that is parsed in order. It sets `width` and any `arrays` when it is made, and then gives their items, in C
// order, to `add_more`.
// NOLINTNEXTLINE(misc-multiple-inheritance): the two share nothing.
class Parser : public FileReader, public pipeline::BuildingReader {
 public:
  std::vector<std::byte> peek(size_t size) override {
    return arrays.empty() ? peek_frames(size) : std::vector<std::byte>{};
  }

  uint64_t bytes_read() const final { return input().offset(); }
  void interrupt() noexcept final { input().source().interrupt(); }
  std::optional<container::SizeHint> size_hint() const final;

 private:
  std::shared_ptr<pipeline::FrameReader> frames(const io::Request& request) final;
};

// A read then throws if the file has been written meanwhile.
std::unique_ptr<io::Source> open_unchanging(const std::filesystem::path& file);
// Unless they say how to open a detached header's data file: from this file's folder.
FormatOptions with_data_files_beside(const std::filesystem::path& file, FormatOptions options);

// For a format whose plain bytes are the file itself.
std::unique_ptr<FormatReader> open_plain_file(ByteReader& in, const FormatOptions& options);

// Throws if a shape is given, and is another.
void check_shape(const ArraySpec& spec, const Shape& given);

}  // namespace streak::formats
