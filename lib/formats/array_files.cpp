#include "formats/array_files.hpp"

#include "array/stored_array.hpp"
#include "formats/array_reader.hpp"
#include "formats/file_writer.hpp"
#include "formats/table.hpp"
#include "io/file_kinds.hpp"

namespace streak::formats {
namespace {

using array::StoredArray;

template <class File>
OpenedArray open_by_content(const File& file, const Options& options) {
  EntryReader reader{file, {.option_prefix = "the command's --"}};  // The caller takes no such options.
  if (reader.format().name == strk.name) return {Array{Reader{file, options}}};
  return {reader.array(options), reader.warnings()};
}

const Format& format_to_save(const std::filesystem::path& file) {
  const Format* named = format_by_suffix(io::suffix_of(file.native()));
  return named != nullptr && named->create != nullptr && named != &raw ? *named : strk;
}

}  // namespace

OpenedArray open_array(const std::filesystem::path& file, const Options& options) {
  // Opening it twice would slow a small load.
  return file.extension() == strk.suffixes ? OpenedArray{Array{file, options}} : open_by_content(file, options);
}

OpenedArray open_array(ByteView file, const Options& options) { return open_by_content(file, options); }

std::vector<std::string> save(const std::function<RunSourcePtr(Pass&)>& open, const Array* model,
                              const std::filesystem::path& file, const Options& options) {
  Pass pass{array::host_options(options)};
  RunSourcePtr source = open(pass);
  if (model != nullptr) source->spec.attributes = attributes_like(StoredArray::of(*model), source->spec);
  const auto input = reader_of(std::move(source));
  std::vector<std::string> warnings;
  pipeline::write_file(file, nullptr, [&](io::Sink& sink) {
    FileWriter writer{sink, file, {.format = std::string{format_to_save(file).name}}};
    writer.add(*input, pass);
    writer.finish();
    warnings = writer.file().warnings;
  });
  return warnings;
}

std::vector<std::string> save(const Array& array, const std::filesystem::path& file) {
  const StoredArray& stored = StoredArray::of(array);
  if (&format_to_save(file) != &strk)
    return save([&](Pass& pass) { return stored.described_items(pass); }, nullptr, file, stored.options());
  array.save(file);
  return {};
}

}  // namespace streak::formats
