// small_calls FILE
//
// Cuts FILE into pieces of several sizes, and encodes and decodes each. Prints a line for each size: the size, and the
// seconds for a piece with zstd level 1 and kept contexts, with a streak::Context, and with the free functions.
#include <fmt/format.h>
#include <zstd.h>

#include <streak/streak.hpp>

#include "engine/timer.hpp"
#include "io/file_source.hpp"

namespace streak::bench {
namespace {

using RoundTrip = std::function<void(ByteView plain, std::span<std::byte> encoded, std::span<std::byte> back)>;

double seconds_for_a_piece(ByteView file, size_t size, const RoundTrip& round_trip) {
  std::vector<std::byte> encoded(ZSTD_compressBound(size) + max_encoded_size(size));
  std::vector<std::byte> back(size);
  const size_t pieces = file.size() / size;
  const auto start = engine::Clock::now();
  for (size_t piece = 0; piece < pieces; ++piece) round_trip(file.subspan(piece * size, size), encoded, back);
  const engine::Seconds time = engine::Clock::now() - start;
  if (!std::ranges::equal(back, file.subspan((pieces - 1) * size, size)))
    throw Error{Error::Code::other, "a piece did not come back"};
  return time.count() / static_cast<double>(pieces);
}

void run(const std::string& name) {
  io::FileSource source{name};
  const std::vector<std::byte> file = io::read_all(source);
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> compressor{ZSTD_createCCtx(), ZSTD_freeCCtx};
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> decompressor{ZSTD_createDCtx(), ZSTD_freeDCtx};
  const Options options{.threads = 1};
  Context context{options};
  const std::array<RoundTrip, 3> ways{
      [&](ByteView plain, auto encoded, auto back) {
        const size_t size =
            ZSTD_compressCCtx(compressor.get(), encoded.data(), encoded.size(), plain.data(), plain.size(), 1);
        ZSTD_decompressDCtx(decompressor.get(), back.data(), back.size(), encoded.data(), size);
      },
      [&](ByteView plain, auto encoded, auto back) {
        context.decode_into(encoded.first(context.encode_into(plain, encoded)), back);
      },
      [&](ByteView plain, auto encoded, auto back) {
        decode_into(encoded.first(encode_into(plain, encoded, options)), back, options);
      }};
  for (size_t size = 4 * KiB; size <= std::min(4 * MiB, file.size()); size *= 4) {
    std::array<double, ways.size()> fastest{1e9, 1e9, 1e9};
    // In turns, so that the machine's moods hit all alike.
    for (int pass = 0; pass < 15; ++pass) {
      for (size_t way = 0; way < ways.size(); ++way) {
        fastest.at(way) = std::min(fastest.at(way), seconds_for_a_piece(file, size, ways.at(way)));
      }
    }
    fmt::print("{} {} {} {}\n", size, fastest[0], fastest[1], fastest[2]);
  }
}

}  // namespace
}  // namespace streak::bench

int main(int argc, char** argv) try {
  if (argc != 2) throw streak::Error{streak::Error::Code::other, "usage: small_calls FILE"};
  streak::bench::run(argv[1]);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
