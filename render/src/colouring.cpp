#include "carom/render/colouring.hpp"

#include <algorithm>

namespace carom::render {
namespace {

constexpr std::size_t most_swatches = 10;

/// The upper end for a colour scale: about the 98th percentile, and at least `least`. The maximum would not do, as a
/// few outliers would leave all other particles in one colour.
template <typename Measure>
double high_end(std::size_t count, const Measure& measure, double least = 0) {
    std::vector<double> sample;
    for (std::size_t index = 0; index < count; index += count / 2048 + 1) sample.push_back(measure(index));
    if (sample.empty()) return least;
    const auto chosen = sample.end() - 1 - std::ptrdiff_t(sample.size() / 50);
    std::ranges::nth_element(sample, chosen);
    double high = max(*chosen, least);
    if (high > 0) return high;

    // Nearly all values are 0, so the outliers set the scale after all.
    for (std::size_t index = 0; index < count; ++index) high = max(high, measure(index));
    return high;
}

template <typename Measure>
Legend paint_on_ramp(std::span<Ball> balls, Legend legend, const Measure& measure) {
    const double slope = legend.high > legend.low ? 1 / (legend.high - legend.low) : 0;
    for (std::size_t index = 0; index < balls.size(); ++index) {
        balls[index].colour = {ramp((measure(index) - legend.low) * slope)};
    }
    return legend;
}

/// The top of a scale rises at once, but comes down only when it is far too high.
double steadied(double top, double needed) { return round_up(needed > top || needed < top / 2.5 ? needed : top); }

/// The sum of the normal forces on each particle.
std::vector<double> loads_of(const Instant& instant) {
    std::vector<double> loads(instant.particles.size());
    for (const Contact& contact : instant.contacts) {
        const auto press = [&](ParticleId id) {
            const Particle* particle = find_particle(instant.particles, id);
            if (particle != nullptr) loads[particle - instant.particles.data()] += dot(contact.force, contact.normal);
        };
        press(contact.particle);
        if (contact.pair) press(contact.other);
    }
    return loads;
}

/// The balls are in the order of their ids.
std::span<Ball> balls_in(std::span<Ball> balls, const IdRange& ids) {
    return {std::ranges::lower_bound(balls, ids.first, {}, &Ball::id),
            std::ranges::lower_bound(balls, ids.first + ids.count, {}, &Ball::id)};
}

Legend paint_sizes(const Instant& instant, std::span<Ball> balls) {
    const auto radius = [&](std::size_t index) { return instant.particles[index].radius; };
    Legend legend{.title = "Radius (m)"};
    if (!instant.particles.empty()) {
        const auto [least, most] = std::ranges::minmax(instant.particles, {}, &Particle::radius);
        legend.low = least.radius;
        legend.high = most.radius;
    }
    return paint_on_ramp(balls, legend, radius);
}

Legend paint_ids(const Instant& instant, std::span<Ball> balls) {
    const auto id = [&](std::size_t index) { return double(instant.particles[index].id); };
    if (balls.empty()) return {.title = "Id"};
    return paint_on_ramp(balls, {.title = "Id", .low = id(0), .high = id(balls.size() - 1)}, id);
}

}  // namespace

Legend Colouring::paint(const Instant& instant, ColourBy by, std::span<Ball> balls) {
    switch (by) {
        case ColourBy::speed: {
            const auto speed = [&](std::size_t index) { return length(instant.particles[index].velocity); };
            // With only a few balls, the highest speed changes with each bounce, so the scale is never lowered.
            const double least = balls.size() < 100 ? top_speed_ : usual_speed_ / 4;
            top_speed_ = steadied(top_speed_, high_end(balls.size(), speed, least));
            return paint_on_ramp(balls, {.title = "Speed (m/s)", .high = top_speed_}, speed);
        }
        case ColourBy::load: {
            const std::vector<double> loads = loads_of(instant);
            const auto load = [&](std::size_t index) { return loads[index]; };
            top_load_ = steadied(top_load_, high_end(balls.size(), load));
            return paint_on_ramp(balls, {.title = "Load (N)", .high = top_load_}, load);
        }
        case ColourBy::size:
            return paint_sizes(instant, balls);
        case ColourBy::id:
            return paint_ids(instant, balls);
        case ColourBy::material:
            break;
    }
    return paint_materials(instant, balls);
}

Legend Colouring::paint_materials(const Instant& instant, std::span<Ball> balls) const {
    const std::vector<Material>& materials = instant.scenery->settings.materials;
    const auto colour_of = [&](std::size_t id) { return paint_of(look_.materials, id).colour.value_or(distinct(id)); };
    std::vector<bool> own_colour(balls.size()), shown(materials.size());

    Legend legend;
    for (std::size_t named_set = 0; named_set < instant.named_sets.size(); ++named_set) {
        const std::optional<Colour> colour = paint_of(look_.named_sets, named_set).colour;
        if (!colour) continue;
        legend.swatches.push_back({set_names_[named_set], *colour});
        for (Ball& ball : balls_in(balls, instant.named_sets[named_set])) {
            ball.colour = {*colour};
            own_colour[&ball - balls.data()] = true;
        }
    }
    for (std::size_t index = 0; index < balls.size(); ++index) {
        if (own_colour[index]) continue;
        const MaterialId material = instant.particles[index].material.value_or(0);
        balls[index].colour = {colour_of(material)};
        shown[material] = true;
    }
    for (std::size_t id = 0; id < materials.size(); ++id) {
        if (shown[id]) legend.swatches.push_back({materials[id].name, colour_of(id)});
    }
    legend.title = std::ranges::count(own_colour, true) > 0 ? "Particles" : "Material";
    // One colour needs no legend, and a legend of many, as for a rack of billiard balls, would hide the scene.
    return legend.swatches.size() > 1 && legend.swatches.size() <= most_swatches ? legend : Legend{};
}

bool Colouring::apply_opacity(const Instant& instant, std::span<Ball> balls) const {
    const auto has_opacity = [](const Paint& paint) { return paint.opacity.has_value(); };
    if (std::ranges::none_of(look_.materials, has_opacity) && std::ranges::none_of(look_.named_sets, has_opacity))
        return false;

    const auto apply = [](Ball& ball, const Paint& paint) {
        if (paint.opacity) ball.colour = with_opacity(ball.colour.colour, *paint.opacity);
    };
    for (std::size_t index = 0; index < balls.size(); ++index)
        apply(balls[index], paint_of(look_.materials, instant.particles[index].material.value_or(0)));
    for (std::size_t set = 0; set < instant.named_sets.size(); ++set) {
        for (Ball& ball : balls_in(balls, instant.named_sets[set])) apply(ball, paint_of(look_.named_sets, set));
    }
    return true;
}

double round_up(double value) {
    if (value <= 0) return 0;
    const double decade = std::pow(10, std::floor(std::log10(value)));
    return std::ceil(value / decade - 1e-9) * decade;
}

}  // namespace carom::render
