// Prints each value of an array, with its count, its box and its centroid.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "batch.hpp"
#include "console.hpp"
#include "files.hpp"
#include "json.hpp"
#include "spec/scalar.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

// JSON has no complex numbers.
std::string label_as_json(Scalar label, Dtype dtype) {
  if (dtype.kind() != 'c') return json_number(label.real);
  return fmt::format("[{}, {}]", json_number(label.real), json_number(label.imag));
}

class LabelRow {
 public:
  LabelRow(const Array& array, size_t index) : array_{&array}, index_{index}, axes_{array.shape().size()} {}

  std::string json(std::string_view quoted_file) const {
    return fmt::format(R"({{"file": {}, "label": {}, "count": {}, "box": [{}], "centroid": [{}]}})"
                       "\n",
                       quoted_file, label_as_json(array_->labels()[index_], array_->dtype()), array_->counts()[index_],
                       fmt::join(box("[", ", ", "]"), ", "), fmt::join(centroid(true), ", "));
  }

  // The box is as --box takes it.
  Cells cells() const {
    return {to_text(array_->labels()[index_]), fmt::to_string(array_->counts()[index_]),
            axes_ == 0 ? "..." : fmt::to_string(fmt::join(box("", ":", ""), ",")),
            axes_ == 0 ? "-" : fmt::to_string(fmt::join(centroid(false), ","))};
  }

 private:
  std::vector<std::string> box(std::string_view open, std::string_view between, std::string_view close) const {
    std::vector<std::string> parts(axes_);
    for (size_t axis = 0; axis < axes_; ++axis) {
      const uint64_t* ends = &array_->bounding_boxes()[2 * (index_ * axes_ + axis)];
      parts[axis] = fmt::format("{}{}{}{}{}", open, ends[0], between, ends[1], close);
    }
    return parts;
  }

  std::vector<std::string> centroid(bool is_exact) const {
    std::vector<std::string> parts(axes_);
    for (size_t axis = 0; axis < axes_; ++axis) {
      const double mean = array_->centroids()[index_ * axes_ + axis];
      parts[axis] = is_exact ? fmt::format("{}", mean) : fmt::format("{:.2f}", mean);
    }
    return parts;
  }

  const Array* array_;
  size_t index_;
  size_t axes_;
};

}  // namespace

void print_labels(const Command& command, const Task& task) {
  io::FileSource input = open_input(command, task);
  EntryReader reader = open_reader(command, task, input, task.input);
  input.refuse_changes();
  Options quick = command.options;
  quick.max_output = io::no_limit;  // It writes no items.
  quick.level = 1;                  // For a file that is first encoded in memory.
  const Array array = reader.array(quick);
  array.centroids();  // First, since that pass also finds the rest.
  if (command.json) {
    const std::string name = text::json_string(task.input);
    print_lines("", array.labels().size(), [&](size_t index) { return LabelRow{array, index}.json(name); });
  } else {
    print_table(display_name(task.input), 1 + array.labels().size(), ">><<", [&](size_t line) {
      return line == 0 ? Cells{"label", "count", "box", "centroid"} : LabelRow{array, line - 1}.cells();
    });
  }
  for (const std::string& warning : reader.warnings()) warn(command, task.input, warning);
}

}  // namespace streak::app
