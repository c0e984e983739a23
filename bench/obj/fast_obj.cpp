// Loads an OBJ file as indexed triangles with fast_obj and meshoptimizer.
#include <array>

#define FAST_OBJ_IMPLEMENTATION
#include "driver.hpp"
#include "fast_obj.h"

struct FastObjModel {
    std::unique_ptr<fastObjMesh, void (*)(fastObjMesh*)> parsed_mesh;
    std::vector<Part> parts;
};

static FastObjModel load_obj(const char* path) {
    FastObjModel model{{fast_obj_read(path), fast_obj_destroy}, {}};
    const fastObjMesh* mesh = model.parsed_mesh.get();
    if (!mesh) {
        exit_with_read_error(path);
    }
    // Entry 0 of each array is a placeholder.
    const Attributes attributes{mesh->positions,
                                mesh->texcoord_count > 1 ? mesh->texcoords : nullptr,
                                mesh->normal_count > 1 ? mesh->normals : nullptr};
    // Welding one part at a time keeps the hash table in cache.
    const bool should_use_groups = mesh->group_count > mesh->object_count;
    const fastObjGroup* groups = should_use_groups ? mesh->groups : mesh->objects;
    const unsigned group_count = should_use_groups ? mesh->group_count : mesh->object_count;
    for (unsigned index = 0; index < group_count; ++index) {
        const fastObjGroup& group = groups[index];
        const unsigned end_offset =
            index + 1 < group_count ? groups[index + 1].index_offset : mesh->index_count;
        model.parts.push_back(index_faces(attributes, mesh->indices + group.index_offset,
                                          end_offset - group.index_offset,
                                          mesh->face_vertices + group.face_offset, group.face_count,
                                          [](const fastObjIndex& corner) {
                                              return std::array{corner.p, corner.t, corner.n};
                                          }));
    }
    return model;
}

int main(int argc, char** argv) { return run_driver(argc, argv, load_obj); }
