// Results go to standard output; everything else goes to standard error.
#pragma once

#include <exception>

#include "options.hpp"

namespace streak::app {

// Throws if it cannot be written.
void print(std::string_view result);

// The text, and then so many lines, in few writes.
void print_lines(std::string text, size_t count, const std::function<std::string(size_t)>& line);

// `alignments` has < or > for each column.
using Cells = std::vector<std::string>;
void print_table(const std::string& title, size_t lines, std::string_view alignments,
                 const std::function<Cells(size_t)>& cells_of);

// From any thread. Replaces the status line. With `columns`, its width, `text` is the new status line.
void note(std::string_view text, size_t columns = 0);

// "streak: INPUT: text", unless the command is quiet.
void warn(const Command& command, std::string_view input, std::string_view text);

// "streak: SUBJECT: cause"
void report_failure(const std::exception& failure, std::string_view subject = {});
// The cause alone.
std::string cause_of(const std::exception& failure);

// An input's name as messages show it.
std::string display_name(std::string_view input);

// "512 B", "1.25 MiB"
std::string format_size(uint64_t bytes);

double ratio(uint64_t plain_size, uint64_t encoded_size);

// In GB/s.
double rate(uint64_t bytes, double seconds);

// "4.10 MiB plain, 12 KiB encoded, ratio 349.87"
std::string format_sizes(uint64_t plain_size, uint64_t encoded_size);

// What -v prints for one input: the sizes, the engine, and each stage's time and rate.
std::string format_report(std::string_view input, const io::Report& report);

}  // namespace streak::app
