// Reads `[[expect]]`.
#include <fmt/core.h>

#include <algorithm>

#include "io/src/scene_reader.hpp"

namespace carom {
namespace {

Interval read_ends(const TomlValue& value, const Allowed& allowed) {
    const std::vector<double> ends = value.numbers(2, allowed);
    if (ends[0] > ends[1]) value.fail("must give its lower end first");
    return {ends[0], ends[1]};
}

Interval read_expected_count(const TomlValue& value) {
    if (!value.is_list()) return Interval::around(double(value.whole()), 0);
    const Interval counts = read_ends(value, allow::up_to_infinity);
    if (counts.low == 0 && counts.high == infinity) value.fail("allows any number, so it checks nothing");
    return counts;
}

/// Gives a better message than "unknown key" for the keys of `Other` that `Own` does not have, and for `more`.
template <typename Own, typename... Other>
void refuse_keys(const TomlTable& table, std::vector<std::string_view> more, std::string_view complaint) {
    (std::ranges::copy(key_names<Other>(), std::back_inserter(more)), ...);
    for (const std::string_view own : key_names<Own>()) std::erase(more, own);
    for (const TomlValue& value : table.entries()) {
        if (value.key() != "particle" && std::ranges::count(more, value.key()) != 0) value.fail(complaint);
    }
}

}  // namespace

double SceneReader::read_tolerance(TomlTable& table, std::string_view name, std::optional<double> size) {
    std::optional<double> shared;
    if (const auto value = table.find("tolerance")) shared = value->number(allow::not_negative);
    if (const auto own = table.find(*tolerance_keys_.insert(fmt::format("{}_tolerance", name)).first)) {
        if (!size) own->fail(fmt::format("needs a single value of '{}'", name));
        return own->number(allow::not_negative);
    }
    shared_tolerance_used_ |= size.has_value();
    // A tolerance relative to zero would ask for exact bits.
    return shared.value_or(size > 0 ? default_tolerance * *size : default_tolerance);
}

void SceneReader::read_key(TomlTable& table, const KeyInfo& key, std::optional<Interval>& field) {
    const std::optional<TomlValue> value = find_value(table, key);
    if (key.rule.form == Form::count) {
        if (value) field = read_expected_count(*value);
    } else if (value && !value->is_list()) {
        const double nominal = value->number();
        field = Interval::around(nominal, read_tolerance(table, key.name, abs(nominal)));
    } else {
        read_tolerance(table, key.name, std::nullopt);
        if (value) field = read_ends(*value, {-infinity, infinity});
    }
}

void SceneReader::read_key(TomlTable& table, const KeyInfo& key, Interval& field) {
    std::optional<Interval> given;
    read_key(table, key, given);
    field = given.value_or(field);
}

void SceneReader::read_key(TomlTable& table, const KeyInfo& key, std::optional<Vicinity>& field) {
    if (const std::optional<TomlValue> value = find_value(table, key)) {
        const Vec3d nominal = key.rule.form == Form::direction ? normalized(value->direction()) : value->vector();
        field = Vicinity{nominal, read_tolerance(table, key.name, length(nominal))};
    } else {
        read_tolerance(table, key.name, std::nullopt);
    }
}

ExpectedEvents SceneReader::read_expected_events(TomlTable& table) {
    ExpectedEvents events;
    if (const auto nth = table.find("nth")) {
        if (nth->is_text() && nth->text() != "last") nth->fail("must be a number from 1, or \"last\"");
        events.nth = nth->is_text() ? 0 : nth->whole(1);
    }
    read_keys(table, events);
    return events;
}

ExpectedOrder SceneReader::read_expected_order(const TomlValue& list) {
    ExpectedOrder order;
    for (const TomlValue& item : list.list()) {
        TomlTable step = item.table();
        order.steps.push_back(read_event_filter(step));
        step.finish();
    }
    if (order.steps.size() < 2) list.fail("needs two events or more");
    return order;
}

ExpectedState SceneReader::read_expected_state(TomlTable& table, const TomlValue& at) {
    ExpectedState state;
    if (at.is_text() && at.text() != "end") at.fail("must be a time, or \"end\"");
    if (!at.is_text()) state.at = at.number(allow::not_negative);
    read_keys(table, state);
    if (!state.at_rest) warn_of_no_effect(table, {"rest_tolerance"}, "without 'at_rest'");
    return state;
}

ExpectedMeasurement SceneReader::read_expected_measurement(TomlTable& table, const TomlValue& name) {
    ExpectedMeasurement expected{.quantity = id_in(names_.quantities, name)};
    read_keys(table, expected);
    if (expected.before < expected.after) table.require("before").fail("must not be earlier than 'after'");
    return expected;
}

Expectation SceneReader::read_expectation(TomlTable& table) {
    Expectation expectation{.place = table.place()};
    shared_tolerance_used_ = false;
    if (const auto name = table.find("measurement")) {
        refuse_keys<ExpectedMeasurement>(table, {"at", "time"},
                                         "does not go with 'measurement', which takes 'after' and 'before'");
        expectation.check = read_expected_measurement(table, *name);
    } else if (const auto at = table.find("at")) {
        refuse_keys<ExpectedState, EventFilter, ExpectedEvents>(
            table, {"nth", "order"}, "is about events, but 'at' asks for a state; give each its own [[expect]]");
        read_keys(table, expectation.filter, [](std::string_view key) { return key == "particle"; });
        expectation.check = read_expected_state(table, *at);
    } else {
        refuse_keys<ExpectedEvents, ExpectedState>(table, {},
                                                   "is about a state, and needs its time: at = 1.5, or at = \"end\"");
        expectation.filter = read_event_filter(table);
        if (const auto order = table.find("order")) {
            expectation.check = read_expected_order(*order);
        } else {
            expectation.check = read_expected_events(table);
        }
    }
    if (!shared_tolerance_used_)
        warn_of_no_effect(
            table, {"tolerance"},
            "here: it does not apply to a count, a range, 'at_rest', or a value with a tolerance of its own");
    return expectation;
}

}  // namespace carom
