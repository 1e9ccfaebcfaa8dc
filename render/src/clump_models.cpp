#include "carom/render/clump_models.hpp"

#include <algorithm>

namespace carom::render {

void ClumpModels::define(std::span<const Clump> clumps) {
    if (std::ranges::equal(clumps, built_, {}, {}, &Built::clump)) return;
    built_.clear();
    for (const Clump& clump : clumps) {
        Built& built = built_.emplace_back(Built{clump, mass_properties(clump.spheres)});
        for (const auto& [centre, radius] : clump.spheres)
            built.extent = max(built.extent, (length(centre - built.mass.centre) + radius) / built.mass.radius);
    }
}

void ClumpModels::add(const Particle& particle, const Ball& ball, const Style& style, Frame& frame) {
    if (!particle.clump || *particle.clump >= built_.size()) return frame.balls.push_back(ball);
    Built& built = built_[*particle.clump];
    const double scale = particle.radius / built.mass.radius;
    // Among force chains the shaders shrink each part about its own centre, and this shrinks the whole with them.
    const Mat3d to_world = to_matrix(particle.orientation) * (scale * ball_scale_of(style));
    const auto part_at = [&](const Vec3d& centre, double size) {
        return Ball{frame.local(particle.position + to_world * (centre - built.mass.centre)), float(size * scale),
                    packed_turn(particle.orientation), ball.colour, ball.id};
    };

    if (style.clump_meshes && built.clump.mesh) {
        if (!built.model) built.model = std::make_shared<Model>(make_model(*built.clump.mesh));
        frame.clump_meshes[built.model].push_back(part_at(built.model->bounds.centre(), 1));
        return;
    }
    for (const auto& [centre, radius] : built.clump.spheres) {
        frame.balls.push_back(part_at(centre, radius));
        if (built.clump.spheres.size() > 1) frame.balls.back().turn = {};  // Its shape shows how it turns.
    }
}

std::vector<double> ClumpModels::extents() const {
    std::vector<double> extents(built_.size());
    std::ranges::transform(built_, extents.begin(), &Built::extent);
    return extents;
}

}  // namespace carom::render
