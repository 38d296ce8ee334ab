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

// The result lies in the workspace.
Labelling label_runs(const RunList& list, Workspace& workspace);

// The palette must have exactly `label_count` values.
void unlabel_runs(const LabelledRuns& runs, size_t label_count, Cursor palette, const RunStorage& list);

}  // namespace streak::codec
