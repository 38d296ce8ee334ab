// Prints each value of an array, with its count, its box and its centroid.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "batch.hpp"
#include "console.hpp"
#include "files.hpp"
#include "spec/scalar.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

// JSON has no complex numbers, and none that are not finite.
std::string label_as_json(Scalar label, Dtype dtype) {
  const auto number = [](long double part) {
    return std::isfinite(part) ? to_text(part) : fmt::format(R"("{}")", to_text(part));
  };
  return dtype.kind() == 'c' ? fmt::format("[{}, {}]", number(label.real), number(label.imag)) : number(label.real);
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
  std::array<std::string, 4> cells() const {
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

// In few writes.
void print_lines(std::string text, size_t count, const std::function<std::string(size_t)>& line) {
  for (size_t index = 0; index < count; ++index) {
    text += line(index);
    if (text.size() >= 64 * KiB) print(std::exchange(text, {}));
  }
  print(text);
}

void print_table(const Array& array, const std::string& title) {
  const std::array<std::string, 4> heads{"label", "count", "box", "centroid"};
  std::array<size_t, 4> widths{};
  const auto cells = [&](size_t line) { return line == 0 ? heads : LabelRow{array, line - 1}.cells(); };
  const size_t lines = 1 + array.labels().size();
  for (size_t line = 0; line < lines; ++line) {
    std::ranges::transform(cells(line), widths, widths.begin(),
                           [](const std::string& cell, size_t width) { return std::max(cell.size(), width); });
  }
  print_lines(title + '\n', lines, [&](size_t line) {
    const auto [label, count, box, centroid] = cells(line);
    return fmt::format("  {:>{}}  {:>{}}  {:<{}}  {}\n", label, widths[0], count, widths[1], box, widths[2], centroid);
  });
}

}  // namespace

void print_labels(const Command& command, const Task& task) {
  io::FileSource input = open_input(command, task);
  EntryReader reader = open_reader(command, task, input, task.input);
  input.refuse_changes();
  Options quick = command.options;
  quick.level = 1;  // For a file that is first encoded in memory.
  const Array array = reader.array(quick);
  if (command.json) {
    const std::string name = text::json_string(task.input);
    print_lines("", array.labels().size(), [&](size_t index) { return LabelRow{array, index}.json(name); });
  } else {
    print_table(array, display_name(task.input));
  }
  for (const std::string& warning : reader.warnings()) warn(command, task.input, warning);
}

}  // namespace streak::app
