#include "helpers/codec.hpp"

#include <doctest/doctest.h>

#include <streak/error.hpp>

#include "helpers/files.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/strk_io.hpp"
#include "support/instruction_set.hpp"

namespace streak::test {
namespace {

using Transcode = io::Report (Context::*)(io::Source&, io::Sink&, const io::Request&);

Data collect(Context& context, Transcode transcode, io::Source&& source) {
  Data out;
  io::VectorSink sink{out};
  (context.*transcode)(source, sink, {});
  return out;
}

// Unpacked. `piece_by_piece` leaves it to the worker to read the bytes.
Frame find_frame(engine::Worker& worker, engine::EncodeTask& task, ByteView plain, size_t width, bool piece_by_piece) {
  task.size = plain.size();
  task.plain = piece_by_piece ? ByteView{} : plain;
  task.read = [plain](uint64_t offset, std::span<std::byte> buffer) -> ByteView {
    return copy_into(buffer, plain.subspan(offset, buffer.size()));
  };
  engine::ThreadState thread;
  const engine::EncodeBatch batch{
      .tasks = {&task, 1}, .params = {.level = &codec::unpacked_level, .width = width}, .packs = false};
  for (size_t step = 0; worker.encode(batch, step, thread);) ++step;
  return std::get<Frame>(task.frame);
}

void require_same_expansion(engine::Worker& worker, const RunList& runs, ByteView items, size_t misalignment) {
  constexpr std::byte guard{0xA5};
  const Data before(256 + misalignment, guard);
  const Data after(2048, guard);
  Data made(before.size() + items.size() + after.size(), guard);
  engine::DecodeTask task{.frame = Runs{.size = items.size(), .list = runs},
                          .output = std::span{made}.subspan(before.size(), items.size())};
  engine::ThreadState thread;
  for (size_t step = 0; worker.decode({.tasks = {&task, 1}}, step, thread);) ++step;
  REQUIRE(first_difference(made, joined({before, items, after})) == no_difference);
}

}  // namespace

Data write_frames(size_t count, const std::function<Frame(size_t)>& frame_number, int level) {
  Data file;
  io::VectorSink sink{file};
  pipeline::StrkWriter writer{sink};
  codec::Workspace workspace;
  codec::Payload payload;
  std::vector<DeferredCopy> none;
  for (size_t i = 0; i < count; ++i) {
    auto frame =
        pack_frame(frame_number(i), {.level = &codec::levels.at(static_cast<size_t>(level))}, payload, workspace);
    if (auto* packed = std::get_if<codec::PackedFrame>(&frame)) container::hide_record_headers(*packed, payload);
    writer.write(frame, none);
  }
  writer.finish();
  return file;
}

RunList runs_of(ByteView items, size_t width, Buffer& buffer) {
  const RunStorage storage{buffer, width, items.size() / width};
  return storage.first(reference_kernels.find(items, storage).value_or(0));
}

Data convert(Context& context, io::Source&& source) {
  Data converted;
  io::VectorSink sink{converted};
  pipeline::StrkReader reader{source};
  pipeline::StrkWriter writer{sink};
  convert(pipeline::Pipeline::of(context), reader, writer, {});
  return converted;
}

Data noise_stream(uint64_t seed, size_t frames, size_t frame_size) {
  Random random{seed};
  Data bytes;
  return write_frames(frames, [&](size_t) { return Bytes{bytes = random.bytes(frame_size)}; });
}

std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

std::optional<Error::Code> code_of(const std::function<void()>& action) try {
  action();
  return std::nullopt;
} catch (const Error& error) {
  return error.code();
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

void require_engine_matches_reference(engine::Worker& worker, uint64_t seed, size_t max_frames) {
  const Sample sample = random_sample(seed, max_frames);
  INFO(sample.description);
  const ByteView items = Layout{.width = sample.width}.items(ByteView{sample.bytes});
  if (items.empty()) return;
  const auto reference = engine::make_reference_engine()->make_worker();
  engine::EncodeTask task;
  engine::EncodeTask reference_task;
  const Frame found = find_frame(worker, task, sample.bytes, sample.width, seed % 3 > 0);
  const Frame expected = find_frame(*reference, reference_task, sample.bytes, sample.width, false);
  REQUIRE(found.index() == expected.index());
  if (const auto* runs = std::get_if<Runs>(&expected)) {
    const RunList& list = std::get<Runs>(found).list;
    REQUIRE(first_difference(list.values, runs->list.values) == no_difference);
    REQUIRE(first_difference(std::as_bytes(list.lengths), std::as_bytes(runs->list.lengths)) == no_difference);
  }
  Buffer buffer;
  require_same_expansion(worker, runs_of(items, sample.width, buffer), items, seed % 67);
}

void require_pipeline_matches_reference(Device device, uint64_t seed, size_t max_frames) {
  const Sample sample = random_sample(seed, max_frames);
  Random random{~seed};
  Options options{.level = static_cast<int>(random.between(0, max_frames == 0 ? 9 : 3)),
                  .width = random.pick<size_t>({0, 0, sample.width, random.between(1, max_width)}),
                  .stride = random.pick<std::optional<size_t>>({{}, {}, {}, 0, random.between(1, 400), max_stride}),
                  .device = Device::reference,
                  .threads = 1};
  const Data expected = encode(sample.bytes, options);
  options.device = device;
  options.threads = random.between(1, 9);
  options.verify = random.between(0, 3) == 0;
  const size_t read_size = sample.bytes.size() / 2000 + random.pick<size_t>({1, 7, 4096, 100'000});
  INFO(sample.description, "; level ", options.level, ", --width ", options.width, ", ", options.threads, " threads");

  Context context{options};
  const auto encode_from = [&](io::Source&& source) { return collect(context, &Context::encode, std::move(source)); };
  REQUIRE(first_difference(encode_from(io::MemorySource{sample.bytes}), expected) == no_difference);
  REQUIRE(first_difference(encode_from(FedPipe{sample.bytes, read_size}.source()), expected) == no_difference);

  const Folder folder;
  folder.write("plain", sample.bytes);
  REQUIRE(first_difference(encode_from(io::FileSource{(folder / "plain").string()}), expected) == no_difference);

  const Data piped = collect(context, &Context::decode, FedPipe{expected, read_size}.source());
  REQUIRE(first_difference(piped, sample.bytes) == no_difference);
  Data in_place(sample.bytes.size(), std::byte{0xA5});
  REQUIRE(context.decode_into(expected, in_place) == sample.bytes.size());
  REQUIRE(first_difference(in_place, sample.bytes) == no_difference);

  // Stored frames of the default size are searched just as plain bytes are.
  const auto stored_frame = [&](size_t number) {
    const ByteView rest = ByteView{sample.bytes}.subspan(number * default_frame_size);
    return Bytes{rest.first(std::min(rest.size(), default_frame_size))};
  };
  const Data stored = write_frames(divide_up(sample.bytes.size(), default_frame_size), stored_frame, 0);
  REQUIRE(first_difference(convert(context, io::MemorySource{stored}), expected) == no_difference);
}

void for_each_instruction_set(const std::function<void()>& test) {
  const InstructionSet best = instruction_set();
  const auto restore = [](const InstructionSet* set) { limit_instruction_set(*set); };
  const std::unique_ptr<const InstructionSet, decltype(restore)> guard{&best};
  for (int set = 0; set <= static_cast<int>(best); ++set) {
    INFO("instruction set ", set);
    limit_instruction_set(static_cast<InstructionSet>(set));
    test();
  }
}

}  // namespace streak::test
