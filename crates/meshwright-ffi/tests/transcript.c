// Prints what the interface reports for the samples, and checks that invalid calls are rejected. It
// is built for the native library and for the WebGL .jslib, and both builds must print the same.

#include <meshwright.h>
#include <stdio.h>
#include <string.h>

#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#define WAIT_ONE_FRAME() emscripten_sleep(2)
#else
#include <threads.h>
#define WAIT_ONE_FRAME() thrd_sleep(&(struct timespec){.tv_nsec = 2000000}, NULL)
#endif

#define EXPECT(status, call) expect_status(MW_STATUS_##status, call, __LINE__)
#define OK(call) EXPECT(OK, call)
#define ASSERT(condition) assert_true(condition, #condition, __LINE__)

static void expect_status(MwStatus expected_status, MwStatus actual_status, int line) {
    if (actual_status != expected_status || (actual_status != MW_STATUS_OK && !*mw_last_error())) {
        printf("line %d: status %d, expected %d: %s\n", line, (int)actual_status,
               (int)expected_status, mw_last_error());
        exit(EXIT_FAILURE);
    }
}

static void assert_true(bool condition, const char* expression, int line) {
    if (!condition) {
        printf("line %d: expected %s\n", line, expression);
        exit(EXIT_FAILURE);
    }
}

static MwHandle current_job;

static MwStatus finish_job(MwHandle* result) {
    MwJobInfo progress = {0};
    while (OK(mw_job_poll(current_job, 0, &progress)), !progress.has_ended) {
        WAIT_ONE_FRAME();
    }
    MwStatus status = mw_job_finish(current_job, result);
    OK(mw_free(current_job));
    return status;
}

static union {
    float floats[1 << 20];
    uint32_t uint32s[1 << 20];
    uint16_t uint16s[1 << 21];
    uint8_t bytes[1 << 22];
} buffer;

// A weighted mean, which changes if values are reordered or one vector component changes sign.
#define PRINT_DIGEST(array, element_count)                                                         \
    do {                                                                                           \
        double weighted_sum = 0;                                                                   \
        for (size_t element = 0; element < (element_count); element++) {                           \
            weighted_sum += (array)[element] * (double)(1 + element % 7) * (1 + element % 12);     \
        }                                                                                          \
        printf(" %.5f", weighted_sum / (element_count));                                           \
    } while (0)

static void print_primitive(MwHandle model, uint32_t primitive_index) {
    MwPrimitiveInfo primitive;
    OK(mw_model_primitive(model, primitive_index, &primitive));
    printf("  primitive %d %u %u %u %d", (int)primitive.topology, primitive.vertex_count,
           primitive.index_count, primitive.material, primitive.has_normals);
    bool is_skinned = primitive.joint_set_count > 0, has_morphs = primitive.morph_count > 0;
    // Indexed by `MwChannel`. 0 means that the primitive lacks the channel.
    size_t uv_component_count = primitive.uv_set_count ? 2 : 0;
    size_t skin_component_count = 4 * is_skinned, morph_component_count = 3 * has_morphs;
    size_t component_counts[] = {1,
                                 1,
                                 3,
                                 3,
                                 4,
                                 4,
                                 uv_component_count,
                                 skin_component_count,
                                 skin_component_count,
                                 morph_component_count,
                                 morph_component_count,
                                 skin_component_count,
                                 skin_component_count};
    for (uint32_t channel = 0; channel < sizeof component_counts / sizeof *component_counts;
         channel++) {
        uint32_t element_count =
            channel <= MW_CHANNEL_INDEX16 ? primitive.index_count : primitive.vertex_count;
        uint32_t first_element = element_count > 1, read_count = element_count - first_element;
        if (component_counts[channel] == 0) {
            continue;
        }
        OK(mw_model_read(model, primitive_index, channel, 0, first_element, read_count, &buffer,
                         sizeof buffer, 0));
        if (channel == MW_CHANNEL_INDEX32) {
            PRINT_DIGEST(buffer.uint32s, read_count);
        } else if (channel == MW_CHANNEL_INDEX16 || channel == MW_CHANNEL_JOINTS ||
                   channel == MW_CHANNEL_LARGEST_JOINTS) {
            PRINT_DIGEST(buffer.uint16s, read_count * component_counts[channel]);
        } else {
            PRINT_DIGEST(buffer.floats, read_count * component_counts[channel]);
        }
    }
    if (has_morphs) {
        MwMorphInfo morph;
        OK(mw_model_morph(model, primitive_index, 0, &morph));
        printf(" %s %.2f", morph.name, morph.weight);
    }
    MwMaterialInfo material;
    MwTextureInfo texture;
    OK(mw_model_material(model, primitive.material, &material));
    OK(mw_model_texture(model, primitive.material, MW_TEXTURE_ROLE_BASE_COLOR, &texture));
    printf(" | %s %.3f %.3f %.3f %d %d %d %.2f %.2f\n", material.name, material.base_color.r,
           material.base_color.a, material.roughness, (int)material.alpha, material.is_double_sided,
           texture.image, texture.scale_v, texture.offset_v);
}

static void print_and_free_model(MwHandle model, uint32_t first_node) {
    MwModelInfo model_info;
    OK(mw_model_info(model, &model_info));
    for (uint32_t node_index = first_node; node_index < model_info.node_count; node_index++) {
        MwNodeInfo node;
        OK(mw_model_node(model, node_index, &node));
        MwTrs transform = node.transform;
        printf("node %s %d %.4f %.4f %.4f %.4f %.4f", node.name, node.parent,
               transform.translation.x, transform.translation.y,
               transform.rotation.x * transform.rotation.w,
               transform.rotation.z * transform.rotation.w, transform.scale.z);
        if (node.joint_count > 0) {
            uint32_t joint_indices[64];
            OK(mw_model_skin(model, node_index, joint_indices, buffer.floats, 64));
            PRINT_DIGEST(joint_indices, node.joint_count);
            PRINT_DIGEST(buffer.floats, 16 * node.joint_count);
        }
        puts("");
        for (uint32_t primitive_offset = 0; primitive_offset < node.primitive_count;
             primitive_offset++) {
            print_primitive(model, node.first_primitive + primitive_offset);
        }
    }
    OK(mw_free(model));
}

static void print_events_until(MwHandle stage, MwEventKind last_kind) {
    for (MwEventInfo event = {0}; event.kind != last_kind;) {
        OK(mw_stage_next_event(stage, &event));
        if (event.kind == MW_EVENT_KIND_NONE) {
            WAIT_ONE_FRAME();
        } else if (event.kind != MW_EVENT_KIND_PROGRESS) {
            // The message for a missing file differs between a disk and a server.
            const char* text = event.text && event.kind != MW_EVENT_KIND_FAILED ? event.text : "-";
            printf("event %d %u %s %s %.1f %.3f %d %d\n", (int)event.kind, event.request,
                   event.id ? event.id : "-", text, event.point.x, event.color.g, event.has_color,
                   event.is_visible);
        }
    }
}

static void test_stage(void) {
    MwHandle stage, model, image;
    uint32_t request;
    OK(mw_stage_create(MW_CONVENTION_UNITY, true, &stage));
    OK(mw_stage_send(stage, "SetLoadObjModelColor", "#ff880080"));
    OK(mw_stage_send(stage, "LoadObjModel",
                     "{\"url\":\"samples/tunnel/tunnel.obj\",\"id\":\"巷道\"}"));
    print_events_until(stage, MW_EVENT_KIND_LOADED);
    OK(mw_stage_model(stage, 1, &model));

    MwImageInfo image_info;
    OK(mw_model_decode(model, 0, &current_job));
    OK(finish_job(&image));
    OK(mw_image_info(image, &image_info));
    OK(mw_image_read(image, 3, 5, buffer.bytes, sizeof buffer));
    PRINT_DIGEST(buffer.bytes, 20 * image_info.width);
    printf(" in %u by %u pixels\n", image_info.width, image_info.height);
    EXPECT(SHORT_BUFFER, mw_image_read(image, 0, 1, buffer.bytes, 4 * image_info.width - 1));
    OK(mw_free(image));

    OK(mw_stage_add(stage, "copy", model));
    print_and_free_model(model, 0);
    OK(mw_stage_set_shift(stage, "copy", &(MwPoint){2, 0, 0}));
    OK(mw_stage_set_label(stage, "copy", "A copy"));
    OK(mw_stage_set_visible(stage, "copy", false));
    OK(mw_stage_recolor(stage, "巷道", NULL));
    EXPECT(INVALID_ARGUMENT, mw_stage_recolor(stage, "copy", "no colour"));
    OK(mw_stage_select(stage, "copy"));
    OK(mw_stage_pin_origin(stage, &(MwPoint){5, 0, 0}));
    OK(mw_stage_remove(stage, "copy"));
    OK(mw_stage_request(stage, "absent", "samples/absent.obj", "{\"mode\":\"replace\"}", &request));
    print_events_until(stage, MW_EVENT_KIND_FAILED);
    OK(mw_stage_request(stage, "late", "samples/tunnel/tunnel.obj", NULL, &request));
    OK(mw_stage_cancel(stage, request));
    OK(mw_stage_send(stage, "ClearObjModel", NULL));
    print_events_until(stage, MW_EVENT_KIND_REMOVED);
    OK(mw_stage_model(stage, 1, &model));
    printf("removed: %d\n", model == 0);
    OK(mw_free(stage));
}

// Returns the outfit, which outlives its wardrobe's handle.
static MwHandle test_wardrobe(const MwFileInfo* files, const char* choices,
                              const char* morph_name) {
    MwHandle wardrobe, untinted_outfit, tinted_outfit, outfit, model;
    MwWardrobeInfo wardrobe_info;
    OK(mw_wardrobe_open(files, 2, NULL, MW_CONVENTION_UNITY, &current_job));
    OK(finish_job(&wardrobe));
    OK(mw_wardrobe_info(wardrobe, &wardrobe_info));
    OK(mw_wardrobe_skeleton(wardrobe, &model));
    print_and_free_model(model, 0);

    OK(mw_dress(wardrobe, 0, MW_CHANGE_OUTFIT, NULL, choices, &current_job));
    OK(finish_job(&untinted_outfit));
    OK(mw_dress(wardrobe, untinted_outfit, MW_CHANGE_TINT, "coat", "teal", &current_job));
    OK(finish_job(&tinted_outfit));
    OK(mw_dress(wardrobe, tinted_outfit, MW_CHANGE_MORPH, morph_name, "0.5", &current_job));
    OK(finish_job(&outfit));
    OK(mw_dress(wardrobe, outfit, MW_CHANGE_WEAR, "coat", "absent", &current_job));
    EXPECT(DRESS, finish_job(&model));
    puts(mw_last_error());

    MwMorphInfo morph_info;
    OK(mw_outfit_morph(outfit, 0, &morph_info));
    printf("morph %s %.1f\n", morph_info.name, morph_info.weight);
    for (uint32_t slot = 0; slot < wardrobe_info.slot_count; slot++) {
        MwWornInfo slot_state;
        const char* variant_name;
        OK(mw_outfit_slot(outfit, slot, &slot_state));
        OK(mw_wardrobe_variant(wardrobe, slot, (uint32_t)slot_state.variant, &variant_name));
        printf("slot %s %d %d %.3f\n", variant_name, slot_state.is_visible, slot_state.has_tint,
               slot_state.tint.g);
        OK(mw_wardrobe_bind(wardrobe, slot, (uint32_t)slot_state.variant, &current_job));
        OK(finish_job(&model));
        print_and_free_model(model, wardrobe_info.bone_count);
    }
    OK(mw_free(untinted_outfit));
    OK(mw_free(tinted_outfit));
    OK(mw_free(wardrobe));
    return outfit;
}

static void test_wardrobe_files_and_bake(void) {
    MwFileInfo files[] = {
        {.source.name = "samples/character/wardrobe.glb", .role = MW_FILE_ROLE_PARTS},
        {.source.name = "samples/character/skeleton.glb", .role = MW_FILE_ROLE_SKELETON},
    };
    MwHandle outfit = test_wardrobe(files, "coat=003,@Head=HardHat", "smile"), baked_model;
    OK(mw_outfit_bake(outfit, false, &current_job));
    OK(finish_job(&baked_model));
    print_and_free_model(baked_model, 0);
    OK(mw_free(outfit));
}

#define TRANSLATED(x, y)                                                                           \
    {                                                                                              \
        {x, y, 0}, {0, 0, 0, 1}, { 1, 1, 1 }                                                       \
    }
#define ROTATED(x, y)                                                                              \
    {                                                                                              \
        {x, y, 0}, {0.36, 0, 0.48, 0.8}, { 1, 1, 1 }                                               \
    }
#define INVERSE_BIND(x, y) 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, -x, -y, 0, 1

// A prefab in centimetres with an extra bone, on a skeleton whose arm bone has different axes.
static void test_wardrobe_rigs(void) {
    uint32_t joint_indices[] = {1, 2, 3, 5};
    float inverse_binds[] = {INVERSE_BIND(0, 100), INVERSE_BIND(30, 140), INVERSE_BIND(40, 140),
                             INVERSE_BIND(0, 170)};
    const char* morph_names[] = {"bulge"};
    MwRigNodeInfo part_nodes[] = {
        {TRANSLATED(0, 0), "Coats", .parent = -1},
        {TRANSLATED(0, 100), "mixamorig:Hips", .parent = 0},
        {TRANSLATED(30, 40), "mixamorig:arm_l", .parent = 1},
        {TRANSLATED(10, 0), "Cuff", .parent = 2},
        {TRANSLATED(5, 2), "watch-gold", .parent = 3, .has_mesh = true},
        {TRANSLATED(0, 70), "mixamorig:Head", .parent = 1},
        {TRANSLATED(0, 0), "coat-long", joint_indices, inverse_binds, morph_names, 4, 1,
         .parent = 0, .has_mesh = true},
    };
    MwRigNodeInfo skeleton_nodes[] = {
        {TRANSLATED(0, 0), "Hero", .parent = -1},
        {TRANSLATED(0, 1), "Hips", .parent = 0},
        {ROTATED(0.3, 0.4), "Arm.L", .parent = 1},
        {TRANSLATED(0, 0.7), "Head", .parent = 1},
        {TRANSLATED(0, 0), "Body", (uint32_t[]){1, 3},
         (float[]){INVERSE_BIND(0, 1), INVERSE_BIND(0, 1.7f)}, .joint_count = 2, .parent = 0},
    };
    MwFileInfo files[] = {
        {{.name = "coats"}, part_nodes, 7, MW_FILE_ROLE_PARTS},
        {{.name = "hero"}, skeleton_nodes, 5, MW_FILE_ROLE_SKELETON},
    };
    OK(mw_free(test_wardrobe(files, NULL, "bulge")));
}

// Arrays that are longer than one internal batch, written at a stride between guard values.
static void test_large_strided_read(void) {
    enum { VERTEX_COUNT = 60000 };
    static const float GUARD_VALUE = 7.5f;
    size_t obj_size = 0;
    char* obj_text = (char*)buffer.bytes;
    for (int vertex = 0; vertex < VERTEX_COUNT; vertex++) {
        obj_size += (size_t)sprintf(obj_text + obj_size, "v %d %d %d\n", vertex / 300, vertex % 300,
                                    vertex % 3 == 1);
        if (vertex % 3 == 2) {
            obj_size += (size_t)sprintf(obj_text + obj_size, "f -3 -2 -1\n");
        }
    }
    MwHandle model;
    OK(mw_load_start(&(MwSource){"large.obj", buffer.bytes, obj_size}, NULL, MW_CONVENTION_MIRROR_X,
                     &current_job));
    OK(finish_job(&model));

    for (size_t element = 0; element < 8 * VERTEX_COUNT; element++) {
        buffer.floats[element] = GUARD_VALUE;
    }
    OK(mw_model_read(model, 0, MW_CHANNEL_POSITION, 0, 0, VERTEX_COUNT, &buffer, sizeof buffer,
                     32));
    for (int vertex = 0; vertex < VERTEX_COUNT; vertex++) {
        const float* vertex_floats = &buffer.floats[8 * vertex];
        ASSERT(vertex_floats[0] - buffer.floats[0] == -(vertex / 300));
        ASSERT(vertex_floats[1] - buffer.floats[1] == vertex % 300);
        ASSERT(vertex_floats[3] == GUARD_VALUE && vertex_floats[7] == GUARD_VALUE);
    }
    for (uint32_t first_corner = 0; first_corner < 3; first_corner++) {
        OK(mw_model_read(model, 0, MW_CHANNEL_INDEX32, 0, first_corner, VERTEX_COUNT - first_corner,
                         &buffer, sizeof buffer, 0));
        for (uint32_t corner = first_corner; corner < VERTEX_COUNT; corner++) {
            ASSERT(buffer.uint32s[corner - first_corner] == corner / 3 * 3 + (3 - corner % 3) % 3);
        }
    }
    OK(mw_free(model));
}

// A warning includes its line number and its occurrence count.
static void test_warnings(void) {
    const char obj_text[] = "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\nvt nan 0\nvt nan 0\n";
    MwSource source = {"invalid-uvs.obj", (const uint8_t*)obj_text, strlen(obj_text)};
    MwHandle model;
    MwModelInfo model_info;
    OK(mw_load_start(&source, NULL, 0, &current_job));
    OK(finish_job(&model));
    OK(mw_model_info(model, &model_info));
    ASSERT(strstr(model_info.warnings, "line 5") && strstr(model_info.warnings, "2 times"));
    puts(model_info.warnings);
    OK(mw_free(model));
}

static void test_invalid_calls(void) {
    const char obj_text[] = "v 1 0 0\nv 3 0 0\nv 1 1 0\nf 1 2 3\n";
    MwSource valid_source = {"triangle.obj", (const uint8_t*)obj_text, strlen(obj_text)};
    MwSource truncated_source = {"truncated.obj", valid_source.bytes + 8, valid_source.size - 8};
    MwHandle model = 0;
    MwModelInfo model_info;
    EXPECT(INVALID_ARGUMENT, mw_load_start(NULL, NULL, 0, &current_job));
    EXPECT(INVALID_ARGUMENT, mw_load_start(&valid_source, NULL, 0, NULL));
    EXPECT(INVALID_ARGUMENT, mw_load_start(&valid_source, "{", 0, &current_job));
    EXPECT(INVALID_ARGUMENT, mw_load_start(&valid_source, NULL, 8, &current_job));
    OK(mw_load_start(&truncated_source, NULL, 0, &current_job));
    EXPECT(MALFORMED, finish_job(&model));
    puts(mw_last_error());
    EXPECT(BAD_HANDLE, mw_model_info(model, &model_info));

    OK(mw_load_start(&valid_source, "{\"scale\":0.01,\"offset\":[1,2,3]}", MW_CONVENTION_UNITY,
                     &current_job));
    EXPECT(BAD_HANDLE, mw_model_info(current_job, &model_info));
    OK(finish_job(&model));
    EXPECT(SHORT_BUFFER, mw_model_read(model, 0, MW_CHANNEL_POSITION, 0, 0, 3, &buffer, 35, 0));
    EXPECT(INVALID_ARGUMENT, mw_model_read(model, 0, MW_CHANNEL_POSITION, 0, 0, 3, NULL, 36, 0));
    EXPECT(INVALID_ARGUMENT, mw_model_read(model, 0, MW_CHANNEL_POSITION, 0, 0, 3, &buffer, 36, 4));
    EXPECT(INVALID_ARGUMENT, mw_model_read(model, 0, 0, 0, UINT32_MAX, 2, &buffer, 36, 0));
    EXPECT(INVALID_ARGUMENT, mw_model_read(model, 0, 99, 0, 0, 3, &buffer, 36, 0));
    EXPECT(INVALID_ARGUMENT, mw_model_read(model, 1, 0, 0, 0, 3, &buffer, 36, 0));
    EXPECT(INVALID_ARGUMENT, mw_model_info(model, NULL));
    print_and_free_model(model, 0);
    EXPECT(BAD_HANDLE, mw_model_info(model, &model_info));
    EXPECT(BAD_HANDLE, mw_free(model));
    OK(mw_free(0));
}

int main(void) {
    test_invalid_calls();
    test_large_strided_read();
    test_warnings();
    test_stage();
    test_wardrobe_rigs();
    test_wardrobe_files_and_bake();
    puts("end");
    return EXIT_SUCCESS;
}
