// Shared by the C++ peer drivers: converts a parser's face corners to indexed triangles, and
// prints the report.
//
// The peers do the minimum work: faces are fan-triangulated, meshes are not split by material,
// vertices are welded by index and only if the file has UVs or normals, and no array is zeroed.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "meshoptimizer.h"

template <class T> std::unique_ptr<T[]> allocate_uninitialized(size_t count) {
    return std::unique_ptr<T[]>(new T[count]);
}

// One object or group, ready to upload. Without `vertices`, it indexes the parser's positions.
struct Part {
    std::unique_ptr<float[]> vertices;
    std::unique_ptr<unsigned[]> indices;
    size_t vertex_count = 0;
    size_t triangle_count = 0;
};

// A parser's attribute arrays. An attribute that the file lacks is null.
struct Attributes {
    const float* positions;
    const float* uvs;
    const float* normals;
};

// Triangulates and welds faces. `get_indices` returns a corner's position, UV and normal index.
template <class Corner, class FaceSize, class GetIndices>
Part index_faces(const Attributes& attributes, const Corner* corners, size_t corner_count,
                 const FaceSize* face_sizes, size_t face_count, GetIndices get_indices) {
    Part part;
    part.indices = allocate_uninitialized<unsigned>(3 * (corner_count - 2 * face_count));
    auto triangulate_faces = [&](auto get_vertex_index) {
        unsigned* next_index = part.indices.get();
        for (size_t face = 0, first_corner = 0; face < face_count;
             first_corner += face_sizes[face++]) {
            for (size_t last_corner = 2; last_corner < face_sizes[face]; ++last_corner) {
                *next_index++ = get_vertex_index(first_corner);
                *next_index++ = get_vertex_index(first_corner + last_corner - 1);
                *next_index++ = get_vertex_index(first_corner + last_corner);
            }
        }
        part.triangle_count = (next_index - part.indices.get()) / 3;
    };
    if (!attributes.uvs && !attributes.normals) {
        triangulate_faces([&](size_t corner) { return get_indices(corners[corner])[0]; });
        return part;
    }

    auto vertex_remap = allocate_uninitialized<unsigned>(corner_count);
    part.vertex_count = meshopt_generateVertexRemap(vertex_remap.get(), nullptr, corner_count,
                                                    corners, corner_count, sizeof(Corner));
    part.vertices = allocate_uninitialized<float>(
        part.vertex_count * (3 + 2 * !!attributes.uvs + 3 * !!attributes.normals));
    float* next_float = part.vertices.get();
    // Vertices are indexed in order of first use, so each is written once, in order.
    for (size_t corner = 0, next_vertex = 0; corner < corner_count; ++corner) {
        if (vertex_remap[corner] != next_vertex) {
            continue;
        }
        const auto [position_index, uv_index, normal_index] = get_indices(corners[corner]);
        next_float = std::copy_n(attributes.positions + 3 * size_t(position_index), 3, next_float);
        next_float = attributes.uvs
                         ? std::copy_n(attributes.uvs + 2 * size_t(uv_index), 2, next_float)
                         : next_float;
        next_float = attributes.normals
                         ? std::copy_n(attributes.normals + 3 * size_t(normal_index), 3, next_float)
                         : next_float;
        ++next_vertex;
    }
    triangulate_faces([&](size_t corner) { return vertex_remap[corner]; });
    return part;
}

// Implements `PROGRAM FILE [REPEATS]`: prints the triangle count and the best time of `load`, whose
// result has `parts`. The last model is leaked, so that freeing it is not part of the time.
template <class Load> int run_driver(int argc, char** argv, Load load) {
    if (argc < 2) {
        std::fprintf(stderr, "usage: %s FILE [REPEATS]\n", argv[0]);
        return 2;
    }
    std::chrono::duration<double> best_time = std::chrono::hours(1);
    for (int remaining_count = argc > 2 ? std::atoi(argv[2]) : 1;; --remaining_count) {
        const auto start_time = std::chrono::steady_clock::now();
        const auto model = load(argv[1]);
        best_time =
            std::min<decltype(best_time)>(best_time, std::chrono::steady_clock::now() - start_time);
        if (remaining_count <= 1) {
            size_t triangle_count = 0;
            for (const Part& part : model.parts) {
                triangle_count += part.triangle_count;
            }
            std::printf("{\"triangles\":%zu,\"seconds\":%.9f}\n", triangle_count,
                        best_time.count());
            std::exit(0);
        }
    }
}

[[noreturn]] inline void exit_with_read_error(const char* path) {
    std::fprintf(stderr, "cannot read %s\n", path);
    std::exit(1);
}
