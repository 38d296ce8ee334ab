#include "formats/zip/members.hpp"

#include <isa-l/crc.h>
#include <unzip.h>

#include "formats/zip/callbacks.hpp"
#include "io/temporary_file.hpp"
#include "support/text.hpp"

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

constexpr size_t entry_bytes = 46;
constexpr size_t piece_bytes = 256 * KiB;

[[noreturn]] void refuse_zip(uint64_t offset) { refuse(offset, "the zip file is damaged"); }

// minizip gives no member's offset, and before zlib 1.2.12 it ignores the Zip64 field on 64-bit systems.
void read_place(ZipMember& member, ByteView entry, ByteView extra_fields, uint64_t offset) {
  constexpr uint16_t zip64_field = 1;
  ByteView wide;
  while (extra_fields.size() >= 4 && wide.empty()) {
    const ByteView field =
        extra_fields.subspan(4, std::min<size_t>(load_word<uint16_t>(&extra_fields[2]), extra_fields.size() - 4));
    if (load_word<uint16_t>(extra_fields.data()) == zip64_field) wide = field;
    extra_fields = extra_fields.subspan(4 + field.size());
  }
  const auto number_at = [&](size_t place) -> uint64_t {
    if (const auto narrow = load_word<uint32_t>(&entry[place]); narrow < UINT32_MAX || wide.empty()) return narrow;
    if (wide.size() < sizeof(uint64_t)) refuse_zip(offset);
    return load_word(std::exchange(wide, wide.subspan(sizeof(uint64_t))).data());
  };
  member.size = number_at(24);
  member.stored_size = number_at(20);
  member.header_offset = number_at(42);
}

io::Range data_of(io::Source& zip, const ZipMember& member) {
  const uint64_t size = zip.size().value_or(0);
  std::array<std::byte, 30> buffer{};
  if (io::size_within({member.header_offset, buffer.size()}, size) < buffer.size()) refuse_zip(size);
  const ByteView header = io::read_exactly(zip, member.header_offset, buffer);
  const uint64_t name_and_fields = uint64_t{load_word<uint16_t>(&header[26])} + load_word<uint16_t>(&header[28]);
  const io::Range data{member.header_offset + header.size() + name_and_fields, member.stored_size};
  if (!text::as_text(header).starts_with("PK\3\4") || io::size_within(data, size) < data.length ||
      (member.method == 0 && member.size != member.stored_size))
    refuse_zip(member.header_offset);
  return data;
}

std::unique_ptr<io::Source> unpack(io::Source& stored, const ZipMember& member) {
  ByteReader in{stored};
  const auto inflater = member.method == Z_DEFLATED ? std::make_unique<Inflater>(in, Wrapper::none) : nullptr;
  io::Spool spool;
  Buffer buffer;
  uint32_t crc = 0;
  for (uint64_t left = member.size; left > 0;) {
    const auto piece = buffer.reserve(std::min(left, piece_bytes));
    if (!inflater) in.read_into(piece, "the member");
    if (inflater && inflater->read(piece) < piece.size())
      fail(ErrorCode::corrupt, "it holds less than the {} bytes that the zip says", member.size);
    crc = crc32_gzip_refl(crc, reinterpret_cast<const uint8_t*>(piece.data()), piece.size());
    spool.write(piece);
    left -= piece.size();
  }
  if (crc != member.crc) fail(ErrorCode::corrupt, "the zip's member is damaged: its CRC is wrong");
  return spool.finish();
}

}  // namespace

std::vector<ZipMember> list_members(io::Source& zip) {
  RandomAccessFile file{zip};
  zlib_filefunc64_def callbacks = zip_callbacks(file);
  const std::unique_ptr<void, decltype(&unzClose)> handle{unzOpen2_64("", &callbacks), unzClose};
  const auto check = [&](bool has_worked) {
    file.rethrow();
    if (!has_worked) refuse_zip(std::min(file.position(), file.size()));
  };
  file.rethrow();
  if (!handle) fail(ErrorCode::corrupt, "it is no zip file, or is cut short: its end has no list of members");
  unz_global_info64 whole{};
  check(unzGetGlobalInfo64(handle.get(), &whole) == UNZ_OK);

  std::vector<ZipMember> members;
  std::string path(UINT16_MAX, '\0');
  std::vector<std::byte> extra_fields(UINT16_MAX);
  // Past 65,535 members, old writers state a wrong number. So the list is read up to its end.
  for (uint64_t offset = unzGetOffset64(handle.get()); unzSetOffset64(handle.get(), offset) == UNZ_OK;) {
    unz_file_info64 info{};
    check(unzGetCurrentFileInfo64(handle.get(), &info, path.data(), path.size(), extra_fields.data(),
                                  extra_fields.size(), nullptr, 0) == UNZ_OK);
    std::array<std::byte, entry_bytes> entry{};
    file.seek(offset, SEEK_SET);
    check(file.read(entry.data(), entry.size()) == entry.size() && text::as_text(entry).starts_with("PK\1\2"));
    members.push_back({.path = path.substr(0, info.size_filename),
                       .crc = static_cast<uint32_t>(info.crc),
                       .method = static_cast<uint16_t>(info.compression_method),
                       .is_encrypted = (info.flag & 1) != 0});
    read_place(members.back(), entry, ByteView{extra_fields}.first(info.size_file_extra), offset);
    offset += entry_bytes + info.size_filename + info.size_file_extra + info.size_file_comment;
  }
  const bool is_saturated = whole.number_entry == UINT16_MAX && members.size() > UINT16_MAX;
  check(is_saturated || members.size() == whole.number_entry ||
        static_cast<uint16_t>(members.size()) == whole.number_entry);
  return members;
}

std::shared_ptr<io::Source> open_member(const std::shared_ptr<io::Source>& zip, const ZipMember& member,
                                        bool checks_itself, uint64_t max_size) {
  if (member.is_encrypted) fail(ErrorCode::unsupported, "it is encrypted; unzip it first");
  if (member.method != 0 && member.method != Z_DEFLATED)
    fail(ErrorCode::unsupported, "the zip compresses it by method {}, and not by deflate; unzip it first",
         member.method);
  auto stored = std::make_shared<PartOfSource>(zip, data_of(*zip, member));
  if (member.method == 0 && checks_itself && member.size > piece_bytes) return stored;
  if (member.method != 0) io::check_limit(0, member.size, max_size);
  return unpack(*stored, member);
}

}  // namespace streak::formats
