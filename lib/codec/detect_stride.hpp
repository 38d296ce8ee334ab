// Detects from a frame's runs whether its items form rows, and its rows slices.
#pragma once

#include "runs/frame.hpp"

namespace streak::codec {

struct Stride {
  size_t items = 0;  // 0 if there are no rows.
  Certainty certainty = Certainty::given;
};

// Items per row: the distance at which run boundaries come again.
Stride find_stride(const RunList& runs, Buffer& scratch);

// Where margins frame a page or a patch of data, its rows may be too unlike to match. But the long runs between them
// end one row apart. 0 unless many do. A row may have a few columns.
size_t find_stride_by_margins(const RunList& runs);

struct FarRepeats {
  bool are_many = false;
  // If they are at one distance, and often cut by changes. zstd then finds only short matches. Else 0.
  size_t slice = 0;
};

// Runs that come again from further back than rows of `stride`: tiles, letters, slices like the one before.
FarRepeats find_far_repeats(const RunList& runs, size_t stride);

// Rows per slice: how far back, past the rows nearby, the rows are alike again. 0 if they are not.
size_t find_slice_rows(const RunList& runs, size_t stride);

}  // namespace streak::codec
