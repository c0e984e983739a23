// Loads an OBJ file as indexed triangles with rapidobj and meshoptimizer.
#include <array>

#include "driver.hpp"
#include "rapidobj.hpp"

struct RapidObjModel {
    rapidobj::Result parse_result;
    std::vector<Part> parts;
};

static RapidObjModel load_obj(const char* path) {
    RapidObjModel model{rapidobj::ParseFile(path), {}};
    if (model.parse_result.error) {
        exit_with_read_error(path);
    }
    const rapidobj::Attributes& attribute_arrays = model.parse_result.attributes;
    const Attributes attributes{
        attribute_arrays.positions.data(),
        attribute_arrays.texcoords.empty() ? nullptr : attribute_arrays.texcoords.data(),
        attribute_arrays.normals.empty() ? nullptr : attribute_arrays.normals.data()};
    // A corner that lacks an attribute has index -1.
    const auto get_indices = [](const rapidobj::Index& corner) {
        return std::array{corner.position_index, std::max(corner.texcoord_index, 0),
                          std::max(corner.normal_index, 0)};
    };
    for (const rapidobj::Shape& shape : model.parse_result.shapes) {
        const rapidobj::Mesh& mesh = shape.mesh;
        model.parts.push_back(index_faces(attributes, mesh.indices.data(), mesh.indices.size(),
                                          mesh.num_face_vertices.data(),
                                          mesh.num_face_vertices.size(), get_indices));
    }
    return model;
}

int main(int argc, char** argv) { return run_driver(argc, argv, load_obj); }
