// Results go to standard output; everything else goes to standard error.
#pragma once

#include <exception>
#include <functional>

#include "command.hpp"

namespace streak::app {

// Throws if it cannot be written.
void print(std::string_view result);

void note(std::string_view text);

// "streak: INPUT: cause"
void report_failure(const std::exception& failure, std::string_view input = {});

// An input's name as messages show it.
std::string display_name(std::string_view input);

// A failure is reported under the input's name, and does not stop the rest.
Status for_each_input(const Command& command, const std::function<void(const std::string&)>& work);

}  // namespace streak::app
