#include "formats/volume/voxels.hpp"

#include "array/encode.hpp"
#include "array/sources/convert_items.hpp"
#include "array/sources/transpose.hpp"
#include "formats/file_reader.hpp"
#include "io/file_kinds.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr size_t piece_bytes = 512 * KiB;
constexpr uint64_t most_deflate_ratio = 1032;

// The voxels by their layers. In C order, each has its layers together.
ArraySpec as_table(const ArraySpec& spec, Order order) {
  return {spec.dtype, {spec.item_count() / spec.shape.back(), spec.shape.back()}, order};
}

// The same items, under another spec.
class Reshaped final : public RunSource {
 public:
  Reshaped(RunSourcePtr inner, ArraySpec array) : RunSource{std::move(array)}, inner_{std::move(inner)} {}

  std::optional<Frame> next() override { return inner_->next(); }

 private:
  RunSourcePtr inner_;
};

// Voxels have long runs where their items have none, so picking from those is quicker than transposing these.
RunSourcePtr one_layer(RunSourcePtr table, size_t layer) {
  const Dtype dtype = table->spec.dtype;
  const Shape shape = table->spec.shape;
  table->spec.channels = shape[1];
  return array::converted(std::move(table), {dtype, {shape[0]}},
                          [size = dtype.size(), count = shape[1], layer](ByteView voxels, std::span<std::byte> items) {
                            for (size_t at = 0; at < items.size(); ++at)
                              items[at] = voxels[(at & ~(size - 1)) * count + layer * size + (at & (size - 1))];
                          });
}

std::shared_ptr<io::Source> open_data_file(const std::string& name, const FormatOptions& options) try {
  // Else a header from a stranger could have any of the user's files copied into the output.
  if (!io::stays_in_folder(name))
    fail(ErrorCode::unsupported, "it is outside the header's folder; move it there, and change the header");
  if (!options.open_data_file)
    fail(ErrorCode::invalid_argument, "only a header that is opened by its name has a folder");
  return options.open_data_file(name);
} catch (const Error& error) {
  throw with_subject("its data file " + text::printable(name), error);
}

class VoxelParser final : public Parser {
 public:
  VoxelParser(ByteReader& in, const FormatOptions& given, VoxelLayout layout) : layout_{std::move(layout)}, in_{&in} {
    layout_.spec.check_limits();
    arrays = {layout_.spec};
    width = layout_.spec.dtype.size();
    left_ = layout_.spec.items_size();
    if (!layout_.data_file.empty()) {
      data_file_ = open_data_file(layout_.data_file, given);
      in_ = &detached_.emplace(*data_file_);
    }
    skip_to_voxels();
  }

  bool add_more(FrameBuilder& out) override {
    if (layout_.has_layers_first && layout_.spec.shape.back() > 1) return add_layers(out);
    read(out.add_bytes(std::min<uint64_t>(left_, out.room())));
    return left_ > 0;
  }

  io::FileInfo info(const std::function<void(const io::FrameInfo&)>& visit) override {
    io::FileInfo file = Parser::info(visit);
    if (data_file_) file.encoded_size += data_file_->size().value_or(0);
    return file;
  }

 private:
  [[noreturn]] void refuse_size(std::string_view amount) const {
    const std::string file = data_file_ ? "its data file " + text::printable(layout_.data_file) : "it";
    fail(ErrorCode::corrupt, "{} holds {} than the {} voxels of {} that the header says", file, amount,
         shape_text(layout_.spec.shape), layout_.spec.dtype.str());
  }

  void skip_to_voxels() {
    for (uint64_t line = 0; line < layout_.lines_skipped;) {
      if (in_->bytes(1, "the lines to skip")[0] == std::byte{'\n'}) ++line;
    }
    if (layout_.bytes_skipped > 0) in_->skip(static_cast<uint64_t>(layout_.bytes_skipped), "the bytes to skip");
    const bool is_raw = layout_.encoding == Encoding::raw;
    const auto size = in_->source().size();
    if (layout_.inflated_bytes_skipped < 0 || (layout_.bytes_skipped < 0 && (!is_raw || !size)))
      fail(ErrorCode::unsupported, "its voxels end the file, which takes raw voxels and a file that is no pipe");
    if (size) {
      const uint64_t held = *size - std::min(*size, in_->offset());
      if (held < (is_raw ? left_ : left_ / most_deflate_ratio)) refuse_size("less");
      if (layout_.bytes_skipped < 0) in_->skip(held - left_, "the bytes to skip");
    }
    if (layout_.encoding == Encoding::deflate)
      inflater_ = std::make_unique<Inflater>(*in_, starts_like_gzip(in_->peek(3)) ? Wrapper::gzip : Wrapper::zlib);
  }

  bool add_layers(FrameBuilder& out) {
    if (copier_ && copier_->add_more(out)) return true;
    const uint64_t count = layout_.spec.shape.back();
    if (layers_done_ == count) return false;
    const auto next_piece = [this] {
      const auto piece = piece_.reserve(std::min<uint64_t>(left_, piece_bytes));
      if (!piece.empty()) read(piece);
      return ByteView{piece};
    };
    const ArraySpec table = as_table(layout_.spec, Order::c);
    Pass& pass = pass_ ? *pass_ : pass_.emplace(Options{.threads = 1, .max_output = io::no_limit});
    if (count * width <= max_width) {
      if (!voxels_) voxels_ = array::encode_for_rereading(source_of(table, next_piece), pass.options());
      layers_ = one_layer(array::StoredArray::of(*voxels_).items(pass), layers_done_++);
    } else {
      layers_ = array::in_order(source_of(table, next_piece), Order::fortran, pass.options());
      layers_done_ = count;
    }
    copier_.emplace(*layers_, width);
    return true;
  }

  void read(std::span<std::byte> items) {
    if (inflater_) {
      inflate(items);
    } else if (layout_.encoding == Encoding::raw) {
      in_->read_into(items, "the voxels");
    } else {
      for (size_t at = 0; at < items.size(); at += width) std::copy_n(parse_item().begin(), width, &items[at]);
    }
    left_ -= items.size();
    if (left_ == 0) check_end();
  }

  void inflate(std::span<std::byte> items) {
    for (int64_t& skipped = layout_.inflated_bytes_skipped; skipped > 0;) {
      const auto piece = items.first(std::min(items.size(), static_cast<size_t>(skipped)));
      if (inflater_->read(piece) < piece.size()) refuse_size("less");
      skipped -= std::ssize(piece);
    }
    if (inflater_->read(items) < items.size()) refuse_size("less");
  }

  // Empty at the end.
  std::string next_word() {
    constexpr size_t longest = 400;
    std::string word;
    while (!in_->at_end() && word.size() < longest) {
      const auto letter = static_cast<char>(in_->bytes(1, "the voxels")[0]);
      if (letter != ',' && text::blanks.find(letter) == std::string_view::npos) {
        word += letter;
      } else if (!word.empty()) {
        break;
      }
    }
    return word;
  }

  ItemBuffer parse_item() {
    const std::string word = next_word();
    if (word.empty()) refuse_size("less");
    const Dtype dtype = layout_.spec.dtype;
    long double number = 0;
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    const auto item = error == std::errc{} && *end == '\0' ? to_item(dtype, number) : std::nullopt;
    if (!item) refuse(in_->offset(), "{} is no value of {}", text::quoted(word), dtype.str());
    return *item;
  }

  // It also has the checksum compared. Other tools ignore what follows raw voxels.
  void check_end() {
    std::array<std::byte, 1> more{};
    if (inflater_ ? inflater_->read(more) > 0 : layout_.encoding == Encoding::text && !next_word().empty())
      refuse_size("more");
    if (!inflater_ && !text::trimmed(text::as_text(in_->peek(4))).empty())
      warnings.emplace_back("there are more bytes after the voxels that its header says");
  }

  VoxelLayout layout_;
  std::shared_ptr<io::Source> data_file_;
  std::optional<ByteReader> detached_;
  ByteReader* in_;
  std::unique_ptr<Inflater> inflater_;
  uint64_t left_;

  // The rest is for layers that come first.
  Buffer piece_;
  std::optional<Pass> pass_;
  std::optional<Array> voxels_;
  uint64_t layers_done_ = 0;
  RunSourcePtr layers_;
  std::optional<SourceCopier> copier_;
};

}  // namespace

std::unique_ptr<FormatReader> open_voxels(ByteReader& in, const FormatOptions& options, VoxelLayout layout) {
  return std::make_unique<VoxelParser>(in, options, std::move(layout));
}

VoxelWriter::VoxelWriter(RunSourcePtr array, Destination& file, std::string_view format)
    : array_{array::with_bools_as_numbers(std::move(array))}, file_{&file} {
  const std::string& compression = file.options.compression;
  if (!compression.empty() && compression != "none" && compression != "deflate") {
    fail(ErrorCode::invalid_argument, "for {}, {} is none or deflate, not {}", format,
         option_name(file.options, "compression"), text::quoted(compression));
  }
  const Dtype dtype = spec().dtype;
  if (dtype.kind() == 'c' || (dtype.kind() == 'f' && dtype.size() != 4 && dtype.size() != 8))
    fail(ErrorCode::invalid_argument, "{} has no dtype {}", format, dtype.str());
  if (spec().shape.empty() || spec().item_count() == 0)
    fail(ErrorCode::invalid_argument, "{} has no array of the shape {}", format, shape_text(spec().shape));
  if (spec().channels > 1) set_attribute(array_->spec.attributes, attribute::layers, "vector");
}

std::string VoxelWriter::detach(std::string_view suffix) {
  const std::string name = std::filesystem::path{file_->name}.stem().concat(suffix);
  if (file_->name.empty() || !file_->options.create_data_file)
    fail(ErrorCode::invalid_argument, "a {} header needs a second file for its voxels", file_->suffix);
  // A reader would take these for a list of files, a pattern or a line's end.
  if (name != text::trimmed(name) || name.find_first_of("%\r\n") != std::string::npos || name.starts_with("LIST"))
    fail(ErrorCode::invalid_argument, "a header cannot name the data file {}; choose another name", text::quoted(name));
  detached_.emplace(file_->options.create_data_file(name), file_->options.max_output);
  return name;
}

uint64_t VoxelWriter::write(Wrapper wrapper, bool puts_layers_first) {
  const Options& options = file_->pass->options();
  const bool interleaves = has_layers() && puts_layers_first;
  RunSourcePtr voxels = array::in_order(std::move(array_), Order::fortran, options);
  if (interleaves) {
    const ArraySpec table = as_table(voxels->spec, Order::fortran);
    voxels = array::in_order(std::make_unique<Reshaped>(std::move(voxels), table), Order::c, options);
  }
  ByteWriter& out = detached_ ? *detached_ : file_->out;
  const uint64_t start = out.size();
  if (is_compressed()) out.start_deflate(wrapper);
  expand_to(*voxels, out.sink());
  out.end_deflate();
  return out.size() - start;
}

}  // namespace streak::formats
