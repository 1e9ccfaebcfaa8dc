// The divergence theorem turns the moments of a union of spheres into integrals over the exposed part of each sphere,
// and Stokes's theorem turns those into integrals along the arcs that bound it. The integrands there are smooth, so
// Gaussian quadrature is good to about nine digits.
#include <algorithm>
#include <optional>

#include "carom/math/geometry.hpp"
#include "carom/parallel/float_mode.hpp"
#include "carom/sim/clump.hpp"

namespace carom {
namespace {

constexpr Mat3d zero_matrix{.columns = {}};

Mat3d outer(const Vec3d& a, const Vec3d& b) { return {{a * b.x, a * b.y, a * b.z}}; }

void add_to(Mat3d& sum, const Mat3d& term) {
    for (std::size_t column = 0; column < 3; ++column) sum.columns[column] += term.columns[column];
}

/// Adds a b^T + b a^T.
void add_symmetric(Mat3d& sum, const Vec3d& a, const Vec3d& b) {
    add_to(sum, outer(a, b));
    add_to(sum, outer(b, a));
}

/// The part of the unit sphere that a neighbour covers: the points n with dot(n, axis) > cosine.
struct Cap {
    Vec3d axis;
    double cosine = 1;
};

/// Whether two caps have one rim, so nearly that rounding would decide where the rims cross.
bool coincide(const Cap& a, const Cap& b) {
    constexpr double tolerance = 1e-7;
    return abs(a.cosine - b.cosine) < tolerance && max_norm(a.axis - b.axis) < tolerance;
}

/// The caps on one of the spheres, the largest first. None if another sphere holds it.
std::optional<std::vector<Cap>> caps_on(std::span<const ClumpSphere> spheres, std::size_t self) {
    constexpr double least_height = 1e-10;  // Below it, two spheres only touch.
    const auto& [centre, radius] = spheres[self];
    std::vector<Cap> caps;
    for (std::size_t other = 0; other < spheres.size(); ++other) {
        const Vec3d offset = spheres[other].centre - centre;
        const double distance = length(offset), its_radius = spheres[other].radius;
        if (distance == 0) {
            if (its_radius > radius || (its_radius == radius && other < self)) return std::nullopt;
            continue;
        }
        const double cosine = (distance + (radius - its_radius) * (radius + its_radius) / distance) / (2 * radius);
        if (cosine < least_height - 1) return std::nullopt;
        if (cosine < 1 - least_height) caps.push_back({offset / distance, cosine});
    }
    std::ranges::stable_sort(caps, {}, &Cap::cosine);
    return caps;
}

/// Orders directions in the plane as their angles do, from 0 to 4, without trigonometry.
double pseudo_angle(double x, double y) {
    const double part = x / (abs(x) + abs(y));
    return y >= 0 ? 1 - part : 3 + part;
}

double angle_of(double pseudo) {
    const double x = pseudo <= 2 ? 1 - pseudo : pseudo - 3;
    const double angle = portable::atan2(1 - abs(x), x);
    return pseudo <= 2 ? angle : 2 * pi - angle;
}

/// The circle around a cap, and the arcs of it that no other cap covers.
struct CapRim {
    struct Arc {
        double from = 0, to = 4;  ///< Pseudo-angles from `u` toward `v`.
    };

    Cap cap;
    double sine = sqrt((1 - cap.cosine) * (1 + cap.cosine));
    Vec3d u = perpendicular(cap.axis), v = cross(cap.axis, u);
    std::vector<Arc> arcs{Arc{}};

    void remove(double from, double to) {
        for (std::size_t index = 0, count = arcs.size(); index < count; ++index) {
            const Arc arc = arcs[index];
            arcs[index].to = min(arc.to, from);
            if (arc.to <= to) continue;
            const Arc after{max(arc.from, to), arc.to};
            if (arc.from < from) {
                arcs.push_back(after);
            } else {
                arcs[index] = after;
            }
        }
        std::erase_if(arcs, [](const Arc& arc) { return arc.to <= arc.from; });
    }

    void cover_with(const Cap& other) {
        // It covers the angles t with x cos t + y sin t > least.
        const double x = sine * dot(other.axis, u), y = sine * dot(other.axis, v);
        const double least = other.cosine - cap.cosine * dot(other.axis, cap.axis);
        const double discriminant = square(x) + square(y) - square(least);
        if (discriminant <= 0) {
            if (least < 0) arcs.clear();
            return;
        }
        const double side = sqrt(discriminant);
        const double from = pseudo_angle(x * least + y * side, y * least - x * side);
        const double to = pseudo_angle(x * least - y * side, y * least + x * side);
        if (from < to) {
            remove(from, to);
        } else {
            remove(from, 4);
            remove(0, to);
        }
    }
};

/// The integrals of 1, n, n n^T and n n^T dot(c, n) over a part of the unit sphere, divided by 4 pi. The normal is n,
/// and c is the sphere's centre.
struct Patch {
    double area = 0;
    Vec3d first{};
    Mat3d second = zero_matrix, third = zero_matrix;
};

/// Adds the integrals along one arc. `pole` is a covered point, where the form that gives the area is singular.
void add_arc(Patch& patch, const CapRim& rim, const CapRim::Arc& arc, const Vec3d& pole, const Vec3d& centre) {
    // The positive half of the eight-point Gauss-Legendre rule, as places and weights.
    constexpr std::array<std::array<double, 2>, 4> rule{{{0.18343464249564980, 0.36268378337836198},
                                                         {0.52553240991632899, 0.31370664587788729},
                                                         {0.79666647741362674, 0.22238103445337447},
                                                         {0.96028985649753623, 0.10122853629037626}}};
    const double from = angle_of(arc.from), span = angle_of(arc.to) - from;
    const int pieces = int(span * 2) + 1;
    const double half = span / pieces / 2;

    const auto add_point = [&](double angle, double weight) {
        const auto [sin, cos] = portable::sin_cos(angle);
        const Vec3d radial = rim.u * cos + rim.v * sin;
        const Vec3d normal = rim.cap.axis * rim.cap.cosine + radial * rim.sine;
        // It points out of the patch, along the sphere, and has the length of this point's share of the arc.
        const Vec3d out = (rim.cap.axis * rim.sine - radial * rim.cap.cosine) * (rim.sine * weight * half / (4 * pi));
        const Vec3d to_pole = pole - normal;
        patch.area += 2 * dot(to_pole, out) / length_squared(to_pole);
        patch.first -= out / 2;
        add_symmetric(patch.second, out / -6, normal);
        add_symmetric(patch.third, (out * dot(centre, normal) + normal * (dot(centre, out) / 2)) / -12, normal);
    };
    for (int piece = 0; piece < pieces; ++piece) {
        for (const auto& [place, weight] : rule) {
            add_point(from + (2 * piece + 1 - place) * half, weight);
            add_point(from + (2 * piece + 1 + place) * half, weight);
        }
    }
}

/// A polynomial p of degree k, with Laplacian L in space, has the Laplacian L - k (k + 1) p on the unit sphere. So its
/// integral is that of L, less the flux of its gradient through the arcs, over k (k + 1).
Patch exposed_patch(std::span<const Cap> caps, const Vec3d& centre) {
    Patch patch{.area = caps.empty() ? 1.0 : 0.0};
    for (std::size_t self = 0; self < caps.size(); ++self) {
        CapRim rim{caps[self]};
        for (std::size_t other = 0; other < caps.size() && !rim.arcs.empty(); ++other) {
            if (coincide(caps[other], {-rim.cap.axis, -rim.cap.cosine})) return {};
            if (!coincide(caps[other], rim.cap)) {
                rim.cover_with(caps[other]);
            } else if (other < self) {
                rim.arcs.clear();
            }
        }
        for (const CapRim::Arc& arc : rim.arcs) add_arc(patch, rim, arc, caps[0].axis, centre);
    }
    add_to(patch.second, Mat3d{} * (patch.area / 3));
    add_to(patch.third, Mat3d{} * (dot(centre, patch.first) / 6));
    add_symmetric(patch.third, centre / 6, patch.first);
    return patch;
}

/// The integrals of 1, x and x x^T over a solid, divided by the volume of the unit ball.
struct Moments {
    double volume = 0;
    Vec3d first{};
    Mat3d second = zero_matrix;

    /// Adds the cone from the origin to a patch, on which x = c + r n.
    void add(const ClumpSphere& sphere, const Patch& patch) {
        const auto& [c, r] = sphere;
        // The patch's integrals of 1, n and n n^T again, with the weight dot(x, n) r^2.
        const double plain = square(r) * (dot(c, patch.first) + r * patch.area);
        const Vec3d linear = (patch.second * c + patch.first * r) * square(r);
        Mat3d quadratic = patch.third;
        add_to(quadratic, patch.second * r);

        volume += plain;
        first += (c * plain + linear * r) * 0.75;
        add_to(second, outer(c, c) * (0.6 * plain));
        add_symmetric(second, c * (0.6 * r), linear);
        add_to(second, quadratic * (0.6 * square(square(r))));
    }
};

}  // namespace

MassProperties mass_properties(std::span<const ClumpSphere> spheres) {
    const DefaultFloatMode float_mode;
    if (spheres.empty()) return {};

    // In the frame of the largest sphere, few digits cancel, and a clump of one sphere is exactly that sphere.
    const auto [origin, unit] = std::ranges::max(spheres, {}, &ClumpSphere::radius);
    std::vector<ClumpSphere> scaled;
    scaled.reserve(spheres.size());
    for (const auto& [centre, radius] : spheres) scaled.push_back({(centre - origin) / unit, radius / unit});

    Moments moments;
    for (std::size_t self = 0; self < scaled.size(); ++self) {
        if (const auto caps = caps_on(scaled, self))
            moments.add(scaled[self], exposed_patch(*caps, scaled[self].centre));
    }

    const Vec3d centre = moments.first / moments.volume;
    Mat3d spread = moments.second * (1 / moments.volume);
    add_to(spread, outer(centre, -centre));
    Mat3d inertia;
    for (int row = 0; row < 3; ++row) {
        const int next = (row + 1) % 3, last = (row + 2) % 3;
        inertia(row, row) = spread(next, next) + spread(last, last);
        inertia(row, next) = inertia(next, row) = 0 - spread(row, next);
    }
    return {moments.volume * ball_volume(unit), portable::cbrt(moments.volume) * unit, origin + centre * unit,
            inertia * square(unit)};
}

}  // namespace carom
