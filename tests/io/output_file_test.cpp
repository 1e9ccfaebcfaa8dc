#include "carom/io/output_file.hpp"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <deque>
#include <set>

#include "carom/io/input_error.hpp"
#include "carom/io/output_group.hpp"
#include "support/refusal.hpp"
#include "support/scratch.hpp"

namespace carom {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

void write_whole(const fs::path& path, std::string_view bytes) {
    OutputFile file(path);
    file.write(bytes);
    file.commit();
}

TEST(OutputFile, TheOldFileStaysUntilTheNewOneIsWhole) {
    const Scratch scratch;
    const fs::path path = scratch.write("state.csv", "precious");
    fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
    const std::string large(100'000, 'x');

    OutputFile(path).write(large);
    EXPECT_EQ(contents_of(path), "precious");
    EXPECT_EQ(std::distance(fs::directory_iterator(scratch.folder()), {}), 1);

    OutputFile file(path);
    for (const std::string_view bytes : {std::string_view("a"), std::string_view(large), std::string_view("b")})
        file.write(bytes);
    EXPECT_EQ(contents_of(path), "precious");
    file.commit();
    EXPECT_EQ(contents_of(path), "a" + large + "b");
    EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST(OutputFile, ALinkIsFollowedAndKept) {
    const Scratch scratch;
    fs::create_symlink("not-yet.csv", scratch / "latest.csv");
    write_whole(scratch / "latest.csv", "new");
    EXPECT_TRUE(fs::is_symlink(scratch / "latest.csv"));
    EXPECT_EQ(contents_of(scratch / "not-yet.csv"), "new");
}

TEST(OutputFile, APipeIsWrittenAndNotReplaced) {
    const Scratch scratch;
    const fs::path path = scratch / "pipe";
    ASSERT_EQ(mkfifo(path.c_str(), 0600), 0);
    const int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK);
    write_whole(path, "abc");
    std::string found(3, ' ');
    EXPECT_EQ(read(reader, found.data(), found.size()), 3);
    EXPECT_EQ(found, "abc");
    close(reader);
}

TEST(OutputFile, AnOpenDescriptorIsAppendedTo) {
    const Scratch scratch;
    const int log = open(scratch.write("log", "earlier ").c_str(), O_WRONLY | O_APPEND);
    write_whole("/dev/fd/" + std::to_string(log), "later");
    close(log);
    EXPECT_EQ(contents_of(scratch / "log"), "earlier later");
    EXPECT_TRUE(OutputFile("/dev/stdout").is_standard_output());
}

TEST(OutputFile, AFailureNamesTheFileAndTheCause) {
    const Scratch scratch;
    fs::create_symlink("loop", scratch / "loop");
    for (const fs::path& path :
         {scratch / "absent/", scratch.write("file", "") / "e.csv", scratch.folder(), scratch / "loop"}) {
        EXPECT_THAT(refusal([&] { return OutputFile(path); }), HasSubstr(path.string() + ": cannot be written"));
    }
    EXPECT_THAT(refusal([] { write_whole("/dev/full", "a"); }), HasSubstr("No space left"));
}

std::set<std::string> names_in(const Scratch& scratch) {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(scratch.folder())) names.insert(entry.path().filename());
    return names;
}

TEST(OutputFile, MissingFoldersAreMade) {
    const Scratch scratch;
    write_whole(scratch / "results/today/state.csv", "new");
    EXPECT_EQ(contents_of(scratch / "results/today/state.csv"), "new");
}

TEST(OutputFile, APathHasOneWriterUnderAnyOfItsNames) {
    const Scratch scratch;
    fs::create_symlink("state.csv", scratch / "link.csv");
    for (const bool shown : {false, true}) {
        OutputFile first(scratch / "state.csv");
        first.write("first");
        if (shown) first.show_while_writing();
        for (const char* name : {"state.csv", "./state.csv", "link.csv"})
            EXPECT_THAT(refusal([&] { write_whole(scratch / name, "second"); }), HasSubstr("another run is writing"));
        first.commit();
        EXPECT_EQ(contents_of(scratch / "state.csv"), "first");
        write_whole(scratch / "state.csv", "second");
        EXPECT_THAT(names_in(scratch), ElementsAre("link.csv", "state.csv"));
    }
}

TEST(OutputFile, LongNamesThatDifferOnlyAtTheirEndsAreTwoPaths) {
    const Scratch scratch;
    const OutputFile first(scratch / (std::string(254, 'x') + "1"));
    write_whole(scratch / (std::string(254, 'x') + "2"), "second");
    EXPECT_EQ(contents_of(scratch / (std::string(254, 'x') + "2")), "second");
}

TEST(OutputFile, TheDraftOfAKilledRunIsTakenOver) {
    const Scratch scratch;
    scratch.write("state.csv.carom.part", "a long stale draft");
    write_whole(scratch / "state.csv", "new");
    EXPECT_EQ(contents_of(scratch / "state.csv"), "new");
    EXPECT_THAT(names_in(scratch), ElementsAre("state.csv"));
}

TEST(OutputFile, OneThatIsShownWhileWrittenGivesItsPlaceBackUnlessItIsCommitted) {
    const Scratch scratch;
    const fs::path path = scratch.write("run", "precious");
    scratch.write("run.older", "from a killed run");
    {
        OutputFile file(path);
        file.write("half");
        file.show_while_writing();
        EXPECT_EQ(contents_of(path), "half");
        EXPECT_EQ(contents_of(scratch / "run.older2"), "precious");
    }
    EXPECT_THAT(names_in(scratch), ElementsAre("run", "run.failed", "run.older"));
    EXPECT_EQ(contents_of(path), "precious");
    EXPECT_EQ(contents_of(scratch / "run.failed"), "half");
    EXPECT_EQ(contents_of(scratch / "run.older"), "from a killed run");
}

TEST(OutputGroup, IfAnyOneCannotTakeItsPlaceNoneDoes) {
    for (const char* blocked : {"a", "b", "c"}) {
        const Scratch scratch;
        scratch.write("kept", "precious");
        scratch.write("stale", "precious");
        const std::string outcome = refusal([&] {
            OutputGroup group;
            group.remove(scratch / "stale");
            std::deque<OutputFile> files;
            for (const char* name : {"a", "kept", "b", "c"}) group.add(files.emplace_back(scratch / name));
            fs::create_directory(scratch / blocked);  // No file can be renamed over a folder.
            group.commit();
        });
        EXPECT_THAT(outcome, HasSubstr((scratch / blocked).string() + ": cannot be written"));
        EXPECT_THAT(names_in(scratch), ElementsAre(blocked, "kept", "stale"));
        EXPECT_EQ(contents_of(scratch / "kept") + contents_of(scratch / "stale"), "preciousprecious");
    }
}

TEST(InputError, SuggestsTheNearestNameOrListsThem) {
    const std::array<std::string_view, 3> names{"radius", "position", "mass"};
    EXPECT_EQ(suggestion("raduis", names), "; did you mean 'radius'?");
    EXPECT_EQ(suggestion("MASS", names), "; did you mean 'mass'?");
    EXPECT_EQ(suggestion("colour", names), "; expected one of 'radius', 'position', 'mass'");
    EXPECT_EQ(typing_distance("kitten", "sitting"), 3U);
    EXPECT_STREQ(InputError({"a.toml", 3, 7}, in_quotes("\x1b[m")).what(), "a.toml:3:7: '\\x1b[m'");
}

}  // namespace
}  // namespace carom
