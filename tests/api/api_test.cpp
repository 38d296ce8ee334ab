#include <doctest/doctest.h>
#include <sys/stat.h>

#include <fstream>
#include <future>
#include <iostream>
#include <sstream>

#include <streak/streak.hpp>

#include "helpers/codec.hpp"
#include "helpers/files.hpp"
#include "support/text.hpp"

namespace streak::test {
namespace {

namespace fs = std::filesystem;

Data some_runs(size_t size) {
  Random random{1};
  return random_runs(random, {.size = size, .width = 2, .mean_run = 500});
}

}  // namespace

TEST_CASE("buffers, files and streams give the same bytes") {
  const Folder folder;
  for (const size_t size : {size_t{0}, size_t{1}, size_t{5000}, default_frame_size, 2 * default_frame_size + 1}) {
    INFO("size ", size);
    const Data plain = some_runs(size);
    const Data encoded = encode(plain, {.level = 1});
    CHECK(decode(encoded) == plain);

    Data buffer(encoded.size());
    CHECK(encode_into(plain, buffer, {.level = 1}) == encoded.size());
    CHECK(buffer == encoded);
    buffer.assign(size + 1, {});
    CHECK(decode_into(encoded, buffer) == size);
    CHECK(first_difference(ByteView{buffer}.first(size), plain) == no_difference);

    folder.write("plain", plain);
    encode_file(folder / "plain", folder / "encoded", {.level = 1});
    decode_file(folder / "encoded", folder / "back");
    CHECK(folder.read("encoded") == encoded);
    CHECK(folder.read("back") == plain);
    CHECK(Reader{folder / "encoded"}.size() == size);

    std::istringstream in{std::string{text::as_text(plain)}};
    std::stringstream between;
    std::ostringstream out;
    encode_stream(in, between, {.level = 1});
    decode_stream(between, out);
    CHECK(bytes_of(between.str()) == encoded);
    CHECK(bytes_of(out.str()) == plain);
  }
}

TEST_CASE("a buffer that is a byte too small is an error, and is not passed") {
  const Data plain = some_runs(default_frame_size + 100);
  const Data encoded = encode(plain);
  const auto check_refused = [](auto transcode, const Data& in, const Data& expected) {
    Data buffer(expected.size(), ~expected.back());
    CHECK(contains(failure_of([&] { transcode(in, std::span{buffer}.first(buffer.size() - 1), {}); }), "does not fit"));
    CHECK(buffer.back() == ~expected.back());
  };
  check_refused(encode_into, plain, encoded);
  check_refused(decode_into, encoded, plain);
}

TEST_CASE("max_encoded_size is enough") {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    Random random{seed};
    // Around the most runs that are still listed.
    const Shape shape{.size = random.pick<size_t>({0, 1, 40, 20'000}),
                      .width = random.between(1, max_width),
                      .mean_run = random.between(1, 6)};
    const Options options{
        .level = static_cast<int>(seed % 4), .width = shape.width, .stride = random.between(0, 50), .threads = 1};
    INFO("seed ", seed);
    REQUIRE(encode(random_runs(random, shape), options).size() <= max_encoded_size(shape.size));
  }
}

TEST_CASE("output that would grow without bound is limited, by default too") {
  const Data bomb = write_frames(1, [](size_t) { return Fill{bytes_of("x"), uint64_t{1} << 60}; });
  const Folder folder;
  folder.write("bomb", bomb);
  std::istringstream in{std::string{text::as_text(bomb)}};
  std::ostringstream out;
  CHECK(contains(failure_of([&] { decode(bomb); }), "limit of 4294967296 bytes"));
  CHECK(contains(failure_of([&] { decode_file(folder / "bomb", folder / "out"); }), "limit"));
  CHECK(contains(failure_of([&] { decode_stream(in, out); }), "limit"));
  CHECK(folder.names() == std::set<std::string>{"bomb"});

  const Data encoded = encode(some_runs(1000));
  CHECK(decode(encoded, {.max_output = 1000}).size() == 1000);
  CHECK(contains(failure_of([&] { decode(encoded, {.max_output = 999}); }), "limit of 999 bytes"));

  Data end(2);
  CHECK(Reader{bomb}.read((uint64_t{1} << 60) - 2, end) == 2);
  CHECK(end == bytes_of("xx"));
}

TEST_CASE("an output file is replaced whole or not at all, behind links, and never if it is special") {
  const Folder folder;
  folder.write("plain", some_runs(1000));
  folder.write("old", bytes_of("old"));
  fs::permissions(folder / "plain", fs::perms{0640});
  fs::create_symlink("old", folder / "link");
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);

  CHECK(contains(failure_of([&] { decode_file(folder / "plain", folder / "old"); }), "not a .strk file"));
  CHECK(folder.read_text("old") == "old");
  CHECK(contains(failure_of([&] { encode_file(folder / "plain", folder / "pipe"); }), "not a regular file"));
  CHECK(contains(failure_of([&] { encode_file(folder / "old", folder / "link"); }), "the input itself"));
  CHECK(contains(failure_of([&] { encode_file(folder / "none", folder / "out"); }), "cannot open"));

  encode_file(folder / "plain", folder / "link");
  CHECK(decode(folder.read("old")) == folder.read("plain"));
  CHECK(fs::status(folder / "old").permissions() == fs::perms{0640});
  CHECK(folder.names() == std::set<std::string>{"link", "old", "pipe", "plain"});
}

TEST_CASE("a file is not written under a name that says another kind") {
  const Folder folder;
  folder.write("plain", some_runs(1000));
  CHECK(code_of([&] { encode_file(folder / "plain", folder / "a.gz"); }) == Error::Code::invalid_argument);
  encode_file(folder / "plain", folder / "a.strk");
  CHECK(contains(failure_of([&] { decode_file(folder / "a.strk", folder / "a.npy"); }), "says a .npy file"));
  CHECK(folder.names() == std::set<std::string>{"a.strk", "plain"});
}

TEST_CASE("a reader refuses a file that was rewritten, but not one that was replaced") {
  const Folder folder;
  const Data plain = some_runs(100'000);
  folder.write("plain", plain);
  encode_file(folder / "plain", folder / "a.strk");
  const Reader replaced{folder / "a.strk"};
  encode_file(folder / "plain", folder / "a.strk", {.level = 0});
  const Reader rewritten{folder / "a.strk"};
  folder.write("a.strk", encode(Data(plain.size())));
  Data out(plain.size());
  CHECK(contains(failure_of([&] { rewritten.read(0, out); }), "has changed since it was opened"));
  replaced.read(0, out);
  CHECK(out == plain);
}

TEST_CASE("a stream that fails is an error") {
  const Folder folder;
  std::istringstream in{"aaa"};
  std::ostringstream out;
  std::ifstream missing{folder / "missing"};
  std::ifstream unreadable{folder / "."};
  std::ofstream full{"/dev/full"};
  CHECK(contains(failure_of([&] { encode_stream(missing, out); }), "input stream is not open"));
  CHECK(contains(failure_of([&] { encode_stream(unreadable, out); }), "cannot read"));
  CHECK(contains(failure_of([&] { encode_stream(in, full); }), "cannot write"));
}

TEST_CASE("a reader gives any range of joined files, to several threads at once") {
  const Data half = some_runs(default_frame_size + 12345);
  const Data plain = joined({half, half});
  const Data encoded = joined({encode(half), encode(half, {.level = 0})});
  const Folder folder;
  folder.write("encoded", encoded);
  for (const Reader& reader : {Reader{encoded}, Reader{folder / "encoded"}}) {
    REQUIRE(reader.size() == plain.size());
    const auto reads_are_right = [&](uint64_t seed) {
      Random random{seed};
      for (int read = 0; read < 6; ++read) {
        const auto offset = random.pick<size_t>({random.between(0, plain.size()), half.size() - 1, plain.size()});
        Data out(random.pick<size_t>({0, 1, 5000, default_frame_size}));
        const ByteView expected = ByteView{plain}.subspan(offset, std::min(out.size(), plain.size() - offset));
        out.resize(reader.read(offset, out));
        if (first_difference(out, expected) != no_difference) return false;
      }
      return true;
    };
    std::vector<std::future<bool>> threads(3);
    for (size_t seed = 0; seed < threads.size(); ++seed) {
      threads[seed] = std::async(std::launch::async, reads_are_right, seed);
    }
    for (auto& thread : threads) CHECK(thread.get());
    CHECK(contains(failure_of([&] { reader.read(plain.size() + 1, {}); }), "the range starts at"));
  }
}

TEST_CASE("a reader says at once what is wrong with its input") {
  const Data encoded = encode(some_runs(1000));
  const auto failure_to_open = [](const auto& input, const Options& options = {}) {
    return failure_of([&] { const Reader reader{input, options}; });
  };
  CHECK(contains(failure_to_open(ByteView{encoded}.first(encoded.size() - 1)), "cut short"));
  CHECK(contains(failure_to_open(joined({encoded, bytes_of("junk")})), "junk"));
  CHECK(contains(failure_to_open(ByteView{}), "it is empty"));
  CHECK(contains(failure_to_open(fs::path{"/dev/zero"}), "at any offset"));
  CHECK(contains(failure_to_open(encoded, {.width = 99}), "width 99"));
}

TEST_CASE("a reader keeps the bytes that it is handed") {
  const Data plain = Random{1}.bytes(100'000);
  const Reader reader{encode(plain)};
  Data back(plain.size());
  reader.read(0, back);
  CHECK(back == plain);
}

TEST_CASE("a stream that cannot be read is never taken for an empty one") {
  std::ostringstream out;
  std::ifstream never_opened;
  CHECK(contains(failure_of([&] { encode_stream(never_opened, out); }), "not open"));
  REQUIRE(std::freopen(".", "r", stdin) != nullptr);
  CHECK(failure_of([&] { encode_stream(std::cin, out); }) == "cannot read the input stream: Is a directory");
}

}  // namespace streak::test
