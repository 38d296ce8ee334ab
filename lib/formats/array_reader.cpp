#include "formats/array_reader.hpp"

#include <numeric>

#include "array/sources/convert_items.hpp"
#include "array/sources/crop.hpp"
#include "formats/table.hpp"
#include "formats/text/json.hpp"
#include "formats/tiff/tags.hpp"
#include "spec/values.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

class ArrayReader final : public FormatReader {
 public:
  using Open = std::function<RunSourcePtr(Pass& pass, bool keeps_place)>;

  ArrayReader(const ArraySpec& spec, Open open) : open_{std::move(open)} {
    arrays = {value_spec(spec)};
    attributes = with_valid_json(spec.attributes);
  }

  RunSourcePtr plain(Pass& pass) override {
    if (!is_whole(pass.request)) fail(ErrorCode::invalid_argument, "this conversion takes neither a range nor salvage");
    io::check_limit(0, arrays[0].items_size(), pass.options().max_output);
    RunSourcePtr source = open_(pass, keeps_place);
    source->spec.attributes = with_valid_json(std::move(source->spec.attributes));
    return source;
  }

 private:
  Open open_;
};

array::StoredArray sequential_items(FormatReader& contents, const Options& options) {
  const auto open = [&](Pass& pass) { return whole_array(contents, pass); };
  auto items = std::make_shared<array::SequentialItems>(open, array::host_options(options));
  ArraySpec spec = items->spec();
  spec.header.reset();
  spec.header_size = 0;
  return {.spec = std::move(spec), .sequential = std::move(items)};
}

ArraySpec checked_spec(const Entry& entry) {
  ArraySpec spec{.dtype = entry.dtype,
                 .shape = entry.shape,
                 .order = entry.order,
                 .channels = entry.channels,
                 .attributes = entry.attributes};
  spec.check_limits();
  if (entry.channels != 1) {
    if (entry.channels == 0 || entry.shape.empty() || entry.shape.back() != entry.channels || entry.order != Order::c)
      fail(ErrorCode::invalid_argument, "an entry's channels are 1, or its last axis in C order");
    spec.kind = ArrayKind::pictures;
  }
  if (entry.values.size() != entry.counts.size() * spec.value_size())
    fail(ErrorCode::invalid_argument, "an entry needs one value for each count");
  uint64_t left = spec.items_size() / spec.value_size();
  const auto fits = [&](uint64_t count) { return std::exchange(left, left - count) >= count; };
  if (!std::ranges::all_of(entry.counts, fits) || left > 0)
    fail(ErrorCode::invalid_argument, "an entry's counts do not add up to its shape {}", shape_text(entry.shape));
  for (const Field& field : entry.fields) {
    if (field.is_number && !is_json_number(field.text))
      fail(ErrorCode::invalid_argument, "the field {} is no number: {}", text::quoted(field.name),
           text::quoted(field.text));
  }
  if (!entry.id.empty()) set_attribute(spec.attributes, attribute::id, entry.id);
  set_fields(spec.attributes, attribute::fields, entry.fields);
  return spec;
}

}  // namespace

std::unique_ptr<FormatReader> reader_of(const Entry& entry) {
  ArraySpec spec = checked_spec(entry);
  RunTable table{spec.value_size()};
  for (size_t run = 0; run < entry.counts.size(); ++run)
    table.add(ByteView{entry.values}.subspan(run * table.width, table.width), entry.counts[run]);
  auto reader = reader_of(source_of(std::move(spec), std::move(table)));
  reader->options.width = entry.dtype.size() * entry.channels;
  return reader;
}

std::unique_ptr<FormatReader> reader_of(RunSourcePtr source) {
  const auto shared = std::make_shared<RunSourcePtr>(std::move(source));
  return std::make_unique<ArrayReader>((*shared)->spec,
                                       [shared](Pass& /*pass*/, bool /*keeps_place*/) { return std::move(*shared); });
}

std::unique_ptr<FormatReader> reader_of(const Array& array) {
  return std::make_unique<ArrayReader>(array::StoredArray::of(array).spec, [array](Pass& pass, bool /*keeps_place*/) {
    return array::StoredArray::of(array).described_items(pass);
  });
}

std::unique_ptr<FormatReader> reader_of(FormatReader& file, const std::vector<AxisIndex>& indices,
                                        const Options& coding) {
  FormatReader& contents = file.contents();
  contents.keeps_place = true;
  const auto goes_forwards = [](const AxisIndex& index) { return index.step > 0; };
  const bool takes_one_pass = contents.format != &strk && std::ranges::all_of(indices, goes_forwards);
  Options quick = coding;
  quick.level = 1;
  array::StoredArray stored =
      takes_one_pass ? sequential_items(contents, coding) : array::StoredArray::of(contents.array(quick));
  const Box box = resolve(indices, stored.spec.shape);
  // A .npy header does not say what the axes mean.
  if (!contents.arrays.empty()) {
    stored.spec.kind = contents.arrays[0].kind;
    stored.spec.channels = contents.arrays[0].channels;
  }
  const auto open = [stored, box](Pass& pass, bool keeps_place) {
    return array::crop(stored, box, array::cropped_spec(stored, box, keeps_place), pass);
  };
  auto reader = std::make_unique<ArrayReader>(array::cropped_spec(stored, box, false), open);
  reader->file_name = file.file_name;
  reader->has_lost_fields = has_fields(contents);
  reader->options.option_prefix = file.options.option_prefix;
  reader->warnings = file.all_warnings();
  for (const Attribute& each : stored.spec.attributes) {
    const bool has_numbers = std::holds_alternative<Attribute::Numbers>(each.value);
    const bool is_scale = states_place(each) || each.name == attribute::resolution;
    if (has_numbers && !is_scale && !has_attribute(reader->attributes, each.name))
      reader->warnings.push_back(
          fmt::format("the attribute {} is not true of a box, and is left out", text::quoted(each.name)));
  }
  if (has_attribute(stored.spec.attributes, tiff_place_name) && !has_attribute(reader->attributes, attribute::affine))
    reader->warnings.emplace_back("its place on the map is not true of this box, and is left out");
  if (box.is_cut)
    reader->warnings.push_back("the box passes the shape " + shape_text(stored.spec.shape) + ", and is cut to it");
  return reader;
}

Entry entry_of(const ArraySpec& spec) {
  Entry entry{.id = attribute_or_empty<std::string>(spec.attributes, attribute::id),
              .fields = fields_in(spec.attributes),
              .dtype = value_dtype(spec),
              .shape = spec.shape,
              .order = spec.order,
              .channels = spec.channels};
  for (const Attribute& each : spec.attributes) {
    if (each.name != attribute::id && each.name != attribute::fields) entry.attributes.push_back(each);
  }
  return entry;
}

Entry entry_of(RunSourcePtr source) {
  source = array::values_of(std::move(source));
  Entry entry = entry_of(source->spec);
  RunTable table = read_table(*source);
  if (source->spec.is_stream) entry.shape = {table.items()};
  if (source->spec.is_stream && entry.channels > 1) entry.shape.push_back(entry.channels);
  entry.values = std::move(table.values);
  entry.counts = std::move(table.ends);
  std::adjacent_difference(entry.counts.begin(), entry.counts.end(), entry.counts.begin());
  return entry;
}

}  // namespace streak::formats
