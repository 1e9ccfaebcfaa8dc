#include "carom/io/input_file.hpp"

#include <gmock/gmock.h>

#include "support/gzip.hpp"
#include "support/refusal.hpp"

namespace carom {
namespace {

using ::testing::HasSubstr;

std::string text_read_from(const std::filesystem::path& path) {
    InputFile file(path);
    file.begin_text();
    std::string text;
    while (const auto line = file.next_line()) text.append(*line).push_back('\n');
    return text;
}

TEST(InputFile, AGzippedFileReadsAsThePlainOneOrNotAtAll) {
    std::string text;
    for (int line = 0; line < 30'000; ++line) text += std::to_string(line) + "\n";
    const Scratch scratch;
    const std::string packed = gzipped(text);
    EXPECT_TRUE(text_read_from(scratch.write("a.gz", packed)) == text);
    // A dump that a later run appends to consists of several gzip members.
    EXPECT_TRUE(text_read_from(scratch.write("a.gz", packed + packed)) == text + text);

    std::string flipped = packed;
    flipped[packed.size() / 2] ^= 1;
    for (const std::string& bytes : {packed.substr(0, 5), packed.substr(0, packed.size() - 1), flipped}) {
        EXPECT_THAT(refusal([&] { return text_read_from(scratch.write("a.gz", bytes)); }),
                    HasSubstr("a.gz: is a gzip file that is cut short or damaged"));
    }
}

TEST(InputFile, AFolderIsRefusedWithTheCause) {
    EXPECT_THAT(refusal([] { return text_read_from(Scratch().folder()); }), HasSubstr("Is a directory"));
}

TEST(InputError, QuotedTextIsAlwaysUtf8) {
    EXPECT_EQ(in_quotes("s\xfc" + std::string("d süd")), "'s\ufffdd süd'");
    EXPECT_THAT(in_quotes(std::string(79, 'a') + "ü"), ::testing::EndsWith("a\ufffd...'"));
}

}  // namespace
}  // namespace carom
