#include "carom/io/chunk_file.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "carom/io/input_error.hpp"

namespace carom {
namespace {

static_assert(std::endian::native == std::endian::little, "recordings store numbers as they lie in memory");

/// The signature, the format, and a checksum.
using FileHeader = std::array<std::uint64_t, 3>;
/// The kind, the first and last steps, the payload's size and checksum, and a checksum.
using ChunkHeader = std::array<std::uint64_t, 6>;

/// Entropy coding, which starts at level 1, would save 5% of the bytes and take 60% longer.
constexpr int zstd_level = -1;

/// Seeding with the offset makes a header valid in one place only, so a lost or moved chunk shows.
template <typename Header>
std::uint64_t checksum_of(const Header& header, std::uint64_t offset) {
    return XXH3_64bits_withSeed(header.data(), sizeof header - sizeof header.back(), offset);
}

std::uint64_t checksum_of(std::string_view payload) { return XXH3_64bits(payload.data(), payload.size()); }

template <typename Header>
std::string with_checksum(Header header, std::uint64_t offset) {
    header.back() = checksum_of(header, offset);
    const auto bytes = std::bit_cast<std::array<char, sizeof header>>(header);
    return {bytes.begin(), bytes.end()};
}

template <typename Words>
Words words_from(std::string_view bytes) {
    Words words{};
    std::memcpy(&words, bytes.data(), sizeof words);
    return words;
}

std::string last_system_error() { return std::generic_category().message(errno); }

}  // namespace

Compressor::Compressor(unsigned threads) : context_(ZSTD_createCCtx(), ZSTD_freeCCtx), threads_(threads) {
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, zstd_level);
}

std::string_view Compressor::compress(std::string_view payload) {
    // A zstd that was built without threads refuses them, and then works alone.
    const bool shared = threads_ > 1 && payload.size() > std::size_t{4} << 20;
    ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_nbWorkers, shared ? int(threads_) : 0);
    buffer_.resize(std::max(buffer_.size(), ZSTD_compressBound(payload.size())));
    const std::size_t size =
        ZSTD_compress2(context_.get(), buffer_.data(), buffer_.size(), payload.data(), payload.size());
    if (ZSTD_isError(size) != 0) throw Error(fmt::format("cannot compress: {}", ZSTD_getErrorName(size)));
    return {buffer_.data(), size};
}

ChunkWriter::ChunkWriter(OutputFile& file, std::uint32_t format, unsigned threads)
    : file_(&file), compressor_(threads) {
    send(with_checksum(FileHeader{words_from<std::uint64_t>(recording_signature), format}, 0));
}

void ChunkWriter::write(ChunkKind kind, std::uint64_t first_step, std::uint64_t last_step, std::string_view payload) {
    write_compressed(kind, first_step, last_step, compressor_.compress(payload));
}

void ChunkWriter::write_compressed(ChunkKind kind, std::uint64_t first_step, std::uint64_t last_step,
                                   std::string_view packed) {
    send(with_checksum(ChunkHeader{std::uint64_t(kind), first_step, last_step, packed.size(), checksum_of(packed)},
                       offset_));
    send(packed);
}

void ChunkWriter::send(std::string_view bytes) {
    file_->write(bytes);
    offset_ += bytes.size();
}

ChunkReader::ChunkReader(std::filesystem::path path) : path_(std::move(path)), file_(nullptr, std::fclose) {
    std::error_code error;
    const std::uint64_t file_size = std::filesystem::file_size(path_, error);
    if (error) throw InputError({path_.string()}, "cannot read: " + error.message());
    file_.reset(std::fopen(path_.c_str(), "rbe"));
    if (!file_) throw InputError({path_.string()}, "cannot read: " + last_system_error());
    read_file_header(file_size);

    // Sound headers and payloads may end in zeros too, so one that reaches into the zeros is judged by its checksum.
    const std::uint64_t zeros = start_of_zero_tail(file_size);
    for (std::uint64_t offset = sizeof(FileHeader); offset < zeros;) {
        if (!chunks_.empty() && chunks_.back().kind == ChunkKind::end) fail_as_damaged(offset, "bytes follow its end");
        if (file_size - offset < sizeof(ChunkHeader)) break;
        const auto header = words_from<ChunkHeader>(bytes_at(offset, sizeof(ChunkHeader)));
        if (header.back() != checksum_of(header, offset)) {
            if (offset + sizeof header > zeros) break;
            fail_as_damaged(offset, "a chunk's header fails its checksum");
        }
        const Chunk chunk{ChunkKind(header[0]), header[1], header[2], offset, header[3], header[4]};
        offset += sizeof header;
        if (chunk.size > file_size - offset) break;
        if (offset + chunk.size > zeros && checksum_of(bytes_at(offset, chunk.size)) != chunk.checksum) break;
        chunks_.push_back(chunk);
        offset += chunk.size;
    }
}

/// After a power cut, a file may have its full length, with zeros in place of what had not reached the disk.
std::uint64_t ChunkReader::start_of_zero_tail(std::uint64_t file_size) const {
    // One damaged byte can make a finished file end in four zeros, and that must count as damage.
    constexpr std::uint64_t block = 1 << 16, fewest_zeros = 5;
    std::uint64_t end = file_size;
    for (std::size_t last = std::string::npos; last == std::string::npos && end > 0;) {
        const std::uint64_t start = end - std::min(end, block);
        last = bytes_at(start, end - start).find_last_not_of('\0');
        end = last == std::string::npos ? start : start + last + 1;
    }
    return file_size - end >= fewest_zeros ? end : file_size;
}

void ChunkReader::read_file_header(std::uint64_t file_size) {
    if (file_size < sizeof(FileHeader) || bytes_at(0, recording_signature.size()) != recording_signature) {
        throw InputError({path_.string()}, "this is not a carom recording, or its start is damaged");
    }
    const auto header = words_from<FileHeader>(bytes_at(0, sizeof(FileHeader)));
    if (header.back() != checksum_of(header, 0)) fail_as_damaged(0, "its header fails its checksum");
    format_ = std::uint32_t(header[1]);
}

std::string ChunkReader::read_compressed(const Chunk& chunk) const {
    std::string packed = bytes_at(chunk.offset + sizeof(ChunkHeader), chunk.size);
    if (checksum_of(packed) != chunk.checksum) fail_as_damaged(chunk.offset, "a chunk fails its checksum");
    return packed;
}

std::string ChunkReader::read(const Chunk& chunk) const {
    const std::string packed = read_compressed(chunk);
    // At best, zstd turns a whole block into 4 bytes. Its own error codes are larger still.
    const std::uint64_t size = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (size > packed.size() * (ZSTD_BLOCKSIZE_MAX / 4)) fail_as_damaged(chunk.offset, "a chunk is not zstd data");
    std::string payload(size, '\0');
    if (ZSTD_decompress(payload.data(), size, packed.data(), packed.size()) != size) {
        fail_as_damaged(chunk.offset, "a chunk is not zstd data");
    }
    return payload;
}

void ChunkReader::fail_as_damaged(std::uint64_t offset, std::string_view cause) const {
    throw InputError({path_.string()}, fmt::format("the recording is damaged at byte {}: {}", offset, cause));
}

std::string ChunkReader::bytes_at(std::uint64_t offset, std::uint64_t count) const {
    std::string bytes(count, '\0');
    for (std::uint64_t done = 0; done < count;) {
        const ssize_t got = pread(fileno(file_.get()), bytes.data() + done, count - done, off_t(offset + done));
        if (got < 0) throw InputError({path_.string()}, "cannot read: " + last_system_error());
        if (got == 0) fail_as_damaged(offset, "the file has shrunk since it was opened");
        done += std::uint64_t(got);
    }
    return bytes;
}

}  // namespace carom
