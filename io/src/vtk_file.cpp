#include "carom/io/vtk_file.hpp"

#include <fmt/core.h>

#include <bit>
#include <numeric>

#include "carom/io/output_file.hpp"
#include "carom/io/xml.hpp"

namespace carom {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(Vec3d) == 3 * sizeof(double));

std::vector<std::uint32_t> count_up(std::size_t count) {
    std::vector<std::uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

std::string vtk_opening(std::string_view type) {
    return fmt::format(
        "<?xml version=\"1.0\"?>\n"
        "<VTKFile type=\"{0}\" version=\"1.0\" byte_order=\"LittleEndian\" header_type=\"UInt64\">\n<{0}>\n",
        type);
}

}  // namespace

PolyData::PolyData(std::span<const Vec3d> points) : PolyData(points, count_up(points.size()), 1) {}

PolyData::PolyData(std::span<const Vec3d> points, std::span<const std::uint32_t> indices, unsigned corners) {
    const std::string_view cells = corners == 1 ? "Verts" : corners == 2 ? "Lines" : "Polys";
    std::vector<std::uint32_t> ends = count_up(indices.size() / corners);
    for (std::uint32_t& end : ends) end = (end + 1) * corners;

    piece_ = fmt::format("<Piece NumberOfPoints=\"{}\" NumberOf{}=\"{}\">\n", points.size(), cells, ends.size());
    geometry_ = "<Points>\n" + append("Float64", "position", 3, std::as_bytes(points));
    geometry_ += fmt::format("</Points>\n<{}>\n{}", cells, append("Int32", "connectivity", 1, std::as_bytes(indices)));
    geometry_ += fmt::format("{}</{}>\n", append("Int32", "offsets", 1, std::as_bytes(std::span(ends))), cells);
}

std::string PolyData::append(std::string_view type, std::string_view name, int components,
                             std::span<const std::byte> bytes) {
    const std::size_t offset = appended_.size();
    const std::uint64_t size = bytes.size();
    appended_.append(reinterpret_cast<const char*>(&size), sizeof size);
    appended_.append(reinterpret_cast<const char*>(bytes.data()), size);
    return fmt::format(R"(<DataArray type="{}" Name="{}" NumberOfComponents="{}" format="appended" offset="{}"/>)"
                       "\n",
                       type, name, components, offset);
}

void PolyData::add(Of of, std::string_view name, std::span<const double> values) {
    (of == Of::points ? point_data_ : cell_data_) += append("Float64", name, 1, std::as_bytes(values));
}

void PolyData::add(Of of, std::string_view name, std::span<const Vec3d> values) {
    (of == Of::points ? point_data_ : cell_data_) += append("Float64", name, 3, std::as_bytes(values));
}

void PolyData::add(Of of, std::string_view name, std::span<const std::uint32_t> values) {
    (of == Of::points ? point_data_ : cell_data_) += append("UInt32", name, 1, std::as_bytes(values));
}

void PolyData::write(const std::filesystem::path& path) const {
    OutputFile file(path);
    file.write(
        fmt::format("{}{}<PointData>\n{}</PointData>\n<CellData>\n{}</CellData>\n{}</Piece>\n</PolyData>\n"
                    "<AppendedData encoding=\"raw\">\n_",
                    vtk_opening("PolyData"), piece_, point_data_, cell_data_, geometry_));
    file.write(appended_);
    file.write("\n</AppendedData>\n</VTKFile>\n");
    file.commit();
}

void VtkCollection::add(double time, int part, std::string_view name, const std::filesystem::path& file) {
    entries_ += fmt::format("<DataSet timestep=\"{}\" part=\"{}\" name=\"{}\" file=\"{}\"/>\n", time, part, name,
                            xml_text(file.generic_string()));
}

std::string VtkCollection::text() const { return vtk_opening("Collection") + entries_ + "</Collection>\n</VTKFile>\n"; }

}  // namespace carom
