// Loads a model, picks it, and dresses and bakes a character. Run it in the repository's root.

#include <meshwright.h>
#include <stdio.h>

static void check_status(MwStatus status) {
    if (status != MW_STATUS_OK) {
        fprintf(stderr, "error %d: %s\n", (int)status, mw_last_error());
        exit(EXIT_FAILURE);
    }
}

// A game would call mw_job_poll each frame until the job has ended.
static MwHandle finish_job(MwHandle job) {
    MwHandle result;
    check_status(mw_job_finish(job, &result));
    mw_free(job);
    return result;
}

typedef struct {
    float position[3];
    float normal[3];
} Vertex;

// Fills buffers in the engine's own layout, and returns the number of triangles.
static uint32_t upload_primitive(MwHandle model, uint32_t primitive_index) {
    MwPrimitiveInfo primitive_info;
    check_status(mw_model_primitive(model, primitive_index, &primitive_info));
    uint32_t vertex_count = primitive_info.vertex_count, index_count = primitive_info.index_count;
    size_t vertex_buffer_size = vertex_count * sizeof(Vertex),
           normal_offset = offsetof(Vertex, normal);
    Vertex* vertices = malloc(vertex_buffer_size);
    uint32_t* indices = malloc(index_count * sizeof(uint32_t));
    if (!vertices || !indices) {
        exit(EXIT_FAILURE);
    }
    check_status(mw_model_read(model, primitive_index, MW_CHANNEL_POSITION, 0, 0, vertex_count,
                               vertices, vertex_buffer_size, sizeof(Vertex)));
    check_status(mw_model_read(model, primitive_index, MW_CHANNEL_NORMAL, 0, 0, vertex_count,
                               (char*)vertices + normal_offset, vertex_buffer_size - normal_offset,
                               sizeof(Vertex)));
    check_status(mw_model_read(model, primitive_index, MW_CHANNEL_INDEX32, 0, 0, index_count,
                               indices, index_count * sizeof(uint32_t), 0));
    free(vertices);
    free(indices);
    return index_count / 3;
}

static void upload_model(const char* name, MwHandle model) {
    MwModelInfo model_info;
    check_status(mw_model_info(model, &model_info));
    uint32_t triangle_count = 0;
    for (uint32_t primitive_index = 0; primitive_index < model_info.primitive_count;
         primitive_index++) {
        triangle_count += upload_primitive(model, primitive_index);
    }
    printf("%s: %u triangles, %u draw calls\n", name, triangle_count, model_info.primitive_count);
}

static void load_and_pick_model(void) {
    MwHandle model, stage;
    MwSource source = {.name = "samples/tunnel/tunnel.obj"};
    check_status(mw_load(&source, NULL, MW_CONVENTION_SHADED, &model));
    upload_model("tunnel", model);

    check_status(mw_stage_create(MW_CONVENTION_SHADED, false, &stage));
    check_status(mw_stage_add(stage, "tunnel", model));
    mw_free(model);

    MwHitInfo hit;
    MwPoint camera_position = {39512345.678, 414, -4123455.339}, down_direction = {0, -1, 0};
    check_status(mw_stage_pick(stage, &camera_position, &down_direction, &hit));
    if (hit.id) {
        printf("below the camera: %s, at a height of %.3f m\n", hit.part, hit.file_point.y);
    }
    mw_free(stage);
}

static void dress_and_bake_avatar(void) {
    MwFileInfo files[] = {
        {.source.name = "samples/character/wardrobe.glb", .role = MW_FILE_ROLE_PARTS},
        {.source.name = "samples/character/skeleton.glb", .role = MW_FILE_ROLE_SKELETON},
    };
    MwHandle job;
    check_status(mw_wardrobe_open(files, 2, NULL, MW_CONVENTION_SHADED, &job));
    MwHandle wardrobe = finish_job(job);
    check_status(mw_dress(wardrobe, 0, MW_CHANGE_OUTFIT, NULL, "coat=003,@Head=HardHat", &job));
    MwHandle outfit = finish_job(job);

    MwWardrobeInfo wardrobe_info;
    check_status(mw_wardrobe_info(wardrobe, &wardrobe_info));
    for (uint32_t slot = 0; slot < wardrobe_info.slot_count; slot++) {
        MwWornInfo slot_state;
        check_status(mw_outfit_slot(outfit, slot, &slot_state));
        if (slot_state.is_visible) {
            check_status(mw_wardrobe_bind(wardrobe, slot, (uint32_t)slot_state.variant, &job));
            MwHandle part_model = finish_job(job);
            MwSlotInfo slot_info;
            check_status(mw_wardrobe_slot(wardrobe, slot, &slot_info));
            // The name is valid only until the next call that outputs a string has returned.
            char slot_name[64];
            snprintf(slot_name, sizeof slot_name, "%s", slot_info.name);
            upload_model(slot_name, part_model);
            mw_free(part_model);
        }
    }

    check_status(mw_outfit_bake(outfit, false, &job));
    MwHandle baked_model = finish_job(job);
    upload_model("baked", baked_model);
    mw_free(baked_model);
    mw_free(outfit);
    mw_free(wardrobe);
}

int main(void) {
    load_and_pick_model();
    dress_and_bake_avatar();
    return EXIT_SUCCESS;
}
