// The voxels of an NRRD or a MetaImage file, which follow its header or lie in a file of their own.
#pragma once

#include "formats/format.hpp"

namespace streak::formats {

enum class Encoding : uint8_t { raw, deflate, text };

struct VoxelLayout {
  // In Fortran order. Any layers are its last axis.
  ArraySpec spec{.order = Order::fortran, .kind = ArrayKind::volume};
  bool has_layers_first = false;  // In the file, each voxel has its layers together.
  Encoding encoding = Encoding::raw;
  std::string data_file = {};  // Empty if the voxels follow the header.
  uint64_t lines_skipped = 0;
  int64_t bytes_skipped = 0;  // Or -1: the voxels end the file.
  int64_t inflated_bytes_skipped = 0;
};

// `in` is just past the header.
std::unique_ptr<FormatReader> open_voxels(ByteReader& in, const FormatOptions& options, VoxelLayout layout);

// An array on its way into such a file.
class VoxelWriter {
 public:
  // `format` names it in messages. Throws if it has no such array.
  VoxelWriter(RunSourcePtr array, Destination& file, std::string_view format);

  // With numbers for bools, and with the attribute `layers` for a picture's channels.
  const ArraySpec& spec() const { return array_->spec; }
  bool has_layers() const { return has_attribute(spec().attributes, attribute::layers) && spec().shape.size() > 1; }
  // The shape without any layers.
  Shape lengths() const { return {spec().shape.begin(), spec().shape.end() - (has_layers() ? 1 : 0)}; }
  bool is_compressed() const { return file_->options.compression != "none"; }

  // From now on the voxels go to a file of their own: the header's name with this suffix. Returns that name.
  std::string detach(std::string_view suffix);
  // Returns how many bytes they took.
  uint64_t write(Wrapper wrapper, bool puts_layers_first);

 private:
  RunSourcePtr array_;
  Destination* file_;
  std::optional<ByteWriter> detached_;
};

}  // namespace streak::formats
