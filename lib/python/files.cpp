// Arrays from and to files, and from sources that come in pieces.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string_view.h>

#include <streak/archive.hpp>

#include "array.hpp"
#include "array/encode.hpp"
#include "attributes.hpp"
#include "formats/array_files.hpp"

namespace streak::python {
namespace {

using namespace nb::literals;
using array::StoredArray;
using Path = std::filesystem::path;

// An array's items in its order, from an iterator of contiguous arrays.
class Pieces {
 public:
  Pieces(std::string_view dtype, const Shape& shape, bool is_fortran, nb::iterator pieces)
      : spec_{Dtype{dtype}, shape, to_order(is_fortran)}, pieces_{std::move(pieces)} {
    spec_.check_limits();
  }

  RunSourcePtr source() {
    return source_of(spec_, [this] { return next(); });
  }

 private:
  // Any thread calls it.
  ByteView next() {
    const nb::gil_scoped_acquire gil;
    piece_ = {};
    const nb::object piece = nb::module_::import_("builtins").attr("next")(pieces_, nb::none());
    if (!piece.is_none()) piece_ = nb::cast<Input>(piece, false);
    return piece.is_none() ? ByteView{} : span_of(piece_);
  }

  ArraySpec spec_;
  nb::iterator pieces_;
  Input piece_;
};

// The array, and the warnings.
nb::tuple open_file(const Path& path, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  const auto [array, warnings] = without_gil([&] { return formats::open_array(path, options); });
  return nb::make_tuple(BoundArray{array}, to_strs(warnings));
}

nb::tuple open_bytes(const Input& file, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  const auto [array, warnings] = without_gil([&] { return formats::open_array(span_of(file), options); });
  return nb::make_tuple(BoundArray{array, file}, to_strs(warnings));
}

// The warnings; None if the file is one to open. `allocate` takes a shape, a dtype and whether the order is Fortran's.
nb::object load_values(const Path& path, const nb::dict& keywords, const nb::callable& allocate) {
  const Options options = to_options(keywords);
  Output memory;
  const auto warnings = without_gil([&] {
    return formats::load_values(path, options, [&](const ArraySpec& spec) {
      const nb::gil_scoped_acquire gil;
      memory = nb::cast<Output>(allocate(spec.shape, spec.dtype.str().c_str(), spec.order == Order::fortran), false);
      return span_of(memory);
    });
  });
  return warnings ? nb::object{to_strs(*warnings)} : nb::none();
}

void open_archive(Archive* archive, const Path& path) {
  without_gil([&] { std::construct_at(archive, path); });
}

nb::list array_names(const Archive& archive) {
  nb::list names;
  for (const Archive::Member& member : archive.members()) {
    if (!member.name.empty()) names.append(to_str(member.name));
  }
  return names;
}

std::optional<size_t> find_array(const Archive& archive, const nb::bytes& name) {
  const auto index = archive.find({name.c_str(), name.size()});
  return index && !archive.members()[*index].name.empty() ? index : std::nullopt;
}

BoundArray array_in(const Archive& archive, size_t index, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  return {without_gil([&] { return archive.array(index, options); })};
}

BoundArray encode_pieces(Pieces& pieces, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  return {without_gil([&] { return array::encode_array(pieces.source(), options); })};
}

nb::list save(const BoundArray& bound, const Path& path) {
  return to_strs(without_gil([&] { return save_array(bound.array, path); }));
}

RunSourcePtr items_of(Pieces& pieces, formats::Pass& /*pass*/) { return pieces.source(); }
RunSourcePtr items_of(BoundArray& bound, formats::Pass& pass) {
  return StoredArray::of(bound.array).described_items(pass);
}

template <class Source>
nb::list save_like(Source& source, const Path& path, const BoundArray* like, const nb::dict& keywords) {
  const Options options = to_options(keywords);
  const auto open = [&](formats::Pass& pass) { return items_of(source, pass); };
  return to_strs(without_gil([&] { return formats::save(open, like ? &like->array : nullptr, path, options); }));
}

// With a colour for each label.
nb::bytes to_png(const BoundArray& bound) {
  std::vector<std::byte> file;
  without_gil([&] {
    io::VectorSink sink{file};
    EntryWriter writer{sink, {.format = "png", .palette = true}};
    writer.add(bound.array);
    writer.finish();
  });
  return to_bytes(file);
}

}  // namespace

void bind_files(nb::module_& module) {
  nb::class_<Pieces>(module, "Pieces").def(nb::init<std::string_view, const Shape&, bool, nb::iterator>());
  nb::class_<Archive>(module, "Archive")
      .def("__init__", open_archive)
      .def("names", array_names)
      .def("find", find_array)
      .def("array", array_in);
  module.def("load_values", load_values);
  module.def("open_file", open_file);
  module.def("open_bytes", open_bytes, "file"_a.noconvert(), "options"_a);
  module.def("encode_pieces", encode_pieces);
  module.def("saves_as_strk", formats::saves_as_strk);
  module.def("save", save);
  module.def("save_like", save_like<Pieces>, "source"_a, "path"_a, "like"_a.none(), "options"_a);
  module.def("save_like", save_like<BoundArray>, "source"_a, "path"_a, "like"_a.none(), "options"_a);
  module.def("to_png", to_png);
}

}  // namespace streak::python
