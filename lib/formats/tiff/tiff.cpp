// TIFF files, by libtiff. All their pages at full size are one array.
#include "formats/file_reader.hpp"
#include "formats/tiff/description.hpp"
#include "formats/tiff/geotiff.hpp"
#include "formats/tiff/pixels.hpp"
#include "formats/tiff/tags.hpp"
#include "formats/tiff/writer.hpp"
#include "io/file_kinds.hpp"

namespace streak::formats {
namespace {

io::Source& seekable(ByteReader& in) {
  in.make_seekable();
  return in.source();
}

std::string page_text(const Page& page) { return fmt::format("{} of {}", shape_text(page.shape()), page.dtype.str()); }

class TiffParser final : public Parser {
 public:
  TiffParser(ByteReader& in, const FormatOptions& /*options*/) : in_{&in}, source_{&seekable(in)}, file_{*source_} {
    list_pages();
    go_to(0);
    ArraySpec spec{.dtype = page_.dtype, .kind = ArrayKind::pictures, .attributes = read_tags(file_, page_)};
    pixels_ = std::make_unique<PixelReader>(
        file_, *source_, page_, attribute_or_empty<Attribute::Numbers>(spec.attributes, attribute::no_data));
    pixels_->start();
    describe(spec);
    spec.check_limits();
    width = page_.dtype.size();
    if (page_.item_bytes(1) <= max_width && page_.samples_in(1) == spec.shape.back()) {
      spec.channels = page_.samples_in(1);
      width = spec.value_size();
    }
    arrays = {std::move(spec)};
  }

  bool add_more(FrameBuilder& out) override {
    if (next_page_ > 0 && pixels_->add_more(out)) return true;
    if (next_page_ == offsets_.size()) {
      in_->skip(source_->size().value_or(0), "the file");  // So that all of it counts as read.
      return false;
    }
    go_to(next_page_++);
    if (read_page(file_) != page_) fail(ErrorCode::io, "it has changed while it was read");
    pixels_->start();
    if (joined_pages_ > 1) pixels_->join_pages(joined_pages_);
    return true;
  }

 private:
  // Thumbnails, masks and the smaller levels of a pyramid are skipped.
  void list_pages() {
    size_t unmarked_levels = 0;
    bool is_tiled = false;
    const uint64_t first = file_.call(&Libtiff::TIFFCurrentDirOffset);
    for (size_t number = 1;; ++number) {
      const auto type = file_.get<uint32_t>(TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK);
      if (type == FILETYPE_MASK) warn_once(warnings, "its mask of valid pixels is left out");
      if (type == 0) {
        const Page page = read_page(file_);
        if (offsets_.empty()) {
          page_ = page;
          is_tiled = file_.get<uint32_t>(TIFFTAG_TILEWIDTH, 0) > 0;
        }
        if (page == page_) {
          offsets_.push_back(file_.call(&Libtiff::TIFFCurrentDirOffset));
        } else if (is_level(page, is_tiled)) {
          ++unmarked_levels;
        } else {
          fail(ErrorCode::unsupported,
               "its pages are no one array: the first is {}, and page {} is {}; tiffsplit parts them", page_text(page_),
               number, page_text(page));
        }
      }
      if (file_.call(&Libtiff::TIFFLastDirectory) != 0) break;
      file_.check(file_.call(&Libtiff::TIFFReadDirectory) == 1,
                  [&] { return fmt::format("read page {}", number + 1); });
    }
    if (unmarked_levels > 0)
      warnings.emplace_back(
          "its smaller pages are left out: they seem to be a pyramid's levels, or a slide's other pictures");
    if (!offsets_.empty()) return;
    offsets_ = {first};  // It was cut from a pyramid.
    go_to(0);
    page_ = read_page(file_);
  }

  // A slide also has pictures of its label, of any shape.
  bool is_level(const Page& page, bool is_tiled) const {
    const double scale = static_cast<double>(page.columns) / page_.columns;
    const bool is_in_proportion =
        std::abs(page_.rows * scale - page.rows) <= 1 + static_cast<double>(page_.rows) / page_.columns;
    return page.rows < page_.rows && page.columns < page_.columns && (is_tiled || (is_in_proportion && scale < 0.6));
  }

  void go_to(size_t page) {
    if (file_.call(&Libtiff::TIFFCurrentDirOffset) != offsets_[page])
      file_.check(file_.call(&Libtiff::TIFFSetSubDirectory, offsets_[page]) == 1, "read a page");
  }

  void describe(ArraySpec& spec) {
    Attributes& found = spec.attributes;
    const Series series = series_of(attribute_or_empty<std::string>(tags_in(found), tiff_tag::description),
                                    {page_, offsets_.size(), pixels_->most_contiguous(),
                                     attribute_or_empty<Attribute::Numbers>(found, attribute::resolution)});
    spec.shape = series.shape;
    if (!series.is_stated)
      warnings.push_back(
          fmt::format("its description does not fit its pages, which are read as {}", shape_text(spec.shape)));
    if (series.is_contiguous) joined_pages_ = spec.items_size() / shape_bytes(page_.shape(), page_.dtype.size());
    if (!series.order.empty()) {
      const std::vector<uint64_t> stored = offsets_;
      std::ranges::transform(series.order, offsets_.begin(), [&](uint64_t page) { return stored[page]; });
    }
    if (!series.axes.empty()) set_attribute(found, attribute::axes, series.axes);
    if (!series.spacing.empty()) set_attribute(found, attribute::spacing, series.spacing);
    if (!series.unit.empty()) set_attribute(found, attribute::unit, series.unit);
    read_map_place(spec, page_);
  }

  ByteReader* in_;
  io::Source* source_;
  Tiff file_;
  Page page_;
  std::vector<uint64_t> offsets_;  // Of the pages, in the array's order.
  uint64_t joined_pages_ = 1;
  size_t next_page_ = 0;
  std::unique_ptr<PixelReader> pixels_;
};

bool resembles(ByteView start) { return io::kind_of_file(start) == io::kind_of_suffix(".tif"); }

}  // namespace

extern constexpr Format tiff{.name = "tiff",
                             .suffixes = ".tif .tiff .btf",
                             .stored_suffix = ".npy",
                             .resembles = resembles,
                             .open = make_reader<TiffParser>,
                             .order = std::nullopt,
                             .own_option = "compression",
                             .create = make_writer<write_tiff>};

}  // namespace streak::formats
