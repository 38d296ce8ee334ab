#include "output_set.hpp"

namespace streak::app {

io::Sink& OutputSet::create(const std::string& name) {
  if (command_->writes_archive()) return spools_.emplace_back(name, io::Spool{}).second;
  task_.output = name;
  return files_.emplace_back(*command_, task_, *input_, *data_files_).sink();
}

void OutputSet::commit() {
  for (Output& file : files_) file.finish();
  for (; !files_.empty(); files_.pop_back()) files_.back().commit();
  for (; !spools_.empty(); spools_.pop_front())
    members.push_back({std::move(spools_.front().first), spools_.front().second.finish()});
}

}  // namespace streak::app
