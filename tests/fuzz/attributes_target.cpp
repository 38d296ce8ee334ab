// Any attributes, in a record whose checks are right, to every writer.
#include "fuzz/targets.hpp"

namespace streak::fuzz {

void use_attributes(ByteView input) {
  const auto stored = collect([&](io::Sink& sink) {
    Cursor in{input, 0};
    ByteView plain = in.bytes(in.little_endian<uint8_t>("the size"), "the plain bytes");
    const Attributes attributes = unpack_attributes(in);
    const Data packed = pack_attributes(attributes);
    require(pack_attributes(unpack_attributes(Cursor{packed, 0})) == packed, "attributes come back");
    pipeline::Pass pass{Options{.threads = 1}};
    pipeline::pack(*source_of({.is_stream = true}, [&] { return std::exchange(plain, {}); }), attributes, {}, sink,
                   pass);
  });
  if (!stored) return;
  for (const FileFormat& format : file_formats()) {
    const bool annotations = format.name == "coco" && input.size() % 2 == 0;
    if (format.is_written) convert(*stored, {}, {.format = std::string{format.name}, .annotations = annotations});
  }
  collect([&](io::Sink&) {
    const Array array{Reader{*stored, {.threads = 1}}};
    require(array.spacing().size() == array.shape().size(), "each axis has a spacing");
    require(array.mask(1).affine().has_value() == array.affine().has_value(), "a mask keeps the affine");
  });
}

}  // namespace streak::fuzz
