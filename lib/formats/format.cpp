// What all readers do alike.
#include "formats/format.hpp"

#include "array/encode.hpp"
#include "formats/file_reader.hpp"
#include "formats/table.hpp"
#include "io/file_kinds.hpp"
#include "spec/record.hpp"

namespace streak::formats {
namespace {

// One of several arrays that follow each other.
class PartSource final : public RunGenerator {
 public:
  PartSource(ArraySpec array, RowCursor& cursor) : RunGenerator{std::move(array)}, cursor_{&cursor} {}

 private:
  bool generate(FrameBuilder& out) override {
    const RunTable& runs = cursor_->next_part(left_);
    for (size_t run = 0; run < runs.count(); ++run) out.add_run(runs.value(run).data(), runs.length(run));
    return (left_ -= runs.items()) > 0;
  }

  RowCursor* cursor_;
  uint64_t left_ = spec.items_size() / spec.value_size();
};

// Makes a stream one array, unless it has no shape.
void require_array(ArraySpec& spec, FormatReader& input, bool takes_streams) {
  if (!spec.is_stream) return;
  spec.is_stream = spec.shape.empty();
  if (!spec.is_stream) return;
  const std::vector<ArraySpec> entries = input.arrays.empty() ? entries_of(spec) : input.arrays;
  for (const ArraySpec& entry : entries) {
    if (entry.shape == entries[0].shape && entry.dtype == entries[0].dtype) continue;
    fail(ErrorCode::invalid_argument, "masks of {} and of {} cannot share one array", shape_text(entries[0].shape),
         shape_text(entry.shape));
  }
  // Unless asked, .strk gives back just what it was given.
  if (takes_streams && input.format != nullptr && is_foreign(*input.format)) return;
  if (const std::string_view kind = io::kind_of_file(input.peek(io::kind_bytes)); !kind.empty())
    fail(ErrorCode::invalid_argument, "it is no array: its bytes are {}, and not an array's items", kind);
  fail(ErrorCode::invalid_argument, "it is no array: it has no .npy, NIfTI or Netpbm header, so it needs {} and {}",
       option_name(input.options, "shape"), option_name(input.options, "dtype"));
}

}  // namespace

std::optional<uint64_t> FormatReader::plain_size() const {
  if (arrays.empty() || arrays.front().header_size > 0) return std::nullopt;
  uint64_t size = 0;
  for (const ArraySpec& array : arrays) size = std::min(size + array.items_size(), max_plain_bytes);
  return size;
}

RunSourcePtr FormatReader::next_array(Pass& pass, bool takes_streams) {
  if (arrays_given_++ == 0) {
    whole_ = items(pass);
    entries_ = entries_of(whole_->spec);
    const bool repeats = whole_->spec.is_stream && whole_->spec.pixel_shape().size() == 2 && is_whole(pass.request) &&
                         plain_size() != whole_->spec.items_size();
    if (entries_.empty() && !repeats) {
      require_array(whole_->spec, *this, takes_streams);
      return std::move(whole_);
    }
    cursor_.emplace(*whole_);
  }
  if (!cursor_) return nullptr;
  if (entries_.empty() ? arrays_given_ > 1 && cursor_->is_at_end() : arrays_given_ > entries_.size()) {
    if (!cursor_->is_at_end()) fail(ErrorCode::corrupt, "there is more data than its entries hold");
    return nullptr;
  }
  ArraySpec part = entries_.empty() ? whole_->spec : std::move(entries_[arrays_given_ - 1]);
  if (part.value_size() != whole_->spec.value_size()) fail(ErrorCode::corrupt, "its entries differ in their dtypes");
  part.is_stream = false;
  return std::make_unique<PartSource>(std::move(part), *cursor_);
}

Array FormatReader::array(const Options& coding) {
  Pass pass{array::host_options(coding)};
  RunSourcePtr source = whole_array(*this, pass);
  if (source->spec.header_size == 0) return array::encode_array(std::move(source), coding);
  return array::StoredArray::make(array::encode_bytes(*plain(pass), pass, coding), source->spec, true);
}

Fields FormatReader::all_fields() const {
  Fields fields = fields_in(attributes);
  for (const Attributes& entry : attribute_or_empty<std::vector<Attributes>>(attributes, attribute::entries))
    add_new_fields(fields, fields_in(entry));
  return fields;
}

void FormatReader::test(Pass& pass) {
  io::NullSink nowhere;
  expand_to(*plain(pass), nowhere);
}

io::FileInfo FormatReader::info(const std::function<void(const io::FrameInfo&)>& /*visit*/) {
  if (const auto stated = plain_size()) return {.plain_size = *stated};
  Pass pass{Options{.threads = 1, .max_output = io::no_limit}};
  test(pass);
  return {.plain_size = pass.report.plain_size};
}

FormatOptions checked(FormatOptions options) {
  if (options.dtype) options.width = std::min(options.dtype->size(), max_width);
  if (options.width == 0 || options.width > max_width)
    fail(ErrorCode::invalid_argument, "{} is from 1 to {}", option_name(options, "width"), max_width);
  if (options.count_type > CountType::varint || options.count_bias > UINT32_MAX)
    fail(ErrorCode::invalid_argument, "the count type or the count bias is out of range");
  if (options.shape.size() > max_axes || std::ranges::count(options.shape, 0) > 0)
    fail(ErrorCode::invalid_argument, "{} has up to {} axes, and none has the length 0", option_name(options, "shape"),
         max_axes);
  return options;
}

bool has_fields(const FormatReader& input) {
  const Attributes& first = input.arrays.empty() ? input.attributes : input.arrays.front().attributes;
  return input.has_lost_fields || has_attribute(first, attribute::id) ||
         std::ranges::any_of(input.all_fields(), is_id_class_or_score, &Field::name);
}

RunSourcePtr whole_array(FormatReader& contents, Pass& pass, bool takes_streams) {
  RunSourcePtr source = contents.items(pass);
  require_array(source->spec, contents, takes_streams);
  // A CSV file's options give the shape of each mask.
  if (contents.format != nullptr && contents.format->holds != Holds::masks && !source->spec.is_stream)
    check_shape(source->spec, contents.options.shape);
  return source;
}

}  // namespace streak::formats
