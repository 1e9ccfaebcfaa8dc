#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "carom/math/vec3.hpp"

// VTK's XML formats: a .vtp holds one set of points and cells, and a .pvd lists such files by time.
namespace carom {

class PolyData {
public:
    enum class Of : std::uint8_t { points, cells };

    /// Each point is a cell of its own.
    explicit PolyData(std::span<const Vec3d> points);
    /// Each `corners` indices in a row make a cell: a line for 2, and a triangle for 3.
    PolyData(std::span<const Vec3d> points, std::span<const std::uint32_t> indices, unsigned corners);

    // One value for each point or cell. Names go into the XML as they are.
    void add(Of of, std::string_view name, std::span<const double> values);
    void add(Of of, std::string_view name, std::span<const Vec3d> values);
    void add(Of of, std::string_view name, std::span<const std::uint32_t> values);

    void write(const std::filesystem::path& path) const;

private:
    /// Appends the bytes, and returns the element that describes them.
    [[nodiscard]] std::string append(std::string_view type, std::string_view name, int components,
                                     std::span<const std::byte> bytes);

    std::string piece_, geometry_, point_data_, cell_data_;
    std::string appended_;
};

class VtkCollection {
public:
    /// `file` is relative to the collection's own folder.
    void add(double time, int part, std::string_view name, const std::filesystem::path& file);
    [[nodiscard]] std::string text() const;

private:
    std::string entries_;
};

}  // namespace carom
