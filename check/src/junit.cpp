#include <fmt/core.h>

#include <algorithm>

#include "carom/check/scene_test.hpp"
#include "carom/io/xml.hpp"

namespace carom {
namespace {

std::string junit_case(const TestResult& result) {
    const std::string file = xml_text(result.scene.string());
    const std::string start =
        fmt::format(R"(    <testcase classname="carom" name="{0}" file="{0}" time="{1:.3f}")", file, result.seconds);
    if (result.outcome == TestResult::Outcome::passed) return start + "/>\n";
    const bool failed = result.outcome == TestResult::Outcome::failed;
    return fmt::format(
        "{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", start, failed ? "failure" : "error",
        xml_text(failed ? result.failures.front().message : result.summary), xml_text(report_of(result)));
}

}  // namespace

std::string junit_xml(std::span<const TestResult> results) {
    std::string cases;
    double seconds = 0;
    for (const TestResult& result : results) {
        cases += junit_case(result);
        seconds += result.seconds;
    }
    const auto count = [&](TestResult::Outcome outcome) {
        return std::ranges::count(results, outcome, &TestResult::outcome);
    };
    const std::string totals =
        fmt::format(R"(name="carom" tests="{}" failures="{}" errors="{}" time="{:.3f}")", results.size(),
                    count(TestResult::Outcome::failed), count(TestResult::Outcome::error), seconds);
    return fmt::format(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n  <testsuite {0}>\n{1}  "
        "</testsuite>\n</testsuites>\n",
        totals, cases);
}

}  // namespace carom
