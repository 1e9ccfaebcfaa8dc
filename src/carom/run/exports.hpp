#pragma once

#include <filesystem>
#include <vector>

#include "carom/io/output_file.hpp"
#include "carom/io/vtk_file.hpp"
#include "carom/sim/world.hpp"

// A run's frames in other programs' formats.
namespace carom {

/// A .pvd file for ParaView. Each frame's particles, contacts and colliders go in a folder beside it.
class VtkSeries {
public:
    /// Fails now if the files cannot be written.
    explicit VtkSeries(const std::filesystem::path& file);

    void add_frame(const World& world);
    /// Puts the .pvd file in place.
    void finish();

private:
    /// What decides how the colliders look.
    struct Setting {
        std::vector<Shape> shapes;
        std::vector<Transformd> poses;

        bool operator==(const Setting&) const = default;
    };

    OutputFile index_;
    std::filesystem::path folder_;  ///< Relative to the index.
    VtkCollection collection_;
    unsigned frames_ = 0;
    Bounds stage_;  ///< Endless colliders are cut to it.
    Setting last_setting_;
    std::filesystem::path last_colliders_;
};

/// Appends one frame of extended XYZ, which OVITO and ASE read. The caller commits the file.
void write_xyz_frame(OutputFile& file, const World& world);

}  // namespace carom
