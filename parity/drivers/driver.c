// Runs parity jobs through the C interface. It is linked to the native library, and to the WebGL
// plugin under Emscripten. Each line of stdin is a job, as `encodeCJob` in ../hosts.js writes it,
// and each line of stdout is a JSON record, as ../records.js describes it.

#include <meshwright.h>
#include <stdio.h>
#include <string.h>

#ifdef __EMSCRIPTEN__
#include <emscripten.h>
#define SLEEP_ONE_MILLISECOND() emscripten_sleep(1)
#else
#include <threads.h>
#define SLEEP_ONE_MILLISECOND() thrd_sleep(&(struct timespec){.tv_nsec = 1000000}, NULL)
#endif

enum { MAX_INPUT_COUNT = 16, MAX_JOINT_COUNT = 16, MAX_BONE_COUNT = 64, MAX_VERTEX_COUNT = 64 };

typedef struct Job {
    const char* operation;
    const char* settings_json;
    const char* outfit_text;
    // Comma-separated. The C interface cannot list clips, so each name is looked up.
    char* clip_names;
    // For the operation "fetch", each input is a response, and its `role` is the HTTP status.
    MwFileInfo inputs[MAX_INPUT_COUNT];
    uint32_t input_count;
} Job;

// For calls that must succeed, regardless of the job's input.
#define CHECK(call) check_status(call, __LINE__)

static void check_status(MwStatus status, int line_number) {
    if (status != MW_STATUS_OK) {
        printf("\ndriver.c:%d: status %d: %s\n", line_number, (int)status, mw_last_error());
        exit(EXIT_FAILURE);
    }
}

static void print_json_string(const char* text) {
    putchar('"');
    for (const unsigned char* byte = (const unsigned char*)text; *byte; byte++) {
        printf(*byte < ' ' || *byte == '"' || *byte == '\\' ? "\\u%04x" : "%c", *byte);
    }
    putchar('"');
}

static void print_error(const char* message) {
    printf("\"error\":");
    print_json_string(message);
}

static const char* get_separator(uint32_t index) { return index > 0 ? "," : ""; }

static void print_floats(const char* key, const float* values, uint32_t value_count) {
    printf(",\"%s\":[", key);
    for (uint32_t index = 0; index < value_count; index++) {
        printf("%s%.9g", get_separator(index), values[index]);
    }
    printf("]");
}

// `start_status` is that of the call that wrote `*job`. A page cannot block, so this polls.
static MwStatus wait_for_result(MwStatus start_status, const MwHandle* job,
                                MwHandle* result_handle) {
    if (start_status != MW_STATUS_OK) {
        return start_status;
    }
    MwJobInfo job_info;
    while (CHECK(mw_job_poll(*job, 0, &job_info)), !job_info.has_ended) {
        SLEEP_ONE_MILLISECOND();
    }
    MwStatus status = mw_job_finish(*job, result_handle);
    CHECK(mw_free(*job));
    return status;
}

static void print_node(const MwNodeInfo* node) {
    MwPoint translation = node->transform.translation, scale = node->transform.scale;
    MwQuat rotation = node->transform.rotation;
    printf("{\"name\":");
    print_json_string(node->name);
    printf(",\"parent\":%d", node->parent);
    printf(",\"translation\":[%.17g,%.17g,%.17g]", translation.x, translation.y, translation.z);
    printf(",\"rotation\":[%.17g,%.17g,%.17g,%.17g]", rotation.x, rotation.y, rotation.z,
           rotation.w);
    printf(",\"scale\":[%.17g,%.17g,%.17g]}", scale.x, scale.y, scale.z);
}

static void print_primitive(MwHandle model, uint32_t node_index, bool is_skinned,
                            uint32_t primitive_index) {
    if (is_skinned) {
        uint32_t joint_indices[MAX_JOINT_COUNT];
        float inverse_binds[16 * MAX_JOINT_COUNT];
        CHECK(mw_model_skin(model, node_index, joint_indices, inverse_binds, MAX_JOINT_COUNT));
        printf("{\"node\":%u", joint_indices[0]);
        print_floats("matrix", inverse_binds, 16);
    } else {
        printf("{\"node\":%u", node_index);
    }
    MwPrimitiveInfo primitive;
    float positions[3 * MAX_VERTEX_COUNT];
    CHECK(mw_model_primitive(model, primitive_index, &primitive));
    CHECK(mw_model_read(model, primitive_index, MW_CHANNEL_POSITION, 0, 0, primitive.vertex_count,
                        positions, sizeof positions, 0));
    print_floats("positions", positions, 3 * primitive.vertex_count);
    printf("}");
}

static void print_and_free_model(MwHandle model) {
    MwModelInfo model_info;
    MwNodeInfo node;
    CHECK(mw_model_info(model, &model_info));
    printf("\"warnings\":");
    print_json_string(model_info.warnings);
    printf(",\"nodes\":[");
    for (uint32_t node_index = 0; node_index < model_info.node_count; node_index++) {
        CHECK(mw_model_node(model, node_index, &node));
        printf("%s", get_separator(node_index));
        print_node(&node);
    }
    printf("],\"primitives\":[");
    for (uint32_t node_index = 0, printed_count = 0; node_index < model_info.node_count;
         node_index++) {
        CHECK(mw_model_node(model, node_index, &node));
        for (uint32_t primitive_offset = 0; primitive_offset < node.primitive_count;
             primitive_offset++) {
            printf("%s", get_separator(printed_count++));
            print_primitive(model, node_index, node.joint_count > 0,
                            node.first_primitive + primitive_offset);
        }
    }
    printf("]");
    CHECK(mw_free(model));
}

static void run_load_job(const Job* job) {
    MwHandle load_job, model;
    MwStatus status = mw_load_start(&job->inputs[0].source, job->settings_json, 0, &load_job);
    status = wait_for_result(status, &load_job, &model);
    if (status == MW_STATUS_OK) {
        print_and_free_model(model);
        return;
    }
    print_error(mw_last_error());
    printf(",\"errorKind\":\"%s\"", status == MW_STATUS_IO            ? "io"
                                    : status == MW_STATUS_MALFORMED   ? "malformed"
                                    : status == MW_STATUS_UNSUPPORTED ? "unsupported"
                                                                      : "other");
}

// Sends the job's response for the event's URL, or else status 404.
static void handle_fetch_event(const Job* job, const MwEventInfo* event) {
    uint32_t http_status = 404;
    for (const MwFileInfo* input = job->inputs; input < job->inputs + job->input_count; input++) {
        if (strcmp(input->source.name, event->text) == 0) {
            // This and `mw_download_end` return MW_STATUS_CANCELLED if the load has already failed.
            mw_download_push(event->download, input->source.bytes, input->source.size, 0);
            http_status = input->role;
        }
    }
    mw_download_end(event->download, http_status, NULL, NULL);
    CHECK(mw_free(event->download));
}

// Handles events until the queue is empty and `request_id` has ended. Returns whether it succeeded,
// and prints the error otherwise.
static bool wait_for_request(const Job* job, MwHandle stage, uint32_t request_id, MwPoint* origin) {
    for (bool is_loaded = false;;) {
        MwEventInfo event;
        CHECK(mw_stage_next_event(stage, &event));
        if (event.kind == MW_EVENT_KIND_FAILED) {
            print_error(event.text);
            return false;
        } else if (event.kind == MW_EVENT_KIND_LOADED && event.request == request_id) {
            is_loaded = true;
        } else if (event.kind == MW_EVENT_KIND_ORIGIN_MOVED) {
            *origin = event.point;
        } else if (event.kind == MW_EVENT_KIND_FETCH_MODEL ||
                   event.kind == MW_EVENT_KIND_FETCH_SIDE_FILE) {
            handle_fetch_event(job, &event);
        } else if (event.kind == MW_EVENT_KIND_NONE) {
            if (is_loaded) {
                return true;
            }
            SLEEP_ONE_MILLISECOND();
        }
    }
}

// Loads the first input on a stage that delegates every download to its host.
static void run_fetch_job(const Job* job) {
    MwHandle stage, model;
    MwPoint origin;
    uint32_t request_id;
    CHECK(mw_stage_create(0, true, &stage));
    CHECK(mw_stage_request(stage, "model", job->inputs[0].source.name, job->settings_json,
                           &request_id));
    if (wait_for_request(job, stage, request_id, &origin)) {
        CHECK(mw_stage_model(stage, request_id, &model));
        print_and_free_model(model);
    }
    CHECK(mw_free(stage));
}

static void run_stage_job(const Job* job) {
    MwHandle stage, model;
    MwPoint origin = {0};
    uint32_t request_ids[MAX_INPUT_COUNT], model_count = 0;
    CHECK(mw_stage_create(0, false, &stage));
    for (uint32_t index = 0; index < job->input_count; index++) {
        const char* name = job->inputs[index].source.name;
        CHECK(mw_stage_request(stage, name, name, job->settings_json, &request_ids[index]));
        if (!wait_for_request(job, stage, request_ids[index], &origin)) {
            CHECK(mw_free(stage));
            return;
        }
    }
    for (uint32_t index = 0; index < job->input_count; index++) {
        CHECK(mw_stage_model(stage, request_ids[index], &model));
        model_count += model != MwHandle_NONE;
        CHECK(mw_free(model));
    }
    printf("\"origin\":[%.17g,%.17g,%.17g]", origin.x, origin.y, origin.z);
    printf(",\"modelCount\":%u", model_count);
    CHECK(mw_free(stage));
}

static void print_part(MwHandle wardrobe, uint32_t slot_index, uint32_t variant_index) {
    MwSlotInfo slot;
    const char* variant_name;
    CHECK(mw_wardrobe_slot(wardrobe, slot_index, &slot));
    printf("\"%s=", slot.name);
    CHECK(mw_wardrobe_variant(wardrobe, slot_index, variant_index, &variant_name));
    printf("%s\":{", variant_name);
    MwHandle bind_job, model;
    MwStatus status = mw_wardrobe_bind(wardrobe, slot_index, variant_index, &bind_job);
    if (wait_for_result(status, &bind_job, &model) == MW_STATUS_OK) {
        print_and_free_model(model);
    } else {
        print_error(mw_last_error());
    }
    printf("}");
}

static void print_parts(MwHandle wardrobe) {
    MwWardrobeInfo wardrobe_info;
    CHECK(mw_wardrobe_info(wardrobe, &wardrobe_info));
    printf(",\"parts\":{");
    for (uint32_t slot_index = 0, printed_count = 0; slot_index < wardrobe_info.slot_count;
         slot_index++) {
        MwSlotInfo slot;
        CHECK(mw_wardrobe_slot(wardrobe, slot_index, &slot));
        for (uint32_t variant_index = 0; variant_index < slot.variant_count; variant_index++) {
            printf("%s", get_separator(printed_count++));
            print_part(wardrobe, slot_index, variant_index);
        }
    }
    printf("}");
}

// Prints those of `clip_names` that the wardrobe has, or nothing if the host cannot sample clips.
static void print_clips(MwHandle outfit, char* clip_names) {
    float bone_matrices[16 * MAX_BONE_COUNT];
    if (mw_outfit_bones(outfit, NULL, 0, bone_matrices, MAX_BONE_COUNT) == MW_STATUS_UNSUPPORTED) {
        return;
    }
    printf(",\"clips\":[");
    uint32_t printed_count = 0;
    for (const char* name = strtok(clip_names, ","); name; name = strtok(NULL, ",")) {
        if (mw_outfit_bones(outfit, name, 0, bone_matrices, MAX_BONE_COUNT) == MW_STATUS_OK) {
            printf("%s\"%s\"", get_separator(printed_count++), name);
        }
    }
    printf("]");
}

static void run_wardrobe_job(const Job* job) {
    MwHandle open_job, dress_job, wardrobe = MwHandle_NONE, outfit, skeleton;
    MwStatus status =
        mw_wardrobe_open(job->inputs, job->input_count, job->settings_json, 0, &open_job);
    status = wait_for_result(status, &open_job, &wardrobe);
    if (status == MW_STATUS_OK) {
        status =
            mw_dress(wardrobe, MwHandle_NONE, MW_CHANGE_OUTFIT, NULL, job->outfit_text, &dress_job);
        status = wait_for_result(status, &dress_job, &outfit);
    }
    if (status == MW_STATUS_OK) {
        const char* outfit_json;
        CHECK(mw_wardrobe_skeleton(wardrobe, &skeleton));
        print_and_free_model(skeleton);
        print_parts(wardrobe);
        print_clips(outfit, job->clip_names);
        CHECK(mw_outfit_json(outfit, &outfit_json));
        printf(",\"outfit\":");
        print_json_string(outfit_json);
        CHECK(mw_free(outfit));
    } else {
        print_error(mw_last_error());
    }
    CHECK(mw_free(wardrobe));
}

// Returns the next tab-terminated field and advances `*cursor`. An empty field returns NULL.
static char* take_field(char** cursor) {
    char* field = *cursor;
    *cursor += strcspn(field, "\t");
    *(*cursor)++ = '\0';
    return *field ? field : NULL;
}

// Overwrites `hex_digits` with the bytes that they encode, and returns the byte count.
static size_t decode_hex_in_place(char* hex_digits) {
    size_t byte_count = strlen(hex_digits) / 2;
    for (size_t index = 0; index < byte_count; index++) {
        char digit_pair[] = {hex_digits[2 * index], hex_digits[2 * index + 1], '\0'};
        hex_digits[index] = (char)strtol(digit_pair, NULL, 16);
    }
    return byte_count;
}

static Job parse_job(char* cursor) {
    Job job = {0};
    job.operation = take_field(&cursor);
    job.settings_json = take_field(&cursor);
    job.outfit_text = take_field(&cursor);
    job.clip_names = take_field(&cursor);
    while (*cursor != '\n' && job.input_count < MAX_INPUT_COUNT) {
        MwFileInfo* input = &job.inputs[job.input_count++];
        input->role = (uint32_t)atoi(take_field(&cursor));
        input->source.name = take_field(&cursor);
        char* hex_digits = take_field(&cursor);
        input->source.size = hex_digits ? decode_hex_in_place(hex_digits) : 0;
        input->source.bytes = (const uint8_t*)hex_digits;
    }
    return job;
}

int main(void) {
    static char line[1 << 20];
    while (fgets(line, sizeof line, stdin)) {
        Job job = parse_job(line);
        printf("{");
        if (strcmp(job.operation, "load") == 0) {
            run_load_job(&job);
        } else if (strcmp(job.operation, "fetch") == 0) {
            run_fetch_job(&job);
        } else if (strcmp(job.operation, "stage") == 0) {
            run_stage_job(&job);
        } else {
            run_wardrobe_job(&job);
        }
        printf("}\n");
        fflush(stdout);
    }
    return EXIT_SUCCESS;
}
