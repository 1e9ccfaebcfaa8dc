#pragma once

#include "carom/io/scene.hpp"

// What release 0.1.0 was given when it recorded recordings/format1_fields.carom and format1_look_N.carom. Each field
// has a value of its own, so that two fields cannot change places unnoticed. A value here must never change.
namespace carom::format1 {

inline std::shared_ptr<const Mesh> mesh() {
    return std::make_shared<const Mesh>(Mesh{
        .vertices = {{0, 0, 0}, {1, 0, 0}, {0, 2, 0}, {0, 0, 3}},
        .triangles = {{0, 2, 1}, {0, 1, 3}, {0, 3, 2}, {1, 2, 3}},
        .numbers = {4, 5, 7, 9},
    });
}

inline constexpr Quatd tilt{.x = 0.1, .y = 0.3, .z = 0.5, .w = 0.806225774829855};
inline constexpr Bounds box{.low = {-1, -2, -3}, .high = {4, 5, 6}};

inline WorldSettings settings() {
    return {
        .dt = 0.002,
        .gravity = {1, -2, 3},
        .drag = 0.04,
        .rest_speed = 0.05,
        .seed = 6,
        .particle_collisions = false,
        .periodic = {70, 80, 90},
        .bounds = Bounds{.low = {-100, -110, -120}, .high = {130, 140, 150}},
        .materials = {{.name = "default", .restitution = 0.5, .friction = 0.3},
                      {.name = "Süd",
                       .restitution = 0.11,
                       .friction = 0.12,
                       .rolling_friction = 0.13,
                       .density = 14,
                       .diffuse = 0.15,
                       .temperature = 16,
                       .sticking = 0.17,
                       .molar_mass = 0.18,
                       .hardness = 19,
                       .finnie = 0.21,
                       .archard = 0.22}},
        .pairs = {{.materials = {1, 0}, .restitution = 0.23, .friction = 0.24, .rolling_friction = 0.25}},
    };
}

inline Motion motion() {
    return {
        .velocity = {0.1, 0.2, 0.3},
        .spin = {0.4, 0.5, 0.6},
        .about = Vec3d{7, 8, 9},
        .oscillation = {.amplitude = {0.01, 0.02, 0.03}, .swing = {0.04, 0.05, 0.06}, .frequency = 7, .phase = 0.8},
        .keyframes = {{.time = 0, .position = {41, 42, 43}, .rotation = tilt},
                      {.time = 1, .position = {44, 45, 46}},
                      {.time = 2, .position = {41, 42, 43}, .rotation = tilt}},
        .loop = true,
        .surface_velocity = {0.7, 0.8, 0.9},
        .start = 0.25,
        .ramp = 0.75,
    };
}

inline std::vector<Collider> colliders() {
    return {
        {.name = "frame", .shape = shape::Group{}, .motion = motion()},
        {.name = "plane",
         .shape = shape::Plane{.normal = {1, 2, 3}},
         .response = Response::sense,
         .gauges = {.flow = true}},
        {.name = "sphere",
         .shape = shape::Sphere{.radius = 2, .hollow = true},
         .transform = {.position = {3, 4, 5}, .rotation = tilt, .scale = 6},
         .parent = 0,
         .material = 1,
         .response = Response::absorb,
         .mask = 0x80000005,
         .enabled = false,
         .gauges = {.flow = true}},
        {.shape = shape::Box{.size = {200, 300, 400}, .hollow = true}, .gauges = {.load = true}},
        {.shape = shape::Convex{.planes = {{1, 2, 3, 4000}, {-5, 6, 7, 8000}}, .hollow = true}},
        {.shape = shape::Capsule{.from = {51, 52, 53}, .to = {54, 55, 56}, .radius = 0.7}},
        {.shape = shape::Triangle{.vertices = {{{61, 62, 63}, {64, 66, 65}, {69, 67, 68}}}}},
        {.shape = shape::Wall{.from = {31, 32}, .to = {33, 35}}},
        {.shape = shape::Tube{.radius = 2, .top_radius = 3, .height = 4, .segments = 5, .caps = true},
         .transform = {.position = {20, 20, 20}},
         .gauges = {.map = true}},
        {.shape = shape::Surface{.mesh = mesh(), .stretch = {2, 3, 4}}},
    };
}

inline Particle particle() {
    return {.position = {11, 12, 13},
            .velocity = {0.14, 0.15, 0.16},
            .spin = {17, 18, 19},
            .radius = 0.2,
            .mass = 21,
            .material = 1,
            .mask = 22,
            .expiry = 23,
            .id = 24,
            .born = -25};
}

inline Sizes sieve() {
    return std::vector<SieveRow>{{.diameter = 0.1, .passing = 0.25}, {.diameter = 0.3, .passing = 1}};
}

inline std::vector<Emitter> emitters() {
    return {
        {.name = "disc",
         .source = source::Disc{.radius = 0.5},
         .transform = {.position = {1, 2, 3}, .rotation = tilt, .scale = 4},
         .parent = 9,
         .rate = 5,
         .burst = 6,
         .start = 7,
         .stop = 8,
         .direction = {9, 10, 11},
         .spread = Spread::cone,
         .cone = 1.2,
         .speed = 13,
         .particle = particle(),
         .sizes = RadiusRange{.low = 0.14, .high = 0.15},
         .lifetime = 16,
         .enabled = false,
         .temperature = 17},
        {.source = source::Box{.size = {1, 2, 3}}, .mass_rate = 4, .start = 5, .sizes = sieve()},
        {.source = source::Surface{.mesh = mesh()}, .rate = 1, .start = 2, .spread = Spread::cosine},
        {.source = source::Point{}, .rate = 3, .start = 4},
    };
}

inline EventFilter filter() {
    return {.kinds = 0b101,
            .particle = {.kind = Participant::Kind::named_set, .id = 1},
            .other = {.kind = Participant::Kind::collider, .id = 3},
            .after = 4,
            .before = 5,
            .min_speed = 6};
}

inline std::vector<ScriptEntry> script() {
    const Selection of_event{.of_event = true};
    return {
        {.trigger = trigger::Time{.time = 1}, .delay = 2, .action = action::Stop{}, .place = {"a.toml", 3, 4}},
        {.trigger = trigger::OnEvent{.filter = filter(), .nth = 7}, .action = action::RemoveParticles{of_event}},
        {.trigger = trigger::NoneLeft{.after = 8}, .action = action::Stop{}},
        {.trigger = trigger::AllRest{.speed = 9, .hold = 10, .after = 11}, .action = action::Stop{}},
    };
}

inline std::vector<Expectation> expectations() {
    const auto interval = [](double low) { return Interval{.low = low, .high = low + 0.5, .nominal = low + 0.25}; };
    const auto vicinity = [](double x) { return Vicinity{.nominal = {x, x + 0.25, x + 0.5}, .tolerance = x + 0.75}; };
    return {
        {.filter = filter(),
         .check = ExpectedEvents{.count = interval(1),
                                 .nth = 2,
                                 .time = interval(3),
                                 .speed = interval(4),
                                 .impulse = interval(5),
                                 .point = vicinity(6),
                                 .normal = vicinity(7)},
         .place = {"b.toml", 8, 9}},
        {.check = ExpectedOrder{.steps = {filter(), {.kinds = 2}}}},
        {.check = ExpectedState{.at = 1,
                                .inside = box,
                                .count = interval(2),
                                .position = vicinity(3),
                                .velocity = vicinity(4),
                                .spin = vicinity(5),
                                .energy = interval(6),
                                .kinetic_energy = interval(7),
                                .at_rest = true,
                                .rest_tolerance = 8}},
        {.check = ExpectedMeasurement{.quantity = 1, .value = interval(2), .after = 3, .before = 4}},
    };
}

inline Scene scene() {
    const auto paint = [](std::uint8_t red, double opacity) { return Paint{Colour{red, 20, 30}, opacity}; };
    return {
        .file = "fields.toml",
        .text = "# The text.\n",
        .overrides = {"world.seed=6"},
        .title = "The title",
        .description = "The description",
        .settings = settings(),
        .duration = 12,
        .colliders = colliders(),
        .emitters = emitters(),
        .named_sets = {"first", "second"},
        .script = script(),
        .expectations = expectations(),
        .look = {.z_up = true,
                 .camera =
                     SceneCamera{.position = {1, 2, 3}, .target = {4, 5, 6}, .fov_degrees = 7, .orthographic = true},
                 .colour_by = ColourBy::size,
                 .background = Colour{.red = 8, .green = 9, .blue = 10},
                 .trails = 11,
                 .colliders = {paint(1, 0.1)},
                 .materials = {paint(2, 0.2)},
                 .named_sets = {paint(3, 0.3)},
                 .map = MapQuantity::mass},
        .measurements =
            {{.name = "flow", .kind = Measurement::Kind::flow, .collider = 2, .among = {1, 2}},
             {.name = "force", .kind = Measurement::Kind::force, .collider = 3, .about = Vec3d{4, 5, 6}, .area = 7},
             {.name = "region", .kind = Measurement::Kind::region, .box = box},
             {.name = "map", .kind = Measurement::Kind::map, .collider = 8}},
        .sample_interval = 13,
    };
}

/// One of each kind, from outside the script. The one at index N was applied after step N.
inline std::vector<Action> actions() {
    const Selection first{.which = {.kind = Participant::Kind::particle, .id = 0}};
    WorldSettings changed = settings();
    changed.drag = 0.5;
    return {
        action::AddParticles{.particles = std::vector{particle()},
                             .named_set = 1,
                             .lifetime = 2,
                             .sizes = RadiusRange{.low = 0.3, .high = 0.4},
                             .speed = 5},
        action::AddParticles{.particles = Fill{.box = {.low = {18, 19, 17}, .high = {21, 22, 23}},
                                               .inside = 8,
                                               .count = 2,
                                               .particle = particle(),
                                               .sizes = sieve(),
                                               .speed = 3}},
        action::Kick{.selection = first, .velocity = {1, 2, 3}, .spin = {4, 5, 6}, .impulse = {7, 8, 9}},
        action::SetParticles{
            .selection = first, .position = Vec3d{10, 11, 12}, .velocity = Vec3d{1, 3, 2}, .spin = Vec3d{6, 5, 4}},
        action::RemoveParticles{.selection = {.which = {.kind = Participant::Kind::named_set, .id = 1}, .inside = box}},
        action::AddCollider{.collider = {.name = "added", .shape = shape::Sphere{.radius = 0.5}}},
        action::SetCollider{.id = 10, .collider = {.name = "changed", .shape = shape::Box{.size = {1, 2, 3}}}},
        action::MoveCollider{.id = 10, .position = {0.1, 0.2, 0.3}, .rotation = tilt},
        action::SetMotion{.id = 5, .motion = motion()},
        action::SwitchCollider{.id = 6, .on = false},
        action::RemoveCollider{.id = 7},
        action::AddEmitter{.emitter = emitters()[1]},
        action::SetEmitter{.id = 4, .emitter = emitters()[2]},
        action::SwitchEmitter{.id = 3, .on = false},
        action::SetMaterial::between(
            1, {.friction = 0},
            {.restitution = 0.2, .friction = 0.3, .rolling_friction = 0.4, .density = 5, .diffuse = 0.6}),
        action::SetGravity{.gravity = {7, 8, 9}},
        action::SetSettings{.settings = changed},
        action::Stop{},
    };
}

/// A recording has one look, so there is one small file for each of these.
inline std::vector<Look> looks() {
    return {{.colour_by = ColourBy::speed, .map = MapQuantity::hits},
            {.colour_by = ColourBy::material, .map = MapQuantity::impulse},
            {.colour_by = ColourBy::id, .map = MapQuantity::pressure},
            {.colour_by = ColourBy::load, .map = MapQuantity::impact_wear},
            {.map = MapQuantity::sliding_wear}};
}

}  // namespace carom::format1
