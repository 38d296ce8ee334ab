// Any plain bytes as an array.
#include <numeric>

#include "fuzz/targets.hpp"
#include "spec/indices.hpp"
#include "support/text.hpp"

namespace streak::fuzz {
namespace {

constexpr Options one_thread{.threads = 1};

void convert_to(const std::string& format, const std::string& name, ByteView plain) {
  const auto file = convert(plain, {.format = "raw"}, {.format = format}, name);
  if (!file || format != "png" || formats::format_by_name(format)->resembles(plain)) return;
  require(collect([&](io::Sink&) { EntryReader{*file}.array(one_thread); }).has_value(),
          "a PNG that is written can be read");
}

void check_labels(const Array& array) {
  const auto& counts = array.counts();
  require(std::accumulate(counts.begin(), counts.end(), uint64_t{0}) == shape_bytes(array.shape(), 1),
          "all items are counted");
  if (!counts.empty()) {
    const auto mask = array.mask(array.labels().front());
    require(mask.counts().back() == counts.front(), "a mask has its label's items");
    require(mask.locate(1, counts.front() - 1) == array.locate(array.labels().front(), counts.front() - 1),
            "and in the same places");
  }
}

void write_box(EntryReader& reader, io::Sink& sink, const std::string& name) {
  Context context{one_thread};
  EntryWriter{sink, name, {.format = "raw"}}.add(reader, context);
}

}  // namespace

void read_array(ByteView input) {
  const size_t line = std::min(text::as_text(input).find('\n'), input.size());
  const ByteView plain = input.subspan(std::min(line + 1, input.size()));
  constexpr std::array formats{"npy", "nifti", "nifti", "png"};
  convert_to(formats.at(line % formats.size()), line % formats.size() == 1 ? "a.nii" : "", plain);
  const FormatOptions raw{.format = "raw"};
  collect([&](io::Sink&) { check_labels(EntryReader{plain, raw}.array(one_thread)); });

  const std::string_view indices = text::as_text(input.first(line));
  const auto box = [&] {
    EntryReader reader{plain, raw};
    reader.crop(parse_indices(indices) ? indices : "...", one_thread);
    return reader;
  };
  collect([&](io::Sink& sink) {
    EntryReader items = box();
    const bool fits = items.plain_size() <= most_output;
    require(!fits || collect([&](io::Sink& out) { write_box(items, out, ""); }), "a box that is resolved can be read");
    EntryReader volume = box();
    write_box(volume, sink, "box.nii");
  });
}

}  // namespace streak::fuzz
