#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <future>

#include "helpers/codec.hpp"
#include "helpers/files.hpp"
#include "io/file_sink.hpp"
#include "io/new_file.hpp"
#include "io/sink.hpp"

namespace streak::test {
namespace {

Data read_in_pieces(io::Source& source, size_t piece) {
  Data all;
  io::SourceCursor cursor{source};
  for (Data buffer(piece);;) {
    const ByteView got = cursor.read(buffer);
    all.insert(all.end(), got.begin(), got.end());
    if (got.size() < piece) return all;
  }
}

void write_to(const io::NewFile& file, std::string_view text) { file.make_sink("it").write(bytes_of(text)); }

}  // namespace

TEST_CASE("a file is read from its descriptor's position, in any order, and the position follows") {
  const Folder folder;
  folder.write("f", bytes_of("..abcdefg"));
  io::Descriptor file{open((folder / "f").c_str(), O_RDONLY)};
  REQUIRE(lseek(file.get(), 2, SEEK_SET) == 2);
  {
    io::FileSource source{io::Descriptor::duplicate(file.get(), "it")};
    Data buffer(3);
    CHECK(first_difference(source.read(3, buffer), bytes_of("def")) == no_difference);
    CHECK(first_difference(source.read(0, buffer), bytes_of("abc")) == no_difference);
  }
  io::FileSource rest{std::move(file)};
  CHECK(read_in_pieces(rest, 3) == bytes_of("g"));
}

TEST_CASE("a file that shrinks is an error, and one that grows is read to its end") {
  const Folder folder;
  folder.write("f", Data(100'000));
  io::FileSource source{(folder / "f").string()};
  SUBCASE("shrinks") {
    std::filesystem::resize_file(folder / "f", 50'000);
    CHECK(failure_of([&] { read_in_pieces(source, 4096); }) == "offset 50000: the file shrank while it was being read");
  }
  SUBCASE("grows") {
    std::filesystem::resize_file(folder / "f", 150'000);
    CHECK(read_in_pieces(source, 4096).size() == 150'000);
  }
}

TEST_CASE("a file that misstates its size is read whole") {
  io::FileSource source{std::string{"/proc/sys/kernel/ostype"}};
  CHECK(read_in_pieces(source, 4) == bytes_of("Linux\n"));
}

TEST_CASE("short reads and non-blocking pipes lose nothing") {
  const Data bytes = Random{1}.bytes(3 * MiB);
  FedPipe pipe{bytes, 70'001, O_NONBLOCK};
  io::FileSource source = pipe.source();
  CHECK(first_difference(read_in_pieces(source, 1 * MiB), bytes) == no_difference);
}

TEST_CASE("a read that waits for input can be interrupted") {
  Pipe pipe;
  io::FileSource source{std::move(pipe.reading)};
  auto reader = std::async(std::launch::async, [&] { return failure_of([&] { read_in_pieces(source, 1); }); });
  source.interrupt();
  CHECK(reader.get() == "interrupted");
}

TEST_CASE("a span sink refuses to pass its end") {
  Data buffer(4);
  io::SpanSink sink{buffer};
  sink.write(bytes_of("abc"));
  CHECK(contains(failure_of([&] { sink.write(bytes_of("de")); }), "does not fit"));
}

TEST_CASE("a limited sink passes on nothing beyond its limit") {
  Data out;
  io::VectorSink inner{out};
  io::LimitedSink sink{inner, 4};
  sink.write(bytes_of("abc"));
  CHECK(failure_of([&] { sink.write(bytes_of("de")); }) == "the output would pass the limit of 4 bytes");
  CHECK(contains(failure_of([&] { sink.write_repeated(bytes_of("x"), 2); }), "limit"));
  sink.write(bytes_of("d"));
  CHECK(out == bytes_of("abcd"));
}

TEST_CASE("a comparing sink names the first difference") {
  const auto compare_with = [](const Data& expected) {
    io::MemorySource source{expected};
    io::ComparingSink sink{source};
    return failure_of([&] {
      sink.write(bytes_of("abc"));
      sink.write_repeated(Data(1), 300'000);
      sink.finish();
    });
  };
  const Data good = joined({bytes_of("abc"), Data(300'000)});
  CHECK(compare_with(good).empty());
  for (const size_t at : {0U, 2U, 3U, 200'000U, 300'002U}) {
    Data changed = good;
    changed[at] = std::byte{1};
    const std::string message = "they differ at plain offset " + std::to_string(at);
    CHECK(compare_with(changed) == message);
    CHECK(compare_with(joined({ByteView{good}.first(at)})) == message);
  }
  CHECK(compare_with(joined({good, Data(1)})) == "they differ at plain offset 300003");
}

TEST_CASE("a new file leaves no trace, and the old one whole, until it is published") {
  const Folder folder;
  folder.write("f", bytes_of("old"));
  write_to(io::NewFile{folder / "f", io::IfExists::replace}, "abandoned");
  CHECK(folder.read_text("f") == "old");

  io::NewFile file{folder / "f", io::IfExists::replace};
  write_to(file, "new");
  file.publish();
  CHECK(folder.read_text("f") == "new");
  CHECK(folder.names() == std::set<std::string>{"f"});
}

TEST_CASE("a new file does not replace one that appears while it is written") {
  const Folder folder;
  io::NewFile file{folder / "f", io::IfExists::refuse};
  folder.write("f", bytes_of("theirs"));
  CHECK(contains(failure_of([&] { file.publish(); }), "already exists"));
  CHECK(folder.read_text("f") == "theirs");
}

}  // namespace streak::test
