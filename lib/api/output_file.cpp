#include "api/output_file.hpp"

#include "io/attributes.hpp"
#include "io/file_id.hpp"
#include "io/new_file.hpp"

namespace streak::api {
namespace {

using Path = std::filesystem::path;

struct Target {
  Path path;
  mode_t mode = DEFFILEMODE;
};

Target find_target(const Path& name, const io::FileSource* input) {
  struct stat old{};
  if (stat(name.c_str(), &old) != 0) return {.path = name};  // Creating it will tell of any fault.
  if (!S_ISREG(old.st_mode)) throw Error{name.native() + " is not a regular file"};
  if (input != nullptr && io::FileId{old} == io::FileId{input->status()})
    throw Error{name.native() + " is the input itself"};
  std::error_code failure;
  Path behind_links = canonical(name, failure);
  if (failure) throw Error{"cannot create " + name.native() + ": " + failure.message()};
  return {.path = std::move(behind_links), .mode = old.st_mode & ACCESSPERMS};
}

}  // namespace

void write_file(const Path& name, const io::FileSource* input, const std::function<void(io::Sink&)>& fill) {
  const Target target = find_target(name, input);
  const bool takes_attributes = input != nullptr && S_ISREG(input->status().st_mode);
  io::NewFile file{target.path, takes_attributes ? S_IRUSR | S_IWUSR : target.mode, io::IfExists::replace};
  io::FileSink sink = file.make_sink(name);
  sink.make_holes();
  fill(sink);
  sink.finish();
  if (takes_attributes) io::copy_attributes(input->file(), input->status(), file.file());
  file.publish();
}

}  // namespace streak::api
