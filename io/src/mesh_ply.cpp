#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "io/src/mesh_formats.hpp"
#include "io/src/scalar_bytes.hpp"
#include "io/src/words.hpp"

// PLY is read here and not with Assimp, whose reader rounds to single precision, invents faces for a file that is cut
// short, and hangs on an incomplete header.
namespace carom {
namespace {

struct PlyProperty {
    enum Role : std::uint8_t { x, y, z, corners, ignored };

    Role role = ignored;
    ScalarType type{};
    std::optional<ScalarType> length_type{};  ///< Set if the property is a list, whose length comes first.
};

struct PlyElement {
    std::string name;
    std::uint64_t count = 0;
    std::vector<PlyProperty> properties{};

    [[nodiscard]] bool has(PlyProperty::Role role) const {
        return std::ranges::find(properties, role, &PlyProperty::role) != properties.end();
    }
};

class PlyReader {
public:
    PlyReader(InputFile& file, MeshBuilder& mesh) : file_(&file), mesh_(&mesh), numbers_(file) {}

    void read() {
        read_header();
        check_elements();
        if (byte_order_) file_->end_text();
        for (const PlyElement& element : elements_) {
            if (element.properties.empty()) continue;
            for (std::uint64_t row = 0; row < element.count; ++row) read_row(element);
        }
        if (byte_order_ ? !skip_padding() : find_word()) file_->fail("there are more rows than the header promises");
        add_early_faces();
    }

private:
    void read_header() {
        file_->begin_text();
        if (!spells(Words(file_->next_line().value_or("")).next(), "ply")) file_->fail("does not start with 'ply'");
        while (const auto line = file_->next_line()) {
            Words words(*line);
            const std::string keyword = lowered(words.next());
            if (keyword == "end_header") return;
            if (keyword == "format") read_format(lowered(words.next()));
            if (keyword == "element") read_element(words);
            if (keyword == "property") read_property(words);
        }
        file_->fail("is cut short: its header has no 'end_header'");
    }

    void read_format(std::string_view word) {
        static constexpr std::array<std::string_view, 3> names{"ascii", "binary_little_endian", "binary_big_endian"};
        const std::size_t format = choose("format", word, names);
        if (format > 0) byte_order_ = format == 1 ? std::endian::little : std::endian::big;
    }

    void read_element(Words& words) {
        std::string name = lowered(words.next());
        const auto count = parse_integer(words.next());
        if (!count || *count < 0) file_->fail(fmt::format("the element {} needs a count", in_quotes(name)));
        elements_.push_back({std::move(name), std::uint64_t(*count)});
    }

    void read_property(Words& words) {
        if (elements_.empty()) file_->fail("a property comes before any element");
        PlyProperty property;
        std::string_view type = words.next();
        if (spells(type, "list")) {
            property.length_type = type_named(words.next());
            type = words.next();
        }
        property.type = type_named(type);

        PlyElement& element = elements_.back();
        const std::string name = lowered(words.next());
        if (property.length_type) {
            if (element.name == "face" && name.starts_with("vertex_ind")) property.role = PlyProperty::corners;
        } else if (element.name == "vertex" && (name == "x" || name == "y" || name == "z")) {
            property.role = PlyProperty::Role(name[0] - 'x');
        }
        element.properties.push_back(property);
    }

    [[nodiscard]] ScalarType type_named(std::string_view word) const {
        static constexpr std::array<std::string_view, 16> names{
            "char", "int8",  "uchar", "uint8",  "short", "int16",   "ushort", "uint16",
            "int",  "int32", "uint",  "uint32", "float", "float32", "double", "float64"};
        return ScalarType(choose("type", lowered(word), names) / 2);
    }

    [[nodiscard]] std::size_t choose(std::string_view what, std::string_view word,
                                     std::span<const std::string_view> names) const {
        const auto found = std::ranges::find(names, word);
        if (found == names.end()) {
            file_->fail(fmt::format("{} is not a PLY {}{}", in_quotes(word), what, suggestion(word, names)));
        }
        return std::size_t(found - names.begin());
    }

    void check_elements() {
        std::uint64_t faces = 0;
        for (const PlyElement& element : elements_) {
            if (element.count == 0) continue;
            if (element.name == "vertex") {
                if (!element.has(PlyProperty::x) || !element.has(PlyProperty::y) || !element.has(PlyProperty::z)) {
                    file_->fail("the header's vertices need the properties x, y and z");
                }
                vertex_total_ += element.count;
            } else if (element.name == "face") {
                if (!element.has(PlyProperty::corners)) file_->fail("the header's faces need a list 'vertex_indices'");
                faces += element.count;
            } else if (element.name == "tristrips") {
                file_->fail("triangle strips are not read; save the file with faces");
            }
            mesh_->check_size(vertex_total_, faces);
        }
        mesh_->reserve(vertex_total_, faces);
    }

    void read_row(const PlyElement& element) {
        Vec3d position;
        bool is_vertex = false, is_face = false;
        for (const PlyProperty& property : element.properties) {
            if (property.length_type) {
                read_list(property);
                is_face = is_face || property.role == PlyProperty::corners;
            } else if (const double value = next_value(property.type); property.role != PlyProperty::ignored) {
                position[property.role] = value;
                is_vertex = true;
            }
        }
        if (is_vertex) mesh_->add_vertex(position);
        if (!is_face) return;
        if (mesh_->vertex_count() == vertex_total_) return mesh_->add_face(corners_);
        early_faces_.push_back(corners_);
    }

    void read_list(const PlyProperty& property) {
        const double length = next_value(*property.length_type);
        if (!is_index(length, std::size_t{1} << 32)) file_->fail(fmt::format("a list has {} items", length));
        const bool wanted = property.role == PlyProperty::corners;
        if (wanted) corners_.clear();
        for (auto left = std::size_t(length); left > 0; --left) {
            const double value = next_value(property.type);
            if (!wanted) continue;
            if (!is_index(value, vertex_total_)) {
                file_->fail(fmt::format("a face uses vertex {}, but there are {}, from 0", value, vertex_total_));
            }
            corners_.push_back(std::uint32_t(value));
        }
    }

    double next_value(ScalarType type) {
        if (byte_order_) {
            const std::string_view bytes = file_->take(size_of(type));
            if (bytes.size() == size_of(type)) return load_scalar(type, bytes.data(), *byte_order_);
        } else if (find_word()) {
            return numbers_.next(words_);
        }
        file_->fail("is cut short: it has fewer rows than its header promises");
    }

    /// Some writers end a binary file with a line end or with zeros. Returns whether nothing else is left.
    bool skip_padding() {
        constexpr std::string_view padding("\0\r\n \t", 5);
        while (!file_->peek(1).empty()) {
            if (file_->take(std::size_t{1} << 12).find_first_not_of(padding) != std::string_view::npos) return false;
        }
        return true;
    }

    /// Moves on to the next line that has words, if this one has no more. Returns false at the end of the file.
    bool find_word() {
        while (words_.done()) {
            const auto line = file_->next_line();
            if (!line) return false;
            words_ = Words(*line);
        }
        return true;
    }

    void add_early_faces() {
        file_->end_text();
        for (const auto& corners : early_faces_) mesh_->add_face(corners);
    }

    InputFile* file_;
    MeshBuilder* mesh_;
    NumberReader numbers_;
    std::optional<std::endian> byte_order_;  ///< Not set for a text file.
    std::vector<PlyElement> elements_;
    std::uint64_t vertex_total_ = 0;
    Words words_;
    std::vector<std::uint32_t> corners_;
    std::vector<std::vector<std::uint32_t>> early_faces_;  ///< Faces that the file lists before their vertices.
};

}  // namespace

void read_ply(InputFile& file, MeshBuilder& mesh) { PlyReader(file, mesh).read(); }

}  // namespace carom
