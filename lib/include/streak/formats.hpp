// Other people's files, as lists of entries. Link streak::formats. See streak-formats(3).
#pragma once

#include <streak/array.hpp>

namespace streak {

// What a file says of an entry. An id, a class and a score have COCO's names: id, image_id, category_id and score.
struct Field {
  std::string name = {};
  std::string text = {};
  bool is_number = false;  // The text is a number as JSON writes it.

  bool operator==(const Field&) const = default;
};

// A mask, a picture or an array, as runs.
struct Entry {
  std::string id = {};  // Empty if the file gives it none.
  std::vector<Field> fields = {};
  Dtype dtype{"u1"};
  std::vector<std::uint64_t> shape = {};
  Order order = Order::c;  // Which way the runs go.
  // Items in a run's value: 1, or for a colour picture its last axis, in C order.
  std::size_t channels = 1;
  std::vector<std::byte> values = {};
  std::vector<std::uint64_t> counts = {};  // How often each value stands.
  Attributes attributes = {};              // All but the id and the fields.
};

struct FileFormat {
  std::string_view name = {};
  std::string_view suffix = {};  // For new files.
  // If not empty, .strk holds it as a file of this suffix, and so as an array.
  std::string_view stored_suffix = {};
  bool holds_masks = false;  // Any number, each with its own id, fields and shape.
  bool is_written = false;   // By `--to`.
  bool is_plain = false;     // The file is its own plain bytes: raw, .npy or Netpbm.
};

// All that are read. raw is any plain bytes: a .npy, NIfTI or Netpbm file, or items alone.
std::span<const FileFormat> file_formats();
// The one of those that a file's suffix stands for, or null.
const FileFormat* file_format_of(std::string_view file_name);

enum class CountType : std::uint8_t { u8, u16, u32, u64, u16be, u32be, varint };

// As the command's options of these names.
struct FormatOptions {
  std::string format = {};  // For a reader, empty to detect it from the content and the name.
  std::vector<std::uint64_t> shape = {};
  std::optional<Dtype> dtype = std::nullopt;
  std::size_t width = 1;     // Bytes per item, where there is no dtype.
  bool by_rows = false;      // csv: runs go along the rows.
  bool polygons = true;      // Reading coco: draw them.
  bool labels = false;       // Writing coco or csv: a mask for each value but 0. `array`: a colour is one value.
  bool annotations = false;  // Writing coco: an annotation file, in place of a results list.
  // These three are for pairs.
  CountType count_type = CountType::u8;
  bool value_first = false;
  std::uint64_t count_bias = 0;
  std::string option_prefix = "the option ";  // Messages put it before an option's name.
  std::string column = {};                    // Reading csv: the title of the one column of masks to take.
  bool offsets = false;                       // Reading csv: a start is the gap after the run before.
  std::uint64_t max_output = UINT64_MAX;      // A writer throws rather than write more bytes.
  bool palette = false;                       // Writing png: a distinct colour for each value, to look at.
  std::string compression = {};               // Writing tiff, nrrd or mha. Empty for deflate.
  // A .nhdr or .mhd header has its items in another file. These open and create that, by its name from the header's
  // folder. The sink must outlive the writer. A reader that is given a path needs neither.
  std::function<std::shared_ptr<io::Source>(const std::string& name)> open_data_file = nullptr;
  std::function<io::Sink&(const std::string& name)> create_data_file = nullptr;
};

// Reads a file once: by `next`, `next_array`, `test`, `info`, `array` or a writer's `add`. The constructor only detects
// its format.
class EntryReader {
 public:
  explicit EntryReader(const std::filesystem::path& file, const FormatOptions& options = {});
  // The bytes must outlive the reader.
  explicit EntryReader(std::span<const std::byte> file, const FormatOptions& options = {});
  // So must the source. One without a size needs `options.format`. `name` is the file's, or empty.
  EntryReader(io::Source& file, std::string name, const FormatOptions& options = {});
  EntryReader(EntryReader&&) noexcept;
  EntryReader& operator=(EntryReader&&) noexcept;
  ~EntryReader();

  const FileFormat& format() const;
  // The entries that it lists ahead: none for raw and for streams without a shape, and for .strk none before `info`.
  std::size_t size();
  // One of those as the plain bytes hold it, without its fields and its runs.
  Entry describe(std::size_t index);
  // Those of its one array, or else of the file as a whole. .strk has them after `info`.
  Attributes attributes();
  // If it is known ahead.
  std::optional<std::uint64_t> plain_size();

  // From now on the file is this part of its array: NumPy's indices, such as "10:74,:,5".
  void crop(std::string_view box, const Options& options = {});
  // From now on each of its arrays or masks is what the function makes of it, such as `fill_holes<Array>`. `size` and
  // `describe` still describe the file's own.
  void transform(std::function<Array(const Array&)> function, const Options& options = {});

  // From now on a file of masks is a label map for each image, whose values are the classes. Where masks overlap, the
  // later one shows. `describe` gives the image's name as the attribute `image`.
  void draw_label_maps();

  // Each gives nothing at the end. The second encodes the entry, and the first array has the file's own attributes too.
  std::optional<Entry> next();
  std::optional<Array> next_array(const Options& options = {});
  io::Report test(Context& context, const io::Request& request = {});
  // Decodes no more than it takes to know the sizes. `visit` is shown the frames of .strk.
  io::FileInfo info(const std::function<void(const io::FrameInfo&)>& visit = nullptr);
  // A .strk file is read in place, so a caller's bytes or source must outlive the array.
  Array array(const Options& options = {});

  // What was skipped, or is ambiguous. More may come as it is read.
  std::vector<std::string> warnings() const;

 private:
  friend class Archive;
  friend class EntryWriter;
  class State;

  EntryReader(std::shared_ptr<io::Source> file, std::string name, const FormatOptions& options);

  std::unique_ptr<State> state_;
};

// In the format that the suffix names, or else as .strk. The file appears only once it is whole. Returns any warnings.
std::vector<std::string> save_array(const Array& array, const std::filesystem::path& file);

// Writes a file of `options.format`. coco and csv take any number of entries, and the others one.
class EntryWriter {
 public:
  // The sink must outlive the writer.
  EntryWriter(io::Sink& file, const FormatOptions& options);
  // With the file's name, it throws rather than write another kind of file than its suffix says. raw is then converted
  // to that kind, if need be.
  EntryWriter(io::Sink& file, const std::string& name, const FormatOptions& options);
  EntryWriter(EntryWriter&&) noexcept;
  EntryWriter& operator=(EntryWriter&&) noexcept;
  ~EntryWriter();

  void add(const Entry& entry);
  void add(const Array& array);
  // All of a reader that has given none yet, in bounded memory, as the command converts or decodes it.
  io::Report add(EntryReader& reader, Context& context, const io::Request& request = {});
  // After the last. Until then the file is not whole, and after an error it never will be.
  void finish();
  // Whether raw has become more than the plain bytes.
  bool has_converted() const;
  // What was made up, or left out.
  std::vector<std::string> warnings() const;

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace streak
