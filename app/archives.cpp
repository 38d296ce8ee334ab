#include "archives.hpp"

#include <deque>

namespace streak::app {

Archive open_archive(const std::string& name) {
  constexpr size_t most_open = 4;
  static std::mutex mutex;
  static std::deque<std::pair<std::string, Archive>> recent;
  const std::scoped_lock lock{mutex};
  for (const auto& [known, archive] : recent) {
    if (known == name) return archive;
  }
  recent.emplace_front(name, Archive{name});
  if (recent.size() > most_open) recent.pop_back();
  return recent.front().second;
}

ArchiveOutput::ArchiveOutput(const Command& command, const Task& first)
    : first_input_{open_input(command, first)},
      output_{command, {.input = first.input, .output = command.output.value_or("")}, first_input_},
      writer_{output_.sink(), command.max_output} {}

void ArchiveOutput::add_input(const io::FileSource& input) {
  const std::scoped_lock lock{rights_mutex_};
  output_.add_input(input);
}

void ArchiveOutput::commit() {
  writer_.finish();
  output_.finish();
  output_.commit();
}

}  // namespace streak::app
