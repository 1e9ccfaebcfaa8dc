#pragma once

#include "parallel/src/records.hpp"
#include "sim/src/solver/bodies.hpp"

namespace carom::engine {
namespace {

/// Reads and writes the `BodyRotation`s of a register's worth of bodies, which are given by their offsets.
class Rotations {
public:
    Rotations(BodyRotation* all, const std::uint32_t* at) : floats_(reinterpret_cast<float*>(all)), at_(at) {}

    struct Response {
        Mat3<Floats> matrix;
        Floats per_radius;
    };

    [[nodiscard]] Response response() const {
        const auto [first, second] = gather_eights(floats_, at_);
        const Vec3<Floats>&d = first.vector, &o = second.vector;
        return {{{{{d.x, o.z, o.y}, {o.z, d.y, o.x}, {o.y, o.x, d.z}}}}, first.rest};
    }
    void set(const Response& response) const {
        const auto& [x, y, z] = response.matrix.columns;
        scatter_eights(floats_, at_, {{{x.x, y.y, z.z}, response.per_radius}, {{y.z, x.z, x.y}, 0.0F}});
    }

    [[nodiscard]] Floats per_radius() const { return gather_quads(floats_, at_).rest; }

    /// The turn, and then the radius.
    [[nodiscard]] Quads turn() const { return gather_quads(floats_ + 8, at_); }
    void set_turn(const Quads& turn) const { scatter_quads(floats_ + 8, at_, turn); }

    [[nodiscard]] Quaternion<Floats> turned() const {
        const auto [vector, w] = gather_quads(floats_ + 12, at_);
        return {vector.x, vector.y, vector.z, w};
    }
    void set_turned(const Quaternion<Floats>& turned) const {
        scatter_quads(floats_ + 12, at_, {turned.vector(), turned.w});
    }

private:
    float* floats_;
    const std::uint32_t* at_;
};

}  // namespace
}  // namespace carom::engine
