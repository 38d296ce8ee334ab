// Kinds of file that people know, by their suffixes and their first bytes. An output must be what its name says.
#pragma once

#include <string>

#include <streak/io.hpp>

#include "support/bytes.hpp"

namespace streak::io {

// With the dot, in lower case; empty if it has none. .nii.gz is one. The name must be more than the suffix.
std::string suffix_of(std::string_view file_name);
// That of the name which decoding gives: .nii for x.nii.strk. Empty unless it ends in .strk.
std::string inner_suffix_of(std::string_view file_name);

// By its suffix: .zip or .npz.
bool is_archive_name(std::string_view file_name);
// Whether a name that a file has given stays inside the folder that it is taken from.
bool stays_in_folder(std::string_view name);

// Such as "a TIFF file", for the first bytes of a kind that has a signature. Else empty.
std::string_view kind_of_file(ByteView start);
// The same for the kind that a suffix names.
std::string_view kind_of_suffix(std::string_view suffix);

// Throws if the name says another kind than `suffix` does.
void check_suffix(std::string_view file_name, std::string_view suffix);
// The same for the plain bytes of a .strk file.
void check_inner_suffix(std::string_view file_name, std::string_view suffix);

// Throws if the first bytes show that a file is not of the kind that `suffix` names. An original whose own name was
// false is stored under that name, and gets it back: `original_suffix` is its suffix.
inline constexpr size_t kind_bytes = 512;
void check_start(std::string_view file_name, std::string_view suffix, ByteView start, std::string_view original_suffix);

// Throws for what Git LFS or macOS leaves under the name of a real file.
void refuse_placeholder(ByteView start);
inline constexpr std::string_view apple_double_signature{"\0\5\x16\7", 4};

// Passes a file's bytes on, and checks their start against its name.
class KindChecker final : public Sink {
 public:
  KindChecker(Sink& inner, std::string file_name, std::string original_suffix);

  void write(ByteView bytes) override;
  bool write_repeated(ByteView pattern, uint64_t size) override;
  // After the last write.
  void finish();
  // For salvage: a start of zeros then passes `finish`, but not a later `check`.
  void allow_lost_start() { allows_lost_start_ = true; }
  void check() const { check_start(name_, suffix_of(name_), start_, original_suffix_); }

 private:
  size_t wanted_bytes() const;

  Sink* inner_;
  std::string name_;
  std::string original_suffix_;
  bool is_checked_;
  bool allows_lost_start_ = false;
  std::vector<std::byte> start_;
};

}  // namespace streak::io
