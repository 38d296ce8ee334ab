#pragma once

#include <streak/array.hpp>

#include "array/sequential_items.hpp"
#include "array/unpacked_runs.hpp"
#include "pipeline/frame_source.hpp"
#include "pipeline/seekable_input.hpp"
#include "runs/item_cursor.hpp"

namespace streak::array {

class Statistics;

// For a pass over runs, which is work for the host and makes no output of its own.
Options host_options(Options options);

// An array's items: in the plain bytes of an encoded input, or else as an operation's runs. For `crop` alone,
// they may also come from a source that is read once.
struct StoredArray {
  static const StoredArray& of(const Array& array);
  static Statistics& statistics_of(const Array& array);
  // Throws unless the spec suits the input.
  static Array make(const Reader& encoded, ArraySpec spec, bool is_trusted = false);
  // Of bytes that this process has just encoded, which `Array::save` need not check.
  static Array from_own_bytes(std::vector<std::byte> encoded, const Options& options);
  // The spec is that of the values.
  static Array from_runs(ArraySpec spec, OwnedSpan<Run> runs, const Options& options);

  const Options& options() const;
  // Both by the offset in the plain bytes.
  void read(uint64_t offset, std::span<std::byte> out) const;
  std::shared_ptr<const IndexedFrame> frame_at(uint64_t offset) const;

  // With a NIfTI file's own header among its attributes.
  ArraySpec full_spec() const;
  // As they are stored. This must outlive the source, and so must the pass.
  std::unique_ptr<pipeline::FrameSource> items(pipeline::Pass& pass) const;
  // The same, with the full spec.
  RunSourcePtr described_items(pipeline::Pass& pass) const;
  // The same, as runs.
  void for_each_list(const std::function<void(const ItemRuns&)>& visit) const;
  Options pass_options() const { return host_options(options()); }

  std::shared_ptr<pipeline::SeekableInput> input;  // Only one of the three pointers is set.
  ArraySpec spec;
  bool is_trusted = false;  // Encoded by this process, so `save` need not check it.
  std::shared_ptr<const UnpackedRuns> unpacked = {};
  std::shared_ptr<SequentialItems> sequential = {};
};

// The same values, encoded after a .npy header and with no scaling.
Array with_npy_header(const StoredArray& array);
// Arrays that are not encoded, as an operation's arguments. They do not refer to the items, or to the source.
Array with_runs_of(ByteView items, ArraySpec spec, const Options& options);
Array with_runs_of(RunSourcePtr source, const Options& options);

// As Array{Reader{each, options}}, but a header that comes several times in a row is parsed once.
std::vector<Array> open_arrays(std::span<const ByteView> encoded, const Options& options);

// The attributes that another array's items may have too. Throws if they would misplace those of this shape.
Attributes attributes_like(const StoredArray& model, const ArraySpec& spec);

}  // namespace streak::array
