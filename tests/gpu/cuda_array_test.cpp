#include <doctest/doctest.h>

#include <thread>

#include "gpu/memory.hpp"
#include "helpers/array.hpp"
#include "helpers/codec.hpp"
#include "helpers/linked.hpp"
#include "spec/npy.hpp"
#include "spec/scalar.hpp"

namespace streak::test {
namespace {

using cudart::check;

void require_writes(ByteView expected, size_t margin, const std::function<void(std::byte*)>& write) {
  const Data guard(margin, std::byte{0xA5});
  const auto out = on_gpu(joined({guard, Data(expected.size(), std::byte{0x5A}), guard}));
  write(out.get() + margin);
  REQUIRE(first_difference(on_host(out.get(), expected.size() + 2 * margin), joined({guard, expected, guard})) ==
          no_difference);
}

void require_holds(const CudaArray& array, ByteView items) {
  require_writes(items, 32, [&](std::byte* out) { array.read({}, out, items.size(), array.order()); });
}

// Labels, one value, noise and labels again: frames for the GPU, with others between them.
Data mixed_items(Random& random, size_t width) {
  const Volume volume{.width = width, .stride = 256, .rows = 256, .slices = 3};
  const size_t size = width * 256 * 256;
  return joined({random_volume(random, volume), Data(size), random.bytes(size), random_volume(random, volume)});
}

Dtype dtype_of_width(size_t width) { return Dtype{width == 16 ? "c16" : "u" + std::to_string(width)}; }

}  // namespace

TEST_CASE("whole arrays go between a GPU and the host's bytes") {
  CudaContext context;
  for (const Options& options : {Options{}, Options{.level = 1, .threads = 3, .verify = true, .frame_size = 4 * KiB}}) {
    require_arrays_match_host([&](auto arrays, auto encoded) { encode_arrays(context, arrays, encoded, options); },
                              [&](auto arrays, auto out) { decode_arrays(context, arrays, out, options); },
                              gpu_memory(), options);
  }
  Data on_the_host(4);
  const std::array arrays{Array{on_the_host, Dtype{"u1"}, {4}}};
  const std::array<void*, 1> out{on_the_host.data()};
  CHECK(contains(failure_of([&] { decode_arrays(context, arrays, out); }), "not all in a GPU's memory"));
  CHECK(contains(failure_of([&] { decode_arrays(context, arrays, {}); }), "1 arrays, but 0 outputs"));
}

TEST_CASE("boxes and crops on a GPU are those of the items") {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    const ArraySample sample = random_array(seed, seed % 10 == 0 ? 100'000 : 6000);
    INFO(sample.description);
    const PlainArray& plain = sample.plain;
    const CudaArray array{sample.array};
    Random random{seed};
    const auto margin = random.pick<size_t>({32, 32, 8, std::min<size_t>(plain.dtype.size(), 8)});
    for (const Order order : {Order::c, Order::fortran}) {
      const auto box = random_box(random, plain.shape);
      const Data expected = plain.box(box, order);
      require_writes(expected, margin, [&](std::byte* out) { array.read(box, out, expected.size(), order); });
    }
    if (plain.shape.empty()) continue;
    const Crops crops = random_crops(random, plain.shape, seed % 16 == 0 ? 400 : seed % 5);
    const ItemBuffer fill = to_item_or_throw(plain.dtype, 1);
    const Data expected = plain.crops(crops.corners, crops.shape, ByteView{fill}.first(plain.dtype.size()));
    require_writes(expected, margin,
                   [&](std::byte* out) { array.crops(crops.corners, crops.shape, out, expected.size(), 1); });
  }
}

TEST_CASE("a table is unpacked from frames of every coding and width") {
  Random random{1};
  for (const size_t width : {1U, 2U, 4U, 8U, 16U}) {
    const Data items = mixed_items(random, width);
    for (const int level : {0, 1, 2, 6}) {
      for (const size_t frame_size : {size_t{0}, 64 * KiB * width, size_t{70'001}}) {
        INFO("width ", width, ", level ", level, ", frames of ", frame_size);
        const Options options{.level = level, .frame_size = frame_size};
        const Indices shape{items.size() / width / 256, 256};
        require_holds(CudaArray{Array{items, dtype_of_width(width), shape, Order::c, options}}, items);
        require_holds(CudaArray{Array{Reader{encode(items, options)}, Dtype{"u2"}, {items.size() / 2}}}, items);
      }
    }
  }
}

TEST_CASE("a damaged frame gives no table, and the host's message") {
  Random random{1};
  const Data items = random_volume(random, {.width = 2, .stride = 256, .rows = 256, .slices = 3});
  for (const int level : {0, 2}) {
    const Data whole = Array{items, Dtype{"u2"}, {768, 256}, Order::c, {.level = level}}.encoded();
    for (size_t at = whole.size() / 4; at < whole.size() * 3 / 4; at += whole.size() / 40) {
      Data damaged = whole;
      damaged[at] ^= std::byte{0x10};
      const std::string expected = failure_of([&] { decode(damaged); });
      REQUIRE(!expected.empty());
      REQUIRE(failure_of([&] { CudaArray{Array{Reader{damaged}}}.order(); }) == expected);
    }
  }
}

TEST_CASE("a table takes several launches if the frames are many") {
  Random random{1};
  const Data items = random_runs(random, {.size = 20 * MiB, .width = 4, .mean_run = 9});
  require_holds(CudaArray{Array{items, Dtype{"u4"}, {5 * MiB}, Order::c, {.level = 0, .frame_size = 4 * KiB}}}, items);
}

TEST_CASE("an array that is made on the GPU has its items, and packs to the host's bytes") {
  CudaContext context;
  for (uint64_t seed = 0; seed < 150; ++seed) {
    const auto [plain, unused, description] = random_array(seed, seed % 10 == 0 ? 300'000 : 6000);
    if (plain.dtype.size() > max_width) continue;
    INFO(description);
    Random random{seed};
    const Options options{.level = random.pick({0, 1, 2}), .frame_size = random.pick<size_t>({0, 4099})};
    const CudaArray array{{on_gpu(plain.items).get(), plain.dtype, plain.shape, plain.order}, options};
    require_holds(array, plain.items);
    const Array expected{plain.items, plain.dtype, plain.shape, plain.order, options};
    REQUIRE(first_difference(array.array(seed == 0 ? nullptr : &context).encoded(), expected.encoded()) ==
            no_difference);
  }
}

TEST_CASE("so does one that is packed in several pieces") {
  Random random{1};
  const Data part = mixed_items(random, 4);
  Data items;
  while (items.size() < 150 * MiB) items.insert(items.end(), part.begin(), part.end());
  const Indices shape{items.size() / 1024, 256};
  for (const Options& options : {Options{}, Options{.level = 0, .frame_size = 1'000'001}}) {
    const CudaArray array{{on_gpu(items).get(), Dtype{"u4"}, shape}, options};
    const Array expected{items, Dtype{"u4"}, shape, Order::c, options};
    CHECK(first_difference(array.array().encoded(), expected.encoded()) == no_difference);
  }
}

TEST_CASE("items that a GPU cannot search are refused") {
  const auto items = on_gpu(Data(64));
  const Data host(4);
  const auto failure = [](const DeviceItems& given, const Options& options = {}) {
    return failure_of([&] { CudaArray{given, options}.order(); });
  };
  CHECK(contains(failure({host.data(), Dtype{"u1"}, {4}}), "not all in a GPU's memory"));
  CHECK(contains(failure({items.get() + 2, Dtype{"u4"}, {4}}), "not aligned"));
  CHECK(contains(failure({items.get(), Dtype{"c32"}, {2}}), "over 16 bytes"));
  CHECK(contains(failure({items.get(), Dtype{"u1"}, {4}}, {.level = 99}), "level 99"));
}

TEST_CASE("the bytes of big-endian values are reversed on their runs") {
  const Data items = bytes_of("abcdefghabcdefgh");
  require_holds(CudaArray{Array{items, Dtype{"<u2"}, {8}}}.little_endian(), items);
  require_holds(CudaArray{Array{items, Dtype{">c8"}, {2}}}.little_endian(), bytes_of("dcbahgfedcbahgfe"));
  const CudaArray swapped = CudaArray{Array{items, Dtype{">u2"}, {8}}}.little_endian();
  CHECK(swapped.array().encoded() == Array{bytes_of("badcfehgbadcfehg"), Dtype{"<u2"}, {8}}.encoded());
}

TEST_CASE("an array of terabytes fits, and is cut anywhere") {
  const Indices shape{1 << 14, 1 << 14, 1 << 14};
  const Data start = make_npy_header(Dtype{"u1"}, shape);
  Random random{1};
  const Data rows = random_volume(random, {.stride = 1 << 14, .rows = 8});
  const std::array<Frame, 2> frames{Bytes{start}, Fill{bytes_of("a"), (uint64_t{1} << 42) - 2 * rows.size()}};
  // The host lists the first rows, and the GPU the last.
  const Array on_host{Reader{joined({write_frames(2, [&](size_t frame) { return frames.at(frame); }),
                                     encode(rows, {.level = 1}), encode(rows, {.level = 0, .width = 1})})}};
  const std::vector<int64_t> corners{5, 5, 5, 16383, 16370, 100};
  Data expected(size_t{2} * 2 * 16 * 16000);
  on_host.crops(corners, {2, 16, 16000}, expected);
  const CudaArray array{on_host};
  require_writes(expected, 16, [&](std::byte* out) { array.crops(corners, {2, 16, 16000}, out, expected.size()); });
}

TEST_CASE("any number of crops is one launch, in the stream's order") {
  const CudaArray array{Array{bytes_of("abcdef"), Dtype{"u1"}, {2, 3}}};
  const auto stream = cudart::make_stream();
  for (const size_t count : {size_t{2}, size_t{1000}}) {
    std::vector<int64_t> corners(2 * count, 1);
    const auto out = on_gpu(Data(count));
    const auto sleep = [](void* /*nothing*/) { std::this_thread::sleep_for(std::chrono::milliseconds{100}); };
    check(cudaLaunchHostFunc(stream.get(), sleep, nullptr), "hold up a stream");
    check(cudaMemsetAsync(out.get(), 1, count, stream.get()), "write before the crops");
    array.crops(corners, {1, 1}, out.get(), count, {}, stream.get());
    CHECK(cudaStreamQuery(stream.get()) == cudaErrorNotReady);
    std::ranges::fill(corners, 0);
    check(cudaStreamSynchronize(stream.get()), "wait for the crops");
    CHECK(on_host(out.get(), count) == Data(count, std::byte{'e'}));
  }
  const auto out = on_gpu(Data(4));
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), "begin a capture");
  array.crops(std::vector<int64_t>{0, 0, 1, 1}, {1, 2}, out.get(), 4, {}, stream.get());
  cudaGraph_t captured = nullptr;
  check(cudaStreamEndCapture(stream.get(), &captured), "end the capture");
  const std::unique_ptr<CUgraph_st, cudart::ReleaseWith<cudaGraphDestroy>> graph{captured};
  size_t nodes = 0;
  check(cudaGraphGetNodes(graph.get(), nullptr, &nodes), "count the nodes");
  CHECK(nodes == 1);
}

TEST_CASE("a graph owns what it reads, and calls that need the host refuse to be captured") {
  const Data encoded = encode(bytes_of("abc"));
  const auto resident = on_gpu(encoded);
  const auto out = on_gpu(Data(1003));
  const cudart::Stream stream = cudart::make_stream();
  cudaGraph_t captured = nullptr;
  {
    const CudaArray array{Array{bytes_of("abc"), Dtype{"u1"}, {3}}};
    CudaDecoder decoder{resident.get(), encoded.size()};
    CudaContext context;
    check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), "begin a capture");
    array.crops(std::vector<int64_t>(1000, 1), {1}, out.get(), 1000, {}, stream.get());
    decoder.decode_into(out.get() + 1000, 3, stream.get());
    for (const std::string& failure :
         {failure_of([&] { context.encode(out.get(), 3, {}, stream.get()); }),
          failure_of([&] { context.decode_into(Reader{encoded}, out.get(), 3, stream.get()); }),
          failure_of([&] { CudaDecoder{resident.get(), encoded.size(), stream.get()}.size(); }),
          failure_of([&] { decoder.check(stream.get()); })}) {
      CHECK(contains(failure, "cannot be captured"));
    }
    check(cudaStreamEndCapture(stream.get(), &captured), "end the capture");
  }
  cudaGraphExec_t instance = nullptr;
  check(cudaGraphInstantiate(&instance, captured), "instantiate the graph");
  const std::unique_ptr<CUgraphExec_st, cudart::ReleaseWith<cudaGraphExecDestroy>> graph{instance};
  check(cudaGraphDestroy(captured), "destroy the graph");
  const CudaArray other{Array{bytes_of("xyz"), Dtype{"u1"}, {3}}};  // It would take the first one's memory.
  check(cudaGraphLaunch(graph.get(), stream.get()), "launch the graph");
  check(cudaStreamSynchronize(stream.get()), "wait for the graph");
  CHECK(on_host(out.get(), 1003) == joined({Data(1000, std::byte{'b'}), bytes_of("abc")}));
}

TEST_CASE("an output in host memory, or one that is not aligned, is refused") {
  const CudaArray array{Array{Data(8), Dtype{"u4"}, {2}}};
  Data host(8);
  const auto out = on_gpu(Data(9));
  CHECK(contains(failure_of([&] { array.read({}, host.data(), 8); }), "not all in a GPU's memory"));
  CHECK(contains(failure_of([&] { array.read({}, out.get() + 1, 8); }), "not aligned"));
  CHECK(code_of([&] { array.read({}, out.get(), 4); }) == Error::Code::buffer_too_small);
}

TEST_CASE("a header, and any frame size, give a GPU the host's bytes") {
  pipeline::Pipeline pipeline{engine::make_gpu_engine(0, engine::Memory::device)};
  for (uint64_t seed = 0; seed < 120; ++seed) {
    Random random{seed};
    const Options options{.level = random.pick({1, 2, 2}),
                          .frame_size = random.pick<size_t>({0, 4096, 70'001, max_frame_size})};
    const Data file = seed % 10 == 0 ? random_rows(seed, 40 * MiB).bytes : random_array(seed, 100'000).plain.npy();
    INFO("seed ", seed);
    require_device_matches_host(pipeline, gpu_memory(), file, options, random);
    Options on_gpu = options;
    on_gpu.device = Device::gpu;
    if (seed % 5 == 0) REQUIRE(first_difference(encode(file, on_gpu), encode(file, options)) == no_difference);
  }
}

}  // namespace streak::test
