#include "carom/render/model.hpp"

#include <algorithm>
#include <numeric>
#include <span>

#include "carom/math/trig.hpp"

namespace carom::render {
namespace {

constexpr float gentle_fold = 0.82F;  // The cosine of 35 degrees.

/// The cost of smoothing grows with the square of the triangles at a vertex, so a vertex with more than this is not
/// smoothed.
constexpr std::size_t biggest_fan = 128;

/// A mesh with more sharp folds than this is rough all over, and their lines would only hide it.
constexpr std::size_t most_creases = 20'000;

/// The triangles round each vertex.
class Fans {
public:
    explicit Fans(const Mesh& mesh) : starts_(mesh.vertices.size() + 1), triangles_(3 * mesh.triangles.size()) {
        for (const auto& triangle : mesh.triangles) {
            for (const std::uint32_t vertex : triangle) ++starts_[vertex];
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        for (std::uint32_t index = 0; index < mesh.triangles.size(); ++index) {
            for (const std::uint32_t vertex : mesh.triangles[index]) triangles_[--starts_[vertex]] = index;
        }
    }

    [[nodiscard]] std::span<const std::uint32_t> at(std::uint32_t vertex) const {
        return {triangles_.data() + starts_[vertex], triangles_.data() + starts_[vertex + 1]};
    }

private:
    std::vector<std::uint32_t> starts_, triangles_;
};

Vec3f unit_or_zero(const Vec3d& vector) { return vector == Vec3d{} ? Vec3f{} : cast<float>(normalized(vector)); }

struct Folds {
    const Mesh& mesh;
    const std::vector<Vec3f>& normals;
    Fans fans{mesh};

    [[nodiscard]] bool gentle(std::uint32_t a, std::uint32_t b) const {
        return dot(normals[a], normals[b]) > gentle_fold;
    }

    [[nodiscard]] Vec3f normal_at(std::uint32_t triangle, std::uint32_t vertex) const {
        if (fans.at(vertex).size() > biggest_fan) return normals[triangle];
        Vec3f sum;
        for (const std::uint32_t other : fans.at(vertex)) {
            if (gentle(triangle, other)) sum += normals[other];
        }
        return unit_or_zero(cast<double>(sum));
    }

    /// Whether an edge is a crease. It is true for only the first triangle at that edge, so that the line is drawn
    /// once.
    [[nodiscard]] bool has_crease(std::uint32_t triangle, std::uint32_t from, std::uint32_t to) const {
        if (fans.at(from).size() > fans.at(to).size()) std::swap(from, to);
        return normals[triangle] != Vec3f{} && std::ranges::none_of(fans.at(from), [&](std::uint32_t other) {
                   const bool neighbour = other != triangle && std::ranges::count(mesh.triangles[other], to) > 0;
                   return neighbour && (other < triangle || gentle(triangle, other));
               });
    }
};

template <typename Visit>
void for_each_triangle(const Model& model, const Visit& visit) {
    for (std::size_t first = 0; first < model.corners.size(); first += 3) {
        const auto point = [&](std::size_t corner) { return cast<double>(model.corners[first + corner].point); };
        visit(point(0), point(1), point(2));
    }
}

}  // namespace

Model make_model(const Mesh& mesh, const Vec3d& stretch) {
    const auto point = [&](std::uint32_t vertex) {
        const Vec3d& plain = mesh.vertices[vertex];
        return Vec3d{plain.x * stretch.x, plain.y * stretch.y, plain.z * stretch.z};
    };

    Model model;
    std::vector<Vec3f> normals;
    normals.reserve(mesh.triangles.size());
    for (const auto& [a, b, c] : mesh.triangles) {
        normals.push_back(unit_or_zero(cross(point(b) - point(a), point(c) - point(a))));
        for (const std::uint32_t vertex : {a, b, c}) model.bounds.include(point(vertex));
    }

    const Folds folds{mesh, normals};
    model.corners.reserve(3 * mesh.triangles.size());
    for (std::uint32_t triangle = 0; triangle < mesh.triangles.size(); ++triangle) {
        for (std::size_t corner = 0; corner < 3; ++corner) {
            const std::uint32_t vertex = mesh.triangles[triangle][corner],
                                next = mesh.triangles[triangle][(corner + 1) % 3];
            const auto normal = cast<std::int8_t>(folds.normal_at(triangle, vertex) * 127.0F);
            model.corners.push_back(
                {cast<float>(point(vertex) - model.bounds.centre()), {normal.x, normal.y, normal.z}});
            if (model.outline.size() <= most_creases && folds.has_crease(triangle, vertex, next)) {
                model.outline.push_back({point(vertex), point(next)});
            }
        }
    }
    if (model.outline.size() > most_creases) model.outline = {};
    return model;
}

bool is_open(const Model& model) {
    // Over a closed surface, the triangles' area vectors cancel.
    Vec3d uncancelled;
    double total = 0;
    for_each_triangle(model, [&](const Vec3d& a, const Vec3d& b, const Vec3d& c) {
        const Vec3d area = cross(b - a, c - a);
        uncancelled += area;
        total += length(area);
    });
    return length(uncancelled) > 0.05 * total;
}

bool surrounds(const Model& model, const Vec3d& point) {
    const Vec3d eye = point - model.bounds.centre();
    double solid_angle = 0;
    for_each_triangle(model, [&](Vec3d a, Vec3d b, Vec3d c) {
        a -= eye, b -= eye, c -= eye;
        const double la = length(a), lb = length(b), lc = length(c);
        // Van Oosterom and Strackee's formula.
        solid_angle += 2 * std::atan2(triple(a, b, c), la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb);
    });
    return abs(solid_angle) > 2 * pi;
}

}  // namespace carom::render
