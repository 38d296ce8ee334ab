// The codings that predict see values only as labels: small numbers, given out in the order of first appearance.
#pragma once

#include "codec/section.hpp"
#include "codec/workspace.hpp"

namespace streak::codec {

using Label = uint32_t;
inline constexpr Label no_label = ~Label{0};

// Runs as labels and ends. Both arrays have `margin` runs of no label on either side, that end at 0 and nowhere.
struct LabelledRuns {
  static constexpr ptrdiff_t margin = 24;
  static constexpr size_t bytes_for(size_t runs) { return 2 * (runs + 2 * margin) * sizeof(uint32_t); }

  LabelledRuns(std::span<std::byte> buffer, size_t runs);

  Label* labels;
  int32_t* ends;  // In items.
  ptrdiff_t count;
};

struct Labelling {
  LabelledRuns runs;
  ByteView palette;  // Each label's value.
};

// The result lies in the workspace. A good guess at the number of labels saves growing their table.
Labelling label_runs(const RunList& list, Workspace& workspace, size_t expected_labels = 0);

// Gives out labels in the same way, to the values of any number of calls. A value has the size of some dtype's item.
class Palette {
 public:
  Palette(size_t width, size_t expected_values);

  size_t size() const { return table_.values.size() / width_; }
  // Each value's label. Both last until the next call, and the second has `no_label` for a value that was never added.
  std::span<const Label> add(ByteView values);
  std::span<const Label> find(ByteView values);

 private:
  template <class LabelOf>
  std::span<const Label> label_each(ByteView values, const LabelOf& label_of);

  size_t width_;
  LabelTable table_;
  Buffer labels_;
};

// The palette must have exactly `label_count` values.
void unlabel_runs(const LabelledRuns& runs, size_t label_count, Cursor palette, const RunStorage& list);

}  // namespace streak::codec
