#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "carom/math/quaternion.hpp"

// VTK's XML formats: a .vtp holds one set of points and cells, and a .pvd lists such files by time.
namespace carom {

class PolyData {
public:
    enum class Of : std::uint8_t { points, cells };

    /// Each point is a cell of its own.
    explicit PolyData(std::span<const Vec3d> points);
    /// Each `corners` indices in a row make a cell: a line for 2, and a triangle for 3.
    PolyData(std::span<const Vec3d> points, std::span<const std::uint32_t> indices, unsigned corners);

    // One value for each point or cell.
    void add(Of of, std::string_view name, std::span<const double> values);
    void add(Of of, std::string_view name, std::span<const Vec3d> values);
    void add(Of of, std::string_view name, std::span<const Quatd> values);
    void add(Of of, std::string_view name, std::span<const std::int32_t> values);
    void add(Of of, std::string_view name, std::span<const std::uint32_t> values);

    void write(const std::filesystem::path& path) const;

private:
    /// Describes one array of numbers in `appended_`.
    struct DataArray {
        const char* parent;  ///< The XML element that lists it.
        const char* type;
        std::string name;
        int components;
        std::size_t offset = 0;
    };

    void append(DataArray array, std::span<const std::byte> bytes);

    const char* cell_kind_;  ///< "Verts", "Lines" or "Polys".
    std::size_t point_count_, cell_count_;
    std::vector<DataArray> arrays_;
    std::string appended_;  ///< The raw bytes of the arrays, each after its length.
};

class VtkCollection {
public:
    /// `file` is relative to the collection's own folder.
    void add(double time, int part, std::string_view name, const std::filesystem::path& file);
    [[nodiscard]] std::string text() const;

private:
    struct DataSet {
        double time;
        int part;
        std::string name, file;
    };

    std::vector<DataSet> data_sets_;
};

}  // namespace carom
