// --verify against engines that are wrong on purpose.
#include <doctest/doctest.h>

#include "engine/reference.hpp"
#include "format/strk/reader.hpp"
#include "format/strk/writer.hpp"
#include "io/memory.hpp"
#include "pipeline/job.hpp"
#include "pipeline/verifier.hpp"
#include "support/codec.hpp"

namespace streak::test {
namespace {

using engine::reference_kernels;

constexpr size_t run_bytes = 1000;

// A frame of zeros, then runs of 500 two-byte items. The faults below strike only there, in the second frame.
Data two_frames() {
  Data plain(grid_bytes);
  for (uint8_t run = 1; run <= 10; ++run) plain.resize(plain.size() + run_bytes, std::byte{run});
  return plain;
}

template <void (*Spoil)(const RunRoom&, std::optional<size_t>&)>
std::optional<size_t> find_wrongly(ByteView items, const RunRoom& room) {
  auto count = reference_kernels.find(items, room);
  if (count > 1) Spoil(room, count);
  return count;
}

void change_a_value(const RunRoom& room, std::optional<size_t>& /*count*/) { room.values[3 * 2 + 1] = std::byte{99}; }
void drop_the_last_run(const RunRoom& /*room*/, std::optional<size_t>& count) { count = 9; }
void answer_dense(const RunRoom& /*room*/, std::optional<size_t>& count) { count.reset(); }
void move_a_boundary(const RunRoom& room, std::optional<size_t>& /*count*/) {
  --room.lengths[4];
  ++room.lengths[5];
}

void expand_wrongly(const RunList& runs, std::span<std::byte> items) {
  reference_kernels.expand(runs, items);
  items[4321] ^= std::byte{1};
}

std::string failure_encoding(decltype(reference_kernels.find) find, bool verify) {
  auto engine = engine::make_host_engine("wrong", {"", find, reference_kernels.expand}, 2);
  const Data plain = two_frames();
  io::MemorySource source{plain};
  io::NullSink nowhere;
  const auto writer = strk::make_writer(nowhere, 1);
  return failure_of([&] { pipeline::encode(source, *writer, engine, {.width = 2, .threads = 2, .verify = verify}); });
}

std::string differs_at(size_t offset_in_second_frame) {
  return "verification failed: the engine differs from the reference at plain offset " +
         std::to_string(grid_bytes + offset_in_second_frame);
}

}  // namespace

TEST_CASE("verify catches an engine that finds wrong runs, and names the offset") {
  CHECK(failure_encoding(find_wrongly<change_a_value>, true) == differs_at(3 * run_bytes + 1));
  CHECK(failure_encoding(find_wrongly<move_a_boundary>, true) == differs_at(5 * run_bytes - 2));
  CHECK(failure_encoding(find_wrongly<drop_the_last_run>, true) == differs_at(9 * run_bytes));
  CHECK(failure_encoding(find_wrongly<answer_dense>, true) == differs_at(0));
  CHECK(failure_encoding(find_wrongly<change_a_value>, false).empty());
  CHECK(failure_encoding(reference_kernels.find, true).empty());
}

TEST_CASE("verify catches a format that packs wrongly") {
  struct WrongPacker final : format::Packer {
    void pack(const Frame& /*frame*/) override {}
    Frame read_back(Buffer& /*room*/) override { return Fill{bytes_of("ab"), 6}; }
    void write() override {}
  } packer;
  const auto failure = [&](std::string_view plain) {
    return failure_of([&] { pipeline::Verifier{}.check_packed(packer, bytes_of(plain), grid_bytes); });
  };
  CHECK(failure("ababab").empty());
  CHECK(failure("abaXab") == differs_at(3));
  CHECK(failure("abababab") == differs_at(6));
}

TEST_CASE("verify catches an engine that expands wrongly, before the frame is written") {
  auto engine = engine::make_host_engine("wrong", {"", reference_kernels.find, expand_wrongly}, 2);
  const Data encoded = encode(two_frames(), {.width = 2});
  io::MemorySource source{encoded};
  Data written;
  io::VectorSink sink{written};
  const auto reader = strk::make_reader(source);
  CHECK(failure_of([&] { pipeline::decode(source, *reader, sink, engine, {.threads = 2, .verify = true}); }) ==
        differs_at(4321));
  CHECK(written.size() == grid_bytes);
}

}  // namespace streak::test
