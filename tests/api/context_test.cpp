#include <doctest/doctest.h>
#include <fcntl.h>

#include <streak/array.hpp>

#include "container/records.hpp"
#include "helpers/codec.hpp"
#include "helpers/files.hpp"
#include "io/sink.hpp"

namespace streak::test {
namespace {

// Only what a caller must write: it has no size, and copies.
class OwnSource final : public io::Source {
 public:
  explicit OwnSource(ByteView bytes) : rest_{bytes} {}

  std::optional<uint64_t> size() const override { return std::nullopt; }
  ByteView read(uint64_t /*offset*/, std::span<std::byte> buffer) override {
    const size_t size = std::min(buffer.size(), rest_.size());
    return copy_into(buffer, std::exchange(rest_, rest_.subspan(size)).first(size));
  }

 private:
  ByteView rest_;
};

}  // namespace

TEST_CASE("a context gives the free functions' bytes, call after call, and after it has moved") {
  for (const int level : {0, 2, 6}) {
    const Options options{.level = level, .threads = 2};
    Context first{options};
    first.encode({});
    Context context = std::move(first);
    for (uint64_t seed = 0; seed < 40; ++seed) {
      const Sample sample = random_sample(seed, level < 6 && seed % 10 == 0 ? 3 : 0);
      INFO(sample.description);
      const Data encoded = context.encode(sample.bytes);
      REQUIRE(first_difference(encoded, encode(sample.bytes, options)) == no_difference);
      REQUIRE(decoded_size(encoded) == sample.bytes.size());
      REQUIRE(first_difference(context.decode(encoded), sample.bytes) == no_difference);
    }
  }
}

TEST_CASE("a caller's own source, progress and profile") {
  Random random{1};
  const Data plain = random_runs(random, {.size = 2 * default_frame_size + 5, .mean_run = 500});
  Context context{{.threads = 2}};
  OwnSource source{plain};
  Data encoded;
  io::VectorSink sink{encoded};
  uint64_t done = 0;
  const io::Report report =
      context.encode(source, sink, {.profile = true, .progress = [&](uint64_t size) { done += size; }});
  CHECK(encoded == encode(plain));
  CHECK(done == plain.size());
  CHECK(report.plain_size == plain.size());
  CHECK(report.encoded_size == encoded.size());
  CHECK(report.engine == "cpu");
  CHECK(report.seconds.back().first == "wall");

  OwnSource again{encoded};
  CHECK_THROWS_AS(context.test(again, {.progress = [](uint64_t) { throw std::range_error{"cancelled"}; }}),
                  std::range_error);
  CHECK(context.decode(encoded) == plain);

  std::vector<uint64_t> sizes;
  OwnSource listed{encoded};
  CHECK(list_frames(listed, [&](const io::FrameInfo& frame) { sizes.push_back(frame.plain_size); }).streams == 1);
  CHECK(sizes == std::vector<uint64_t>{frame_size({}), frame_size({}), 5});
}

TEST_CASE("poll is called by the caller's thread alone, and cancels each kind of call") {
  static thread_local int calls_left = 0;  // So another thread's call would throw at once.
  const auto poll = [] {
    if (calls_left-- == 0) throw std::range_error{"cancelled"};
  };
  Random random{1};
  const Data plain = random_runs(random, {.size = 4 * MiB, .mean_run = 50});
  Options options{.frame_size = 16 * KiB, .poll = poll};
  const Data encoded = encode(plain, {.frame_size = options.frame_size});
  const auto array = [&] { return Array{Reader{encoded, options}, Dtype{"u1"}, {2048, 2048}}; };
  Data column(2048);
  const std::vector<std::function<void()>> calls{[&] { encode(plain, options); }, [&] { decode(encoded, options); },
                                                 [&] { array().counts(); }, [&] { array().mask(1); },
                                                 [&] { array().read({{0, 2048}, {7}}, column); }};
  for (const auto& call : calls) {
    options.threads = 1;  // Among several, the caller may get few of the frames.
    calls_left = 10;
    CHECK_THROWS_AS(call(), std::range_error);
    options.threads = 3;
    calls_left = 0;
    CHECK_THROWS_AS(call(), std::range_error);
    calls_left = INT32_MAX;
    CHECK_NOTHROW(call());
  }
}

TEST_CASE("each kind of failure has its code") {
  const Data plain = Random{1}.bytes(1000);
  const Data encoded = encode(plain);
  Data small(10);
  Data damaged = encoded;
  damaged[100] ^= std::byte{1};
  Data newer = encoded;
  forge(newer, 4, uint8_t{2});
  CHECK(code_of([&] { decode(damaged); }) == Error::Code::corrupt);
  CHECK(code_of([&] { decoded_size(plain); }) == Error::Code::corrupt);
  CHECK(code_of([&] { decoded_size(ByteView{encoded}.first(500)); }) == Error::Code::corrupt);
  CHECK(code_of([&] { decode(newer); }) == Error::Code::unsupported);
  CHECK(code_of([&] { decode_into(encoded, small); }) == Error::Code::buffer_too_small);
  CHECK(code_of([&] { encode_into(plain, small); }) == Error::Code::buffer_too_small);
  CHECK(code_of([&] { Context{{.level = 10}}; }) == Error::Code::invalid_argument);
  CHECK(code_of([&] { Reader{encoded}.read(1001, small); }) == Error::Code::invalid_argument);
  CHECK(code_of([&] { decode(encoded, {.max_output = 999}); }) == Error::Code::limit_exceeded);
  CHECK(code_of([&] { encode_file("/no/such/file", "/no/such/folder"); }) == Error::Code::io);
  CHECK(code_of([&] { Context{{.device = Device::gpu, .gpu = 999}}; }) == Error::Code::gpu);
}

TEST_CASE("a file that changes while it is read gets no output") {
  const Folder folder;
  folder.write("plain", Random{1}.bytes(16 * default_frame_size));
  const io::Descriptor file{open((folder / "plain").c_str(), O_WRONLY)};
  const std::jthread writer{[&](const std::stop_token& stop) {
    while (!stop.stop_requested() && pwrite(file.get(), "x", 1, 0) == 1) std::this_thread::yield();
  }};
  // The writer may not get a processor during a call.
  std::string failure;
  for (int attempt = 0; attempt < 100 && failure.empty(); ++attempt) {
    remove(folder / "encoded");
    failure = failure_of([&] { encode_file(folder / "plain", folder / "encoded", {.threads = 1}); });
  }
  CHECK(failure == "it changed while it was being read");
  CHECK(folder.names() == std::set<std::string>{"plain"});
}

}  // namespace streak::test
