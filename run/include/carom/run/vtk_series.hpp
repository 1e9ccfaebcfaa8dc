#pragma once

#include <filesystem>
#include <vector>

#include "carom/io/output_file.hpp"
#include "carom/io/output_folder.hpp"
#include "carom/io/vtk_file.hpp"
#include "carom/run/clump_geometry.hpp"
#include "carom/sim/world.hpp"

namespace carom {

/// A .pvd file for ParaView. Each frame's particles, contacts and colliders go in a folder beside it. In a world with
/// clumps, so do the particles' spheres.
class VtkSeries {
public:
    /// Fails now if the files cannot be written.
    explicit VtkSeries(const std::filesystem::path& file);

    void add_frame(const World& world);
    /// When the group is committed, the files take the place of an earlier series of that name.
    void finish(OutputGroup& group);

private:
    /// What decides how the colliders look.
    struct ColliderLayout {
        std::vector<Shape> shapes;
        std::vector<Transformd> poses;

        bool operator==(const ColliderLayout&) const = default;
    };

    OutputFile index_;
    OutputFolder folder_;
    VtkCollection collection_;
    unsigned frames_ = 0;
    Bounds view_bounds_;  ///< Endless colliders are cut to it.
    ColliderLayout last_layout_;
    std::filesystem::path last_colliders_;
    std::vector<Clump> clumps_;
    ClumpGeometry geometry_{clumps_};  ///< Keeps their mass properties from frame to frame.
};

}  // namespace carom
