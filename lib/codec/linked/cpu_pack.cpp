#include "codec/linked/cpu.hpp"
#include "codec/linked/cpu_steps.hpp"

namespace streak::codec::linked {
namespace {

void count_symbols(const LaneSymbols symbols, uint32_t runs, ByTableAndSymbol<uint32_t>& counts) {
  counts = {};
#pragma GCC unroll 8
  for (size_t run = 0; run < runs; ++run) ++counts[symbols.contexts[run]][symbols.tokens[run]];
  for (uint32_t lane = 0; lane < lane_count(runs); ++lane) {
    for (uint32_t table = context_count; table < table_count; ++table) {
      for (uint32_t index = 0, size = symbols.counts[lane][table]; index < size; ++index)
        ++counts[table][number_symbol(symbols.numbers_of(lane).at(table, index))];
    }
  }
}

}  // namespace

bool write_payload(const LaneSymbols& symbols, uint32_t runs, ByteView palette, uint32_t width, size_t odd_size,
                   Payload& payload, Scratch scratch) {
  auto& counts = *scratch.take<ByTableAndSymbol<uint32_t>>(1);
  auto& entries = *scratch.take<ByTableAndSymbol<EncodeEntry>>(1);
  const LaneBytes lanes{scratch, runs};
  TableWeights weights;
  count_symbols(symbols, runs, counts);
  weigh_symbols<SingleThread>(counts, weights);
  make_entries<SingleThread>(weights, entries);
  encode_lanes({symbols, &entries, runs, lanes.words, lanes.sizes});

  const auto value_byte = [&](uint32_t label, uint32_t byte) {
    return std::to_integer<uint32_t>(palette[size_t{label} * width + byte]);
  };
  Outline outline{};
  measure_palette<SingleThread>(outline, static_cast<uint32_t>(palette.size() / width), width, value_byte);
  const uint32_t size = lay_out_payload<SingleThread>(outline, weights, runs, width, lanes);
  if (size == 0) return false;
  payload.assign(odd_size + size + sizeof(uint32_t), std::byte{0});
  const BitSink<SingleThread> preamble{reinterpret_cast<uint32_t*>(payload.data()),
                                       static_cast<uint32_t>(8 * odd_size)};
  write_preamble(preamble, outline, weights, runs, width, lanes, value_byte);
  for (uint32_t lane = 0; lane < lane_count(runs); ++lane)
    memcpy(&payload[odd_size + outline.size + lanes.starts[lane]], lanes.of(lane), lanes.sizes[lane]);
  payload.resize(odd_size + size);
  return true;
}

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
      std::max({tokenise_scratch_bytes(count), write_scratch_bytes(count), repeat_scratch_bytes(count)});
  const size_t size_needed = LaneSymbols::bytes_for(count) + 2 * size_t{count} + work_bytes;
  Scratch scratch{workspace.scratch.reserve(size_needed + 1 * KiB).data()};
  const LaneSymbols symbols{scratch, count};
  auto* keys = scratch.take<uint64_t>(label_count);
  const auto roots = tokenise(labelled.runs, static_cast<uint32_t>(runs.stride), symbols, scratch);
  if (!roots) return std::nullopt;
  const TokenRepeats repeats = count_repeats<SingleThread>(symbols.tokens, count, scratch);
  if (count > trial_runs && repeats.are_many()) return std::nullopt;

  const size_t odd_size = runs.head.size() + runs.tail.size();
  if (!write_payload(symbols, count, labelled.palette, width, odd_size, payload, scratch)) return std::nullopt;
  const auto size = static_cast<uint32_t>(payload.size() - odd_size);
  std::ranges::copy(runs.tail, std::ranges::copy(runs.head, payload.begin()).out);
  return {{.is_final = !repeats.are_some() && is_final(count, width, *roots, size),
           .content_check = content_check(runs, labelled, keys)}};
}

}  // namespace streak::codec::linked
