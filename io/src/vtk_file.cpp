#include "carom/io/vtk_file.hpp"

#include <fmt/format.h>

#include <bit>
#include <numeric>
#include <pugixml.hpp>

#include "carom/io/output_file.hpp"
#include "carom/io/xml.hpp"

namespace carom {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(Vec3d) == 3 * sizeof(double) &&
              sizeof(Quatd) == 4 * sizeof(double));

std::vector<std::uint32_t> count_up(std::size_t count) {
    std::vector<std::uint32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    return numbers;
}

/// Adds the root element, and returns its child, which is named after the file's type.
pugi::xml_node begin_vtk_file(pugi::xml_document& document, const char* type) {
    pugi::xml_node root = document.append_child("VTKFile");
    root.append_attribute("type") = type;
    root.append_attribute("version") = "1.0";
    root.append_attribute("byte_order") = "LittleEndian";
    root.append_attribute("header_type") = "UInt64";
    return root.append_child(type);
}

const char* data_element(PolyData::Of of) { return of == PolyData::Of::points ? "PointData" : "CellData"; }

const char* cell_element(unsigned corners) { return corners == 1 ? "Verts" : corners == 2 ? "Lines" : "Polys"; }

}  // namespace

PolyData::PolyData(std::span<const Vec3d> points) : PolyData(points, count_up(points.size()), 1) {}

PolyData::PolyData(std::span<const Vec3d> points, std::span<const std::uint32_t> indices, unsigned corners)
    : cell_kind_(cell_element(corners)), point_count_(points.size()), cell_count_(indices.size() / corners) {
    std::vector<std::uint32_t> ends = count_up(cell_count_);
    for (std::uint32_t& end : ends) end = (end + 1) * corners;

    append({"Points", "Float64", "position", 3}, std::as_bytes(points));
    append({cell_kind_, "Int32", "connectivity", 1}, std::as_bytes(indices));
    append({cell_kind_, "Int32", "offsets", 1}, std::as_bytes(std::span(ends)));
}

void PolyData::append(DataArray array, std::span<const std::byte> bytes) {
    array.offset = appended_.size();
    arrays_.push_back(std::move(array));
    const std::uint64_t size = bytes.size();
    appended_.append(reinterpret_cast<const char*>(&size), sizeof size);
    appended_.append(reinterpret_cast<const char*>(bytes.data()), size);
}

void PolyData::add(Of of, std::string_view name, std::span<const double> values) {
    append({data_element(of), "Float64", std::string(name), 1}, std::as_bytes(values));
}

void PolyData::add(Of of, std::string_view name, std::span<const Vec3d> values) {
    append({data_element(of), "Float64", std::string(name), 3}, std::as_bytes(values));
}

void PolyData::add(Of of, std::string_view name, std::span<const Quatd> values) {
    append({data_element(of), "Float64", std::string(name), 4}, std::as_bytes(values));
}

void PolyData::add(Of of, std::string_view name, std::span<const std::int32_t> values) {
    append({data_element(of), "Int32", std::string(name), 1}, std::as_bytes(values));
}

void PolyData::add(Of of, std::string_view name, std::span<const std::uint32_t> values) {
    append({data_element(of), "UInt32", std::string(name), 1}, std::as_bytes(values));
}

void PolyData::write(const std::filesystem::path& path) const {
    pugi::xml_document document;
    pugi::xml_node piece = begin_vtk_file(document, "PolyData").append_child("Piece");
    piece.append_attribute("NumberOfPoints") = point_count_;
    piece.append_attribute(fmt::format("NumberOf{}", cell_kind_).c_str()) = cell_count_;
    for (const char* name : {"PointData", "CellData", "Points", cell_kind_}) piece.append_child(name);
    for (const DataArray& array : arrays_) {
        pugi::xml_node node = piece.child(array.parent).append_child("DataArray");
        node.append_attribute("type") = array.type;
        node.append_attribute("Name") = array.name.c_str();
        node.append_attribute("NumberOfComponents") = array.components;
        node.append_attribute("format") = "appended";
        node.append_attribute("offset") = array.offset;
    }

    // The raw bytes are not XML. VTK looks for them after an underscore in the last element.
    pugi::xml_node data = document.first_child().append_child("AppendedData");
    data.append_attribute("encoding") = "raw";
    data.text() = "_";
    const std::string text = xml_text(document);
    const std::size_t after_underscore = text.rfind('_') + 1;

    OutputFile file(path);
    file.write(text.substr(0, after_underscore));
    file.write(appended_);
    file.write("\n");
    file.write(text.substr(after_underscore));
    file.commit();
}

void VtkCollection::add(double time, int part, std::string_view name, const std::filesystem::path& file) {
    data_sets_.push_back({time, part, std::string(name), file.generic_string()});
}

std::string VtkCollection::text() const {
    pugi::xml_document document;
    pugi::xml_node collection = begin_vtk_file(document, "Collection");
    for (const DataSet& data_set : data_sets_) {
        pugi::xml_node node = collection.append_child("DataSet");
        node.append_attribute("timestep") = fmt::to_string(data_set.time).c_str();
        node.append_attribute("part") = data_set.part;
        node.append_attribute("name") = data_set.name.c_str();
        node.append_attribute("file") = data_set.file.c_str();
    }
    return xml_text(document);
}

}  // namespace carom
