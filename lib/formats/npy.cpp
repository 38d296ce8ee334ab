// NumPy's .npy files. They are plain bytes, in which a FileReader finds the header.
#include "spec/npy.hpp"

#include "formats/file_reader.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

bool resembles(ByteView start) { return text::as_text(start).starts_with(npy_magic); }

// A stream becomes one row. Its header has the same size for any length.
void write(RunSourcePtr array, Destination& file) {
  ArraySpec spec = array->spec;
  const auto header = [&](uint64_t length) {
    if (spec.is_stream) spec.shape = spec.channels > 1 ? Shape{length, spec.channels} : Shape{length};
    return make_npy_header(spec);
  };
  if (spec.is_stream) file.out.allow_rewriting();
  file.out.bytes(header(0));
  const uint64_t start = file.out.size();
  expand_to(*array, file.out.sink());
  if (!spec.is_stream) return;
  const uint64_t size = file.out.size() - start;
  file.out.overwrite(0, header(size / spec.value_size()));
  spec.check_file_size(size);
}

}  // namespace

extern constexpr Format npy{.name = "npy",
                            .suffixes = ".npy",
                            .is_plain = true,
                            .resembles = resembles,
                            .open = open_plain_file,
                            .order = std::nullopt,
                            .takes_streams = true,
                            .create = make_writer<write>};

}  // namespace streak::formats
