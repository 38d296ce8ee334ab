// Many arrays in one file: a zip, or NumPy's .npz. Link streak::formats. See streak-formats(3).
#pragma once

#include <streak/formats.hpp>

namespace streak {

// It holds one descriptor. Copies share it, and any number of threads, or forked processes, may use it at once.
class Archive {
 public:
  struct Member {
    std::string path = {};  // As the zip has it, with / between folders. It may lead anywhere.
    std::string name = {};  // Of its array: the path without .npy.strk or the like. Empty if no format has its suffix.
    std::uint64_t size = 0;
  };

  // Throws if two members have one path.
  explicit Archive(const std::filesystem::path& file);

  // Its files, in order.
  const std::vector<Member>& members() const;
  // The index of the one with this path, or else with this name.
  std::optional<std::size_t> find(std::string_view path_or_name) const;

  // Both may outlive the archive. They unpack no member that is larger than the options' `max_output`.
  EntryReader reader(std::size_t index, FormatOptions options = {}) const;
  Array array(std::size_t index, const Options& options = {}) const;

 private:
  class State;

  std::shared_ptr<State> state_;
};

// The same members give the same bytes: they all get one date.
class ArchiveWriter {
 public:
  // The sink must outlive the writer.
  explicit ArchiveWriter(io::Sink& file, std::uint64_t max_output = UINT64_MAX);
  ArchiveWriter(ArchiveWriter&&) noexcept;
  ArchiveWriter& operator=(ArchiveWriter&&) noexcept;
  ~ArchiveWriter();

  // The source has a size. It is stored as it is, unless its path says .npy or Netpbm: then it is deflated.
  void add(const std::string& path, io::Source& file);
  // After the last. Until then the file is not whole.
  void finish();

 private:
  class State;

  std::unique_ptr<State> state_;
};

}  // namespace streak
