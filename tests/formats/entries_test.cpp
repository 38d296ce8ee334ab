#include <doctest/doctest.h>

#include <streak/formats.hpp>

namespace streak {
namespace {

using Counts = std::vector<uint64_t>;

struct File final : io::Sink {
  void write(std::span<const std::byte> more) override { bytes.insert(bytes.end(), more.begin(), more.end()); }
  std::string text() const { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }

  std::vector<std::byte> bytes;
};

std::vector<std::byte> bytes_of(std::string_view text) {
  const auto bytes = std::as_bytes(std::span{text});
  return {bytes.begin(), bytes.end()};
}

File write(const std::vector<Entry>& entries, const FormatOptions& options) {
  File file;
  EntryWriter writer{file, options};
  for (const Entry& entry : entries) writer.add(entry);
  writer.finish();
  return file;
}

std::vector<Entry> read(std::span<const std::byte> file, const FormatOptions& options = {}) {
  std::vector<Entry> entries;
  for (EntryReader reader{file, options}; auto entry = reader.next();) entries.push_back(std::move(*entry));
  return entries;
}

File convert(EntryReader reader, const FormatOptions& options) {
  File file;
  Context context{{.threads = 1, .max_output = UINT64_MAX}};
  EntryWriter writer{file, options};
  writer.add(reader, context);
  writer.finish();
  return file;
}

// 0 1 1
// 1 1 0
Entry mask() {
  return {.shape = {2, 3}, .order = Order::fortran, .values = bytes_of({"\0\1\0", 3}), .counts = {1, 4, 1}};
}

TEST_CASE("masks keep their ids and fields through both formats") {
  Entry named = mask();
  named.id = "a.jpg";
  named.fields = {{"image_id", "a.jpg"}, {"category_id", "7", true}, {"score", "0.25", true}, {"name", "\"=1"}};
  for (const char* format : {"coco", "csv"}) {
    INFO(format);
    const auto entries = read(write({named, named}, {.format = format}).bytes);
    REQUIRE(entries.size() == 2);
    CHECK(entries[1].id == named.id);
    CHECK(entries[1].fields == named.fields);
    CHECK(entries[1].order == Order::fortran);
    CHECK(entries[1].values == named.values);
    CHECK(entries[1].counts == named.counts);
  }
}

TEST_CASE("an array comes back from every format that holds one") {
  Entry uneven = mask();  // Its rows are 0 1 0 and 1 1 0.
  uneven.counts = {1, 3, 2};
  for (const std::string format : {"npy", "nifti", "strk", "png", "pgm", "pairs", "packbits"}) {
    INFO(format);
    const bool is_bare = format == "pairs" || format == "packbits";
    const auto entries = read(write({uneven}, {.format = format}).bytes, {.format = is_bare ? format : ""});
    REQUIRE(entries.size() == 1);
    CHECK(entries[0].shape == (is_bare ? Counts{6} : uneven.shape));
    CHECK(entries[0].counts == (entries[0].order == Order::fortran ? uneven.counts : Counts{1, 1, 1, 2, 1}));
  }
  const Entry disk{.dtype = Dtype{"u4"}, .shape = {1 << 20}, .values = bytes_of("abcd"), .counts = {1 << 20}};
  CHECK(read(write({disk}, {.format = "simg"}).bytes, {.dtype = disk.dtype}).at(0).counts == disk.counts);
}

TEST_CASE("a colour picture's runs are of pixels") {
  const Entry picture{.shape = {2, 3, 3}, .channels = 3, .values = bytes_of("rgbRGB"), .counts = {4, 2}};
  for (const char* format : {"png", "ppm"}) {
    const Entry back = read(write({picture}, {.format = format}).bytes).at(0);
    CHECK(back.channels == 3);
    CHECK(back.values == picture.values);
    CHECK(back.counts == picture.counts);
  }
}

TEST_CASE("a label map is split under its id") {
  const Entry map{.id = "a", .shape = {1, 3}, .values = bytes_of("\7\3"), .counts = {1, 2}};
  CHECK(write({map}, {.format = "csv", .labels = true}).text() ==
        "ImageId,EncodedPixels,Height,Width,ClassId\na,2 2,1,3,3\na,1 1,1,3,7\n");
}

TEST_CASE("a reader tells what a file holds without reading its runs") {
  const auto table = bytes_of("id,rle,height,width\na,2 4,2,3\nb,,4,5\n");
  EntryReader masks{table};
  CHECK(masks.format().name == "csv");
  CHECK(&masks.format() == file_format_of("x.TSV"));
  REQUIRE(masks.size() == 2);
  CHECK(masks.describe(1).id == "b");
  CHECK(masks.describe(1).shape == Counts{4, 5});
  CHECK_THROWS_AS(masks.describe(2), Error);
  CHECK(masks.plain_size() == 26);
  CHECK(masks.info().encoded_size == table.size());
  CHECK_THROWS_WITH(masks.next(), "the reader has been read from");

  const File packed = write({mask()}, {.format = "strk"});
  EntryReader array{packed.bytes};
  CHECK(array.info().plain_size == write({mask()}, {.format = "npy"}).bytes.size());
  REQUIRE(array.size() == 1);
  CHECK(array.describe(0).shape == mask().shape);
  CHECK(array.describe(0).order == Order::fortran);
}

TEST_CASE("a reader goes to every format, whole or cropped") {
  const Entry map{.shape = {2, 3}, .values = bytes_of("ab"), .counts = {2, 4}};
  const File picture = write({map}, {.format = "png"});
  for (const std::string format : {"npy", "nifti", "strk", "png", "pgm", "pairs", "packbits", "raw"}) {
    INFO(format);
    const bool is_bare = format == "pairs" || format == "packbits" || format == "raw";
    const auto items_of = [&](const File& file, const Counts& shape) {
      EntryReader reader{file.bytes, {.format = is_bare ? format : "", .shape = is_bare ? shape : Counts{}}};
      const Array array = reader.array();
      CHECK(array.shape() == shape);
      File items{};
      items.bytes.resize(shape[0] * shape[1]);
      array.read({}, items.bytes);
      return items.text();
    };
    if (format == "pgm") {
      CHECK(convert(EntryReader{picture.bytes}, {.format = format}).text() == "P5\n3 2\n255\naabbbb");
      continue;
    }
    CHECK(items_of(convert(EntryReader{picture.bytes}, {.format = format}), {2, 3}) == "aabbbb");
    EntryReader part{picture.bytes};
    part.crop("::-1,1:");
    CHECK(items_of(convert(std::move(part), {.format = format}), {2, 2}) == "bbab");
  }
}

TEST_CASE("a part's axes mean what the whole's do") {
  const auto masks_in = [](const File& file, std::string_view box) {
    EntryReader reader{file.bytes};
    reader.crop(box);
    std::vector<Counts> shapes;
    for (const Entry& entry : read(convert(std::move(reader), {.format = "csv"}).bytes)) shapes.push_back(entry.shape);
    return shapes;
  };
  using Shapes = std::vector<Counts>;
  const Entry volume{.shape = {3, 4, 3}, .values = bytes_of("\1"), .counts = {36}};
  CHECK(masks_in(write({volume}, {.format = "npy"}), "1:") == Shapes(2, {4, 3}));
  CHECK(masks_in(write({volume}, {.format = "nifti"}), "1:") == Shapes(3, {2, 4}));
  CHECK(masks_in(write({mask(), mask(), mask()}, {.format = "coco"}), "1:") == Shapes(2, {2, 3}));
  const File colours =
      write({{.shape = {3, 5, 4}, .channels = 4, .values = bytes_of("rgba"), .counts = {15}}}, {.format = "png"});
  for (const char* box : {"1:", "1:,:,:2", "1:,:,:1", "1:,:,0"}) CHECK(masks_in(colours, box) == Shapes(1, {2, 5}));
}

TEST_CASE("a part of masks warns that their ids are lost") {
  const auto table = bytes_of("id,rle,height,width\na,2 4,2,3\n");
  for (const char* format : {"csv", "npy"}) {
    File file;
    Context context;
    EntryReader reader{table};
    reader.crop("1:");
    EntryWriter writer{file, {.format = format}};
    writer.add(reader, context);
    REQUIRE(writer.warnings().size() == 1);
    CHECK(writer.warnings()[0].starts_with("ids, classes and scores are left out"));
  }
}

TEST_CASE("a writer's shape and dtype count where its reader has none") {
  const auto pairs = bytes_of("\14a");
  const FormatOptions options{.format = "npy", .shape = {2, 3}, .dtype = Dtype{"i2"}};
  const Entry array = read(convert(EntryReader{pairs, {.format = "pairs"}}, options).bytes).at(0);
  CHECK(array.shape == options.shape);
  CHECK(array.dtype == options.dtype);
}

TEST_CASE("a reader's runs are passed on as they are read") {
  // Records of one item each, without end.
  struct Endless final : io::Source {
    std::optional<uint64_t> size() const override { return std::nullopt; }
    std::span<const std::byte> read(uint64_t offset, std::span<std::byte> buffer) override {
      REQUIRE(offset < 64 << 20);
      for (std::byte& byte : buffer) byte = static_cast<std::byte>(offset++ % 2 == 0 ? 1 : offset % 251);
      return buffer;
    }
  };
  for (const std::string format : {"raw", "npy", "strk", "pairs", "packbits"}) {
    INFO(format);
    Endless source;
    CHECK_THROWS_WITH(convert({source, "", {.format = "pairs"}}, {.format = format, .max_output = 50}),
                      "the output would pass the limit of 50 bytes");
  }
}

TEST_CASE("raw is the kind of file that its name asks for, or is refused") {
  const auto decode_as = [](const std::string& name, const File& encoded, bool converts,
                            const std::vector<std::string>& warnings) {
    File file;
    Context context;
    EntryReader reader{encoded.bytes};
    EntryWriter writer{file, name, {.format = "raw"}};
    writer.add(reader, context);
    writer.finish();
    CHECK(writer.has_converted() == converts);
    CHECK(writer.warnings() == warnings);
    return file.bytes;
  };
  const File array = write({mask()}, {.format = "strk"});
  CHECK(decode_as("a.npy", array, false, {}) == write({mask()}, {.format = "npy"}).bytes);
  CHECK(decode_as("a.png", array, true, {}) == write({mask()}, {.format = "png"}).bytes);
  File words;
  words.bytes = encode(bytes_of("words"));
  CHECK(decode_as("a.txt", words, false, {}) == bytes_of("words"));
  CHECK_THROWS_WITH(
      decode_as("a.npy", words, false, {}),
      "it is no array: it has no .npy, NIfTI or Netpbm header, so it needs the option shape and the option dtype");
}

TEST_CASE("what cannot be written or read is refused") {
  const std::vector<void (*)(Entry&)> faults{
      [](Entry& entry) { entry.counts[1] = 3; },
      [](Entry& entry) { entry.counts = {UINT64_MAX, 6, 1}; },
      [](Entry& entry) { entry.values.pop_back(); },
      [](Entry& entry) { entry.channels = 3; },
      [](Entry& entry) { entry.fields = {{"score", "high", true}}; },
  };
  for (const auto fault : faults) {
    Entry entry = mask();
    fault(entry);
    CHECK_THROWS_AS(write({entry}, {.format = "coco"}), Error);
  }
  CHECK_THROWS_WITH(write({mask(), mask()}, {.format = "png"}), "a file of png holds one entry");
  CHECK_THROWS_AS(write({mask()}, {.format = "dicom"}), Error);
  CHECK_THROWS_WITH(read(bytes_of("id,rle\na,1 1")),
                    "line 2: it gives no height and width, so its mask needs the option shape HxW");
}

}  // namespace
}  // namespace streak
