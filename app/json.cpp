#include "json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>

#include "attributes.hpp"
#include "console.hpp"
#include "spec/scalar.hpp"
#include "support/text.hpp"

namespace streak::app {
namespace {

// `before` and `after` are the members around the sizes. Each member starts with a comma.
std::string line(std::string_view file, std::string_view before, uint64_t plain_size, uint64_t encoded_size,
                 std::string_view after) {
  return fmt::format(R"({{"file": {}{}, "plain_bytes": {}, "encoded_bytes": {}, "ratio": {:.4f}{}}}{})",
                     text::json_string(file), before, plain_size, encoded_size, ratio(plain_size, encoded_size), after,
                     '\n');
}

std::string first_and_all(std::string_view name, const std::vector<size_t>& values) {
  return fmt::format(R"(, "{0}": {1}, "{0}s": [{2}])", name, values.empty() ? "null" : fmt::to_string(values.front()),
                     fmt::join(values, ", "));
}

std::string shape_and_dtype(const Entry& array) {
  return fmt::format(R"(, "shape": [{}], "dtype": "{}")", fmt::join(array.shape, ", "), array.dtype.str());
}

std::string task_line(const Task& task, const std::optional<std::string>& error,
                      std::span<const std::string> warnings) {
  std::vector<std::string> quoted(warnings.size());
  std::ranges::transform(warnings, quoted.begin(), text::json_string);
  return fmt::format(R"({{"file": {}, "output": {}, "error": {}, "warnings": [{}]}}{})", text::json_string(task.input),
                     error ? "null" : text::json_string(task.output), error ? text::json_string(*error) : "null",
                     fmt::join(quoted, ", "), '\n');
}

}  // namespace

std::string json_number(long double number) {
  return std::isfinite(number) ? to_text(number) : fmt::format(R"("{}")", to_text(number));
}

std::string json_line(std::string_view file, const StrkInfo& strk) {
  std::vector<std::string> codings;
  codings.reserve(strk.frames_by_coding.size());
  for (const auto& [coding, frames] : strk.frames_by_coding)
    codings.push_back(fmt::format(R"("{}": {})", coding, frames));
  return line(file, "", strk.file.plain_size, strk.file.encoded_size,
              fmt::format(R"(, "runs": {}{}{}, "frames": {}, "codings": {{{}}}, "streams": {}{})", strk.runs,
                          first_and_all("width", strk.widths), first_and_all("stride", strk.strides), strk.frames,
                          fmt::join(codings, ", "), strk.file.streams, strk.array ? shape_and_dtype(*strk.array) : "") +
                  attribute_json(strk.attributes));
}

std::string json_line(std::string_view file, const ForeignInfo& foreign) {
  return line(file, fmt::format(R"(, "format": "{}")", foreign.format), foreign.plain_size, foreign.encoded_size,
              fmt::format(R"(, "arrays": {}{})", foreign.arrays,
                          foreign.first ? shape_and_dtype(*foreign.first) : R"(, "shape": [])") +
                  attribute_json(foreign.attributes));
}

std::string json_line(std::string_view file, const BenchResult& result) {
  const io::Report& report = result.report;
  return line(
      file, fmt::format(R"(, "engine": "{}", "level": {}, "threads": {})", report.engine, result.level, report.threads),
      report.plain_size, report.encoded_size,
      fmt::format(R"(, "encode_gb_per_s": {:.4f}, "decode_gb_per_s": {:.4f})",
                  rate(report.plain_size, result.encode_seconds), rate(report.plain_size, result.decode_seconds)));
}

ConvertReport::ConvertReport(const Command& command)
    : prints_{command.json && command.action == Action::convert},
      has_one_output_{command.writes_archive() || command.joins_inputs()} {}

void ConvertReport::add(const Task& task, std::vector<std::string> warnings) {
  if (!prints_) return;
  held_.emplace_back(&task, std::move(warnings));
  if (!has_one_output_) finish(true);
}

void ConvertReport::add_failure(const Task& task, const std::exception& failure) const {
  if (prints_) print(task_line(task, cause_of(failure), {}));
}

void ConvertReport::finish(bool is_written) {
  const auto error = is_written ? std::nullopt : std::optional<std::string>{"the output was not written"};
  for (const auto& [task, warnings] : std::exchange(held_, {})) print(task_line(*task, error, warnings));
}

}  // namespace streak::app
