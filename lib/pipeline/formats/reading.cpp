#include "pipeline/formats/reading.hpp"

#include "format/foreign/writer.hpp"
#include "format/strk/reader.hpp"
#include "format/strk/writer.hpp"

namespace streak::pipeline {

Reading::Reading(io::Source& input, const Format& format, Purpose purpose, Codec& codec)
    : input_{&input}, format_{&format}, purpose_{std::move(purpose)}, codec_{&codec} {
  const auto adopt = [&](auto reader) {
    auto* kept = reader.get();
    reader_ = std::move(reader);
    return kept;
  };
  if (purpose_.salvages) {
    salvager_ = adopt(std::make_unique<strk::Salvager>(input));
  } else if (&format == &strk_format) {
    reader_ = strk::make_reader(input, codec.workshop());
  } else if (is_foreign(&format)) {
    foreign_ = adopt(make_foreign_reader());
  }
}

std::optional<uint64_t> Reading::plain_size() const {
  if (!reader_) return input_->size();
  const auto forecast = reader_->forecast();
  return forecast ? std::optional{forecast->plain_size} : std::nullopt;
}

Report Reading::test(const Request& request) { return codec_->test(*input_, *reader_, request); }

Report Reading::decode(io::Sink& sink, const Request& request) {
  return codec_->decode(*input_, *reader_, sink, request);
}

Encoded Reading::encode(io::Sink& sink, const Request& request) {
  if (!is_foreign(purpose_.to)) {
    return {.report = write_with(*strk::make_writer(sink, codec_->options().level, codec_->workshop()), request)};
  }
  foreign::Writer writer{*purpose_.to, sink, purpose_.settings, arrays()};
  return {.report = write_with(writer, request), .late_header = writer.late_header()};
}

std::vector<std::string> Reading::damage() const {
  if (!salvager_) return {};
  std::vector<std::string> lines{salvager_->faults().begin(), salvager_->faults().end()};
  for (const io::Range& range : salvager_->lost()) {
    lines.push_back(fmt::format("lost {}:{} (plain bytes {} to {} are zeros)", range.start, range.length, range.start,
                                range.end() - 1));
  }
  return lines;
}

std::unique_ptr<foreign::Reader> Reading::make_foreign_reader() const {
  Settings settings = purpose_.settings;
  settings.any_order = purpose_.only_tests || (purpose_.to != nullptr && purpose_.to->holds_masks);
  const bool packs_frames = purpose_.to == &strk_format;
  const size_t frame_bytes = packs_frames ? frame_bytes_at(codec_->options().level) : foreign::cached_frame_bytes;
  return std::make_unique<foreign::Reader>(*format_, *input_, settings, frame_bytes);
}

Report Reading::write_with(format::Writer& writer, const Request& request) {
  return reader_ ? codec_->convert(*input_, *reader_, writer, request) : codec_->encode(*input_, writer, request);
}

}  // namespace streak::pipeline
