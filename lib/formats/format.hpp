// A format is a FormatReader, a FormatWriter or both, and a row in table.cpp. See streak-internals(7).
#pragma once

#include <streak/formats.hpp>

#include "formats/byte_reader.hpp"
#include "formats/byte_writer.hpp"
#include "formats/text/fields.hpp"
#include "pipeline/frame_source.hpp"
#include "runs/run_table.hpp"
#include "support/warnings.hpp"

namespace streak::formats {

using pipeline::is_whole;
using pipeline::Pass;

// The longest axis of a mask, a picture or a voxel grid.
inline constexpr uint64_t max_length = uint64_t{1} << 20;

struct Format;

// An open file, a box of one, or an array in memory. It is read once, by `plain`, `items`, `next_array` or `array`.
// It must outlive the sources that it gives, and so must the pass. A file's format derives from Parser.
class FormatReader {
 public:
  FormatReader() = default;
  FormatReader(const FormatReader&) = delete;
  FormatReader& operator=(const FormatReader&) = delete;
  virtual ~FormatReader() = default;

  // The bytes that `streak decode` writes, with any header that they have; their start; and their size if it is known.
  virtual RunSourcePtr plain(Pass& pass) = 0;
  virtual std::vector<std::byte> peek(size_t /*size*/) { return {}; }
  virtual std::optional<uint64_t> plain_size() const;

  // The reader for the next three: this one, or that of a file which its plain bytes turn out to be.
  virtual FormatReader& contents() { return *this; }
  // All of its arrays, one after another.
  virtual RunSourcePtr items(Pass& pass) { return plain(pass); }
  // Each array in turn, and then null. Data without a shape comes as a stream only if `takes_streams` is set.
  virtual RunSourcePtr next_array(Pass& pass, bool takes_streams);
  // For reading at random. By default it is encoded in memory.
  virtual Array array(const Options& coding);

  // Before it is read: completes the attributes, where that takes work which only some writers need.
  virtual void scan_attributes() {}
  // One of each name that its masks have.
  virtual Fields all_fields() const;
  // With those of its contents.
  virtual std::vector<std::string> all_warnings() const { return warnings; }
  virtual void test(Pass& pass);
  virtual io::FileInfo info(const std::function<void(const io::FrameInfo&)>& visit);

  const Format* format = nullptr;  // Null unless it is a file.
  std::string file_name;
  FormatOptions options;
  std::vector<ArraySpec> arrays;  // Those that are known so far.
  Attributes attributes;          // Of the file as a whole.
  bool has_lost_fields = false;   // It is a part of something that has ids.
  bool keeps_place = false;       // The output stores an affine, so a box keeps that and its spatial axes.
  std::vector<std::string> warnings;

 private:
  RunSourcePtr whole_;  // These four are for cutting `items` into arrays.
  std::optional<RowCursor> cursor_;
  std::vector<ArraySpec> entries_;
  size_t arrays_given_ = 0;
};

// All of a reader's contents as one array, or as a stream.
RunSourcePtr whole_array(FormatReader& contents, Pass& pass, bool takes_streams = false);

// Whether its arrays have ids, classes or scores.
bool has_fields(const FormatReader& input);

// A file that is being written.
struct Destination {
  void warn(std::string_view warning) { warn_once(warnings, warning); }

  ByteWriter out;
  std::string name;    // It may be empty.
  std::string suffix;  // The one of its format's that it is to fit.
  FormatOptions options;
  std::vector<std::string> warnings = {};
  bool has_converted = false;  // It is more than its input's plain bytes.
  // Of the copy that is under way.
  FormatReader* input = nullptr;
  Pass* pass = nullptr;
};

class FormatWriter {
 public:
  virtual ~FormatWriter() = default;

  // For a format that holds several arrays. `write_array` takes one to `write`, in the form that the format asks for.
  virtual void write_all(FormatReader& input, Pass& pass, const std::function<void(RunSourcePtr)>& write_array) {
    while (RunSourcePtr source = input.next_array(pass, false)) write_array(std::move(source));
  }
  virtual void write(RunSourcePtr array) = 0;
  virtual void finish() {}
};

enum class Holds : uint8_t {
  bytes,   // Any, without a shape. Its writer gets a reader's `plain`.
  array,   // One.
  arrays,  // Any number, from one input.
  masks,   // Any number, from any number of inputs, with their ids and fields.
};

struct Format {
  // Such as .npy, NIfTI, PNG or TIFF. Its content outranks its name, and `decode -o` makes one on request.
  constexpr bool is_array_file() const { return holds != Holds::bytes && (is_plain || !stored_suffix.empty()); }

  std::string_view name;
  std::string_view suffixes;            // With spaces between them. The first is for new files.
  std::string_view stored_suffix = {};  // As FileFormat's.
  Holds holds = Holds::array;
  bool is_plain = false;  // Its plain bytes are the file itself.

  // From a file's first bytes: whether it is surely of this format; and whether it may be, which counts for less.
  bool (*has_signature)(ByteView start) = nullptr;
  bool (*resembles)(ByteView start) = nullptr;
  std::unique_ptr<FormatReader> (*open)(ByteReader& in, const FormatOptions& options) = nullptr;

  // The rest is for a format that is written. `copy` gives its writer what these ask for.
  std::optional<Order> order = Order::c;  // Nothing for either.
  bool takes_streams = false;             // Of items, whose number shows only at the end.
  bool takes_scaling = false;             // Else it gets the values. It also keeps the attribute `rescale`.
  bool takes_affine = false;
  bool takes_segments = false;
  bool scans_attributes = false;     // It keeps those that a reader has only after `scan_attributes`.
  std::string_view own_option = {};  // An option that most formats refuse, such as the palette.
  // Whether such a file, of this format, suits the suffix as it is. By default all do.
  bool (*suits_suffix)(ByteView start, std::string_view suffix) = nullptr;
  std::unique_ptr<FormatWriter> (*create)(Destination& file) = nullptr;
};

template <class Reader>
std::unique_ptr<FormatReader> make_reader(ByteReader& in, const FormatOptions& options) {
  return std::make_unique<Reader>(in, options);
}

// For a format whose writer is one function.
template <void (*Write)(RunSourcePtr array, Destination& file)>
std::unique_ptr<FormatWriter> make_writer(Destination& file) {
  struct Writer final : FormatWriter {
    explicit Writer(Destination& destination) : file{&destination} {}
    void write(RunSourcePtr array) override { Write(std::move(array), *file); }
    Destination* file;
  };
  return std::make_unique<Writer>(file);
}

// With the width that the dtype gives. Throws if any is out of range.
FormatOptions checked(FormatOptions options);

// As the caller would write it, for a message.
inline std::string option_name(const FormatOptions& options, std::string_view name) {
  return options.option_prefix + std::string{name};
}

}  // namespace streak::formats
