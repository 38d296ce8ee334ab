#include "messages.hpp"

#include <fmt/core.h>

#include <cstdio>
#include <new>
#include <tuple>

#include "files.hpp"
#include "text.hpp"

namespace streak::app {

void print(std::string_view result) { open_standard_output().write(std::as_bytes(std::span{result})); }

void note(std::string_view text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stderr);  // There is nowhere to report its failure.
}

void report_failure(const std::exception& failure, std::string_view input) {
  const std::string cause = dynamic_cast<const std::bad_alloc*>(&failure) ? "out of memory" : printable(failure.what());
  note(fmt::format("streak: {}{}{}\n", input, input.empty() ? "" : ": ", cause));
}

std::string display_name(std::string_view input) {
  if (input.empty()) return "''";
  return input == standard_stream ? "standard input" : printable(input);
}

Status for_each_input(const Command& command, const std::function<void(const std::string&)>& work) {
  Status status = Status::done;
  for (const std::string& input : command.inputs) {
    try {
      work(input);
    } catch (const std::exception& failure) {
      report_failure(failure, display_name(input));
      status = Status::failed;
    }
  }
  return status;
}

}  // namespace streak::app
