#include "formats/csv/text.hpp"

namespace streak::formats {
namespace {

// So much of the start is kept while it is all that is needed, since the search for the header goes back often.
constexpr size_t least_forgotten = 256 * KiB;

// The no-break space, and the mark with which DOS ended a file.
constexpr std::array<std::string_view, 2> invisible_marks{"\xC2\xA0", "\x1A"};

}  // namespace

std::string_view CsvText::from(size_t at, size_t size) {
  if (at < held_start_) {
    in_->rewind();
    *this = CsvText{*in_};
  }
  while (!has_ended_ && held_start_ + held_.size() < at + size) {
    forget_before(at);
    read_piece();
  }
  return std::string_view{held_}.substr(std::min(at - held_start_, held_.size()));
}

uint64_t CsvText::line_of(size_t at) const {
  LineCounter lines = lines_;
  lines.add(std::string_view{held_}.substr(0, at - held_start_));
  return lines.line();
}

void CsvText::forget_before(size_t at) {
  const size_t size = std::min(at - held_start_, held_.size());
  // Never less than is then moved, or the text of a pipe would be moved over and over.
  if (!forgets_ || size < std::max(least_forgotten, held_.size() / 2)) return;
  lines_.add(std::string_view{held_}.substr(0, size));
  held_.erase(0, size);
  held_start_ += size;
}

void CsvText::read_piece() {
  const size_t start = held_.size();
  has_ended_ = !reader_.append_piece(held_);
  for (const std::string_view mark : invisible_marks) {
    for (size_t at = start; (at = held_.find(mark, at)) != std::string::npos;)
      held_.replace(at, mark.size(), mark.size(), ' ');
  }
}

}  // namespace streak::formats
