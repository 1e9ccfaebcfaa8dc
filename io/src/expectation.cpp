#include "carom/io/expectation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "carom/io/names.hpp"
#include "carom/io/toml.hpp"

namespace carom {
namespace {

constexpr Allowed up_to_any_size{.low = -infinity, .high = infinity};

Interval read_ends(const TomlValue& value, Allowed allowed) {
    const std::vector<double> ends = value.numbers(2, allowed);
    if (ends[0] > ends[1]) value.fail("must give its lower end first");
    return {ends[0], ends[1]};
}

std::optional<Interval> read_expected_count(TomlTable& table) {
    const auto value = table.find("count");
    if (!value) return std::nullopt;
    if (!value->is_list()) return Interval::around(double(value->whole()), 0);

    const Interval counts = read_ends(*value, allow::up_to_infinity);
    if (counts.low == 0 && counts.high == infinity) value->fail("allows any number, so it checks nothing");
    return counts;
}

/// Reads checked values. Each takes its own tolerance, or else the table's `tolerance`, or else the default.
class CheckReader {
public:
    explicit CheckReader(TomlTable& table) : table_(&table) { table.read("tolerance", shared_, allow::not_negative); }

    std::optional<Interval> number(std::string_view key, std::string_view tolerance_key) {
        const auto value = table_->find(key);
        if (value && !value->is_list()) {
            const double nominal = value->number();
            return Interval::around(nominal, tolerance(tolerance_key, abs(nominal)));
        }
        refuse(tolerance_key, key);
        return value ? std::optional(read_ends(*value, up_to_any_size)) : std::nullopt;
    }

    std::optional<Vicinity> vector(std::string_view key, std::string_view tolerance_key, bool unit = false) {
        const auto value = table_->find(key);
        if (!value) {
            refuse(tolerance_key, key);
            return std::nullopt;
        }
        const Vec3d nominal = unit ? normalized(value->direction()) : value->vector();
        return Vicinity{nominal, tolerance(tolerance_key, length(nominal))};
    }

private:
    double tolerance(std::string_view key, double size) {
        if (const auto own = table_->find(key)) return own->number(allow::not_negative);
        // A share of zero would ask for exact bits.
        return shared_.value_or(size > 0 ? default_tolerance * size : default_tolerance);
    }

    void refuse(std::string_view tolerance_key, std::string_view key) {
        if (const auto own = table_->find(tolerance_key)) own->fail(fmt::format("needs a single value of '{}'", key));
    }

    TomlTable* table_;
    std::optional<double> shared_;
};

ExpectedEvents read_expected_events(TomlTable& table) {
    ExpectedEvents events{.count = read_expected_count(table)};
    if (const auto nth = table.find("nth")) {
        if (nth->is_text() && nth->text() != "last") nth->fail("must be a number from 1, or \"last\"");
        events.nth = nth->is_text() ? 0 : nth->whole(1);
    }
    CheckReader reader(table);
    events.time = reader.number("time", "time_tolerance");
    events.speed = reader.number("speed", "speed_tolerance");
    events.impulse = reader.number("impulse", "impulse_tolerance");
    events.point = reader.vector("point", "point_tolerance");
    events.normal = reader.vector("normal", "normal_tolerance", true);
    return events;
}

ExpectedOrder read_expected_order(const TomlValue& list, const Names& names) {
    ExpectedOrder order;
    for (const TomlValue& item : list.list()) {
        TomlTable step = item.table();
        order.steps.push_back(read_event_filter(step, names));
        step.finish();
    }
    if (order.steps.size() < 2) list.fail("needs two events or more");
    return order;
}

ExpectedState read_expected_state(TomlTable& table, const TomlValue& at) {
    ExpectedState state{.count = read_expected_count(table)};
    if (at.is_text() && at.text() != "end") at.fail("must be a time, or \"end\"");
    if (!at.is_text()) state.at = at.number(allow::not_negative);
    if (const auto inside = table.find("inside")) state.inside = inside->box();
    if (const auto at_rest = table.find("at_rest")) state.at_rest = at_rest->flag();
    table.read("rest_tolerance", state.rest_tolerance, allow::not_negative);

    CheckReader reader(table);
    state.position = reader.vector("position", "position_tolerance");
    state.velocity = reader.vector("velocity", "velocity_tolerance");
    state.spin = reader.vector("spin", "spin_tolerance");
    state.energy = reader.number("energy", "energy_tolerance");
    state.kinetic_energy = reader.number("kinetic_energy", "kinetic_energy_tolerance");
    return state;
}

ExpectedMeasurement read_expected_measurement(TomlTable& table, const TomlValue& name, const Names& names) {
    ExpectedMeasurement expected{.quantity = names.quantities.id(name)};
    std::ignore = table.require("value");
    expected.value = CheckReader(table).number("value", "value_tolerance").value_or(Interval{});
    table.read("after", expected.after, allow::not_negative);
    table.read("before", expected.before, allow::up_to_infinity);
    if (expected.before < expected.after) table.require("before").fail("must not be earlier than 'after'");
    return expected;
}

/// Gives a better message than "unknown key" to one who mixes a state with events.
void refuse_keys(const TomlTable& table, std::initializer_list<std::string_view> keys, std::string_view complaint) {
    for (const TomlValue& value : table.entries()) {
        if (std::ranges::find(keys, value.key()) != keys.end()) value.fail(complaint);
    }
}

}  // namespace

Expectation read_expectation(TomlTable& table, const Names& names) {
    Expectation expectation{.place = table.place()};
    if (const auto name = table.find("measurement")) {
        refuse_keys(table, {"at", "time"}, "does not go with 'measurement', which takes 'after' and 'before'");
        expectation.check = read_expected_measurement(table, *name, names);
        return expectation;
    }
    if (const auto at = table.find("at")) {
        refuse_keys(table,
                    {"kind", "other", "after", "before", "min_speed", "nth", "time", "speed", "impulse", "point",
                     "normal", "order"},
                    "is about events, but 'at' asks for a state; give each its own [[expect]]");
        if (const auto particle = table.find("particle"))
            expectation.filter.particle = names.participant(*particle, false);
        expectation.check = read_expected_state(table, *at);
        return expectation;
    }

    refuse_keys(table, {"position", "velocity", "spin", "energy", "kinetic_energy", "at_rest", "inside"},
                "is about a state, and needs its time: at = 1.5, or at = \"end\"");
    expectation.filter = read_event_filter(table, names);
    if (const auto order = table.find("order")) {
        expectation.check = read_expected_order(*order, names);
    } else {
        expectation.check = read_expected_events(table);
    }
    return expectation;
}

}  // namespace carom
