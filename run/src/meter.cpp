#include "carom/run/meter.hpp"

#include <algorithm>
#include <utility>

#include "carom/io/triangulate.hpp"
#include "carom/parallel/float_mode.hpp"
#include "carom/run/surface_map.hpp"
#include "carom/sim/hierarchy.hpp"

namespace carom {
namespace {

constexpr double no_value = std::numeric_limits<double>::quiet_NaN();

double ratio(double amount, double whole) { return whole > 0 ? amount / whole : no_value; }

/// Of one side, in the shape's own frame.
double area_of(const Shape& shape) {
    if (is_endless(shape)) return no_value;
    if (const auto* sphere = std::get_if<shape::Sphere>(&shape)) return 4 * pi * square(sphere->radius);
    if (const auto* capsule = std::get_if<shape::Capsule>(&shape))
        return 2 * pi * capsule->radius * (2 * capsule->radius + length(capsule->to - capsule->from));
    double area = 0;
    for (const double piece : triangle_areas(triangulate(shape, {}))) area += piece;
    return area;
}

/// The area that goes with each of a bounded collider's `face_normals`, in its own frame.
std::vector<double> face_areas_of(const Collider& collider) {
    const std::vector<Vec3d> normals = face_normals(collider);
    if (normals.empty() || is_endless(collider.shape)) return {};
    std::vector<double> areas(normals.size());
    const Mesh mesh = triangulate(collider.shape, {});
    for (const auto& [a, b, c] : mesh.triangles) {
        const Vec3d across = cross(mesh.vertices[b] - mesh.vertices[a], mesh.vertices[c] - mesh.vertices[a]);
        areas[face_toward(normals, across)] += length(across) / 2;
    }
    return areas;
}

/// Half of Wilson's interval for one standard deviation. Unlike sqrt(p (1 - p) / n), it is not 0 when no trial hit.
double error_of_share(double share, double trials) {
    return share <= 1 ? sqrt(trials * share * (1 - share) + 0.25) / (trials + 1) : no_value;
}

void append_values(std::vector<double>& values, std::initializer_list<double> more) {
    values.insert(values.end(), more);
}

void append_flow(std::vector<double>& values, const Reading::Sums& from, const Reading::Sums& to, double time) {
    const Tally tally = to.tally.rounded(), gained = to.tally.since(from.tally);
    const double share = ratio(abs(tally.count), to.whole), residence = ratio(tally.age, tally.arrivals);
    const double variance = ratio(max(tally.age_squared - tally.age * residence, 0.0), tally.arrivals - 1);
    append_values(values, {tally.count, tally.mass, ratio(gained.count, time), ratio(gained.mass, time), share,
                           error_of_share(share, to.whole), residence, sqrt(variance)});
}

void append_force(std::vector<double>& values, const Reading::Sums& from, const Reading::Sums& to, double time) {
    const Tally gained = to.tally.since(from.tally);
    const Vec3d force = gained.impulse * ratio(1, time);
    Vec3d torque;
    for (int axis = 0; axis < 3; ++axis)
        torque[axis] = (to.angular_impulse[axis] - from.angular_impulse[axis]).value() * ratio(1, time);
    append_values(values,
                  {force.x, force.y, force.z, torque.x, torque.y, torque.z, ratio(gained.push, to.area * time)});
}

void append_region(std::vector<double>& values, const Survey& survey, const std::optional<Bounds>& box) {
    const Vec3d size = box ? box->size() : Vec3d{}, momentum = survey.momentum;
    const Vec3d velocity = momentum * ratio(1, survey.mass);
    append_values(values, {survey.count, survey.mass, ratio(survey.volume, size.x * size.y * size.z), velocity.x,
                           velocity.y, velocity.z, momentum.x, momentum.y, momentum.z, survey.kinetic_energy,
                           survey.kinetic_energy + survey.potential_energy});
}

}  // namespace

MeterSample& MeterSample::operator+=(const MeterSample& other) {
    const DefaultFloatMode float_mode;
    for (std::size_t index = 0; index < measurements.size(); ++index) {
        measurements[index].tally += other.measurements.at(index).tally;
        measurements[index].survey += other.measurements[index].survey;
    }
    for (std::size_t index = 0; index < among.size(); ++index) among[index] += other.among.at(index);

    std::vector<Face> either;
    std::ranges::set_union(faces, other.faces, std::back_inserter(either));
    faces = std::move(either);

    const auto key = [](const Worn& entry) { return std::pair(entry.measurement, entry.collider); };
    std::vector<Worn> merged;
    std::ranges::merge(worn, other.worn, std::back_inserter(merged), {}, key, key);
    worn.clear();
    for (const Worn& entry : merged) {
        if (!worn.empty() && key(worn.back()) == key(entry)) {
            worn.back().tally += entry.tally;
        } else {
            worn.push_back(entry);
        }
    }
    return *this;
}

std::uint64_t sample_steps(const Scene& scene) {
    constexpr std::uint64_t usual = 24;
    return scene.sample_interval ? std::max<std::uint64_t>(steps_in(*scene.sample_interval, scene.settings.dt), 1)
                                 : usual;
}

Meter::Meter(const Scene& scene)
    : dt_(scene.settings.dt),
      interval_(sample_steps(scene)),
      quantities_(quantities_of(scene.measurements, scene.colliders)) {
    if (scene.measurements.empty()) return;
    const DefaultFloatMode float_mode;
    const Hierarchy hierarchy(scene.colliders);
    const ColliderSubtrees subtrees(scene.colliders);
    for (const Measurement& measurement : scene.measurements) {
        ResolvedMeasurement& resolved = measurements_.emplace_back(
            ResolvedMeasurement{measurement, subtrees.members_of(measurement), subtrees.subtrees_among(measurement)});
        std::ranges::sort(resolved.members);
        for (std::vector<ColliderId>& subtree : resolved.among) std::ranges::sort(subtree);
        if (measurement.kind != Measurement::Kind::force) continue;
        if (measurement.area) {
            resolved.area = *measurement.area;
            continue;
        }
        face_areas_.resize(scene.colliders.size());
        for (const ColliderId id : resolved.members) {
            const double scale = square(hierarchy.in_moving_frame(id).scale);
            face_areas_[id] = face_areas_of(scene.colliders[id]);
            for (double& area : face_areas_[id]) {
                area *= scale;
                resolved.area += area;
            }
            if (face_areas_[id].empty()) resolved.faceless_area += area_of(scene.colliders[id].shape) * scale;
        }
        resolved.area += resolved.faceless_area;
    }
}

void Meter::list_touched_faces(const World& world, std::uint32_t measurement, ColliderId id,
                               MeterSample& sample) const {
    if (face_areas_[id].empty()) return;
    const std::vector<TriangleTally> tallies = world.triangle_tallies(id);
    for (std::uint32_t face = 0; face < std::min(tallies.size(), face_areas_[id].size()); ++face) {
        if (tallies[face].hits > 0 || tallies[face].push > 0) sample.faces.push_back({measurement, id, face});
    }
}

MeterSample Meter::sample(const World& world) const {
    const DefaultFloatMode float_mode;
    MeterSample sample{world.steps(), world.next_id()};
    for (const auto& [measurement, members, among, area, faceless_area] : measurements_) {
        const auto index = std::uint32_t(sample.measurements.size());
        const std::vector<ColliderId> touched = world.tallied_among(members);
        MeterSample::Sums& sums =
            sample.measurements.emplace_back(MeterSample::Sums{.tally = world.exact_tally(touched)});
        if (measurement.kind == Measurement::Kind::region) sums.survey = world.exact_survey(measurement.box);
        if (measurement.kind == Measurement::Kind::force)
            sums.pivot = measurement.about.value_or(world.pose(measurement.collider.value_or(0)).position);
        if (measurement.kind == Measurement::Kind::force && !measurement.area) {
            for (const ColliderId id : touched) list_touched_faces(world, index, id, sample);
        }
        if (measurement.kind == Measurement::Kind::joint) {
            // An action may have taken the joint away.
            const ColliderId id = measurement.collider.value_or(0);
            const bool has_joint = id < world.colliders().size() && world.colliders()[id].joint;
            sums.travel = has_joint ? world.joint(id).travel : no_value;
            sums.speed = has_joint ? world.joint(id).speed : no_value;
        }
        if (measurement.kind == Measurement::Kind::map) {
            for (const ColliderId id : touched) {
                const Wear wear(world, id);
                sample.worn.push_back({index, id, world.exact_tally({&id, 1}), wear.by_cutting, wear.by_sliding});
            }
        }
        for (const std::vector<ColliderId>& subtree : among)
            sample.among.push_back(world.exact_tally(world.tallied_among(subtree))[entry::count].value());
    }
    return sample;
}

Reading Meter::read(const MeterSample& sample, const Reading* before) const {
    const DefaultFloatMode float_mode;
    Reading reading{sample.step};
    auto count = sample.among.begin();
    auto worn = sample.worn.begin();
    auto face = sample.faces.begin();
    for (const auto& [measurement, members, among, area, faceless_area] : measurements_) {
        const auto& [tally, survey, pivot, travel, speed] = sample.measurements[reading.measurements.size()];
        Reading::Sums sums{.tally = tally,
                           .survey = survey.rounded(),
                           .whole = among.empty() ? double(sample.next_id) : 0,
                           .pivot = pivot,
                           .travel = travel,
                           .speed = speed};
        for (std::size_t left = among.size(); left > 0; --left) sums.whole += abs(*count++);
        for (; worn != sample.worn.end() && worn->measurement == reading.measurements.size(); ++worn) {
            const Tally rounded = worn->tally.rounded();
            sums.impact_wear += worn->by_cutting * rounded.cutting;
            sums.sliding_wear += worn->by_sliding * rounded.sliding;
        }
        if (measurement.kind == Measurement::Kind::force) {
            double touched = 0;
            for (; face != sample.faces.end() && face->measurement == reading.measurements.size(); ++face)
                touched += face_areas_[face->collider][face->face];
            // Recordings of the first release do not tell the faces apart, and their pressures were over all of them.
            sums.area = touched > 0 ? faceless_area + touched : area;

            const Reading::Sums last = before != nullptr ? before->measurements[reading.measurements.size()]
                                                         : Reading::Sums{.pivot = sums.pivot};
            const Tally gained = sums.tally.since(last.tally);
            const Vec3d turned = gained.moment - cross((sums.pivot + last.pivot) / 2.0, gained.impulse);
            sums.angular_impulse = last.angular_impulse;
            for (int axis = 0; axis < 3; ++axis) sums.angular_impulse[axis] += turned[axis];
        }
        reading.measurements.push_back(sums);
    }
    return reading;
}

std::vector<double> Meter::values(const Reading& from, const Reading& to) const {
    const DefaultFloatMode float_mode;
    const double time = double(to.step - from.step) * dt_;
    std::vector<double> values;
    for (std::size_t index = 0; index < measurements_.size(); ++index) {
        const Measurement& measurement = measurements_[index].measurement;
        const Reading::Sums &earlier = from.measurements[index], &later = to.measurements[index];
        switch (measurement.kind) {
            case Measurement::Kind::flow:
                append_flow(values, earlier, later, time);
                break;
            case Measurement::Kind::force:
                append_force(values, earlier, later, time);
                break;
            case Measurement::Kind::region:
                append_region(values, later.survey, measurement.box);
                break;
            case Measurement::Kind::map:
                append_values(values, {later.impact_wear, later.sliding_wear});
                break;
            case Measurement::Kind::joint:
                append_values(values, {later.travel, later.speed});
        }
    }
    return values;
}

std::vector<double> Series::take_row(const MeterSample& sample) {
    const Reading before = std::exchange(last_, meter_.read(sample, &last_));
    return meter_.values(before, last_);
}

}  // namespace carom
