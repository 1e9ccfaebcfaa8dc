#pragma once

#include <limits>

#include "carom/io/key_table.hpp"
#include "carom/io/scene.hpp"

// The keys of the scene format, in one table for each struct. key_table.hpp explains the rows.
namespace carom {

namespace allow {
/// For numbers that never reach the simulator, and so may be smaller than `positive` lets them be.
inline constexpr Allowed above_zero{std::numeric_limits<double>::min()};
}  // namespace allow

inline constexpr std::array<std::string_view, 3> response_names{"bounce", "absorb", "sense"};
inline constexpr std::array<std::string_view, 3> spread_names{"fixed", "cone", "cosine"};
inline constexpr std::array<std::string_view, 2> joint_kind_names{"slider", "hinge"};

[[nodiscard]] constexpr KeyInfo info_of(const MaterialKey& key) { return {key.name, key.typed, key.unit, key.help}; }

// clang-format off

// The world and its materials. The simulator checks a material by its keys too, so those are in material_keys.hpp.

template <> inline constexpr auto key_table<Material> = std::apply([](const auto&... keys) {
    return std::tuple{"material", &Material::name, &Material::gives_restitution, &Material::gives_friction,
        Key{keys.member, info_of(keys)}...};
}, material_keys);

template <> inline constexpr auto key_table<MaterialPair> = std::apply([](const auto&... keys) {
    return std::tuple{"pair",
        Key{&MaterialPair::materials, {"materials", Form::material, "", "The two that meet.", Presence::required}},
        Key{keys.in_pair, info_of(keys)}...};
}, material_keys);

template <> inline constexpr auto key_table<WorldSettings> = std::tuple{"world",
    Key{&WorldSettings::dt, {"dt", allow::positive, "s", "The step. Impacts have their true times at any step."}},
    Key{&WorldSettings::gravity, {"gravity", allow::any, "m/s²", "By default 9.81, downward.", Presence::derived}},
    Key{&WorldSettings::drag, {"drag", allow::not_negative, "1/s", "Slows each particle by this times its velocity."}},
    Key{&WorldSettings::rest_speed, {"rest_speed", allow::not_negative, "m/s",
        "A slower approach does not bounce. By default, one whose bounce would not rise by 0.5% of the radius."}},
    Key{&WorldSettings::seed, {"seed", allow::up_to_infinity, "",
        "For fills, emitters, random directions and diffuse walls."}},
    Key{&WorldSettings::particle_collisions, {"particle_collisions", {}, "",
        "With false, particles ignore each other, which is much faster."}},
    Key{&WorldSettings::periodic, {"periodic", allow::zero_or_positive, "m",
        "The lengths of the periodic box, from the origin. 0 leaves that axis open."}},
    Key{&WorldSettings::bounds, {"bounds", {}, "m", "A particle that ends a step outside is removed and counted."}},
    &WorldSettings::materials, &WorldSettings::pairs, &WorldSettings::clumps};

// Shapes. A table's name is the value of the key `shape`.

template <> inline constexpr auto key_table<shape::Group> = std::tuple{"group"};

template <> inline constexpr auto key_table<shape::Plane> = std::tuple{"plane",
    Key{&shape::Plane::normal, {"normal", Form::direction, "", "Points out of the solid. By default up.",
        Presence::derived}}};

template <> inline constexpr auto key_table<shape::Sphere> = std::tuple{"sphere",
    Key{&shape::Sphere::radius, {"radius", allow::positive, "m", "The radius.", Presence::required}},
    Key{&shape::Sphere::hollow, {"hollow", {}, "", "Keeps particles inside."}}};

template <> inline constexpr auto key_table<shape::Box> = std::tuple{"box",
    Key{&shape::Box::size, {"size", allow::positive, "m", "The lengths of the edges.", Presence::required}},
    Key{&shape::Box::hollow, key_of<shape::Sphere>("hollow")}};

template <> inline constexpr auto key_table<shape::Convex> = std::tuple{"convex",
    Key{&shape::Convex::planes, {"planes", allow::any, "", "[nx, ny, nz, d] for each half-space n.p <= d.",
        Presence::required}},
    Key{&shape::Convex::hollow, key_of<shape::Sphere>("hollow")}};

template <> inline constexpr auto key_table<shape::Capsule> = std::tuple{"capsule",
    Key{&shape::Capsule::from, {"from", allow::any, "m", "One end of the axis.", Presence::required}},
    Key{&shape::Capsule::to, {"to", allow::any, "m", "The other end of the axis.", Presence::required}},
    Key{&shape::Capsule::radius, key_of<shape::Sphere>("radius")}};

template <> inline constexpr auto key_table<shape::Triangle> = std::tuple{"triangle",
    Key{&shape::Triangle::vertices, {"vertices", allow::any, "m", "The three corners.", Presence::required}}};

template <> inline constexpr auto key_table<shape::Wall> = std::tuple{"wall",
    Key{&shape::Wall::from, {"from", allow::any, "m", "One end, as [x, z].", Presence::required}},
    Key{&shape::Wall::to, {"to", allow::any, "m", "The other end, as [x, z].", Presence::required}}};

template <> inline constexpr auto key_table<shape::Tube> = std::tuple{"tube",
    Key{&shape::Tube::radius, {"radius", allow::zero_or_positive, "m", "At the bottom.", Presence::required}},
    Key{&shape::Tube::top_radius, {"top_radius", allow::zero_or_positive, "m",
        "At the top. By default the same as at the bottom.", Presence::derived}},
    Key{&shape::Tube::height, {"height", allow::positive, "m", "The length along y.", Presence::required}},
    Key{&shape::Tube::segments, {"segments", Allowed{3, limits::tube_segments}, "", "The number of sides."}},
    Key{&shape::Tube::caps, {"caps", {}, "", "Closes the ends."}}};

template <> inline constexpr auto key_table<shape::Surface> = std::tuple{"mesh",
    Key{&shape::Surface::mesh, {"file", {}, "", "An STL, OBJ, PLY, glTF or GLB file, relative to the scene.",
        Presence::required}},
    &shape::Surface::stretch};

// Colliders.

template <> inline constexpr auto key_table<Oscillation> = std::tuple{"oscillation",
    Key{&Oscillation::frequency, {"frequency", allow::above_zero, "Hz", "Of the sine.", Presence::required}},
    Key{&Oscillation::amplitude, {"amplitude", allow::any, "m", "The greatest displacement."}},
    Key{&Oscillation::phase, {"phase_degrees", Form::degrees, "°", "The phase of the sine at the start."}},
    &Oscillation::swing};

template <> inline constexpr auto key_table<Motion> = std::tuple{"motion",
    Key{&Motion::velocity, {"velocity", allow::any, "m/s", "In the parent's frame."}},
    Key{&Motion::about, {"about", allow::any, "m", "A point on the axis of spin and of rocking. By default position."}},
    Key{&Motion::loop, {"loop", {}, "", "Repeats the keyframes."}},
    Key{&Motion::surface_velocity, {"surface_velocity", allow::any, "m/s",
        "Makes a conveyor belt: the surface moves, and the collider stays in place."}},
    Key{&Motion::start, {"start", allow::any, "s", "When the motion starts."}},
    Key{&Motion::ramp, {"ramp", allow::zero_or_positive, "s", "How long the motion takes to reach its full speed."}},
    &Motion::spin, &Motion::oscillation, &Motion::keyframes};

template <> inline constexpr auto key_table<Joint> = std::tuple{"joint",
    Key{&Joint::kind, {"kind", joint_kind_names, "", "Whether it slides or turns.", Presence::required}},
    Key{&Joint::axis, {"axis", Form::direction, "", "In the parent's frame.", Presence::required}},
    Key{&Joint::mass, {"mass", Allowed{1 / limits::mass, limits::mass, true}, "kg",
        "At the collider's position. A slider needs it. For a hinge, it gives only the weight."}},
    Key{&Joint::inertia, {"inertia", Allowed{1 / limits::mass, limits::mass}, "kg m²",
        "A hinge's moment of inertia about its axis."}},
    Key{&Joint::about, {"about", allow::any, "m", "A point on a hinge's axis. By default position."}},
    Key{&Joint::force, {"force", allow::any, "N or N m", "Constant. For a motor, the most that it can exert."}},
    Key{&Joint::stiffness, {"stiffness", allow::not_negative, "N/m or N m/rad",
        "Of a spring toward the starting pose."}},
    Key{&Joint::damping, {"damping", allow::not_negative, "N s/m or N m s/rad", "Resists the speed."}},
    Key{&Joint::speed, {"speed", allow::any, "m/s or rad/s", "The speed at the start."}},
    Key{&Joint::motor_speed, {"motor_speed", allow::any, "m/s or rad/s", "Makes it a motor that seeks this speed."}},
    &Joint::low, &Joint::high};

template <> inline constexpr auto key_table<Collider> = std::tuple{"collider",
    Key{&Collider::parent, {"parent", Form::collider, "", "The collider in whose frame it is placed, and moves."}},
    Key{&Collider::material, {"material", Form::material, "", "With none, a contact takes the other side's material."}},
    Key{&Collider::response, {"response", response_names, "", "What it does to a particle that reaches it."}},
    Key{&Collider::mask, {"layers", Form::layers, "", "Two things meet only if they share a layer. By default all."}},
    Key{&Collider::enabled, {"enabled", {}, "", "With false, it is absent until it is switched on."}},
    Key{&Collider::joint, {"joint", {}, "", "A slider or a hinge, on which particles and gravity move it."}},
    &Collider::name, &Collider::shape, &Collider::transform, &Collider::motion, &Collider::gauges};

// Particles and emitters.

template <> inline constexpr auto key_table<Particle> = std::tuple{"particle",
    Key{&Particle::velocity, {"velocity", allow::any, "m/s", "The velocity at the start."}},
    Key{&Particle::spin, {"spin", allow::any, "rad/s", "The angular velocity at the start."}},
    Key{&Particle::mass, {"mass", Allowed{1 / limits::mass, limits::mass}, "kg",
        "By default density times volume, or 1 for a point."}},
    Key{&Particle::material, key_of<Collider>("material")},
    Key{&Particle::mask, key_of<Collider>("layers")},
    Key{&Particle::clump, {"clump", Form::clump, "", "Gives the particles the shape of this [clumps.NAME] table."}},
    &Particle::position, &Particle::radius, &Particle::expiry, &Particle::id, &Particle::born, &Particle::orientation};

template <> inline constexpr auto key_table<Fill> = std::tuple{"fill",
    Key{&Fill::count, {"count", Allowed{0, limits::particles}, "", "How many particles a fill adds.",
        Presence::required}},
    &Fill::box, &Fill::inside, &Fill::particle, &Fill::sizes, &Fill::speed};

// A source's name is the key whose presence chooses it. With none of them, the source is a point.
template <> inline constexpr auto key_table<source::Point> = std::tuple{""};

template <> inline constexpr auto key_table<source::Disc> = std::tuple{"disc_radius",
    Key{&source::Disc::radius, {"disc_radius", allow::above_zero, "m",
        "Particles appear on a disc that faces their direction.", Presence::required}}};

template <> inline constexpr auto key_table<source::Box> = std::tuple{"box_size",
    Key{&source::Box::size, {"box_size", allow::not_negative, "m", "Particles appear in a box.", Presence::required}}};

template <> inline constexpr auto key_table<source::Surface> = std::tuple{"mesh_file",
    Key{&source::Surface::mesh, {"mesh_file", {}, "", "Particles appear on this mesh, evenly by area.",
        Presence::required}}};

template <> inline constexpr auto key_table<Emitter> = std::tuple{"emitter",
    Key{&Emitter::parent, key_of<Collider>("parent")},
    Key{&Emitter::enabled, key_of<Collider>("enabled")},
    Key{&Emitter::rate, {"rate", allow::not_negative, "1/s", "Particles a second."}},
    Key{&Emitter::mass_rate, {"mass_rate", allow::not_negative, "kg/s", "The flow of mass, in place of rate."}},
    Key{&Emitter::burst, {"burst", Allowed{0, limits::particles}, "", "Particles that are due at once, at the start."}},
    Key{&Emitter::start, {"start", allow::not_negative, "s", "When it starts."}},
    Key{&Emitter::stop, {"stop", allow::up_to_infinity, "s", "When it stops. By default never."}},
    Key{&Emitter::speed, {"speed", allow::not_negative, "m/s", "The speed at which particles leave."}},
    Key{&Emitter::direction, {"direction", Form::direction, "", "In the emitter's frame. By default down.",
        Presence::derived}},
    Key{&Emitter::spread, {"spread", spread_names, "", "How the particles' directions vary.", Presence::derived}},
    Key{&Emitter::cone, {"cone_degrees", {Form::degrees, {0, 180}}, "°", "The half angle of the cone."}},
    Key{&Emitter::temperature, {"temperature", allow::above_zero, "K",
        "Speeds are drawn as for a gas at this temperature."}},
    Key{&Emitter::lifetime, {"lifetime", Allowed{allow::above_zero.low, infinity}, "s",
        "How long each particle lasts. By default for ever."}},
    &Emitter::name, &Emitter::source, &Emitter::transform, &Emitter::particle, &Emitter::sizes};

// The script's triggers. After the first two, a table's name is the value of the key `when`.

template <> inline constexpr auto key_table<EventFilter> = std::tuple{"filter",
    Key{&EventFilter::kinds, {"kind", {event_kind_names, Form::word_set}, "", "One kind of event, or a list of them."}},
    Key{&EventFilter::particle, {"particle", {}, "", "An id, or the name of a [[particles]] table."}},
    Key{&EventFilter::other, {"other", Form::collider, "", "A collider's name, or a second particle's id or name."}},
    Key{&EventFilter::after, {"after", allow::not_negative, "s", "From this time on."}},
    Key{&EventFilter::before, {"before", allow::up_to_infinity, "s", "Up to this time."}},
    Key{&EventFilter::min_speed, {"min_speed", allow::not_negative, "m/s", "The least speed along the normal."}}};

template <> inline constexpr auto key_table<trigger::Time> = std::tuple{"time",
    Key{&trigger::Time::time, {"time", allow::not_negative, "s", "Triggers the action at this time.",
        Presence::required}}};

template <> inline constexpr auto key_table<trigger::OnEvent> = std::tuple{"on",
    &trigger::OnEvent::filter, &trigger::OnEvent::nth};

template <> inline constexpr auto key_table<trigger::NoneLeft> = std::tuple{"none_left",
    Key{&trigger::NoneLeft::after, {"after", allow::not_negative, "s", "It is not triggered before this time."}}};

template <> inline constexpr auto key_table<trigger::AllRest> = std::tuple{"all_rest",
    Key{&trigger::AllRest::after, key_of<trigger::NoneLeft>("after")},
    Key{&trigger::AllRest::speed, {"slower_than", allow::not_negative, "m/s", "No particle may be faster than this."}},
    Key{&trigger::AllRest::hold, {"hold", allow::not_negative, "s", "How long all particles must stay that slow."}}};

template <> inline constexpr auto key_table<ScriptEntry> = std::tuple{"script_entry",
    Key{&ScriptEntry::delay, {"delay", allow::not_negative, "s", "The time from the trigger to the action."}},
    &ScriptEntry::trigger, &ScriptEntry::action, &ScriptEntry::place};

// Actions. A table's name is the value of the key `action`.

template <> inline constexpr auto key_table<Selection> = std::tuple{"selection",
    Key{&Selection::which, key_of<EventFilter>("particle")},
    Key{&Selection::of_event, {"of_event", {}, "", "Selects the particle of the event that triggered the action."}},
    Key{&Selection::inside, {"inside", {}, "m", "Selects only the particles in this box."}}};

template <> inline constexpr auto key_table<action::AddParticles> = std::tuple{"add_particles",
    Key{&action::AddParticles::speed, {"speed", allow::not_negative, "m/s",
        "Added to each velocity, in a random direction."}},
    Key{&action::AddParticles::lifetime, {"lifetime", allow::up_to_infinity, "s", key_of<Emitter>("lifetime").help}},
    &action::AddParticles::particles, &action::AddParticles::named_set, &action::AddParticles::sizes};

template <> inline constexpr auto key_table<action::RemoveParticles> = std::tuple{"remove_particles",
    &action::RemoveParticles::selection};

template <> inline constexpr auto key_table<action::Kick> = std::tuple{"kick",
    Key{&action::Kick::velocity, {"velocity", allow::any, "m/s", "Added to each particle's velocity."}},
    Key{&action::Kick::spin, {"spin", allow::any, "rad/s", "Added to each particle's spin."}},
    Key{&action::Kick::impulse, {"impulse", allow::any, "N s", "Applied at each particle's centre."}},
    &action::Kick::selection};

template <> inline constexpr auto key_table<action::SetParticles> = std::tuple{"set_velocity",
    Key{&action::SetParticles::velocity, {"velocity", allow::any, "m/s", "Replaces each particle's velocity."}},
    Key{&action::SetParticles::spin, {"spin", allow::any, "rad/s", "Replaces each particle's spin."}},
    Key{&action::SetParticles::orientation, {"quaternion", {}, "",
        "Replaces each clump's orientation, as [x, y, z, w]."}},
    &action::SetParticles::selection, &action::SetParticles::position};

// Either of these two is "switch_on" or "switch_off" by its field `on`, and their keys tell them apart.
template <> inline constexpr auto key_table<action::SwitchCollider> = std::tuple{"switch_on",
    Key{&action::SwitchCollider::id, {"collider", Form::collider, "", "The collider to change.", Presence::required}},
    &action::SwitchCollider::on};

template <> inline constexpr auto key_table<action::SwitchEmitter> = std::tuple{"switch_off",
    Key{&action::SwitchEmitter::id, {"emitter", Form::emitter, "", "The emitter to switch.", Presence::required}},
    &action::SwitchEmitter::on};

template <> inline constexpr auto key_table<action::SetMotion> = std::tuple{"set_motion",
    Key{&action::SetMotion::id, key_of<action::SwitchCollider>("collider")},
    &action::SetMotion::motion};

template <> inline constexpr auto key_table<action::SetJoint> = std::tuple{"set_joint",
    Key{&action::SetJoint::id, key_of<action::SwitchCollider>("collider")},
    Key{&action::SetJoint::force, key_of<Joint>("force")},
    Key{&action::SetJoint::stiffness, key_of<Joint>("stiffness")},
    Key{&action::SetJoint::damping, key_of<Joint>("damping")},
    Key{&action::SetJoint::motor_speed, key_of<Joint>("motor_speed")}};

template <> inline constexpr auto key_table<action::SetMaterial> = std::tuple{"set_material",
    Key{&action::SetMaterial::id, {"material", Form::material, "", "The material to change.", Presence::required}},
    &action::SetMaterial::values};

template <> inline constexpr auto key_table<action::SetGravity> = std::tuple{"set_gravity",
    Key{&action::SetGravity::gravity, {"gravity", allow::any, "m/s²", "The new gravity.", Presence::required}}};

template <> inline constexpr auto key_table<action::Stop> = std::tuple{"stop"};

/// The table of an action that only the viewer, Python and C++ can take.
inline constexpr std::tuple not_in_scripts{""};
template <> inline constexpr auto key_table<action::AddCollider> = not_in_scripts;
template <> inline constexpr auto key_table<action::SetCollider> = not_in_scripts;
template <> inline constexpr auto key_table<action::RemoveCollider> = not_in_scripts;
template <> inline constexpr auto key_table<action::MoveCollider> = not_in_scripts;
template <> inline constexpr auto key_table<action::AddEmitter> = not_in_scripts;
template <> inline constexpr auto key_table<action::SetEmitter> = not_in_scripts;
template <> inline constexpr auto key_table<action::SetSettings> = not_in_scripts;

// Measurements and expectations. A field that is an `Interval` or a `Vicinity` has a second key, NAME_tolerance.

template <> inline constexpr auto key_table<Measurement> = std::tuple{"measurement",
    Key{&Measurement::name, {"name", {}, "", "Starts the names of its quantities. By default the collider's name.",
        Presence::derived}},
    Key{&Measurement::kind, {"kind", measurement_kind_names, "", "What to measure.", Presence::required}},
    Key{&Measurement::collider, {"collider", Form::collider, "",
        "For a flow, force or map: the collider, with its descendants. For a joint: the collider that has it."}},
    Key{&Measurement::among, {"among", Form::collider, "",
        "For a flow: its share is of what arrives at these colliders."}},
    Key{&Measurement::about, {"about", allow::any, "m", "For a force: the point about which the torque is taken."}},
    Key{&Measurement::area, {"area", allow::above_zero, "m²",
        "For a force: the area for the pressure, in place of the collider's own."}},
    Key{&Measurement::box, {"box", {}, "m", "For a region: where it is. By default everywhere."}}};

template <> inline constexpr auto key_table<ExpectedEvents> = std::tuple{"events",
    Key{&ExpectedEvents::count, {"count", Form::count, "", "How many there are."}},
    Key{&ExpectedEvents::time, {"time", {}, "s", "The time of the event."}},
    Key{&ExpectedEvents::speed, {"speed", {}, "m/s", "The speed of approach."}},
    Key{&ExpectedEvents::impulse, {"impulse", {}, "N s", "The normal impulse."}},
    Key{&ExpectedEvents::point, {"point", {}, "m", "The point of contact."}},
    Key{&ExpectedEvents::normal, {"normal", Form::direction, "", "The normal, which points toward the particle."}},
    &ExpectedEvents::nth};

template <> inline constexpr auto key_table<ExpectedState> = std::tuple{"state",
    Key{&ExpectedState::count, key_of<ExpectedEvents>("count")},
    Key{&ExpectedState::inside, {"inside", {}, "m", "Where the particles must be or, with count, which to count."}},
    Key{&ExpectedState::position, {"position", {}, "m", "The mean position, weighted by mass."}},
    Key{&ExpectedState::velocity, {"velocity", {}, "m/s", "The mean velocity, weighted by mass."}},
    Key{&ExpectedState::spin, {"spin", {}, "rad/s", "The mean spin, weighted by mass."}},
    Key{&ExpectedState::energy, {"energy", {}, "J", "The kinetic and potential energy."}},
    Key{&ExpectedState::kinetic_energy, {"kinetic_energy", {}, "J", "The kinetic energy, spin included."}},
    Key{&ExpectedState::at_rest, {"at_rest", {}, "", "Whether no particle's surface is faster than rest_tolerance."}},
    Key{&ExpectedState::rest_tolerance, {"rest_tolerance", allow::not_negative, "m/s",
        "The speed up to which a particle is at rest."}},
    &ExpectedState::at};

template <> inline constexpr auto key_table<ExpectedMeasurement> = std::tuple{"measurement",
    Key{&ExpectedMeasurement::value, {"value", {}, "", "The measured value.", Presence::required}},
    Key{&ExpectedMeasurement::after, key_of<EventFilter>("after")},
    Key{&ExpectedMeasurement::before, key_of<EventFilter>("before")},
    &ExpectedMeasurement::quantity};

// The view.

template <> inline constexpr auto key_table<Paint> = std::tuple{"paint",
    Key{&Paint::colour, {"colour", {}, "", "As in \"#e8613c\"."}},
    Key{&Paint::opacity, {"opacity", allow::fraction, "", "From 0, which hides it, to 1."}}};

template <> inline constexpr auto key_table<SceneCamera> = std::tuple{"camera",
    Key{&SceneCamera::position, {"position", allow::any, "m", "Where the eye is.", Presence::required}},
    Key{&SceneCamera::target, {"target", allow::any, "m", "What it looks at."}},
    Key{&SceneCamera::fov_degrees, {"fov_degrees", Allowed{1, 150}, "°",
        "The field of view across the picture's narrower side."}},
    Key{&SceneCamera::orthographic, {"orthographic", {}, "", "Draws without perspective."}}};

template <> inline constexpr auto key_table<Look> = std::tuple{"view",
    Key{&Look::camera, {"camera", {}, "", "Where the picture is taken from."}},
    Key{&Look::colour_by, {"colour_by", colour_by_names, "", "What gives particles their colours."}},
    Key{&Look::map, {"map", map_quantity_names, "", "Which quantity of the surface maps to paint."}},
    Key{&Look::background, {"background", {}, "", "A colour, as in \"#102030\"."}},
    Key{&Look::trails, {"trails", allow::not_negative, "s", "How much of its path to draw behind each particle."}},
    &Look::z_up, &Look::colliders, &Look::materials, &Look::named_sets};

// clang-format on

}  // namespace carom
