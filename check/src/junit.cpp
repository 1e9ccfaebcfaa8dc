#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>

#include "carom/check/scene_test.hpp"
#include "carom/io/xml.hpp"

namespace carom {
namespace {

void add_junit_time(pugi::xml_node node, double seconds) {
    node.append_attribute("time") = fmt::format("{:.3f}", seconds).c_str();
}

void add_junit_totals(pugi::xml_node node, std::span<const TestResult> results) {
    node.append_attribute("name") = "carom";
    node.append_attribute("tests") = results.size();
    node.append_attribute("failures") = std::ranges::count(results, TestResult::Outcome::failed, &TestResult::outcome);
    node.append_attribute("errors") = std::ranges::count(results, TestResult::Outcome::error, &TestResult::outcome);
    double seconds = 0;
    for (const TestResult& result : results) seconds += result.seconds;
    add_junit_time(node, seconds);
}

void add_junit_case(pugi::xml_node suite, const TestResult& result) {
    pugi::xml_node test = suite.append_child("testcase");
    test.append_attribute("classname") = "carom";
    test.append_attribute("name") = result.scene.string().c_str();
    test.append_attribute("file") = result.scene.string().c_str();
    add_junit_time(test, result.seconds);
    if (result.outcome == TestResult::Outcome::passed) return;

    const bool failed = result.outcome == TestResult::Outcome::failed;
    pugi::xml_node problem = test.append_child(failed ? "failure" : "error");
    problem.append_attribute("message") = (failed ? result.failures.front().message : result.summary).c_str();
    problem.text() = report_of(result).c_str();
}

}  // namespace

std::string junit_xml(std::span<const TestResult> results) {
    pugi::xml_document document;
    pugi::xml_node suites = document.append_child("testsuites");
    const pugi::xml_node suite = suites.append_child("testsuite");
    add_junit_totals(suites, results);
    add_junit_totals(suite, results);
    for (const TestResult& result : results) add_junit_case(suite, result);
    return xml_text(document);
}

}  // namespace carom
