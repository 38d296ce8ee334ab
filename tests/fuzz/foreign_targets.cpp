#include <numeric>

#include <streak/archive.hpp>

#include "formats/table.hpp"
#include "fuzz/targets.hpp"
#include "io/temporary_file.hpp"

namespace streak::fuzz {
namespace {

using formats::Format;

Context& context() {
  static Context shared{{.device = Device::cpu, .threads = 1, .max_output = io::no_limit}};
  return shared;
}

// They come from the size, so that any real file can be a seed.
FormatOptions settings_for(const Format& format, ByteView input) {
  const size_t size = input.size();
  return {.format = std::string{format.name},
          .shape = size % 13 < 4 ? Shape{} : Shape{2, 3},
          .width = size % 11 < 5 ? 1 : size % max_width + 1,
          .by_rows = size % 2 == 0,
          .polygons = size % 17 > 4,
          .count_type = static_cast<CountType>(size % 7),
          .value_first = size % 3 == 0,
          .count_bias = size % 5 % 2,
          .column = size % 29 < 3 ? "rle" : "",
          .offsets = size % 31 < 5};
}

FormatOptions with_format(std::string_view format, FormatOptions settings) {
  settings.format = format;
  return settings;
}

std::optional<Data> decode(const Format& format, ByteView file, const FormatOptions& settings) {
  return collect([&](io::Sink& sink) {
    EntryReader reader{file, with_format(format.name, settings)};
    const auto stated = reader.plain_size();
    EntryWriter writer{sink, {.format = "raw"}};
    const uint64_t size = writer.add(reader, context()).plain_size;
    writer.finish();
    require(stated.value_or(size) == size, "the bytes fill the shapes");
  });
}

// Voxels keep only whether an item is set. The others must keep every byte.
void require_same(const Format& format, ByteView file, const FormatOptions& settings, ByteView plain) {
  const auto read_back = decode(format, file, settings);
  require(read_back.has_value(), "what is written can be read");
  const bool keeps_bytes = format.name != "binvox";
  require(!keeps_bytes || std::ranges::equal(read_back.value_or(Data{}), plain), "it decodes to the input");
}

void convert_to_masks(const Format& to, ByteView file, const FormatOptions& settings) {
  const FormatOptions target{.format = std::string{to.name},
                             .by_rows = settings.by_rows,
                             .labels = file.size() % 19 < 9,
                             .annotations = to.name == "coco" && file.size() % 23 < 11};
  const auto written = convert(file, settings, target);
  if (!written) return;
  try {
    for (EntryReader reader{*written, target}; reader.next();) continue;
  } catch (const Error& error) {
    const std::string_view cause = error.what();
    require(cause.starts_with("it holds no") || error.code() == Error::Code::limit_exceeded, "masks can be read back");
  }
}

void read_entries(ByteView file, const FormatOptions& settings) {
  collect([&](io::Sink&) {
    for (EntryReader reader{file, settings}; const auto entry = reader.next();) {
      const uint64_t pixels = std::accumulate(entry->counts.begin(), entry->counts.end(), uint64_t{0});
      require(pixels * entry->channels == shape_bytes(entry->shape, 1), "an entry's runs fill its shape");
      require(entry->values.size() == entry->counts.size() * entry->channels * entry->dtype.size(),
              "a run has a value");
    }
  });
}

bool is_run_length_stream(const Format& format) {
  return format.create != nullptr && is_foreign(format) && format.holds != formats::Holds::masks &&
         !format.is_array_file();
}

void convert_and_read_back(const Format& to, ByteView file, const FormatOptions& settings, ByteView plain) {
  if (to.holds == formats::Holds::masks) convert_to_masks(to, file, settings);
  if (!is_run_length_stream(to)) return;
  if (const auto converted = convert(file, settings, with_format(to.name, settings)))
    require_same(to, *converted, settings, plain);
}

const Format& writable_format(size_t number) {
  std::vector<const Format*> writable;
  std::ranges::copy_if(formats::all_formats(), std::back_inserter(writable), [](const Format* format) {
    return is_run_length_stream(*format) || format->holds == formats::Holds::masks;
  });
  return *writable[number % writable.size()];
}

void decode_to_array(ByteView file, const FormatOptions& settings, ByteView plain) {
  constexpr std::array names{"a.npy", "a.pgm", "a.ppm", "a.png", "a.nii", "a.nii.gz", "a.tif", "a.nrrd", "a.mha"};
  const std::string name = names.at(file.size() / 2 % names.size());
  const auto array = convert(file, settings, {.format = "raw"}, name);
  if (!array || name != names[0] || may_have_header(plain) || formats::detect_array_format(plain) != nullptr) return;
  require(array->size() >= plain.size(), "an array is whole");
  if (parse_header(*array).value_or(ArraySpec{}).order == Order::fortran) return;  // The plain bytes are in C order.
  require(std::ranges::equal(ByteView{*array}.last(plain.size()), plain), ".npy has the bytes");
}

// With all the attributes that the reader has found.
void write_again(const Format& format, ByteView file, const FormatOptions& settings, ByteView plain) {
  if (const auto written = convert(file, settings, {.format = std::string{format.name}}))
    require_same(format, *written, settings, plain);
}

void draw_label_maps(ByteView file, const FormatOptions& settings) {
  collect([&](io::Sink& sink) {
    EntryReader reader{file, settings};
    reader.draw_label_maps();
    for (size_t index = 0; index < reader.size(); ++index) {
      const Entry image = reader.describe(index);
      if (shape_bytes(image.shape, 1) > most_output) return;
      const auto drawn = reader.next_array({.threads = 1});
      require(drawn && drawn->shape() == image.shape, "each image gets its label map");
      if (drawn) sink.write(drawn->encoded());
    }
  });
}

}  // namespace

std::optional<Data> convert(ByteView file, const FormatOptions& from, const FormatOptions& to,
                            const std::string& name) {
  return collect([&](io::Sink& sink) {
    FormatOptions limited = to;
    limited.max_output = most_output;  // It may go by way of a temporary file.
    EntryReader reader{file, from};
    EntryWriter writer{sink, name, limited};
    writer.add(reader, context());
    writer.finish();
  });
}

void read_foreign(const Format& format, ByteView input) {
  for (const auto test : {format.has_signature, format.resembles}) {
    if (test != nullptr) collect([&](io::Sink&) { test(input); });
  }
  const FormatOptions settings = settings_for(format, input);
  const auto plain = decode(format, input, settings);
  if (!plain || plain->size() > 64 * KiB) return;
  require(EntryReader{input, settings}.test(context()).plain_size == plain->size(), "test gives the size");
  require(EntryReader{input, settings}.info().plain_size == plain->size(), "and so does info");
  decode_to_array(input, settings, *plain);
  read_entries(input, settings);
  if (format.own_option == "compression") write_again(format, input, settings, *plain);
  if (format.holds == formats::Holds::masks) draw_label_maps(input, settings);
  convert_and_read_back(writable_format(plain->size()), input, settings, *plain);
  const auto converted = collect([&](io::Sink& sink) {
    static Context small_frames{{.device = Device::cpu, .threads = 1, .frame_size = least_frame_size}};
    EntryReader reader{input, settings};
    EntryWriter{sink, {.format = "strk"}}.add(reader, small_frames);
  });
  const auto held = converted ? decode_strk(*converted) : std::nullopt;
  const bool has_header = format.stored_suffix == ".npy";
  require(held == (has_header ? convert(input, {.format = settings.format}, {.format = "npy"}) : plain),
          "converting keeps the bytes");
}

void read_zip(ByteView input) {
  io::FileSink file = io::make_temporary_file();
  file.write(input);
  file.finish();
  collect([&](io::Sink&) {
    const Archive archive{fmt::format("/proc/self/fd/{}", file.file().get())};
    for (size_t index = 0; const Archive::Member& member : archive.members()) {
      require(archive.find(member.path) == index, "a member is found by its path");
      require(member.name.empty() || archive.find(member.name) == index, "and by its name");
      collect([&](io::Sink& sink) {
        EntryReader reader = archive.reader(index, {.max_output = most_output});
        EntryWriter{sink, {.format = "raw"}}.add(reader, context());
      });
      ++index;
    }
  });
}

void write_foreign(ByteView input) {
  const FormatOptions settings = settings_for(formats::raw, input);
  read_entries(input, settings);
  for (const Format* format : formats::all_formats()) convert_and_read_back(*format, input, settings, input);
}

}  // namespace streak::fuzz
