#include "carom/io/clump_table.hpp"

#include <fmt/core.h>

#include "carom/parallel/float_mode.hpp"
#include "carom/sim/material_keys.hpp"
#include "io/src/particle_headings.hpp"

namespace carom {
namespace {

constexpr std::array<CsvColumn, 4> sphere_columns{
    {{"x", "m", true}, {"y", "m", true}, {"z", "m", true}, {"radius", "m", true}}};
constexpr std::size_t radius_column = 3;

ClumpSphere read_sphere(const CsvRows& row) {
    std::array<double, sphere_columns.size()> values{};
    for (std::size_t column = 0; column < values.size(); ++column) {
        values[column] = row.number(column);
        if (!allow::any.contains(values[column]))
            row.fail(column, fmt::format("past the limit of {:g}", limits::magnitude));
    }
    const auto [x, y, z, radius] = values;
    if (!allow::positive.contains(radius)) row.fail(radius_column, "but must be greater than 0");
    return {{x, y, z}, radius};
}

/// In "x y z r (mm)", the unit may be meant for all four.
void require_one_unit(const CsvLayout& layout) {
    if (std::ranges::count(layout.scales, layout.scales.front()) != std::ssize(layout.scales))
        layout.fail("the columns of the centre and the radius must all state the same unit");
}

}  // namespace

std::vector<ClumpSphere> read_clump_spheres(const std::filesystem::path& path) {
    const DefaultFloatMode float_mode;
    const auto read_headings = [](std::span<const std::string> headings) {
        return read_particle_headings(headings, {});
    };
    CsvFile table(InputFile(path), sphere_columns, read_headings, CsvHeader::optional);
    require_one_unit(table.layout());

    std::vector<ClumpSphere> spheres;
    for (std::vector<CsvRows> blocks; !(blocks = table.next_blocks(1)).empty();) {
        for (CsvRows& row = blocks.front(); row.next();) {
            if (spheres.size() == limits::clump_spheres)
                row.fail(fmt::format("a clump may have at most {} spheres", limits::clump_spheres));
            spheres.push_back(read_sphere(row));
        }
    }
    if (spheres.empty()) table.layout().fail("there is no sphere below the header");
    return spheres;
}

}  // namespace carom
