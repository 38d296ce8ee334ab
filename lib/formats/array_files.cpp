#include "formats/array_files.hpp"

#include <streak/archive.hpp>

#include "array/sources/convert_items.hpp"
#include "array/stored_array.hpp"
#include "formats/array_reader.hpp"
#include "formats/file_reader.hpp"
#include "formats/file_writer.hpp"
#include "formats/table.hpp"
#include "io/file_kinds.hpp"
#include "io/file_source.hpp"
#include "io/new_file.hpp"
#include "io/temporary_file.hpp"

namespace streak::formats {
namespace {

using array::StoredArray;

constexpr const char* option_prefix = "the command's --";  // The caller takes no such options.

template <class File>
OpenedArray open_by_content(const File& file, const Options& options) {
  EntryReader reader{file, {.option_prefix = option_prefix}};
  if (reader.format().name == strk.name) return {Array{Reader{file, options}}};
  return {reader.array(options), reader.warnings()};
}

Array only_array_in(const Archive& archive, const Options& options) {
  const auto& members = archive.members();
  const auto is_array = [](const Archive::Member& member) { return !member.name.empty(); };
  if (const auto count = std::ranges::count_if(members, is_array); count != 1)
    fail(ErrorCode::invalid_argument, "it is an archive of {} arrays; streak.Archive opens it", count);
  return archive.array(static_cast<size_t>(std::ranges::find_if(members, is_array) - members.begin()), options);
}

const Format& format_to_save(const std::filesystem::path& file) {
  const Format* named = format_by_suffix(io::suffix_of(file.native()));
  return named != nullptr && named->create != nullptr && named != &raw ? *named : strk;
}

}  // namespace

OpenedArray open_array(const std::filesystem::path& file, const Options& options) {
  if (io::is_archive(file)) return {only_array_in(Archive{file}, options)};
  // Opening it twice would slow a small load.
  return file.extension() == strk.suffixes ? OpenedArray{Array{file, options}} : open_by_content(file, options);
}

OpenedArray open_array(ByteView file, const Options& options) { return open_by_content(file, options); }

std::optional<std::vector<std::string>> load_values(
    const std::filesystem::path& file, const Options& options,
    const std::function<std::span<std::byte>(const ArraySpec&)>& allocate) {
  // A pipe cannot be opened twice.
  if (std::error_code unknown;
      file.extension() == strk.suffixes || io::is_archive(file) || !is_regular_file(file, unknown))
    return std::nullopt;
  const FormatOptions reading = with_data_files_beside(file, {.option_prefix = option_prefix});
  const auto source = open_unchanging(file);
  const Format& format = detect_format(*source, file.filename().native(), reading);
  if (&format == &strk) return std::nullopt;
  const auto reader = FileReader::open(format, *source, file.filename(), reading);
  Pass pass{array::host_options(options)};
  const RunSourcePtr values = array::values_of(whole_array(reader->contents(), pass));
  std::span<std::byte> memory;
  try {
    memory = allocate(values->spec);
  } catch (...) {
    // A size that is false is the better reason.
    if (io::NullSink nowhere; values->spec.items_size() <= options.max_output) expand_to(*values, nowhere);
    throw;
  }
  auto* parser = values->spec.header ? nullptr : dynamic_cast<Parser*>(&reader->contents());
  if (io::SpanSink sink{memory};
      parser == nullptr || parser->plain_size() != memory.size() || !parser->read_into(memory, pass))
    expand_to(*values, sink);
  return reader->all_warnings();
}

bool saves_as_strk(const std::filesystem::path& file) { return &format_to_save(file) == &strk; }

std::vector<std::string> save(const std::function<RunSourcePtr(Pass&)>& open, const Array* model,
                              const std::filesystem::path& file, const Options& options) {
  Pass pass{array::host_options(options)};
  RunSourcePtr source = open(pass);
  if (model != nullptr) source->spec.attributes = attributes_like(StoredArray::of(*model), source->spec);
  const auto input = reader_of(std::move(source));
  std::vector<std::string> warnings;
  io::write_file(file, nullptr, [&](io::Sink& sink) {
    std::string data_name;
    io::Spool data;
    const auto create_data_file = [&](const std::string& name) -> io::Sink& {
      data_name = name;
      return data;
    };
    FileWriter writer{
        sink, file, {.format = std::string{format_to_save(file).name}, .create_data_file = create_data_file}};
    writer.add(*input, pass);
    writer.finish();
    warnings = writer.file().warnings;
    if (data_name.empty()) return;
    io::write_file(file.parent_path() / data_name, nullptr, [&](io::Sink& out) {
      io::read_pieces(io::SourceCursor{*data.finish()}, [&](ByteView piece) { out.write(piece); });
    });
  });
  return warnings;
}

}  // namespace streak::formats

std::vector<std::string> streak::save_array(const Array& array, const std::filesystem::path& file) {
  if (formats::saves_as_strk(file)) {
    array.save(file);
    return {};
  }
  const array::StoredArray& stored = array::StoredArray::of(array);
  const auto open = [&](pipeline::Pass& pass) { return stored.described_items(pass); };
  return formats::save(open, nullptr, file, stored.options());
}
