#include <doctest/doctest.h>

#include "array/stored_array.hpp"
#include "codec/frame_cutter.hpp"
#include "helpers/array.hpp"
#include "helpers/codec.hpp"
#include "helpers/files.hpp"
#include "io/sink.hpp"
#include "spec/nifti.hpp"
#include "spec/npy.hpp"
#include "spec/scalar.hpp"

namespace streak::test {
namespace {

Data npy_with(const std::string& dictionary, size_t items_size) {
  return joined({bytes_of(std::string{"\x93NUMPY\1\0", 8} + static_cast<char>(dictionary.size()) + '\0' + dictionary),
                 Data(items_size)});
}

// As an array. It is still bytes to all else.
std::string failure_to_open(const Data& file) {
  const Data encoded = encode(file);
  REQUIRE(decode(encoded) == file);
  return failure_of([&] { Array{Reader{encoded}}.shape(); });
}

std::vector<io::FrameInfo> frames_of(ByteView encoded) {
  std::vector<io::FrameInfo> frames;
  io::MemorySource source{encoded};
  list_frames(source, [&](const io::FrameInfo& frame) { frames.push_back(frame); });
  return frames;
}

}  // namespace

TEST_CASE("a dtype has NumPy's names") {
  for (const auto& [name, code] : std::vector<std::pair<std::string, std::string>>{{"bool", "|b1"},
                                                                                   {"b", "|i1"},
                                                                                   {">u1", "|u1"},
                                                                                   {"uint16", "<u2"},
                                                                                   {">i8", ">i8"},
                                                                                   {"=f4", "<f4"},
                                                                                   {"float", "<f8"},
                                                                                   {"complex64", "<c8"}}) {
    CHECK(Dtype{name}.str() == code);
  }
  for (const char* name : {"", "<", "u3", "O", "S4", "<M8", "uint 8"})
    CHECK(code_of([&] { Dtype{name}.size(); }) == Error::Code::invalid_argument);
}

TEST_CASE("each half float comes back from its value, and others go to the nearest") {
  const Dtype half{"f2"};
  const auto bits_for = [&](Scalar value) { return load_word(to_item_or_throw(half, value).data()); };
  size_t wrong = 0;
  for (uint64_t bits = 0; bits <= UINT16_MAX; ++bits) {
    if ((bits & 0x7FFF) > 0x7C00 || bits == 0x8000) continue;
    wrong += bits_for(to_scalar(half, reinterpret_cast<const std::byte*>(&bits))) != bits ? 1U : 0U;
  }
  CHECK(wrong == 0);
  CHECK(bits_for(1) == 0x3C00);
  CHECK(bits_for(0.1) == 0x2E66);
  CHECK(bits_for(65519) == 0x7BFF);
  CHECK_FALSE(to_item(half, 65520));
}

TEST_CASE("a .npy header may be written in any way that NumPy reads") {
  for (const char* dictionary : {"{'descr': '<i2', 'fortran_order': True, 'shape': (2, 3), }\n",
                                 R"({"shape":(2L,3L),"fortran_order":True,"descr":"<h"})"}) {
    const Array array{Reader{encode(npy_with(dictionary, 12))}};
    CHECK(array.dtype() == Dtype{"int16"});
    CHECK(array.shape() == Indices{2, 3});
    CHECK(array.order() == Order::fortran);
  }
}

TEST_CASE("a header that is cut, lies, or is not of numbers, names its fault") {
  const auto npy = [](const std::string& type, const std::string& shape, size_t size) {
    return npy_with("{'descr': " + type + ", 'fortran_order': False, 'shape': " + shape + "}", size);
  };
  CHECK(contains(failure_to_open(bytes_of("just words")), "no array"));
  CHECK(contains(failure_to_open({}), "no array"));
  CHECK(contains(failure_to_open(npy("'|O'", "(1,)", 8)), "objects"));
  CHECK(contains(failure_to_open(npy("[('a', '<u2')]", "(1,)", 2)), "records"));
  CHECK(contains(failure_to_open(npy("'<U3'", "(1,)", 12)), "'<U3' is not a plain number"));
  CHECK(contains(failure_to_open(npy("'<u2'", "(3,)", 5)), "5 bytes after its header, but the shape 3 of <u2 takes 6"));
  CHECK(contains(failure_to_open(npy("'<u2'", "(3,)", 7)), "7 bytes after"));
  CHECK(contains(failure_to_open(npy("'<u2'", "(-3,)", 0)), "not numbers"));
  CHECK(contains(failure_to_open(npy("'<u2'", "(4294967296, 4294967296, 0)", 0)), "2^63"));
  CHECK(contains(failure_to_open(npy("'|u1'", "(1,1,1,1,1,1,1,1,1)", 1)), "9 axes"));
  const Data nifti = joined({Nifti{Dtype{">i2"}, {2, 3}}.bytes(), Data(12)});
  CHECK(failure_to_open(nifti).empty());
  CHECK(failure_to_open(joined({nifti, Data(4)})).empty());
  for (const Data& whole : {nifti, npy("'<u2'", "(3,)", 6)}) {
    for (size_t size = 6; size < whole.size(); ++size) {
      const std::string failure = failure_to_open(joined({ByteView{whole}.first(size)}));
      REQUIRE((contains(failure, "cut short") || contains(failure, "takes")));
    }
  }
}

TEST_CASE("a header tells the width and the stride") {
  const auto hint_for = [](const char* dtype, const Indices& shape, Order order = Order::c) {
    const codec::Hint hint =
        codec::FrameCutter{default_frame_size, make_npy_header(Dtype{dtype}, shape, order)}.hint_at(128);
    return std::pair{hint.width, hint.stride.value_or(0)};
  };
  using Pair = std::pair<size_t, size_t>;
  CHECK(hint_for("f4", {10, 20, 30}) == Pair{4, 30});
  CHECK(hint_for("u2", {17, 20, 30}, Order::fortran) == Pair{2, 17});
  CHECK(hint_for("u1", {480, 640, 8}) == Pair{0, 0});
  CHECK(hint_for("u1", {480, 640, 3}) == Pair{3, 640});
  CHECK(hint_for("u8", {480, 640, 1}) == Pair{8, 640});
  CHECK(hint_for("c32", {10, 20}) == Pair{16, 40});
  CHECK(hint_for("u2", {5000}) == Pair{2, 0});
  CHECK(hint_for("u1", {2, max_stride + 1}) == Pair{1, 0});
}

TEST_CASE("it gets a frame of its own, from memory, a pipe or convert alike; options still come first") {
  Random random{1};
  const PlainArray plain{
      Dtype{"u2"}, {300, 250}, Order::c, random_volume(random, {.width = 2, .stride = 250, .rows = 300})};
  const Data file = plain.npy();
  const Options options{.frame_size = 100'000};
  const Data encoded = encode(file, options);
  const auto frames = frames_of(encoded);
  REQUIRE(frames.size() == 3);
  CHECK(frames[0].plain_size == 128);
  CHECK(frames[1].plain_size == 100'000);
  CHECK(frames[2].stride == 250);
  CHECK(frames_of(encode(file, {.stride = 500})).back().stride == 500);
  CHECK(frames_of(encode(file, {.width = 4})).back().width == 4);

  Context context{options};
  CHECK(convert(context, io::MemorySource{encode(file, {.level = 0, .frame_size = 50'000})}) == encoded);
  for (const size_t size : {size_t{100}, size_t{128}, size_t{500}, size_t{1024}, file.size()}) {
    const ByteView start = ByteView{file}.first(size);
    FedPipe pipe{start, 77};
    io::FileSource source = pipe.source();
    Data piped;
    io::VectorSink sink{piped};
    context.encode(source, sink);
    CHECK(piped == encode(start, options));
  }
}

TEST_CASE("arrays that are opened together each get their own header, and their own checks") {
  const Data items(24, std::byte{7});
  const std::vector<std::vector<uint64_t>> shapes{{4, 6}, {4, 6}, {6, 4}, {24}, {24}};
  std::vector<Data> files(shapes.size());
  std::ranges::transform(shapes, files.begin(),
                         [&](const auto& shape) { return Array{items, Dtype{"u1"}, shape}.encoded(); });
  std::vector<ByteView> views{files.begin(), files.end()};
  CHECK(std::ranges::equal(array::open_arrays(views, {}), shapes, {}, &Array::shape));
  const Data longer = joined({files[0], encode(items)});
  views[1] = longer;
  CHECK_THROWS_AS(array::open_arrays(views, {}), Error);
}

}  // namespace streak::test
