// Plain bytes in host memory.
#include <nanobind/stl/filesystem.h>

#include <cstring>

#include <streak/streak.hpp>

#include "call.hpp"
#include "io/file_kinds.hpp"

namespace streak::python {
namespace {

using namespace nb::literals;

nb::bytes compress(const Input& plain, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  return to_bytes(without_gil([&] { return encode(span_of(plain), options); }));
}

nb::bytes decompress(const Input& encoded, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  const uint64_t size = without_gil([&] { return decoded_size(span_of(encoded)); });
  if (size > options.max_output) nb::module_::import_("streak._options").attr("check_output")(size, keywords);
  const NewBytes plain{size};
  if (without_gil([&] { return decode_into(span_of(encoded), plain.memory, options); }) != size) {
    throw Error{Error::Code::corrupt, "the input changed while it was decoded"};
  }
  return plain.object;
}

std::size_t decompress_into(const Input& encoded, const Output& plain, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  return without_gil([&] { return decode_into(span_of(encoded), span_of(plain), options); });
}

// Calls read_at(offset, size) -> bytes, from any thread.
class CallbackSource final : public io::Source {
 public:
  CallbackSource(nb::callable read_at, uint64_t size) : read_at_{std::move(read_at)}, size_{size} {}

  std::optional<uint64_t> size() const override { return size_; }

  std::span<const std::byte> read(uint64_t offset, std::span<std::byte> buffer) override {
    const nb::gil_scoped_acquire gil;
    const auto bytes = nb::cast<nb::bytes>(read_at_(offset, buffer.size()));
    const std::size_t size = std::min(bytes.size(), buffer.size());
    if (size > 0) std::memcpy(buffer.data(), bytes.data(), size);
    return buffer.first(size);
  }

 private:
  nb::callable read_at_;
  uint64_t size_;
};

struct CallbackReader {
  CallbackReader(nb::callable read_at, uint64_t size, const nb::dict& keywords)
      : source{std::move(read_at), size}, reader{source, to_options(keywords)} {}
  CallbackReader(const CallbackReader&) = delete;
  CallbackReader& operator=(const CallbackReader&) = delete;

  std::size_t read(uint64_t offset, const Output& plain) const {
    return without_gil([&] { return reader.read(offset, span_of(plain)); });
  }

  nb::bytes read_rest(uint64_t offset) const {
    const NewBytes plain{reader.size() - std::min(offset, reader.size())};
    if (without_gil([&] { return reader.read(offset, plain.memory); }) != plain.memory.size()) {
      throw Error{Error::Code::corrupt, "the input changed while it was decoded"};
    }
    return plain.object;
  }

  CallbackSource source;
  Reader reader;
};

}  // namespace

void bind_codec(nb::module_& module) {
  module.attr("MAX_OUTPUT") = Options{}.max_output;
  module.def("check_options", [](const nb::dict& keywords) { frame_size(to_options(keywords)); });
  module.def("check_name", [](const std::filesystem::path& file) { io::check_suffix(file.native(), ".strk"); });
  module.def("set_cache_size", [](std::size_t bytes) { return without_gil([&] { return set_cache_size(bytes); }); });
  module.def("compress", compress, "plain"_a.noconvert(), "options"_a);
  module.def("decompress", decompress, "encoded"_a.noconvert(), "options"_a);
  module.def("decompress_into", decompress_into, "encoded"_a.noconvert(), "plain"_a.noconvert(), "options"_a);

  nb::class_<CallbackReader>(module, "Reader")
      .def(nb::init<nb::callable, uint64_t, const nb::dict&>())
      .def_prop_ro("size", [](const CallbackReader& self) { return self.reader.size(); })
      .def("read", &CallbackReader::read, "offset"_a, "plain"_a.noconvert())
      .def("read_rest", &CallbackReader::read_rest);
}

}  // namespace streak::python
