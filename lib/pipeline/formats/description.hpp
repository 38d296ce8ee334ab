// What a file holds: for .strk from its headers alone, and for a foreign file in brief.
#pragma once

#include "pipeline/formats/catalog.hpp"

namespace streak::pipeline {

struct FrameDescription {
  uint64_t position = 0;
  std::string_view coding;
  uint64_t plain_size = 0;
  uint64_t payload_size = 0;
  uint64_t runs = 0;
  Layout layout;
  size_t stride = 0;
};

struct StrkDescription {
  uint64_t plain_size = 0;
  uint64_t encoded_size = 0;
  uint64_t streams = 0;
  uint64_t frames = 0;
  uint64_t runs = 0;
  // These two have the most used first.
  std::vector<size_t> widths;
  std::vector<size_t> strides;
  std::vector<std::pair<std::string_view, uint64_t>> frames_by_coding;
};

struct ForeignDescription {
  uint64_t plain_size = 0;
  uint64_t encoded_size = 0;
  size_t arrays = 0;
  Shape shape;  // Of the first.
};

StrkDescription describe_strk(io::Source& source, const std::function<void(const FrameDescription&)>& on_frame);
ForeignDescription describe_foreign(io::Source& source, const Format& format, const Settings& settings);

}  // namespace streak::pipeline
