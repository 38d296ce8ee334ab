#include "console.hpp"

#include <fmt/format.h>

#include <bit>
#include <cstdio>
#include <mutex>
#include <new>
#include <tuple>

#include "output.hpp"
#include "support/text.hpp"

namespace streak::app {

void print(std::string_view result) { open_standard_output().write(std::as_bytes(std::span{result})); }

void print_lines(std::string text, size_t count, const std::function<std::string(size_t)>& line) {
  for (size_t index = 0; index < count; ++index) {
    text += line(index);
    if (text.size() >= 64 * KiB) print(std::exchange(text, {}));
  }
  print(text);
}

void print_table(const std::string& title, size_t lines, std::string_view alignments,
                 const std::function<Cells(size_t)>& cells_of) {
  std::vector<size_t> widths(alignments.size());
  for (size_t line = 0; line < lines; ++line) {
    std::ranges::transform(cells_of(line), widths, widths.begin(),
                           [](const std::string& cell, size_t width) { return std::max(cell.size(), width); });
  }
  if (alignments.ends_with('<')) widths.back() = 0;
  print_lines(title + '\n', lines, [&](size_t line) {
    std::string text;
    for (size_t column = 0; const std::string& cell : cells_of(line)) {
      text += alignments[column] == '<' ? fmt::format("  {:<{}}", cell, widths[column])
                                        : fmt::format("  {:>{}}", cell, widths[column]);
      ++column;
    }
    return text + '\n';
  });
}

void note(std::string_view text, size_t columns) {
  static std::mutex mutex;
  static size_t shown = 0;
  const std::scoped_lock lock{mutex};
  std::string whole = columns < shown ? fmt::format("\r{:{}}\r", "", shown) : std::string(shown > 0 ? 1 : 0, '\r');
  whole += text;
  shown = columns;
  std::ignore = std::fwrite(whole.data(), 1, whole.size(), stderr);  // There is nowhere to report its failure.
}

void warn(const Command& command, std::string_view input, std::string_view text) {
  if (command.verbosity != Verbosity::quiet)
    note(fmt::format("streak: {}: {}\n", display_name(input), text::printable(text)));
}

std::string cause_of(const std::exception& failure) {
  std::string cause = dynamic_cast<const std::bad_alloc*>(&failure) ? "out of memory" : text::printable(failure.what());
  if (dynamic_cast<const io::FileExists*>(&failure)) cause += "; -f overwrites it";
  return cause;
}

void report_failure(const std::exception& failure, std::string_view subject) {
  note(fmt::format("streak: {}{}{}\n", subject, subject.empty() ? "" : ": ", cause_of(failure)));
}

std::string display_name(std::string_view input) {
  if (input.empty()) return "''";
  return input == standard_stream ? "standard input" : text::printable(input);
}

std::string format_size(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  constexpr std::string_view prefixes = "KMGTPE";
  const auto power = static_cast<size_t>(std::bit_width(bytes) - 1) / 10;
  const double scaled = static_cast<double>(bytes) / static_cast<double>(uint64_t{1} << 10 * power);
  return fmt::format("{:.2f} {}iB", scaled, prefixes[power - 1]);
}

double ratio(uint64_t plain_size, uint64_t encoded_size) {
  return encoded_size > 0 ? static_cast<double>(plain_size) / static_cast<double>(encoded_size) : 0;
}

double rate(uint64_t bytes, double seconds) { return seconds > 0 ? static_cast<double>(bytes) / seconds / 1e9 : 0; }

std::string format_sizes(uint64_t plain_size, uint64_t encoded_size) {
  return fmt::format("{} plain, {} encoded, ratio {:.2f}", format_size(plain_size), format_size(encoded_size),
                     ratio(plain_size, encoded_size));
}

std::string format_report(std::string_view input, const io::Report& report) {
  std::string text = fmt::format("{}: {}\n", display_name(input), format_sizes(report.plain_size, report.encoded_size));
  if (report.engine.empty()) return text;  // Masks are converted without one.
  text += fmt::format("  {} engine ({}), {} thread{}\n", report.engine, report.engine_detail, report.threads,
                      report.threads == 1 ? "" : "s");
  for (const auto& [stage, seconds] : report.seconds) {
    if (stage == "start-up") {
      text += fmt::format("  {:<9}{:10.4f} s\n", stage, seconds);
    } else if (seconds >= report.seconds.back().second / 1000) {
      text += fmt::format("  {:<9}{:10.4f} s {:9.2f} GB/s\n", stage, seconds, rate(report.plain_size, seconds));
    }
  }
  return text;
}

}  // namespace streak::app
