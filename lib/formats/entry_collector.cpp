#include "formats/entry_collector.hpp"

#include "formats/array_splitter.hpp"

namespace streak::formats {
namespace {

void add_run(Entry& entry, ByteView value, uint64_t count) {
  entry.values.insert(entry.values.end(), value.begin(), value.end());
  entry.counts.push_back(count);
}

class ArrayCollector final : public ArraySplitter {
 public:
  explicit ArrayCollector(const InputFile& file) : ArraySplitter{file.settings(), file.arrays(), Purpose::values} {}

  std::optional<Order> order;  // Else as they are stored.
  std::deque<Entry> entries;

 private:
  Order begin_array(const ArrayInfo& array) override {
    return entries.emplace_back(entry_of(array)).order = order.value_or(array.order());
  }

  void put_values(ByteView value, uint64_t count) override { add_run(entries.back(), value, count); }
};

// For a stream that has no shape.
class RowCollector final : public RunEncoder {
 public:
  explicit RowCollector(const Settings& settings)
      : entry{entry_of(ArrayInfo{.shape = {0}, .sample_bytes = settings.width, .dtype = settings.dtype})} {
    width = settings.width;
  }

  Entry entry;

 private:
  void put_run(ByteView value, uint64_t count) override {
    add_run(entry, value, count);
    entry.shape[0] += count;
  }
};

}  // namespace

Entry entry_of(Mask mask) {
  Entry entry{.id = std::move(mask.id),
              .fields = std::move(mask.fields),
              .shape = {mask.rows, mask.columns},
              .order = mask.order};
  for (size_t run = 0; run < mask.counts.size(); ++run) {
    if (mask.counts[run] == 0) continue;
    entry.values.push_back(static_cast<std::byte>(run % 2));
    entry.counts.push_back(mask.counts[run]);
  }
  return entry;
}

Entry entry_of(const ArrayInfo& array) {
  const Dtype dtype = array.header().dtype;
  Entry entry{.id = array.id, .dtype = dtype, .shape = array.pixel_shape(), .order = array.order()};
  entry.channels = array.pixel_bytes() / dtype.size();
  if (entry.channels > 1) entry.shape.push_back(entry.channels);
  return entry;
}

Collected collect_entries(InputFile& file, std::optional<Order> order) {
  Context context = make_plain_context();
  const bool is_stream = is_foreign(&file.format()) && file.format().stored_suffix.empty() && file.arrays().empty();
  if (is_stream && file.settings().shape.empty()) {
    RowCollector row{file.settings()};
    file.convert(context, row, {});
    Collected one;
    one.entries.push_back(std::move(row.entry));
    return one;
  }
  ArrayCollector collector{file};
  collector.order = order;
  file.convert(context, collector, {});
  return {std::move(collector.entries), std::move(collector.warnings)};
}

}  // namespace streak::formats
