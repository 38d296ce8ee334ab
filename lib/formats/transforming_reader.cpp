#include "formats/transforming_reader.hpp"

#include <deque>

#include "array/stored_array.hpp"
#include "spec/record.hpp"

namespace streak::formats {
namespace {

using array::StoredArray;

// The items of arrays that follow each other. It lets go of each once it is read.
class ChainedSource final : public RunSource {
 public:
  ChainedSource(ArraySpec whole, std::deque<Array> parts, Pass& pass)
      : RunSource{std::move(whole)}, parts_{std::move(parts)}, pass_{pass.options()} {}

  std::optional<Frame> next() override {
    for (; !parts_.empty(); parts_.pop_front()) {
      if (!part_) part_ = StoredArray::of(parts_.front()).items(pass_);
      if (const auto frame = part_->next()) return frame;
      part_.reset();
    }
    return std::nullopt;
  }

 private:
  std::deque<Array> parts_;
  Pass pass_;  // Its own, since the input has reported the progress.
  RunSourcePtr part_;
};

// Until it is read, it lists the file's own arrays.
class TransformingReader final : public FormatReader {
 public:
  TransformingReader(FormatReader& file, Transform transform, const Options& coding)
      : file_{&file}, contents_{&file.contents()}, transform_{std::move(transform)}, coding_{coding} {
    contents_->scan_attributes();
    file_name = file.file_name;
    options.option_prefix = file.options.option_prefix;
    arrays = contents_->arrays;
    attributes = contents_->attributes;
  }

  RunSourcePtr next_array(Pass& pass, bool /*takes_streams*/) override {
    const auto result = next_result(pass);
    if (!result) return nullptr;
    return std::make_unique<ChainedSource>(StoredArray::of(*result).full_spec(), std::deque{*result}, pass);
  }

  RunSourcePtr plain(Pass& pass) override {
    std::deque<Array> results;
    std::vector<Attributes> records;
    arrays.clear();
    while (const auto result = next_result(pass)) {
      results.push_back(*result);
      records.push_back(to_record(arrays.emplace_back(StoredArray::of(*result).full_spec()), HeaderKind::record));
    }
    if (arrays.empty()) fail(ErrorCode::invalid_argument, "it holds no array");
    ArraySpec whole = stacked(arrays);
    if (whole.is_stream && arrays[0].dtype.size() > 1)
      fail(ErrorCode::invalid_argument, "its arrays differ in shape, so they cannot share one file of labels");
    if (arrays.size() > 1) {
      whole.attributes = attributes;
      set_attribute(whole.attributes, attribute::entries, std::move(records));
    } else if (const auto* document = find_attribute<Attributes>(attributes, attribute::document)) {
      set_attribute(whole.attributes, attribute::document, *document);
    }
    return std::make_unique<ChainedSource>(std::move(whole), std::move(results), pass);
  }

  Fields all_fields() const override { return contents_->all_fields(); }
  std::vector<std::string> all_warnings() const override { return file_->all_warnings(); }

 private:
  std::optional<Array> next_result(Pass& pass) {
    contents_->keeps_place = keeps_place;
    RunSourcePtr source = contents_->next_array(pass, false);
    if (!source) return std::nullopt;
    const Shape shape = source->spec.shape;
    const bool is_listed = source->spec.kind == ArrayKind::instance;
    Array result = transform_(array::with_runs_of(std::move(source), coding_));
    // The file states the size of each one's picture, and may state its place and its area there.
    if (is_listed && result.shape() != shape)
      fail(ErrorCode::invalid_argument,
           "a list of masks keeps their shapes; convert it to .npy or PNG, and then resize that");
    return result;
  }

  FormatReader* file_;
  FormatReader* contents_;
  Transform transform_;
  Options coding_;
};

}  // namespace

std::unique_ptr<FormatReader> reader_of(FormatReader& file, Transform transform, const Options& options) {
  return std::make_unique<TransformingReader>(file, std::move(transform), options);
}

}  // namespace streak::formats
