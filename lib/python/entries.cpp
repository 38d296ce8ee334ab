// Files in other formats.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdio>

#include <streak/formats.hpp>

#include "attributes.hpp"

// The wheel brings libpng along. Its archive is built for programs, and so links into a module only if `stderr` lies
// there too. The linker's --wrap gives every object this copy.
// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-throwing-static-initialization, misc-use-internal-linkage)
extern "C" {
extern FILE* __real_stderr;
[[gnu::visibility("hidden")]] FILE* __wrap_stderr = __real_stderr;
}
// NOLINTEND(bugprone-reserved-identifier, bugprone-throwing-static-initialization, misc-use-internal-linkage)

namespace streak::python {
namespace {

using namespace nb::literals;

FormatOptions to_format_options(const nb::dict& keywords) {
  const auto dtype = nb::cast<std::optional<std::string>>(keywords["dtype"]);
  return {.format = nb::cast<std::string>(keywords["format"]),
          .shape = nb::cast<std::vector<uint64_t>>(keywords["shape"]),
          .dtype = dtype ? std::optional{Dtype{*dtype}} : std::nullopt,
          .by_rows = nb::cast<bool>(keywords["by_rows"]),
          .polygons = nb::cast<bool>(keywords["polygons"]),
          .count_type = static_cast<CountType>(nb::cast<uint8_t>(keywords["count_type"])),
          .value_first = nb::cast<bool>(keywords["value_first"]),
          .count_bias = nb::cast<uint64_t>(keywords["count_bias"]),
          .option_prefix = "the keyword ",
          .column = nb::cast<std::string>(keywords["column"]),
          .offsets = nb::cast<bool>(keywords["offsets"])};
}

nb::tuple to_tuple(const Entry& entry) {
  nb::list fields;
  for (const Field& field : entry.fields)
    fields.append(nb::make_tuple(to_str(field.name), to_str(field.text), field.is_number));
  return nb::make_tuple(to_str(entry.id), fields, entry.dtype.str(), entry.shape, entry.order == Order::fortran,
                        entry.channels, to_bytes(entry.values), to_bytes(std::as_bytes(std::span{entry.counts})),
                        to_dict(entry.attributes));
}

// The entries, and the warnings.
template <class File>
nb::tuple read_entries(const File& file, const nb::dict& keywords) {
  const FormatOptions options = to_format_options(keywords);
  EntryReader reader = without_gil([&] { return EntryReader{file, options}; });
  nb::list entries;
  while (const auto entry = without_gil([&] { return reader.next(); })) {
    entries.append(to_tuple(*entry));
    if (PyErr_CheckSignals() != 0) throw nb::python_error{};
  }
  return nb::make_tuple(entries, to_strs(reader.warnings()));
}

nb::tuple read_entries_in(const Input& file, const nb::dict& keywords) { return read_entries(span_of(file), keywords); }

}  // namespace

void bind_entries(nb::module_& module) {
  module.def("read_entries", read_entries<std::filesystem::path>);
  module.def("read_entries_in", read_entries_in, "file"_a.noconvert(), "options"_a);
}

}  // namespace streak::python
