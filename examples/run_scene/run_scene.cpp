// Runs a scene file with an installed carom, and prints its first event and the hash of its final state.
#include <carom/run/run.hpp>
#include <cinttypes>
#include <cstdio>

int main(int count, char** arguments) try {
    if (count != 2) throw carom::Error("usage: run_scene SCENE");
    carom::Run run(carom::read_scene(arguments[1]));
    while (!run.finished() && run.events().empty()) run.advance();
    if (!run.events().empty()) std::printf("first %g s\n", run.events().front().time);
    run.advance_to(run.last_step());
    std::printf("hash %016" PRIx64 "\n", run.world().hash());
} catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
}
