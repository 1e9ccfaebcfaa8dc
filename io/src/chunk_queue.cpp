#include "carom/io/chunk_queue.hpp"

#include <utility>

namespace carom {

ChunkQueue::ChunkQueue(OutputFile& file, std::uint32_t format, const Workers& workers)
    : file_(file, format, workers.count()), workers_(workers), thread_states_(workers.count()) {}

void ChunkQueue::write(ChunkKind kind, std::uint64_t first_step, std::uint64_t last_step, std::string_view payload) {
    write_waiting();
    file_.write(kind, first_step, last_step, payload);
}

void ChunkQueue::add(Waiting chunk, std::size_t items) {
    // A few megabytes for each thread. A chunk that is larger still is worth all the threads by itself.
    constexpr std::size_t items_each = 1 << 16, most_items = 1 << 20, most_chunks = 256;
    if (items > 2 * items_each) {
        write_waiting();
        Encoder& encoder = thread_states_[0].encoder;
        encoder.clear();
        chunk.encode(encoder);
        return file_.write(chunk.kind, chunk.first_step, chunk.last_step, encoder.bytes());
    }
    waiting_.push_back(std::move(chunk));
    waiting_items_ += items;
    const std::size_t enough = std::min(items_each * workers_.count(), most_items);
    if (workers_.count() == 1 || waiting_items_ >= enough || waiting_.size() == most_chunks) pack_waiting();
}

void ChunkQueue::pack_waiting() {
    // Only one thread can write, so it writes the last round's chunks while the others pack this one's.
    std::vector<Packed> packed(waiting_.size());
    workers_.for_each(waiting_.size() + 1, [&](std::size_t task) {
        if (task == 0) return write_packed();
        const Waiting& chunk = waiting_[task - 1];
        ThreadState& thread_state = thread_states_[workers_.current()];
        thread_state.encoder.clear();
        chunk.encode(thread_state.encoder);
        packed[task - 1] = {chunk.kind, chunk.first_step, chunk.last_step,
                            std::string(thread_state.compressor.compress(thread_state.encoder.bytes()))};
    });
    packed_ = std::move(packed);
    waiting_.clear();
    waiting_items_ = 0;
}

void ChunkQueue::write_packed() {
    for (const Packed& chunk : std::exchange(packed_, {})) {
        file_.write_compressed(chunk.kind, chunk.first_step, chunk.last_step, chunk.bytes);
    }
}

void ChunkQueue::write_waiting() {
    pack_waiting();
    write_packed();
}

}  // namespace carom
