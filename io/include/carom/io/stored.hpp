#pragma once

#include "carom/io/codec.hpp"
#include "carom/io/recording.hpp"

// The fields of the recording format, in their order in the file. Old files must stay readable: add a field, an
// alternative or an enum value only at the end of its list, never take one away, and raise `recording_format`. Wrap a
// new field in `Added`, with the value that describes what the earlier releases did.
namespace carom {

struct SceneChunk {
    std::string writer{};
    std::uint32_t physics = 0;
    std::string file_name{}, text{};
    std::vector<std::string> overrides{};
    std::string title{}, description{};
    double duration = 0;
    std::vector<std::string> named_sets{};
    std::vector<ScriptEntry> script{};
    std::vector<Expectation> expectations{};
    Look look{};
    EventFilter event_filter{};
    std::vector<Measurement> measurements{};
    std::optional<double> sample_interval{};
};

/// With the scenery chunk before it, a `Checkpoint`.
struct CheckpointChunk {
    ParticleId next_id = 0;
    Totals totals{};
    std::vector<EmitterState> emitter_states{};
    std::vector<Particle> particles{};
    std::vector<std::uint32_t> status{};
    std::vector<SavedContact> contacts{};
    RunState run{};
    SavedTallies tallies{};
    std::vector<JointState> joints{};
};

struct FrameParticle {
    std::uint32_t id_gap = 0;  ///< From the id before, or from 0. It is nearly always 1, so it compresses to nothing.
    std::optional<MaterialId> material{};
    Vec3f offset{};  ///< From the frame's origin.
    Vec3f velocity{}, spin{};
    float radius = 0, mass = 0;
};

/// What a `FrameParticle` has besides if it is a clump. These are listed apart, so that balls do not pay for them.
struct FrameClump {
    std::uint32_t index_gap = 0;  ///< In the frame's particles, from the clump before, or from 0.
    ClumpId clump = 0;
    Quaternion<float> orientation{};
};

/// With the scenery chunk before it, a `StoredFrame`.
struct FrameChunk {
    Totals totals{};
    std::vector<IdRange> named_sets{};
    Vec3d origin{};
    std::vector<FrameParticle> particles{};
    std::vector<FrameClump> clumps{};
    std::vector<JointState> joints{};
};

// clang-format off
// A declaration for each type would hide the table that this is.
#define CAROM_STORED(Type, ...) \
    template <> struct Stored<Type> { using S = Type; static constexpr auto fields = std::make_tuple(__VA_ARGS__); }
#define CAROM_STORED_ENUM(Type, final_value) \
    template <> struct Stored<Type> { static constexpr auto last = Type::final_value; }

CAROM_STORED_ENUM(Response, sense);
CAROM_STORED_ENUM(Spread, cosine);
CAROM_STORED_ENUM(EventKind, crush);
CAROM_STORED_ENUM(Participant::Kind, collider);
CAROM_STORED_ENUM(ColourBy, load);
CAROM_STORED_ENUM(MapQuantity, sliding_wear);
CAROM_STORED_ENUM(Measurement::Kind, joint);
CAROM_STORED_ENUM(Joint::Kind, hinge);
// clang-format on

// Numbers and places.
CAROM_STORED(Vec3d, &S::x, &S::y, &S::z);
CAROM_STORED(Vec3f, &S::x, &S::y, &S::z);
CAROM_STORED(Quatd, &S::x, &S::y, &S::z, &S::w);
CAROM_STORED(Quaternion<float>, &S::x, &S::y, &S::z, &S::w);
CAROM_STORED(Transformd, &S::position, &S::rotation, &S::scale);
CAROM_STORED(Bounds, &S::low, &S::high);
CAROM_STORED(Mesh, &S::vertices, &S::triangles, Added(&S::numbers));
CAROM_STORED(Place, &S::file, &S::line, &S::column);

// Settings.
CAROM_STORED(Material, &S::name, &S::restitution, &S::friction, &S::rolling_friction, &S::density, &S::diffuse,
             Added(&S::temperature, 0.0), Added(&S::sticking, 0.0), Added(&S::molar_mass, 0.028),
             Added(&S::hardness, 1.5e9), Added(&S::finnie, 0.1), Added(&S::archard, 1e-3),
             Added(&S::gives_restitution, false), Added(&S::gives_friction, false));
CAROM_STORED(MaterialPair, &S::materials, &S::restitution, &S::friction, &S::rolling_friction);
CAROM_STORED(ClumpSphere, &S::centre, &S::radius);
CAROM_STORED(Clump, &S::name, &S::spheres, &S::mesh);
CAROM_STORED(WorldSettings, &S::dt, &S::gravity, &S::drag, &S::rest_speed, &S::seed, &S::particle_collisions,
             &S::periodic, &S::bounds, &S::materials, &S::pairs, Added(&S::clumps));

// Colliders.
CAROM_STORED(shape::Group, );
CAROM_STORED(shape::Plane, &S::normal);
CAROM_STORED(shape::Sphere, &S::radius, &S::hollow);
CAROM_STORED(shape::Box, &S::size, &S::hollow);
CAROM_STORED(shape::Convex, &S::planes, &S::hollow);
CAROM_STORED(shape::Capsule, &S::from, &S::to, &S::radius);
CAROM_STORED(shape::Triangle, &S::vertices);
CAROM_STORED(shape::Wall, &S::from, &S::to);
CAROM_STORED(shape::Tube, &S::radius, &S::top_radius, &S::height, &S::segments, &S::caps);
CAROM_STORED(shape::Surface, &S::mesh, &S::stretch);
CAROM_STORED(Keyframe, &S::time, &S::position, &S::rotation);
CAROM_STORED(Oscillation, &S::amplitude, &S::swing, &S::frequency, &S::phase);
CAROM_STORED(Motion, &S::velocity, &S::spin, &S::about, &S::oscillation, &S::keyframes, &S::loop, &S::surface_velocity,
             &S::start, &S::ramp);
CAROM_STORED(Gauges, &S::flow, &S::load, &S::map);
CAROM_STORED(Joint, &S::kind, &S::axis, &S::mass, &S::inertia, &S::about, &S::force, &S::stiffness, &S::damping,
             &S::low, &S::high, &S::speed, &S::motor_speed);
CAROM_STORED(Collider, &S::name, &S::shape, &S::transform, &S::parent, &S::material, &S::response, &S::mask, &S::motion,
             &S::enabled, Added(&S::gauges, Gauges{false, false, false}), Added(&S::joint));

// Particles and emitters.
CAROM_STORED(Particle, &S::position, &S::velocity, &S::spin, &S::radius, &S::mass, &S::material, &S::mask, &S::expiry,
             &S::id, Added(&S::born, infinity), Added(&S::clump), Added(&S::orientation, Quatd{0, 0, 0, 1}));
CAROM_STORED(RadiusRange, &S::low, &S::high);
CAROM_STORED(SieveRow, &S::diameter, &S::passing);
CAROM_STORED(Fill, &S::box, &S::inside, &S::count, &S::particle, &S::sizes, &S::speed);
CAROM_STORED(source::Point, );
CAROM_STORED(source::Disc, &S::radius);
CAROM_STORED(source::Box, &S::size);
CAROM_STORED(source::Surface, &S::mesh);
CAROM_STORED(Emitter, &S::name, &S::source, &S::transform, &S::parent, &S::rate, &S::mass_rate, &S::burst, &S::start,
             &S::stop, &S::direction, &S::spread, &S::cone, &S::speed, &S::particle, &S::sizes, &S::lifetime,
             &S::enabled, Added(&S::temperature, 0.0));

// Events.
CAROM_STORED(Event, &S::time, &S::kind, &S::pair, &S::particle, &S::other, &S::feature, &S::point, &S::normal,
             &S::speed, &S::impulse);
CAROM_STORED(Totals, &S::events, &S::escaped, &S::expired, Added(&S::capped), Added(&S::pinned),
             Added(&S::deepest_overlap));
CAROM_STORED(IdRange, &S::first, &S::count);
CAROM_STORED(Participant, &S::kind, &S::id);
CAROM_STORED(EventFilter, &S::kinds, &S::particle, &S::other, &S::after, &S::before, &S::min_speed);

// Actions and the script.
CAROM_STORED(Selection, &S::which, &S::of_event, &S::inside);
CAROM_STORED(action::AddParticles, &S::particles, &S::named_set, &S::lifetime, &S::sizes, &S::speed);
CAROM_STORED(action::RemoveParticles, &S::selection);
CAROM_STORED(action::Kick, &S::selection, &S::velocity, &S::spin, &S::impulse);
CAROM_STORED(action::SetParticles, &S::selection, &S::position, &S::velocity, &S::spin, Added(&S::orientation));
CAROM_STORED(action::AddCollider, &S::collider);
CAROM_STORED(action::SetCollider, &S::id, &S::collider);
CAROM_STORED(action::RemoveCollider, &S::id);
CAROM_STORED(action::SwitchCollider, &S::id, &S::on);
CAROM_STORED(action::MoveCollider, &S::id, &S::position, &S::rotation);
CAROM_STORED(action::SetMotion, &S::id, &S::motion);
CAROM_STORED(action::AddEmitter, &S::emitter);
CAROM_STORED(action::SetEmitter, &S::id, &S::emitter);
CAROM_STORED(action::SwitchEmitter, &S::id, &S::on);
CAROM_STORED(action::SetGravity, &S::gravity);
CAROM_STORED(action::SetSettings, &S::settings);
CAROM_STORED(action::Stop, );
CAROM_STORED(action::SetJoint, &S::id, &S::force, &S::stiffness, &S::damping, &S::motor_speed);
CAROM_STORED(trigger::Time, &S::time);
CAROM_STORED(trigger::OnEvent, &S::filter, &S::nth);
CAROM_STORED(trigger::NoneLeft, &S::after);
CAROM_STORED(trigger::AllRest, &S::speed, &S::hold, &S::after);
CAROM_STORED(ScriptEntry, &S::trigger, &S::delay, &S::action, &S::place);

/// Each of its values is a field of its own, so a new material key adds a field at the end by itself.
template <>
struct Stored<action::SetMaterial> {
    template <std::size_t Index>
    static constexpr auto value_at = [](auto& set) -> auto& { return set.values[Index]; };

    static constexpr auto fields = []<std::size_t... Index>(std::index_sequence<Index...>) {
        return std::make_tuple(&action::SetMaterial::id, Added(value_at<Index>)...);
    }(std::make_index_sequence<material_keys.size()>());
};

// Expectations and measurements.
CAROM_STORED(Interval, &S::low, &S::high, &S::nominal);
CAROM_STORED(Vicinity, &S::nominal, &S::tolerance);
CAROM_STORED(ExpectedEvents, &S::count, &S::nth, &S::time, &S::speed, &S::impulse, &S::point, &S::normal);
CAROM_STORED(ExpectedOrder, &S::steps);
CAROM_STORED(ExpectedState, &S::at, &S::inside, &S::count, &S::position, &S::velocity, &S::spin, &S::energy,
             &S::kinetic_energy, &S::at_rest, &S::rest_tolerance);
CAROM_STORED(ExpectedMeasurement, &S::quantity, &S::value, &S::after, &S::before);
CAROM_STORED(Measurement, &S::name, &S::kind, &S::collider, &S::among, &S::about, &S::area, &S::box);
CAROM_STORED(Expectation, &S::filter, &S::check, &S::place);

// Looks.
CAROM_STORED(Colour, &S::red, &S::green, &S::blue);
CAROM_STORED(Paint, &S::colour, &S::opacity);
CAROM_STORED(SceneCamera, &S::position, &S::target, &S::fov_degrees, &S::orthographic);
CAROM_STORED(Look, &S::z_up, &S::camera, &S::colour_by, &S::background, &S::trails, &S::colliders, &S::materials,
             &S::named_sets, Added(&S::map));

// The state of a run.
CAROM_STORED(EmitterState, &S::emitted, &S::waiting, &S::owed, &S::burst_done);
CAROM_STORED(JointState, &S::collider, &S::travel, &S::speed, &S::lag, &S::catch_up, &S::longest_stage, &S::loaded);
CAROM_STORED(SavedContact, &S::particle, &S::other, &S::flags, &S::memory);
CAROM_STORED(SavedTally::Term, &S::place, &S::amount);
CAROM_STORED(SavedTally, &S::collider, &S::triangles, &S::terms);
CAROM_STORED(ScriptEntryState::Due, &S::step, &S::particle);
CAROM_STORED(ScriptEntryState, &S::count, &S::finished, &S::due);
CAROM_STORED(RunState, &S::entries, &S::named_sets, &S::stopped);

// Whole chunks.
CAROM_STORED(SceneChunk, &S::writer, &S::physics, &S::file_name, &S::text, &S::overrides, &S::title, &S::description,
             &S::duration, &S::named_sets, &S::script, &S::expectations, &S::look, &S::event_filter,
             Added(&S::measurements), Added(&S::sample_interval));
CAROM_STORED(Scenery, &S::settings, &S::colliders, &S::emitters);
CAROM_STORED(CheckpointChunk, &S::next_id, &S::totals, &S::emitter_states, &S::particles, &S::status, &S::contacts,
             &S::run, Added(&S::tallies), Added(&S::joints));
CAROM_STORED(FrameParticle, &S::id_gap, &S::material, &S::offset, &S::velocity, &S::spin, &S::radius, &S::mass);
CAROM_STORED(FrameClump, &S::index_gap, &S::clump, &S::orientation);
CAROM_STORED(FrameChunk, &S::totals, &S::named_sets, &S::origin, &S::particles, Added(&S::clumps), Added(&S::joints));

#undef CAROM_STORED
#undef CAROM_STORED_ENUM

}  // namespace carom
