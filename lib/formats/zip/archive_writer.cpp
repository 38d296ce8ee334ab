#include <zip.h>

#include <unordered_set>

#include <streak/archive.hpp>

#include "formats/zip/callbacks.hpp"
#include "io/file_kinds.hpp"
#include "support/text.hpp"

namespace streak {

using namespace formats;

class ArchiveWriter::State {
 public:
  State(io::Sink& sink, uint64_t max_output) : out_{sink, max_output} {
    out_.allow_rewriting();
    zlib_filefunc64_def callbacks = zip_callbacks(file_);
    handle_ = zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &callbacks);
    if (handle_ == nullptr) throw std::bad_alloc{};
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    file_.stop_writing();
    if (handle_ != nullptr) zipClose(handle_, nullptr);
  }

  void add(const std::string& path, io::Source& file) {
    check_open();
    if (!io::stays_in_folder(path) || path.ends_with('/') || path.find('\\') != std::string::npos ||
        path.size() > UINT16_MAX)
      fail(ErrorCode::invalid_argument, "a zip's member cannot be named {}", text::quoted(path));
    if (!paths_.insert(path).second)
      fail(ErrorCode::invalid_argument, "the zip would have two members named {}", text::printable(path));

    constexpr uLong made_on_unix = 3 << 8 | 45;
    constexpr uLong utf8_flag = 1 << 11;
    constexpr int memory_level = 8;
    const zip_fileinfo info{.tmz_date = {.tm_mday = 1, .tm_year = 1980}, .external_fa = uLong{S_IFREG | 0644} << 16};
    const FileFormat* format = file_format_of(path);
    const bool deflates = format != nullptr && format->is_plain;
    is_whole_ = false;
    check(zipOpenNewFileInZip4_64(
        handle_, path.c_str(), &info, nullptr, 0, nullptr, 0, nullptr, deflates ? Z_DEFLATED : 0,
        deflates ? Z_DEFAULT_COMPRESSION : 0, 0, -MAX_WBITS, memory_level, Z_DEFAULT_STRATEGY, nullptr, 0, made_on_unix,
        text::printable(path) == path ? utf8_flag : 0, file.size().value_or(UINT64_MAX) > INT32_MAX ? 1 : 0));
    io::read_pieces(io::SourceCursor{file}, [&](ByteView piece) {
      check(zipWriteInFileInZip(handle_, piece.data(), static_cast<unsigned>(piece.size())));
    });
    check(zipCloseFileInZip(handle_));
    is_whole_ = true;
  }

  void finish() {
    check_open();
    check(zipClose(std::exchange(handle_, nullptr), nullptr));
    if (paths_.size() >= UINT16_MAX) state_many_members();
    out_.finish();
  }

 private:
  // Before zlib 1.2.12, minizip writes Zip64's end record only for a large file, and not for many members.
  void state_many_members() {
    constexpr size_t locator_bytes = 20;
    std::array<std::byte, locator_bytes + 22> old{};
    out_.written().read(out_.size() - old.size(), old);
    if (text::as_text(old).starts_with("PK\6\7")) return;
    const ByteView end = ByteView{old}.subspan(locator_bytes);
    const uint64_t offset = out_.size() - end.size();
    const uint64_t list_size = load_word<uint32_t>(&end[12]);
    std::string records;
    const auto add = [&](uint64_t number, size_t size) {
      records += text::as_text(std::as_bytes(std::span{&number, 1}).first(size));
    };
    records += "PK\6\6";
    add(44, 8);             // The bytes that follow.
    add(45 << 16 | 45, 4);  // The versions that have made it, and that can read it.
    for (const uint64_t number : {uint64_t{0}, paths_.size(), paths_.size(), list_size, offset - list_size})
      add(number, 8);
    records += "PK\6\7";
    add(0, 4);
    add(offset, 8);
    add(1, 4);  // Disks.
    records += text::as_text(end);
    file_.seek(offset, SEEK_SET);
    file_.write(records.data(), records.size());
    file_.rethrow();
  }

  void check_open() const {
    if (handle_ == nullptr || !is_whole_)
      fail(ErrorCode::invalid_argument, "the zip is finished, or has failed before");
  }

  void check(int status) {
    file_.rethrow();
    if (status == ZIP_INTERNALERROR || status == Z_MEM_ERROR) throw std::bad_alloc{};
    if (status != ZIP_OK) fail(ErrorCode::other, "cannot make the zip: minizip's error {}", status);
  }

  ByteWriter out_;
  RandomAccessFile file_{out_};
  zipFile handle_ = nullptr;
  bool is_whole_ = true;  // No member is half written.
  std::unordered_set<std::string> paths_;
};

ArchiveWriter::ArchiveWriter(io::Sink& file, uint64_t max_output) : state_{std::make_unique<State>(file, max_output)} {}
ArchiveWriter::ArchiveWriter(ArchiveWriter&&) noexcept = default;
ArchiveWriter& ArchiveWriter::operator=(ArchiveWriter&&) noexcept = default;
ArchiveWriter::~ArchiveWriter() = default;

void ArchiveWriter::add(const std::string& path, io::Source& file) { state_->add(path, file); }
void ArchiveWriter::finish() { state_->finish(); }

}  // namespace streak
