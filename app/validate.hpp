// Refuses options that contradict each other, and fills in what follows from them. Each throws UsageError.
#pragma once

#include "option_table.hpp"

namespace streak::app {

void validate_option(const OptionRow& row, Action action, bool has_subcommand);
void validate_files(ParsedArgs& parsed);
void validate_arrays(ParsedArgs& parsed);
void validate_formats(ParsedArgs& parsed, bool has_subcommand);
void validate_masks(const ParsedArgs& parsed);

}  // namespace streak::app
