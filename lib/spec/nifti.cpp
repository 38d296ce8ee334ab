#include "spec/nifti.hpp"

#include <cmath>

#include "spec/scalar.hpp"
#include "spec/values.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"
#include "support/text.hpp"

namespace streak {

// Each pair is for version 1 and version 2.
struct NiftiField {
  std::array<size_t, 2> offset;
  std::array<std::string_view, 2> type;
};

namespace {

using namespace std::string_view_literals;

constexpr size_t version_1_size = 348;
constexpr size_t extension_flag_bytes = 4;
constexpr size_t most_axes = 7;

// By the standard's names. The three rows of `srow` follow each other, and so do `quatern` and `qoffset`.
constexpr NiftiField sizeof_hdr{{0, 0}, {"i4", "i4"}};
constexpr NiftiField dim_info{{39, 524}, {"u1", "u1"}};
constexpr NiftiField dim{{40, 16}, {"i2", "i8"}};
constexpr NiftiField datatype{{70, 12}, {"i2", "i2"}};
constexpr NiftiField bitpix{{72, 14}, {"i2", "i2"}};
constexpr NiftiField slice_start{{74, 224}, {"i2", "i8"}};
constexpr NiftiField pixdim{{76, 104}, {"f4", "f8"}};
constexpr NiftiField vox_offset{{108, 168}, {"f4", "i8"}};
constexpr NiftiField scl_slope{{112, 176}, {"f4", "f8"}};
constexpr NiftiField scl_inter{{116, 184}, {"f4", "f8"}};
constexpr NiftiField slice_end{{120, 232}, {"i2", "i8"}};
constexpr NiftiField slice_code{{122, 496}, {"u1", "i4"}};
constexpr NiftiField xyzt_units{{123, 500}, {"u1", "i4"}};
constexpr NiftiField cal_max{{124, 192}, {"f4", "f8"}};
constexpr NiftiField cal_min{{128, 200}, {"f4", "f8"}};
constexpr NiftiField toffset{{136, 216}, {"f4", "f8"}};
constexpr NiftiField glmin{{144, 0}, {"i4", ""}};  // Only in version 1.
constexpr NiftiField qform_code{{252, 344}, {"i2", "i4"}};
constexpr NiftiField sform_code{{254, 348}, {"i2", "i4"}};
constexpr NiftiField quatern{{256, 352}, {"f4", "f8"}};
constexpr NiftiField qoffset{{268, 376}, {"f4", "f8"}};
constexpr NiftiField srow{{280, 400}, {"f4", "f8"}};
constexpr std::array<size_t, 2> magic_offset{344, 4};
constexpr std::array magic{"n+1\0"sv, "n+2\0\r\n\x1A\n"sv};

struct Type {
  int code;
  size_t size;
  char kind;  // 'V' for colours.
};

constexpr auto types = std::to_array<Type>({{2, 1, 'u'},
                                            {4, 2, 'i'},
                                            {8, 4, 'i'},
                                            {16, 4, 'f'},
                                            {32, 8, 'c'},
                                            {64, 8, 'f'},
                                            {128, 3, 'V'},
                                            {256, 1, 'i'},
                                            {512, 2, 'u'},
                                            {768, 4, 'u'},
                                            {1024, 8, 'i'},
                                            {1280, 8, 'u'},
                                            {1536, 16, 'f'},
                                            {1792, 16, 'c'},
                                            {2048, 32, 'c'},
                                            {2304, 4, 'V'}});

const Type& type_numbered(long double code) {
  const auto* type = std::ranges::find(types, static_cast<int>(code), &Type::code);
  if (type == types.end()) fail(ErrorCode::unsupported, "the NIfTI datatype {} is not known", to_text(code));
  return *type;
}

constexpr int scanner_space = 1;
constexpr std::array<std::string_view, 3> length_units{"m", "mm", "um"};  // From the code 1 on.

template <class Rows>
Affine to_affine(const Rows& rows) {
  Affine affine{{{}, {}, {}, {0, 0, 0, 1}}};
  for (size_t at = 0; at < 4 * spatial_axes; ++at) affine[at / 4][at % 4] = static_cast<double>(rows[at / 4][at % 4]);
  return affine;
}

double column_norm(const Affine& affine, size_t axis) {
  return std::hypot(affine[0][axis], affine[1][axis], affine[2][axis]);
}

bool is_orthogonal(const Affine& affine) {
  return std::ranges::all_of(std::array<size_t, spatial_axes>{0, 1, 2}, [&](size_t a) {
    const size_t b = (a + 1) % spatial_axes;
    const double product = affine[0][a] * affine[0][b] + affine[1][a] * affine[1][b] + affine[2][a] * affine[2][b];
    return std::abs(product) < 1e-4 * column_norm(affine, a) * column_norm(affine, b);
  });
}

double determinant(const Affine& m) {
  return m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) - m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
         m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]);
}

// The last three parts of a rotation's quaternion, whose first is not negative.
std::array<double, 3> quaternion_of(const Affine& r) {
  // Four times the products of its parts. The row of the largest part gives the others most exactly.
  const std::array<std::array<double, 4>, 4> products{
      {{1 + r[0][0] + r[1][1] + r[2][2], r[2][1] - r[1][2], r[0][2] - r[2][0], r[1][0] - r[0][1]},
       {r[2][1] - r[1][2], 1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0], r[0][2] + r[2][0]},
       {r[0][2] - r[2][0], r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2], r[1][2] + r[2][1]},
       {r[1][0] - r[0][1], r[0][2] + r[2][0], r[1][2] + r[2][1], 1 - r[0][0] - r[1][1] + r[2][2]}}};
  const size_t largest = std::ranges::max({0U, 1U, 2U, 3U}, {}, [&](size_t part) { return products[part][part]; });
  const auto& row = products[largest];
  const double scale = (row[0] < 0 ? -0.5 : 0.5) / std::sqrt(row[largest]);
  return {row[1] * scale, row[2] * scale, row[3] * scale};
}

}  // namespace

size_t Nifti::fixed_size(ByteView start) {
  uint32_t size = 0;
  if (start.size() >= sizeof size) std::memcpy(&size, start.data(), sizeof size);
  if (size > max_fixed_size) size = __builtin_bswap32(size);
  return size == version_1_size || size == max_fixed_size ? size : 0;
}

std::optional<Nifti> Nifti::parse(ByteView start) {
  const size_t size = fixed_size(start);
  if (size == 0) return std::nullopt;
  if (start.size() < size) fail(ErrorCode::corrupt, "the NIfTI header is cut short, after {} bytes", start.size());
  const size_t version = size == max_fixed_size ? 1 : 0;
  const bool has_magic = text::as_text(start).substr(magic_offset[version]).starts_with(magic[version].substr(0, 4));
  return has_magic ? std::optional{Nifti{start.first(size)}} : std::nullopt;
}

Nifti::Nifti(Dtype dtype, const Shape& shape) {
  if (shape.empty() || shape.size() > most_axes) {
    fail(ErrorCode::invalid_argument, "NIfTI takes 1 to {} axes, not {}", most_axes, shape.size());
  }
  const size_t version = std::ranges::max(shape) > INT16_MAX ? 1 : 0;
  bytes_.resize(version == 1 ? max_fixed_size : version_1_size);
  bytes_[0] = std::byte{!dtype.is_big_endian()};  // Only so that `set` sees the byte order.
  set(sizeof_hdr, 0, bytes_.size());
  copy_into(std::span{bytes_}.subspan(magic_offset[version]), std::as_bytes(std::span{magic[version]}));
  set(vox_offset, 0, bytes_.size() + extension_flag_bytes);
  set_dtype(dtype);
  for (size_t axis = 0; axis <= most_axes; ++axis) set(pixdim, axis, 1);
  set_shape(shape);
}

ArraySpec Nifti::header() const {
  const Type& type = type_numbered(get(datatype));
  if (type.kind == 'V') fail(ErrorCode::unsupported, "the NIfTI file holds records of colours, not numbers");
  const ArraySpec stored{.dtype = in_own_order(fmt::format("{}{}", type.kind, type.size)),
                         .shape = shape(),
                         .order = Order::fortran,
                         .kind = ArrayKind::volume,
                         .header_size = items_offset(),
                         .header = HeaderKind::nifti};
  // As the standard's own library, it takes what is not finite for 0, and a slope of 0 for no scaling.
  const auto finite = [&](const NiftiField& field) {
    return std::isfinite(get(field)) ? static_cast<double>(get(field)) : 0;
  };
  const Scaling scaling{finite(scl_slope), finite(scl_inter)};
  return scaling.slope == 0 || (scaling.slope == 1 && scaling.intercept == 0) ? stored : scaled(stored, scaling);
}

uint64_t Nifti::file_size() const { return items_offset() + shape_bytes(shape(), type_numbered(get(datatype)).size); }

// The standard reads one that is too low as the least.
uint64_t Nifti::items_offset() const {
  const long double offset = get(vox_offset);
  if (std::isnan(offset) || offset < 0 || offset > max_plain_bytes) {
    fail(ErrorCode::corrupt, "the NIfTI header puts the items at offset {}", to_text(offset));
  }
  return std::max<uint64_t>(static_cast<uint64_t>(offset), bytes_.size() + extension_flag_bytes);
}

Affine Nifti::affine() const {
  if (get(sform_code) > 0) return to_affine(sform());
  return to_affine(get(qform_code) > 0 ? qform() : default_affine());
}

// It takes only the directions and the origin from a form, and the spacing from pixdim.
ItkPlace Nifti::itk_place() const {
  const auto units = static_cast<size_t>(get(xyzt_units));
  constexpr std::array<double, 8> millimetres{1, 1e3, 1, 1e-3, 1, 1, 1, 1};
  constexpr std::array<double, 8> seconds{1, 1, 1e-3, 1e-6, 1, 1, 1, 1};
  const double length = millimetres.at(units & 7);
  const double time = seconds.at(units >> 3 & 7);
  ItkPlace place{.spacing = spacing(), .time_offset = static_cast<double>(get(toffset)) * time};
  for (size_t axis = 0; axis <= spatial_axes && axis < place.spacing.size(); ++axis)
    place.spacing[axis] *= axis < spatial_axes ? length : time;
  if (get(qform_code) <= 0 && get(sform_code) <= 0) return place;

  const Affine by_rows = to_affine(sform());
  const bool takes_rows = get(qform_code) <= 0 || (get(sform_code) == scanner_space && is_orthogonal(by_rows));
  Affine& affine = place.affine.emplace(takes_rows ? by_rows : to_affine(qform()));
  for (size_t axis = 0; axis <= spatial_axes; ++axis) {
    const bool has_spacing = axis < std::min(place.spacing.size(), spatial_axes) && column_norm(affine, axis) > 0;
    const double scale = has_spacing ? place.spacing[axis] / column_norm(affine, axis) : length;
    for (size_t row = 0; row < spatial_axes; ++row) affine[row][axis] *= scale;
  }
  return place;
}

std::vector<double> Nifti::spacing() const {
  std::vector<double> spacing(shape().size());
  for (size_t axis = 0; axis < spacing.size(); ++axis) {
    const auto size = static_cast<double>(std::abs(get(pixdim, 1 + axis)));
    spacing[axis] = size > 0 ? size : 1;
  }
  return spacing;
}

Nifti Nifti::cropped(const Shape& shape, const Place& place) const {
  Nifti part = *this;
  part.set_shape(shape);
  part.crop_space(*this, place);
  part.crop_time(*this, place);
  return part;
}

void Nifti::crop_space(const Nifti& whole, const Place& place) {
  const auto crop = [&](Transform affine) {
    for (auto& row : affine) {
      for (size_t axis = 0; axis < spatial_axes; ++axis) {
        row.back() += row[axis] * place[axis].first;
        row[axis] *= place[axis].step;
      }
    }
    return affine;
  };
  for (size_t axis = 0; axis < spatial_axes; ++axis)
    set(pixdim, 1 + axis, get(pixdim, 1 + axis) * std::abs(place[axis].step));
  const bool has_sform = get(sform_code) > 0;
  const bool has_place = has_sform || get(qform_code) > 0;
  const Transform by_quaternion = crop(whole.qform());
  Transform by_rows = has_sform ? crop(whole.sform()) : by_quaternion;
  if (!has_place) {
    constexpr int aligned_to_another_file = 2;
    by_rows = crop(whole.default_affine());
    if (by_rows != default_affine()) set(sform_code, 0, aligned_to_another_file);
  }
  for (size_t axis = 0; axis < spatial_axes; ++axis) {
    set(qoffset, axis, by_quaternion[axis].back());
    for (size_t column = 0; column <= spatial_axes; ++column) set(srow, 4 * axis + column, by_rows[axis][column]);
  }
  mirror_quaternion(place);
}

// Reversing x or y is a half turn that also reverses z, and z has a sign of its own, in pixdim[0].
void Nifti::mirror_quaternion(const Place& place) {
  const bool x = place[0].step < 0;
  const bool y = place[1].step < 0;
  if ((x != y) != (place[2].step < 0)) set(pixdim, 0, get(pixdim) < 0 ? 1 : -1);
  if (!x && !y) return;
  const auto [a, b, c, d] = quaternion();
  // Times k, j or i: the half turns about z, y and x.
  std::array turned{-d, c, -b, a};
  if (!y) turned = {-c, -d, a, b};
  if (!x) turned = {-b, a, d, -c};
  // The first part is not stored, and is never negative.
  for (size_t part = 0; part < 3; ++part) set(quatern, part, turned[0] < 0 ? -turned[part + 1] : turned[part + 1]);
}

void Nifti::crop_time(const Nifti& whole, const Place& place) {
  const long double interval = get(pixdim, 1 + spatial_axes);
  const bool has_time_unit = static_cast<int64_t>(get(xyzt_units)) >> 3 != 0;
  if (has_time_unit && place.back().step < 0 && get(dim, 1 + spatial_axes) > 1)
    fail(ErrorCode::invalid_argument, "the time in a NIfTI file cannot run backwards; write a .npy file");
  set(toffset, 0, get(toffset) + interval * place.back().first);
  set(pixdim, 1 + spatial_axes, interval * std::abs(place.back().step));

  // The order in which the slices were taken holds only for all of them. Their axis may not be named.
  const auto named = static_cast<size_t>(static_cast<int64_t>(get(dim_info)) >> 4 & 3);
  const size_t axis = named == 0 ? spatial_axes - 1 : named - 1;
  if (get(dim, 1 + axis) == whole.get(dim, 1 + axis) && place[axis].step == 1) return;
  for (const NiftiField& field : {slice_start, slice_end, slice_code}) set(field, 0, 0);
}

Nifti Nifti::with_dtype(Dtype dtype) const {
  Nifti other = *this;
  other.set_dtype(dtype);
  other.set_scaling({});
  for (const NiftiField& field : {cal_min, cal_max}) other.set(field, 0, 0);
  return other;
}

void Nifti::set_scaling(Scaling scaling) {
  set(scl_slope, 0, scaling.slope);
  set(scl_inter, 0, scaling.intercept);
}

void Nifti::set_spacing(std::span<const double> spacing, std::string_view unit) {
  for (size_t axis = 0; axis < spacing.size(); ++axis) set(pixdim, 1 + axis, spacing[axis] > 0 ? spacing[axis] : 1);
  const auto* known = std::ranges::find(length_units, unit.empty() ? "mm" : unit);
  if (!spacing.empty() && std::ranges::min(spacing) > 0 && known != length_units.end())
    set(xyzt_units, 0, 1 + (known - length_units.begin()));
}

void Nifti::set_affine(const Affine& affine, double time_offset) {
  set(toffset, 0, time_offset);
  set(sform_code, 0, scanner_space);
  for (size_t at = 0; at < 4 * spatial_axes; ++at) set(srow, at, affine[at / 4][at % 4]);
  for (size_t axis = 0; axis < spatial_axes; ++axis) set(pixdim, 1 + axis, column_norm(affine, axis));
  if (!is_orthogonal(affine)) return;

  const double handedness = determinant(affine) < 0 ? -1 : 1;
  Affine rotation = affine;
  for (size_t axis = 0; axis < spatial_axes; ++axis) {
    for (auto& row : rotation) row[axis] /= column_norm(affine, axis) * (axis == 2 ? handedness : 1);
  }
  set(qform_code, 0, scanner_space);
  set(pixdim, 0, handedness);
  for (size_t axis = 0; axis < spatial_axes; ++axis) {
    set(quatern, axis, quaternion_of(rotation)[axis]);
    set(qoffset, axis, affine[axis].back());
  }
}

std::vector<std::byte> Nifti::bytes(std::vector<std::byte> original) const {
  original.resize(items_offset());
  std::ranges::copy(bytes_, original.begin());
  return original;
}

Dtype Nifti::in_own_order(std::string_view code) const {
  return Dtype{fmt::format("{}{}", is_big_endian() ? '>' : '<', code)};
}

long double Nifti::get(const NiftiField& field, size_t index) const {
  const Dtype type = in_own_order(field.type[is_version_2() ? 1 : 0]);
  return to_scalar(type, &bytes_[field.offset[is_version_2() ? 1 : 0] + index * type.size()]).real;
}

void Nifti::set(const NiftiField& field, size_t index, long double value) {
  const Dtype type = in_own_order(field.type[is_version_2() ? 1 : 0]);
  std::copy_n(to_item_or_throw(type, value).begin(), type.size(),
              &bytes_[field.offset[is_version_2() ? 1 : 0] + index * type.size()]);
}

Shape Nifti::shape() const {
  const long double axes = get(dim);
  if (axes < 1 || axes > most_axes) fail(ErrorCode::corrupt, "the NIfTI header claims {} axes", to_text(axes));
  // FreeSurfer has two ways to fit a long vector into version 1, and nibabel reads both.
  const auto starts_as = [&](int x, int y, int z) {
    return !is_version_2() && axes >= spatial_axes && get(dim, 1) == x && get(dim, 2) == y && get(dim, 3) == z;
  };
  const bool is_long_vector = starts_as(-1, 1, 1) && get(glmin) != 0;
  Shape shape = starts_as(27307, 1, 6) ? Shape{163842, 1, 1} : Shape{};
  while (shape.size() < static_cast<size_t>(axes)) {
    const long double length = is_long_vector && shape.empty() ? get(glmin) : get(dim, 1 + shape.size());
    if (length < 0) fail(ErrorCode::corrupt, "the NIfTI header has a length of {}", to_text(length));
    shape.push_back(static_cast<uint64_t>(length));
  }
  return shape;
}

void Nifti::set_shape(const Shape& shape) {
  const bool is_long_vector = !is_version_2() && shape[0] > INT16_MAX;
  set(dim, 0, shape.size());
  set(dim, 1, is_long_vector ? -1.0L : shape[0]);
  if (is_long_vector) set(glmin, 0, shape[0]);
  for (size_t axis = 1; axis < most_axes; ++axis) set(dim, 1 + axis, axis < shape.size() ? shape[axis] : 1);
}

void Nifti::set_dtype(Dtype dtype) {
  const char kind = dtype.kind() == 'b' ? 'u' : dtype.kind();
  const auto* type =
      std::ranges::find_if(types, [&](Type each) { return each.kind == kind && each.size == dtype.size(); });
  if (type == types.end()) fail(ErrorCode::invalid_argument, "NIfTI has no dtype {}", dtype.str());
  set(datatype, 0, type->code);
  set(bitpix, 0, 8 * type->size);
}

std::array<long double, 4> Nifti::quaternion() const {
  const long double b = get(quatern, 0);
  const long double c = get(quatern, 1);
  const long double d = get(quatern, 2);
  // As in the standard's own library, what rounding leaves of a half turn counts as nothing.
  const long double rest = 1 - b * b - c * c - d * d;
  return {rest < 1e-7L ? 0 : std::sqrt(rest), b, c, d};
}

Nifti::Transform Nifti::qform() const {
  const auto [a, b, c, d] = quaternion();
  Transform affine{{{a * a + b * b - c * c - d * d, 2 * (b * c - a * d), 2 * (b * d + a * c)},
                    {2 * (b * c + a * d), a * a + c * c - b * b - d * d, 2 * (c * d - a * b)},
                    {2 * (b * d - a * c), 2 * (c * d + a * b), a * a + d * d - b * b - c * c}}};
  for (size_t row = 0; row < spatial_axes; ++row) {
    for (size_t axis = 0; axis < spatial_axes; ++axis) affine[row][axis] *= get(pixdim, 1 + axis);
    affine[row][2] *= get(pixdim) < 0 ? -1 : 1;
    affine[row][3] = get(qoffset, row);
  }
  return affine;
}

// Where nibabel puts a file with neither form: around the origin, with x reversed.
Nifti::Transform Nifti::default_affine() const {
  const Shape lengths = shape();
  Transform affine{};
  for (size_t axis = 0; axis < spatial_axes; ++axis) {
    const bool is_there = axis < lengths.size();
    affine[axis][axis] = (is_there ? get(pixdim, 1 + axis) : 1) * (axis == 0 ? -1 : 1);
    affine[axis].back() = is_there ? affine[axis][axis] * (1 - static_cast<long double>(lengths[axis])) / 2 : 0;
  }
  return affine;
}

Nifti::Transform Nifti::sform() const {
  Transform affine{};
  for (size_t at = 0; at < 4 * spatial_axes; ++at) affine[at / 4][at % 4] = get(srow, at);
  return affine;
}

std::optional<Nifti> nifti_of(const Attributes& attributes) {
  const auto& bytes = attribute_or_empty<Attribute::Binary>(attributes, attribute::nifti_header);
  const auto nifti = Nifti::parse(bytes);
  return nifti && nifti->items_offset() == bytes.size() ? nifti : std::nullopt;
}

std::vector<std::byte> make_nifti_header(const ArraySpec& spec) {
  Nifti nifti{spec.dtype, spec.shape};  // It also checks that the format has such an array.
  if (const auto own = nifti_of(spec.attributes)) {
    const ArraySpec old = own->header();
    nifti = old.dtype == spec.dtype && old.scaling == spec.scaling ? *own : own->with_dtype(spec.dtype);
    if (spec.scaling && old.scaling != spec.scaling) nifti.set_scaling(*spec.scaling);
    if (old.shape != spec.shape) nifti.set_shape(spec.shape);
    return nifti.bytes(attribute_or_empty<Attribute::Binary>(spec.attributes, attribute::nifti_header));
  }
  const auto& rescale = attribute_or_empty<Attribute::Numbers>(spec.attributes, attribute::rescale);
  if (has_attribute(spec.attributes, attribute::rescale) && rescale.size() != 2)
    fail(ErrorCode::unsupported, "its frames differ in Rescale Slope or Intercept, and a NIfTI file holds only one");
  if (!rescale.empty()) nifti.set_scaling({rescale[0], rescale[1]});
  const ItkPlace place = itk_place_of(spec);
  std::span spacing{attribute_or_empty<Attribute::Numbers>(spec.attributes, attribute::spacing)};
  std::string_view unit = attribute_or_empty<std::string>(spec.attributes, attribute::unit);
  if (millimetres_in(unit) > 0 && std::ranges::count(length_units, unit) == 0) {
    spacing = place.spacing;
    unit = "mm";
  }
  nifti.set_spacing(spacing.first(std::min(spacing.size(), spec.shape.size())), unit);
  if (place.affine) nifti.set_affine(*place.affine, place.time_offset);
  return nifti.bytes();
}

}  // namespace streak
