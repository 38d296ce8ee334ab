#include "codec/linked/cpu.hpp"
#include "codec/linked/cpu_steps.hpp"
#include "codec/linked/writer.hpp"

namespace streak::codec::linked {

uint64_t content_check(const Runs& runs, const Labelling& labelled, uint64_t* keys) {
  const size_t width = runs.list.width;
  for (size_t label = 0; label < labelled.palette.size() / width; ++label) {
    keys[label] = value_key(&labelled.palette[label * width], width);
  }
  return check_runs(labelled.runs, keys) +
         odd_bytes_check(runs.head.data(), runs.head.size(), runs.tail.data(), runs.tail.size());
}

std::optional<Packed> pack(const Runs& runs, const Labelling& labelled, Workspace& workspace, Payload& payload) {
  const auto count = static_cast<uint32_t>(runs.list.count());
  const auto width = static_cast<uint32_t>(runs.list.width);
  const auto label_count = static_cast<uint32_t>(labelled.palette.size() / width);
  if (!has_few_roots(count, label_count)) return std::nullopt;
  const size_t work_bytes =
      std::max({tokenise_scratch_bytes(count), lane_scratch_bytes(count), repeat_scratch_bytes(count)});
  const size_t size_needed = sizeof(EncodeTables) + LaneSymbols::bytes_for(count) + 2 * size_t{count} + work_bytes;
  Scratch scratch{workspace.scratch.reserve(size_needed + 1 * KiB).data()};
  EncodeTables& tables = *scratch.take<EncodeTables>(1);
  const LaneSymbols symbols{scratch, count};
  auto* keys = scratch.take<uint64_t>(label_count);
  const auto roots = tokenise(labelled.runs, static_cast<uint32_t>(runs.stride), symbols, scratch);
  if (!roots) return std::nullopt;
  const bool repeats = has_repeats<SingleThread>(symbols.tokens, count, scratch);

  const auto palette = [&](uint32_t label, uint32_t byte) {
    return std::to_integer<uint32_t>(labelled.palette[size_t{label} * width + byte]);
  };
  PayloadEncoder<SingleThread, decltype(palette)> encoder{tables, count, width, palette, scratch};
  const uint32_t size = encoder.encode(symbols, label_count, encode_lanes);
  if (size == 0) return std::nullopt;
  const auto odd_size = static_cast<uint32_t>(runs.head.size() + runs.tail.size());
  payload.assign(odd_size + size + sizeof(uint32_t), std::byte{0});
  encoder.write(reinterpret_cast<uint32_t*>(payload.data()), odd_size);
  payload.resize(odd_size + size);
  std::ranges::copy(runs.tail, std::ranges::copy(runs.head, payload.begin()).out);
  return {{.is_final = !repeats && is_final(count, width, *roots, size),
           .content_check = content_check(runs, labelled, keys)}};
}

}  // namespace streak::codec::linked
