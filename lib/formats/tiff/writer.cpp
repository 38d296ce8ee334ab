#include "formats/tiff/writer.hpp"

#include <cmath>

#include "array/encode.hpp"
#include "array/sources/convert_items.hpp"
#include "array/sources/transpose.hpp"
#include "formats/picture/samples.hpp"
#include "formats/tiff/band.hpp"
#include "formats/tiff/description.hpp"
#include "formats/tiff/geotiff.hpp"
#include "formats/tiff/tags.hpp"
#include "spec/place.hpp"
#include "support/text.hpp"

namespace streak::formats {
namespace {

constexpr uint64_t strip_bytes = 256 * KiB;
// Past this, a compression that makes the pixels grow could pass the 4 GiB of a classic file.
constexpr uint64_t most_classic_bytes = uint64_t{1} << 31;

constexpr auto compressions = std::to_array<std::pair<std::string_view, uint16_t>>({
    {"deflate", COMPRESSION_ADOBE_DEFLATE},
    {"none", COMPRESSION_NONE},
    {"packbits", COMPRESSION_PACKBITS},
    {"lzw", COMPRESSION_LZW},
    {"zstd", COMPRESSION_ZSTD},
    {"lzma", COMPRESSION_LZMA},
    {"lerc", COMPRESSION_LERC},
    {"webp", COMPRESSION_WEBP},
    {"fax3", COMPRESSION_CCITTFAX3},
    {"fax4", COMPRESSION_CCITTFAX4},
});

uint16_t compression_of(const FormatOptions& options) {
  std::string names;
  for (const auto& [name, number] : compressions) {
    if (libtiff().TIFFIsCODECConfigured(number) == 0) continue;
    if (options.compression.empty() || options.compression == name) return number;
    (names += names.empty() ? "" : "|") += name;
  }
  fail(ErrorCode::invalid_argument, "for TIFF, {} is {}, not {}", option_name(options, "compression"), names,
       text::quoted(options.compression));
}

bool is_fax(uint16_t compression) {
  return compression == COMPRESSION_CCITTFAX3 || compression == COMPRESSION_CCITTFAX4;
}

// Its last axes. Of an array that says nothing of them, a last axis of 3 or 4 is a picture's colours.
Page page_of(const ArraySpec& spec) {
  Shape shape = spec.shape;
  if (shape.empty() || spec.item_count() == 0)
    fail(ErrorCode::invalid_argument, "TIFF has no array of the shape {}", shape_text(shape));
  if (spec.dtype.size() > (spec.dtype.kind() == 'c' ? 16 : 8))
    fail(ErrorCode::invalid_argument, "TIFF has no dtype {}", spec.dtype.str());
  const bool was_planar = tag_number(spec.attributes, tiff_tag::planar) == PLANARCONFIG_SEPARATE;
  const bool ends_in_columns =
      was_planar || attribute_or_empty<std::string>(spec.attributes, attribute::axes).ends_with('X');
  while (shape.size() > 2 && shape.back() == 1 && !ends_in_columns) shape.pop_back();
  if (shape.size() == 1) shape.insert(shape.begin(), 1);
  Page page{.bits = static_cast<uint16_t>(spec.dtype.kind() == 'b' ? 1 : 8 * spec.dtype.size()), .dtype = spec.dtype};
  if (shape.size() > 2) {
    const uint32_t stated = tag_number(spec.attributes, tiff_tag::samples);
    const bool is_described = spec.kind == ArrayKind::volume || has_attribute(spec.attributes, attribute::tiff_tags) ||
                              std::ranges::any_of(spec.attributes, states_place);
    const bool has_colours = !is_described && is_sample_type(spec.dtype) && (shape.back() == 3 || shape.back() == 4);
    const uint64_t planes = shape[shape.size() - 3];
    if (was_planar && planes <= std::min<uint32_t>(stated, UINT16_MAX)) {
      page.samples = static_cast<uint16_t>(planes);
      page.is_planar = planes > 1;
    } else if (spec.channels > 1 || has_colours ||
               (!was_planar && shape.back() <= std::min<uint32_t>(stated, UINT16_MAX))) {
      page.samples = static_cast<uint16_t>(shape.back());
      shape.pop_back();
    }
  }
  if (shape[shape.size() - 2] > UINT32_MAX || shape.back() > max_tiff_row_bytes / page.item_bytes(1)) {
    fail(ErrorCode::limit_exceeded, "a TIFF page has under 2^32 rows, of up to {} bytes, and the shape is {}",
         max_tiff_row_bytes, shape_text(spec.shape));
  }
  page.rows = static_cast<uint32_t>(shape[shape.size() - 2]);
  page.columns = static_cast<uint32_t>(shape.back());
  return page;
}

// The fewer bits that its source had, or that a fax needs; else 0.
uint16_t wanted_bits(const ArraySpec& spec, uint16_t compression) {
  const auto& depth = attribute_or_empty<Attribute::Numbers>(spec.attributes, attribute::bit_depth);
  const bool is_integer = spec.dtype.kind() == 'u' || spec.dtype.kind() == 'i';
  if (is_integer && is_fax(compression)) return 1;
  const auto bits = static_cast<double>(8 * spec.dtype.size());
  // With fewer, it would be read as another dtype.
  const bool fits = is_integer && depth.size() == 1 && depth[0] > (bits > 8 ? bits / 2 : 1) && depth[0] < bits;
  return fits && compression != COMPRESSION_LERC ? static_cast<uint16_t>(depth[0]) : 0;
}

bool fits_bits(const Array& array, int bits) {
  const bool has_sign = array.dtype().kind() == 'i' && bits > 1;
  const long double end = std::ldexp(1.0L, has_sign ? bits - 1 : bits);
  return array.labels().front().real >= (has_sign ? -end : 0) && array.labels().back().real < end;
}

// Takes the items in C order, and holds a strip or a row of tiles.
class PageWriter final : public io::Sink {
 public:
  PageWriter(ByteWriter& out, const ArraySpec& spec, const Pages& pages, uint16_t compression)
      : attributes_{&spec.attributes},
        page_{pages.page},
        compression_{compression},
        file_{out, spec.items_size() / pages.count + page_overhead() > most_classic_bytes / pages.count} {
    const uint64_t tile_rows = tag_number(spec.attributes, tiff_tag::tile_rows);
    const uint64_t tile_columns = tag_number(spec.attributes, tiff_tag::tile_columns);
    constexpr uint64_t tile_step = 16;
    piece_rows_ = std::clamp<uint64_t>(strip_bytes / row_bytes(), 1, page_.rows);
    if (tile_rows > 0 && tile_columns > 0) {
      piece_rows_ = round_up(std::min<uint64_t>(tile_rows, page_.rows), tile_step);
      tile_columns_ = round_up(std::min<uint64_t>(tile_columns, page_.columns), tile_step);
    }
    band_ = std::make_unique<Band>(row_bytes(), piece_rows_, page_.item_bytes(1));
  }

  void write(ByteView bytes) override {
    while (!bytes.empty()) {
      const ByteView part = bytes.first(std::min(bytes.size(), row_bytes() - held_));
      copy_into(band_->next_piece().subspan(held_), part);
      bytes = bytes.subspan(part.size());
      held_ = (held_ + part.size()) % row_bytes();
      if (held_ > 0) return;
      band_->keep_piece();
      if (band_->size() == piece_rows_ || row_ + band_->size() == page_.rows) write_band();
    }
  }

 private:
  uint64_t row_bytes() const { return page_.item_bytes(page_.columns); }
  // Its tags, with any colour map.
  uint64_t page_overhead() const {
    return KiB + (has_attribute(*attributes_, attribute::palette) ? uint64_t{6} << std::min<int>(page_.bits, 16) : 0);
  }

  void start_page() {
    const std::string_view kinds = " uif  c";  // By SampleFormat.
    file_.set(TIFFTAG_IMAGEWIDTH, page_.columns);
    file_.set(TIFFTAG_IMAGELENGTH, page_.rows);
    file_.set(TIFFTAG_SAMPLESPERPIXEL, page_.samples);
    file_.set(TIFFTAG_BITSPERSAMPLE, page_.bits);
    if (page_.bits > 1) file_.set(TIFFTAG_SAMPLEFORMAT, static_cast<int>(kinds.find(page_.dtype.kind())));
    file_.set(TIFFTAG_PLANARCONFIG, page_.is_planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    file_.set(TIFFTAG_COMPRESSION, compression_);
    // From 6 on, libtiff asks libdeflate for one level more, which takes twice as long to save a fifth or less.
    if (compression_ == COMPRESSION_ADOBE_DEFLATE) file_.set(TIFFTAG_ZIPQUALITY, 5);
    if (compression_ == COMPRESSION_WEBP) file_.set(TIFFTAG_WEBP_LOSSLESS, 1);
    file_.set(tile_columns_ > 0 ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, static_cast<uint32_t>(piece_rows_));
    if (tile_columns_ > 0) file_.set(TIFFTAG_TILEWIDTH, static_cast<uint32_t>(tile_columns_));
    write_colour_tags(file_, page_, *attributes_);
    if (std::exchange(is_first_, false)) write_other_tags(file_, *attributes_);
  }

  void write_band() {
    Band& band = *band_;
    if (piece_ == 0) start_page();
    const uint64_t columns = tile_columns_ > 0 ? tile_columns_ : page_.columns;
    const uint64_t pitch = page_.stored_bytes(columns);
    for (uint64_t column = 0; column < page_.columns; column += columns) {
      const auto stored = stored_.reserve(pitch * (tile_columns_ > 0 ? piece_rows_ : band.size()));
      if (tile_columns_ > 0) std::ranges::fill(stored, std::byte{0});
      const uint64_t size = page_.item_bytes(std::min(columns, page_.columns - column));
      for (size_t row = 0; row < band.size(); ++row) {
        const auto place = stored.subspan(row * pitch, pitch);
        const auto items = page_.is_packed() ? items_.reserve(size) : place.first(size);
        band.read(row, page_.item_bytes(column), items);
        if (page_.is_packed()) page_.pack(items, place);
      }
      const auto write_piece = tile_columns_ > 0 ? &Libtiff::TIFFWriteEncodedTile : &Libtiff::TIFFWriteEncodedStrip;
      file_.check(file_.call(write_piece, piece_++, stored.data(), std::ssize(stored)) >= 0, "compress the pixels");
    }
    row_ = (row_ + band.size()) % page_.rows;
    band.clear();
    if (row_ > 0 || ++plane_ < page_.planes()) return;
    file_.check(file_.call(&Libtiff::TIFFWriteDirectory) == 1, "write a page");
    plane_ = piece_ = 0;
  }

  const Attributes* attributes_;
  Page page_;
  uint16_t compression_;
  Tiff file_;
  uint64_t piece_rows_ = 0;
  uint64_t tile_columns_ = 0;  // 0 for strips.
  std::unique_ptr<Band> band_;
  size_t held_ = 0;  // Of the next row.
  uint64_t row_ = 0;
  uint64_t plane_ = 0;
  uint32_t piece_ = 0;
  bool is_first_ = true;
  Buffer stored_;
  Buffer items_;
};

// For others these would fail late, or lose values: WebP the colours of clear pixels, and LERC the bits of NaNs.
void check_compression(uint16_t compression, const Page& page, const FormatOptions& options) {
  const auto require = [&](bool holds, std::string_view pixels) {
    if (!holds)
      fail(ErrorCode::invalid_argument, "{} {} is only for {}", option_name(options, "compression"),
           options.compression, pixels);
  };
  if (is_fax(compression)) require(page.bits == 1 && page.samples == 1, "masks of 0s and 1s");
  if (compression == COMPRESSION_WEBP)
    require(page.dtype == Dtype{} && !page.is_packed() && page.samples == 3 && !page.is_planar,
            "RGB pictures of uint8");
  if (compression == COMPRESSION_LERC)
    require((page.dtype.kind() == 'u' || page.dtype.kind() == 'i') && page.bits <= 32, "integers of up to 32 bits");
}

// Makes the attributes those to write.
void describe_pages(ArraySpec& spec, Pages& pages, bool is_compressed) {
  Attributes& attributes = spec.attributes;
  Series series{.shape = spec.shape, .axes = attribute_or_empty<std::string>(attributes, attribute::axes)};
  if (series.axes.size() != spec.shape.size()) series.axes.clear();
  if (!write_map_place(spec, pages.page) && std::ranges::any_of(attributes, states_place)) {
    series.spacing = spacing_of(spec);
    series.unit = attribute_or_empty<std::string>(attributes, attribute::unit);
  }
  write_band_metadata(attributes, pages.page);
  pages.resolution = attribute_or_empty<Attribute::Numbers>(attributes, attribute::resolution);
  Attributes tags = tags_in(attributes);
  std::string description =
      describe(series, attribute_or_empty<std::string>(tags, tiff_tag::description), pages, is_compressed);
  set_attribute(attributes, attribute::resolution, pages.resolution);
  if (description.empty()) return;
  set_attribute(tags, tiff_tag::description, std::move(description));
  set_attribute(attributes, attribute::tiff_tags, std::move(tags));
}

}  // namespace

void write_tiff(RunSourcePtr array, Destination& file) {
  const uint16_t compression = compression_of(file.options);
  const Options& options = file.pass->options();
  array = array::in_byte_order(std::move(array), false);
  ArraySpec spec = array->spec;
  Pages pages{page_of(spec)};
  pages.count = spec.items_size() / shape_bytes(pages.page.shape(), spec.dtype.size());

  std::optional<Array> held;  // Its values decide whether fewer bits do.
  std::optional<Pass> second_pass;
  if (const uint16_t bits = wanted_bits(spec, compression); bits > 0) {
    held = array::encode_for_rereading(std::move(array), options);
    if (fits_bits(*held, bits)) pages.page.bits = bits;
    array = array::StoredArray::of(*held).items(second_pass.emplace(array::host_options(options)));
  }
  check_compression(compression, pages.page, file.options);
  describe_pages(spec, pages, compression != COMPRESSION_NONE);

  file.out.allow_rewriting();
  PageWriter writer{file.out, spec, pages, compression};
  expand_to(*array::in_order(std::move(array), Order::c, options), writer);
}

}  // namespace streak::formats
