#include "reading.hpp"

#include "format/foreign/npy.hpp"
#include "format/foreign/pnm.hpp"
#include "format/strk/reader.hpp"
#include "format/text.hpp"

namespace streak::app {
namespace {

bool has_array_header(std::string_view start) {
  return start.starts_with(foreign::npy_magic) || foreign::starts_like_pnm(start);
}

size_t frame_bytes_for(const Command& command) {
  const bool packs_frames = command.action == Action::convert && command.to == &strk_format;
  // Else they only pass through, and this size stays in the core's cache.
  return packs_frames ? strk::levels.at(static_cast<size_t>(command.options.level)).grid_bytes : 1 * MiB;
}

}  // namespace

const Format& format_of(const Command& command, const Task& task, io::FileSource& input) {
  if (command.from) return *command.from;
  // The sync word alone first, so that nothing of a .strk file is read early or needlessly.
  if (const auto word = input.peek(4); word.size() == 4 && strk::starts_with_sync(word)) return strk_format;
  const std::vector<std::byte> start = input.peek(foreign::signature_bytes);
  if (const Format* signed_as = foreign::format_by_signature(start)) return *signed_as;
  const bool converts = command.action == Action::convert;
  if (const Format* named = format_by_suffix(task.input); named && (converts || named != &raw_format)) return *named;
  if (converts && has_array_header(format::as_text(start))) return raw_format;
  if (const Format* likely = foreign::format_by_resemblance(start)) return *likely;
  if (strk::starts_with_sync(start)) return strk_format;  // Empty, or cut short.
  throw Error{fmt::format("offset 0: not a .strk file, and no other format shows in its content or its name; {}",
                          converts ? "pass --from pairs, packbits or raw, if it is one of those"
                                   : "pass --from pairs or --from packbits, if it is one of those")};
}

Reading::Reading(const Command& command, const Format& format, io::FileSource& input,
                 std::shared_ptr<strk::Workshop> workshop)
    : input_{&input}, format_{&format} {
  const auto adopt = [&](auto reader) {
    auto* kept = reader.get();
    reader_ = std::move(reader);
    return kept;
  };
  if (command.salvage) {
    salvager_ = adopt(std::make_unique<strk::Salvager>(input));
  } else if (&format == &strk_format) {
    reader_ = strk::make_reader(input, std::move(workshop));
  } else if (is_foreign(&format)) {
    foreign::Settings settings = command.settings;
    settings.any_order = command.action == Action::convert && command.to->holds_masks;
    foreign_ = adopt(std::make_unique<foreign::Reader>(format, input, settings, frame_bytes_for(command)));
  }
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

std::optional<uint64_t> Reading::plain_size() const {
  if (!reader_) return input_->size();
  const auto forecast = reader_->forecast();
  return forecast ? std::optional{forecast->plain_size} : std::nullopt;
}

}  // namespace streak::app
