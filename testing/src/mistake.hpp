#pragma once

#include <gtest/gtest.h>

#include <source_location>
#include <string>

namespace carom::matchers {

/// Fails the running test at a line of its own source. A mere mismatch would not do, as it passes under `Not` or with
/// a count of 0. A matcher may be asked about every event of a log, so each mistake is reported only once in a test.
inline void report_mistake(const std::source_location& where, const std::string& message) {
    const ::testing::TestInfo* test = ::testing::UnitTest::GetInstance()->current_test_info();
    for (int index = 0; test != nullptr && index < test->result()->total_part_count(); ++index) {
        const ::testing::TestPartResult& earlier = test->result()->GetTestPartResult(index);
        if (earlier.line_number() == int(where.line()) && std::string_view(earlier.message()).ends_with(message))
            return;
    }
    ADD_FAILURE_AT(where.file_name(), int(where.line())) << message;
}

}  // namespace carom::matchers
