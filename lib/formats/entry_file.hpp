// An entry, as a writer's input.
#pragma once

#include "formats/input_file.hpp"

namespace streak::formats {

class EntryFile final : public InputFile {
 public:
  // Throws unless the entry's parts agree. It must outlive this. The settings are the writer's.
  EntryFile(const Entry& entry, const Settings& settings);

  std::span<const ArrayInfo> arrays() const override { return {&array_, 1}; }
  bool has_fields() const override { return !entry_->id.empty() || !entry_->fields.empty(); }
  std::optional<uint64_t> plain_size() const override { return array_.size(); }

  // These take the whole, whatever the request.
  io::Report decode(Context& context, io::Sink& sink, const io::Request& request) override;
  io::Report pack(Context& context, io::Sink& sink, const io::Request& request) override;
  io::Report convert(Context& context, Encoder& encoder, const io::Request& request) override;

 private:
  const Entry* entry_;
  ArrayInfo array_;
};

}  // namespace streak::formats
