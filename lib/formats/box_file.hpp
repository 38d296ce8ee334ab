#pragma once

#include "formats/input_file.hpp"
#include "formats/slabs.hpp"
#include "spec/indices.hpp"

namespace streak::formats {

// A part of a file's array. Its plain bytes are the items, in C order.
class BoxFile final : public InputFile {
 public:
  BoxFile(InputFile& whole, const std::vector<AxisIndex>& indices, const Options& options);

  // For an ArraySink. From NIfTI to NIfTI, the plain bytes become such a file, with each voxel in its place.
  void prepare_for(std::string_view suffix);

  std::span<const ArrayInfo> arrays() const override { return {&part_, nifti_header_.empty() ? 1U : 0U}; }
  bool has_fields() const override { return has_fields_; }
  std::optional<uint64_t> plain_size() const override { return nifti_header_.size() + part_.size(); }
  std::span<const std::string> warnings() const override { return warnings_; }

  io::Report decode(Context& context, io::Sink& sink, const io::Request& request) override;
  io::Report pack(Context& context, io::Sink& sink, const io::Request& request) override;
  io::Report convert(Context& context, Encoder& encoder, const io::Request& request) override;

 private:
  void keep_nifti();
  io::Report read(const io::Request& request, const VisitSlab& visit) const;

  Array whole_;
  Box box_;
  ArrayInfo part_;
  bool has_fields_;
  std::vector<std::byte> nifti_header_;
  std::vector<std::string> warnings_;
};

}  // namespace streak::formats
