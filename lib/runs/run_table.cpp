#include "runs/run_table.hpp"

#include "support/error.hpp"

namespace streak {
namespace {

class TableSource final : public RunGenerator {
 public:
  TableSource(ArraySpec array, RunTable table) : RunGenerator{std::move(array)}, table_{std::move(table)} {}

 private:
  bool generate(FrameBuilder& out) override {
    for (; run_ < table_.count() && !out.has_frame(); ++run_)
      out.add_run(table_.value(run_).data(), table_.length(run_));
    return run_ < table_.count();
  }

  RunTable table_;
  size_t run_ = 0;
};

}  // namespace

void RunTable::add(ByteView item, uint64_t length) {
  if (length == 0) return;
  const std::byte* last = ends.empty() ? nullptr : &values[values.size() - width];
  if (last != nullptr && item[0] == last[0] && std::equal(item.begin() + 1, item.end(), last + 1)) {
    ends.back() += length;
    return;
  }
  for (const std::byte byte : item) values.push_back(byte);
  ends.push_back(items() + length);
}

void RunTable::add(const ItemRuns& runs) {
  for (size_t run = 0; run < runs.list.count(); ++run) add(runs.list.value(run), runs.length(run));
}

RunTable read_table(RunSource& source) {
  RunTable table{source.spec.value_size()};
  for_each_list(source, table.width, [&](const ItemRuns& runs) { table.add(runs); });
  return table;
}

RunSourcePtr source_of(ArraySpec spec, RunTable table) {
  return std::make_unique<TableSource>(std::move(spec), std::move(table));
}

bool RowCursor::is_at_end() {
  while (run_ == held_.list.count()) {
    if (const auto runs = items_.next_runs()) {
      held_ = *runs;
      run_ = 0;
    } else if (const auto frame = source_->next()) {
      items_.start(*frame);
    } else {
      items_.finish();
      return true;
    }
  }
  return false;
}

const RunTable& RowCursor::next(uint64_t length) {
  for (next_part(length); row_.items() < length;) take(length - row_.items());
  return row_;
}

const RunTable& RowCursor::next_part(uint64_t length) {
  row_.values.clear();
  row_.ends.clear();
  if (length > 0) take(length);
  return row_;
}

void RowCursor::take(uint64_t length) {
  if (is_at_end()) fail(ErrorCode::invalid_argument, "the data ends {} items short of its shape", length);
  while (length > 0 && run_ < held_.list.count()) {
    const uint64_t count = std::min(length, held_.length(run_) - taken_);
    row_.add(held_.list.value(run_), count);
    length -= count;
    taken_ += count;
    if (taken_ < held_.length(run_)) return;
    taken_ = 0;
    ++run_;
  }
}

}  // namespace streak
