#include <doctest/doctest.h>

#include <streak/cuda.hpp>

#include "container/record.hpp"
#include "gpu/memory.hpp"
#include "helpers/codec.hpp"
#include "helpers/linked.hpp"

namespace streak::test {
namespace {

using cudart::check;
using cudart::ReleaseWith;

constexpr std::byte guard{0xA5};

// The encoded bytes end their allocation, so that compute-sanitizer sees a read past them.
void require_decodes(ByteView encoded, ByteView plain, size_t misalignment) {
  const Data margin(misalignment, guard);
  const auto input = on_gpu(joined({margin, encoded}));
  const auto out = on_gpu(Data(plain.size() + 2 * misalignment, guard));
  CudaDecoder decoder{input.get() + misalignment, encoded.size()};
  REQUIRE(decoder.size() == plain.size());
  decoder.decode_into(out.get() + misalignment, plain.size());
  decoder.check();
  REQUIRE(first_difference(on_host(out.get(), plain.size() + 2 * misalignment), joined({margin, plain, margin})) ==
          no_difference);
}

}  // namespace

TEST_CASE("a decoder takes frames of every coding, and joined streams, at any address") {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Sample rows = random_rows(seed, seed % 10 == 0 ? 9 * MiB : 200 * KiB);
    const Sample other = random_sample(seed, 0);
    INFO(rows.description, "; ", other.description);
    require_decodes(joined({encode(rows.bytes), encode(other.bytes, {.level = static_cast<int>(seed % 10)})}),
                    joined({rows.bytes, other.bytes}), seed % 19);
  }
  require_decodes(encode({}), {}, 0);
}

TEST_CASE("a decoder takes a masked frame") {
  OwnedFrame frame = linked_frame(3, 100 * KiB);
  const Data plain = decode(stream_of(frame.view()));
  frame.header.xor_key = 7;
  for (std::byte& byte : frame.payload) byte ^= std::byte{7};
  require_decodes(stream_of(frame.view()), plain, 1);
}

TEST_CASE("a graph captures a decode, and gives the bytes each time that it is launched") {
  const Data plain = joined({random_rows(3, 9 * MiB).bytes, Data(9 * MiB), Random{1}.bytes(5 * MiB)});
  const Data encoded = encode(plain);
  const auto input = on_gpu(encoded);
  const auto out = on_gpu(Data(plain.size()));
  const auto stream = cudart::make_stream();
  CudaDecoder decoder{input.get(), encoded.size(), stream.get()};

  // In this mode, an allocation or a wait anywhere in the process fails the capture.
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), "begin a capture");
  decoder.decode_into(out.get(), plain.size(), stream.get());
  void* graphs_own = nullptr;
  check(cudaMallocAsync(&graphs_own, plain.size(), stream.get()), "allocate in the graph");
  decoder.decode_into(graphs_own, plain.size(), stream.get());
  check(cudaFreeAsync(graphs_own, stream.get()), "free in the graph");
  cudaGraph_t captured = nullptr;
  check(cudaStreamEndCapture(stream.get(), &captured), "end the capture");
  const std::unique_ptr<CUgraph_st, ReleaseWith<cudaGraphDestroy>> graph{captured};
  cudaGraphExec_t made = nullptr;
  check(cudaGraphInstantiate(&made, graph.get(), 0), "instantiate the graph");
  const std::unique_ptr<CUgraphExec_st, ReleaseWith<cudaGraphExecDestroy>> executable{made};

  for (int launch = 0; launch < 3; ++launch) {
    check(cudaMemsetAsync(out.get(), launch + 1, plain.size(), stream.get()), "overwrite the last result");
    check(cudaGraphLaunch(executable.get(), stream.get()), "launch the graph");
    decoder.check(stream.get());
    REQUIRE(first_difference(on_host(out.get(), plain.size()), plain) == no_difference);
  }
}

TEST_CASE("a decoder writes nothing of a damaged frame, and its check gives the CPU's error") {
  OwnedFrame frame = linked_frame(5, 100 * KiB);
  const Data intact = stream_of(frame.view());
  const Data plain = decode(intact);
  frame.payload[frame.payload.size() - 5] ^= std::byte{4};
  const Data encoded = joined({intact, stream_of(frame.view())});
  const auto input = on_gpu(encoded);
  const Data untouched(plain.size(), guard);
  const auto out = on_gpu(joined({untouched, untouched}));
  CudaDecoder decoder{input.get(), encoded.size()};
  decoder.check();
  decoder.decode_into(out.get(), 2 * plain.size());
  const std::string failure = failure_of([&] { decoder.check(); });
  CHECK(failure.starts_with("offset "));
  CHECK(failure == failure_of([&] { decode(encoded); }));
  CHECK(on_host(out.get(), 2 * plain.size()) == joined({plain, untouched}));
}

TEST_CASE("a decoder refuses at once an output that no GPU could hold") {
  const Data encoded = write_frames(1, [](size_t) { return Fill{bytes_of("x"), uint64_t{1} << 62}; });
  const auto input = on_gpu(encoded);
  CHECK(code_of([&] { CudaDecoder{input.get(), encoded.size()}.size(); }) == Error::Code::limit_exceeded);
}

TEST_CASE("a decoder refuses host memory, a cut stream and a buffer that is too small") {
  Data plain = random_rows(0, 100 * KiB).bytes;
  const Data encoded = encode(plain);
  const auto input = on_gpu(encoded);
  const auto out = on_gpu(plain);
  CHECK(contains(failure_of([&] { CudaDecoder{encoded.data(), encoded.size()}.size(); }), "not all in a GPU's memory"));
  CHECK(contains(failure_of([&] { CudaDecoder{input.get(), encoded.size() - 60}.size(); }), "cut short"));
  CudaDecoder decoder{input.get(), encoded.size()};
  CHECK(contains(failure_of([&] { decoder.decode_into(plain.data(), plain.size()); }), "not all in a GPU's memory"));
  CHECK(contains(failure_of([&] { decoder.decode_into(out.get(), plain.size() - 1); }), "does not fit"));
}

}  // namespace streak::test
