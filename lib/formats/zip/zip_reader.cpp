#include "formats/zip/zip_reader.hpp"

#include <unzip.h>

#include "formats/zip/callbacks.hpp"
#include "io/spool.hpp"

namespace streak::formats {
namespace {

class PartOfSource final : public io::Source {
 public:
  PartOfSource(std::shared_ptr<io::Source> whole, io::Range range) : whole_{std::move(whole)}, range_{range} {}

  std::optional<uint64_t> size() const override { return range_.length; }
  ByteView read(uint64_t offset, std::span<std::byte> buffer) override {
    const size_t size = io::size_within({offset, buffer.size()}, range_.length);
    return size > 0 ? whole_->read(range_.start + offset, buffer.first(size)) : ByteView{};
  }

 private:
  std::shared_ptr<io::Source> whole_;
  io::Range range_;
};

}  // namespace

void ZipReader::Close::operator()(void* handle) const noexcept { unzClose(handle); }

ZipReader::ZipReader(std::shared_ptr<io::Source> zip) : source_{std::move(zip)} {
  zlib_filefunc64_def callbacks = zip_callbacks(file_);
  handle_.reset(unzOpen2_64("", &callbacks));
  file_.rethrow();
  if (!handle_) fail(ErrorCode::corrupt, "it is no zip file, or is cut short: its end has no list of members");
}

void ZipReader::check(int status) {
  file_.rethrow();
  if (status == UNZ_INTERNALERROR || status == Z_MEM_ERROR) throw std::bad_alloc{};
  if (status == UNZ_CRCERROR) fail(ErrorCode::corrupt, "the zip's member is damaged: its CRC is wrong");
  if (status < 0) refuse(std::min(file_.position(), file_.size()), "the zip file is damaged");
}

std::vector<ZipMember> ZipReader::list() {
  unz_global_info64 whole{};
  check(unzGetGlobalInfo64(handle_.get(), &whole));
  std::vector<ZipMember> members;
  std::string path(UINT16_MAX, '\0');
  // Past 65,535 members, old writers state a wrong number. So the list is read up to its end.
  constexpr uint64_t entry_bytes = 46;
  for (uint64_t offset = unzGetOffset64(handle_.get()); unzSetOffset64(handle_.get(), offset) == UNZ_OK;) {
    unz_file_info64 info{};
    check(unzGetCurrentFileInfo64(handle_.get(), &info, path.data(), path.size(), nullptr, 0, nullptr, 0));
    members.push_back({path.substr(0, info.size_filename), info.uncompressed_size, offset});
    offset += entry_bytes + info.size_filename + info.size_file_extra + info.size_file_comment;
  }
  const bool is_saturated = whole.number_entry == UINT16_MAX && members.size() > UINT16_MAX;
  const bool is_whole =
      members.size() == whole.number_entry || static_cast<uint16_t>(members.size()) == whole.number_entry;
  check(is_whole || is_saturated ? UNZ_OK : UNZ_BADZIPFILE);
  return members;
}

std::shared_ptr<io::Source> ZipReader::open(const ZipMember& member, bool checks_itself, uint64_t max_size) {
  check(unzSetOffset64(handle_.get(), member.directory_offset));
  unz_file_info64 info{};
  check(unzGetCurrentFileInfo64(handle_.get(), &info, nullptr, 0, nullptr, 0, nullptr, 0));
  if ((info.flag & 1) != 0) fail(ErrorCode::unsupported, "it is encrypted; unzip it first");
  const bool is_stored = info.compression_method == 0;
  if (!is_stored && info.compression_method != Z_DEFLATED)
    fail(ErrorCode::unsupported, "the zip compresses it by method {}, and not by deflate; unzip it first",
         info.compression_method);
  check(unzOpenCurrentFile(handle_.get()));
  const io::Range stored{unzGetCurrentFileZStreamPos64(handle_.get()), info.compressed_size};
  if (io::size_within(stored, file_.size()) < stored.length || (is_stored && stored.length != member.size))
    check(UNZ_BADZIPFILE);
  constexpr size_t piece_bytes = 256 * KiB;
  if (is_stored && checks_itself && member.size > piece_bytes) return std::make_shared<PartOfSource>(source_, stored);
  if (!is_stored) io::check_limit(0, member.size, max_size);

  io::Spool spool;
  const auto piece = piece_.reserve(piece_bytes);
  for (uint64_t left = member.size; left > 0;) {
    const int size = unzReadCurrentFile(handle_.get(), piece.data(), piece_bytes);
    check(size);
    if (size == 0) fail(ErrorCode::corrupt, "it holds less than the {} bytes that the zip says", member.size);
    spool.write(piece.first(static_cast<size_t>(size)));
    left -= std::min(left, static_cast<uint64_t>(size));
  }
  check(unzCloseCurrentFile(handle_.get()));
  return spool.finish();
}

}  // namespace streak::formats
