#include "helpers/files.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <tuple>

#include <streak/error.hpp>

#include "io/file_sink.hpp"

namespace streak::test {

Folder::Folder() {
  std::string name = std::filesystem::temp_directory_path() / "streak-test-XXXXXX";
  if (!mkdtemp(name.data())) throw_errno("create", name);
  path_ = name;
}

Folder::~Folder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void Folder::write(std::string_view name, ByteView bytes) const {
  std::ofstream file{path_ / name, std::ios::binary};
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.write(reinterpret_cast<const char*>(bytes.data()), static_cast<std::streamsize>(bytes.size())).flush();
}

std::string Folder::read_text(std::string_view name) const {
  std::string text(std::filesystem::file_size(path_ / name), '\0');
  std::ifstream file{path_ / name, std::ios::binary};
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file.read(text.data(), static_cast<std::streamsize>(text.size()));
  return text;
}

Data Folder::read(std::string_view name) const { return bytes_of(read_text(name)); }

std::set<std::string> Folder::names() const {
  std::set<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator{path_}) names.insert(entry.path().filename());
  return names;
}

Pipe::Pipe(int flags) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC | flags) != 0) throw_errno("create a pipe");
  reading = io::Descriptor{ends[0]};
  writing = io::Descriptor{ends[1]};
}

FedPipe::FedPipe(ByteView bytes, size_t piece, int flags) : pipe_{flags} {
  feeder_ = std::jthread{[bytes, piece, end = std::move(pipe_.writing)]() mutable {
    sigset_t closed_pipe;
    sigemptyset(&closed_pipe);
    sigaddset(&closed_pipe, SIGPIPE);
    std::ignore = pthread_sigmask(SIG_BLOCK, &closed_pipe, nullptr);
    io::FileSink sink{std::move(end), "the pipe"};
    try {
      for (size_t at = 0; at < bytes.size(); at += piece)
        sink.write(bytes.subspan(at, std::min(piece, bytes.size() - at)));
    } catch (const io::ClosedPipe&) {
      return;  // The reader has given up, and its test will say why. Any other failure ends the process.
    }
  }};
}

bool holds_in_a_child(const std::function<bool()>& check) {
  const pid_t child = fork();
  if (child == -1) throw_errno("fork");
  if (child == 0) {
    alarm(60);
    try {
      _exit(check() ? 0 : 1);
    } catch (...) {
      _exit(2);
    }
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace streak::test
