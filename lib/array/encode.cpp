#include "array/encode.hpp"

#include "array/sources/convert_items.hpp"
#include "io/file_kinds.hpp"
#include "spec/nifti.hpp"
#include "spec/npy.hpp"
#include "spec/record.hpp"

namespace streak::array {

void write_strk(RunSourcePtr source, HeaderKind header, io::Sink& sink, pipeline::Pass& pass) {
  source =
      header == HeaderKind::nifti ? as_nifti_items(std::move(source), pass.options()) : values_of(std::move(source));
  const ArraySpec& spec = source->spec;
  std::vector<std::byte> start;
  if (header != HeaderKind::record) start = header == HeaderKind::npy ? make_npy_header(spec) : make_nifti_header(spec);
  pipeline::pack(*source, to_record(spec, header), start, sink, pass);
}

Array encode_array(RunSourcePtr source, const Options& options) {
  std::vector<std::byte> encoded;
  io::VectorSink sink{encoded};
  pipeline::Pass pass{host_options(options)};
  const HeaderKind header = usual_header(source->spec);
  write_strk(std::move(source), header, sink, pass);
  return StoredArray::from_own_bytes(std::move(encoded), options);
}

Reader encode_bytes(RunSource& plain, pipeline::Pass& pass, const Options& options) {
  std::vector<std::byte> encoded;
  io::VectorSink sink{encoded};
  pipeline::pack(plain, plain.spec.attributes, {}, sink, pass);
  return Reader{std::move(encoded), options};
}

Array encode_for_rereading(RunSourcePtr source, const Options& options) {
  source->spec.attributes.clear();
  source->spec.scaling.reset();
  return encode_array(std::move(source), host_options({.level = 1, .threads = options.threads, .poll = options.poll}));
}

HeaderKind usual_header(const ArraySpec& spec) {
  return spec.order == Order::fortran && nifti_of(spec.attributes) ? HeaderKind::nifti : HeaderKind::npy;
}

HeaderKind header_for_name(std::string_view name, HeaderKind usual) {
  const std::string suffix = io::inner_suffix_of(name);
  if (suffix == ".npy") return HeaderKind::npy;
  if (suffix == ".nii") return HeaderKind::nifti;
  const std::string_view own = usual == HeaderKind::nifti ? ".nii" : ".npy";
  io::check_inner_suffix(name, usual == HeaderKind::record ? "" : own);
  return usual;
}

}  // namespace streak::array
