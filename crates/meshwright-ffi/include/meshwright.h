/* Meshwright's C interface; docs/c.md is its manual. `cargo xtask bindings` generates this file.
 *
 * Errors    Each call returns a status, and mw_last_error() returns the message of a failure.
 * Handles   Pass each handle that you receive to mw_free(). One that is zero, freed or of the wrong
 *           type is an error.
 * Memory    No pointer that you pass is retained. Strings are UTF-8, and one that you receive is
 *           valid until this thread's next call that outputs a string has returned.
 * Threads   Any function may be called from any thread, concurrently with any other.
 */

#ifndef MESHWRIGHT_H
#define MESHWRIGHT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

// The result of a call. After a failure, no output has been written.
enum MwStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The call succeeded.
  MW_STATUS_OK = 0,
  // Reading, downloading or writing failed.
  MW_STATUS_IO = 1,
  // The file is corrupt, or is not a model.
  MW_STATUS_MALFORMED = 2,
  // The file or the call needs a feature that this build lacks.
  MW_STATUS_UNSUPPORTED = 3,
  // The input exceeds a documented limit.
  MW_STATUS_TOO_LARGE = 4,
  // A pointer is null, an index is out of range, or a setting is invalid.
  MW_STATUS_INVALID_ARGUMENT = 5,
  // The operation was cancelled.
  MW_STATUS_CANCELLED = 6,
  // A wardrobe cannot be built, lacks a name, or cannot bind a part.
  MW_STATUS_DRESS = 7,
  // A handle is zero, freed, or of another type.
  MW_STATUS_BAD_HANDLE = 8,
  // The buffer is too small.
  MW_STATUS_SHORT_BUFFER = 9,
  // A bug in Meshwright.
  MW_STATUS_INTERNAL = 10,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwStatus MwStatus;
#else
typedef int32_t MwStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The primitive topology. The value is the number of indices per element.
enum MwTopology
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  MW_TOPOLOGY_POINTS = 1,
  MW_TOPOLOGY_LINES = 2,
  MW_TOPOLOGY_TRIANGLES = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwTopology MwTopology;
#else
typedef int32_t MwTopology;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The alpha mode of a material.
enum MwAlpha
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  MW_ALPHA_OPAQUE = 0,
  // Fragments whose opacity is below the cutoff are discarded.
  MW_ALPHA_MASK = 1,
  MW_ALPHA_BLEND = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwAlpha MwAlpha;
#else
typedef int32_t MwAlpha;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The wrap mode for texture coordinates outside [0, 1].
enum MwWrap
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  MW_WRAP_REPEAT = 0,
  MW_WRAP_MIRROR = 1,
  MW_WRAP_CLAMP = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwWrap MwWrap;
#else
typedef int32_t MwWrap;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The type of a stage event. A request ends with exactly one of loaded, failed and cancelled.
enum MwEventKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The queue is empty.
  MW_EVENT_KIND_NONE = 0,
  // A request has started; `text` is its source.
  MW_EVENT_KIND_REQUESTED = 1,
  // `done` of `total` bytes have been read.
  MW_EVENT_KIND_PROGRESS = 2,
  MW_EVENT_KIND_LOADED = 3,
  // `text` is the error message. If `request` is 0, a page message was rejected.
  MW_EVENT_KIND_FAILED = 4,
  MW_EVENT_KIND_CANCELLED = 5,
  // Draw `mw_stage_model`. `text` is its label, and `point` its shift.
  MW_EVENT_KIND_ADDED = 6,
  // The model's colour, visibility, shift or label has changed. The fields are as for added.
  MW_EVENT_KIND_CHANGED = 7,
  // Stop drawing the model.
  MW_EVENT_KIND_REMOVED = 8,
  // `id` is selected; null means no selection.
  MW_EVENT_KIND_SELECTED = 9,
  // `point` is the new render origin: draw everything relative to it.
  MW_EVENT_KIND_ORIGIN_MOVED = 10,
  // Fetch the URL in `text` into `download`, and then free `download`.
  MW_EVENT_KIND_FETCH_MODEL = 11,
  // The same for an external resource. Follow no redirect, since it must not leave the origin.
  MW_EVENT_KIND_FETCH_SIDE_FILE = 12,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwEventKind MwEventKind;
#else
typedef int32_t MwEventKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// An action on the engine objects of a model, which are keyed by `request`.
enum MwDisplayCommandKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : int32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // There are no more commands.
  MW_DISPLAY_COMMAND_KIND_NONE = 0,
  // Create the model's hidden root object.
  MW_DISPLAY_COMMAND_KIND_CREATE = 1,
  // Upload and display the model, if it has objects. Then call `mw_display_finish_upload`.
  MW_DISPLAY_COMMAND_KIND_UPLOAD = 2,
  // Keep the model displayed as it is. It is no longer on the stage.
  MW_DISPLAY_COMMAND_KIND_RETAIN = 3,
  // Destroy the model's objects, and cancel its upload.
  MW_DISPLAY_COMMAND_KIND_DESTROY = 4,
  // Call `mw_stage_remove` with `id`.
  MW_DISPLAY_COMMAND_KIND_REMOVE_FROM_STAGE = 5,
  // Call `mw_stage_add` with the retained model, and set its shift, label and visibility again.
  MW_DISPLAY_COMMAND_KIND_ADD_TO_STAGE = 6,
  // Key the objects of `retained_request` by `request`, and apply the look of the last event.
  MW_DISPLAY_COMMAND_KIND_RESTORE = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwDisplayCommandKind MwDisplayCommandKind;
#else
typedef int32_t MwDisplayCommandKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A change to an outfit, and the meaning of its `name` and `value`. Names are case-insensitive.
enum MwChange
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // No name. Saved JSON, choices like `coat=003,hat=none`, an outfit of the manifest, or null.
  // Slots that it omits get their defaults.
  MW_CHANGE_OUTFIT = 0,
  // A slot, and a variant; null or `none` empties the slot.
  MW_CHANGE_WEAR = 1,
  // A slot, which advances to the next variant that can be bound.
  MW_CHANGE_NEXT = 2,
  // No name, and an unsigned integer as the seed of a random outfit.
  MW_CHANGE_SHUFFLE = 3,
  // A morph target, and its weight or null.
  MW_CHANGE_MORPH = 4,
  // A slot, and a CSS colour or null.
  MW_CHANGE_TINT = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwChange MwChange;
#else
typedef uint32_t MwChange;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One of a primitive's arrays, and the type of its elements.
enum MwChannel
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // One `uint32_t`.
  MW_CHANNEL_INDEX32 = 0,
  // One `uint16_t`. It is rejected for more than 65,535 vertices.
  MW_CHANNEL_INDEX16 = 1,
  // Three floats.
  MW_CHANNEL_POSITION = 2,
  // Three floats; +Y if the primitive has no normals.
  MW_CHANNEL_NORMAL = 3,
  // Four floats. The bitangent is `cross(normal, tangent) * w`, and points to the top of the image.
  MW_CHANNEL_TANGENT = 4,
  // Four floats, linear; white if the primitive has no colours.
  MW_CHANNEL_COLOR = 5,
  // Two floats, of one set.
  MW_CHANNEL_UV = 6,
  // Four `uint16_t`, of one set: indices into the node's joints.
  MW_CHANNEL_JOINTS = 7,
  // Four floats, of one set.
  MW_CHANNEL_WEIGHTS = 8,
  // Three floats: the position offset of the morph target whose index is `set`.
  MW_CHANNEL_MORPH_POSITION = 9,
  // Three floats: the normal offset of that morph target.
  MW_CHANNEL_MORPH_NORMAL = 10,
  // Four `uint16_t`: the joints of the largest weights.
  MW_CHANNEL_LARGEST_JOINTS = 11,
  // Four floats: the largest weights of all sets, in descending order, normalized.
  MW_CHANNEL_LARGEST_WEIGHTS = 12,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwChannel MwChannel;
#else
typedef uint32_t MwChannel;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// An engine's conventions. Combine them with `|`; they apply to both inputs and outputs.
enum MwConvention
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // As in glTF: right-handed, counter-clockwise, and texture coordinates from the top left.
  MW_CONVENTION_GLTF = 0,
  // Left-handed: X is negated, and winding is reversed.
  MW_CONVENTION_MIRROR_X = 1,
  // Texture coordinates and pixel rows start at the bottom.
  MW_CONVENTION_FLIP_V = 2,
  // All triangles have normals, and those with a normal map have tangents.
  MW_CONVENTION_SHADED = 4,
  // The three flags above.
  MW_CONVENTION_UNITY = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwConvention MwConvention;
#else
typedef uint32_t MwConvention;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The role of a file in a wardrobe.
enum MwFileRole
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Meshes to assign to slots: a model, a directory or a zip archive. These files also provide
  // the skeleton, unless one is given.
  MW_FILE_ROLE_PARTS = 0,
  MW_FILE_ROLE_SKELETON = 1,
  MW_FILE_ROLE_CLIPS = 2,
  // A `wardrobe.json`, as a path, a URL or bytes.
  MW_FILE_ROLE_MANIFEST = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwFileRole MwFileRole;
#else
typedef uint32_t MwFileRole;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The texture slots of a material.
enum MwTextureRole
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // sRGB, with opacity.
  MW_TEXTURE_ROLE_BASE_COLOR = 0,
  // Roughness in green, and metalness in blue.
  MW_TEXTURE_ROLE_METALLIC_ROUGHNESS = 1,
  // Green points to the top of the image.
  MW_TEXTURE_ROLE_NORMAL = 2,
  // In red.
  MW_TEXTURE_ROLE_OCCLUSION = 3,
  // sRGB.
  MW_TEXTURE_ROLE_EMISSIVE = 4,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum MwTextureRole MwTextureRole;
#else
typedef uint32_t MwTextureRole;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Identifies a model, image, job, stage, display, download, wardrobe or outfit. 0 means none.
typedef size_t MwHandle;
#define MwHandle_NONE 0

// The progress of a job.
typedef struct MwJobInfo {
  // The number of bytes read.
  double done;
  // The size of the file in bytes, or 0 if it is unknown.
  double total;
  // Whether `mw_job_finish` would return immediately.
  bool has_ended;
} MwJobInfo;

// The location or the content of a file.
typedef struct MwSource {
  // A path, or an http, https or file URL. With `bytes`, only a name for messages.
  const char *name;
  // The whole file, or null. It has no external resources, unless it is a zip archive.
  const uint8_t *bytes;
  // The length of `bytes`.
  size_t size;
} MwSource;

// The element counts and the diagnostics of a model.
typedef struct MwModelInfo {
  uint32_t node_count;
  uint32_t primitive_count;
  uint32_t material_count;
  uint32_t image_count;
  // The largest distance of a vertex from its position in the file, in metres.
  double max_error;
  // The warnings about repaired or omitted content, one per line.
  const char *warnings;
} MwModelInfo;

// A position, direction or scale.
typedef struct MwPoint {
  double x;
  double y;
  double z;
} MwPoint;

// A unit quaternion.
typedef struct MwQuat {
  double x;
  double y;
  double z;
  double w;
} MwQuat;

// Scale, then rotation, then translation.
typedef struct MwTrs {
  struct MwPoint translation;
  struct MwQuat rotation;
  struct MwPoint scale;
} MwTrs;

// A node of the scene graph. Nodes may share primitives.
typedef struct MwNodeInfo {
  // From the node's space to its parent's. Subtract your origin before converting it to floats.
  struct MwTrs transform;
  const char *name;
  // The index of an earlier node, or -1.
  int32_t parent;
  uint32_t first_primitive;
  uint32_t primitive_count;
  // If it is not 0, the primitives are skinned, and the node's transform does not apply to them.
  uint32_t joint_count;
} MwNodeInfo;

// One draw call.
typedef struct MwPrimitiveInfo {
  MwTopology topology;
  uint32_t vertex_count;
  uint32_t index_count;
  uint32_t material;
  uint32_t uv_set_count;
  // The number of sets of four joints and weights.
  uint32_t joint_set_count;
  uint32_t morph_count;
  bool has_normals;
  bool has_tangents;
  bool has_colors;
} MwPrimitiveInfo;

// A morph target.
typedef struct MwMorphInfo {
  const char *name;
  float weight;
} MwMorphInfo;

// A linear colour with opacity.
typedef struct MwRgba {
  float r;
  float g;
  float b;
  float a;
} MwRgba;

// A metallic-roughness material, as in glTF. Factors multiply their textures.
typedef struct MwMaterialInfo {
  const char *name;
  struct MwRgba base_color;
  struct MwRgba emissive;
  float metallic;
  float roughness;
  float normal_scale;
  float occlusion_strength;
  MwAlpha alpha;
  float alpha_cutoff;
  bool is_double_sided;
} MwMaterialInfo;

// An image with its sampler and its UV transform: coordinates are scaled, and then offset.
typedef struct MwTextureInfo {
  // The index of the model's image, or -1 if the material has no such texture.
  int32_t image;
  uint32_t uv_set;
  MwWrap wrap_u;
  MwWrap wrap_v;
  float scale_u;
  float scale_v;
  float offset_u;
  float offset_v;
  bool is_nearest;
} MwTextureInfo;

// The size of a decoded image, in pixels.
typedef struct MwImageInfo {
  uint32_t width;
  uint32_t height;
} MwImageInfo;

// A stage event. Fields that its kind does not use are zero.
typedef struct MwEventInfo {
  struct MwPoint point;
  double done;
  double total;
  MwEventKind kind;
  // Identifies a request, and the model that it loaded.
  uint32_t request;
  const char *id;
  const char *text;
  MwHandle download;
  // With `has_color`, the colour that replaces the model's base colours.
  struct MwRgba color;
  bool has_color;
  bool is_visible;
} MwEventInfo;

// A display command. Fields that its `kind` does not use are zero.
typedef struct MwDisplayCommandInfo {
  MwDisplayCommandKind kind;
  uint32_t request;
  uint32_t retained_request;
  const char *id;
} MwDisplayCommandInfo;

// A node, as input to `mw_rebase_translations`.
typedef struct MwRebaseNodeInfo {
  struct MwTrs transform;
  // The index of an earlier node, or -1.
  int32_t parent;
  // Whether `primitive_count` is not 0.
  bool has_mesh;
  // Whether any node uses this one as a joint.
  bool is_joint;
} MwRebaseNodeInfo;

// One of an engine's own objects: a bone, a mesh object, or an empty object.
typedef struct MwRigNodeInfo {
  // From the node's space to its parent's.
  struct MwTrs transform;
  const char *name;
  // For each joint of its skin, the index of a node of the same rig.
  const uint32_t *joints;
  // For each joint, 16 floats in column-major order.
  const float *inverse_binds;
  const char *const *morph_names;
  uint32_t joint_count;
  uint32_t morph_count;
  // The index of an earlier node, or -1. List nodes in depth-first order.
  int32_t parent;
  // Whether it has a mesh. Each such node of a wardrobe's parts gets the next material index,
  // which identifies your mesh in a bound part. A skeleton lists its skins without meshes.
  bool has_mesh;
} MwRigNodeInfo;

// An input of a wardrobe: a file, or an engine's own objects.
typedef struct MwFileInfo {
  // With a rig, only the name is used. Different files must have different names.
  struct MwSource source;
  // Null, or `rig_count` nodes.
  const struct MwRigNodeInfo *rig;
  uint32_t rig_count;
  // An `MwFileRole`.
  uint32_t role;
} MwFileInfo;

// The element counts of a wardrobe.
typedef struct MwWardrobeInfo {
  uint32_t slot_count;
  uint32_t bone_count;
  // The number of distinct morph target names.
  uint32_t morph_count;
} MwWardrobeInfo;

// A slot, which holds one part at a time.
typedef struct MwSlotInfo {
  const char *name;
  uint32_t variant_count;
} MwSlotInfo;

// The state of one slot of an outfit.
typedef struct MwWornInfo {
  // With `has_tint`, it replaces the base colour of the slot's materials; opacities multiply.
  struct MwRgba tint;
  // -1 if the slot is empty.
  int32_t variant;
  // False if the slot is empty, or another part hides it.
  bool is_visible;
  bool has_tint;
} MwWornInfo;

// The intersection of a ray with a model.
typedef struct MwHitInfo {
  // In world space: subtract the render origin to draw it.
  struct MwPoint world_point;
  // In the file's coordinates, to which no convention applies.
  struct MwPoint file_point;
  // Faces the ray's origin.
  struct MwPoint normal;
  double distance;
  // The model's id, or null if the ray hits nothing.
  const char *id;
  // The name of the object within the model.
  const char *part;
} MwHitInfo;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Returns the message of this thread's last failed call. It is never null, and is valid until the
// next failure.
const char *mw_last_error(void);

// Releases a handle of any type, in any order. It cancels a job, and a stage's loads. 0 is ignored.
MwStatus mw_free(MwHandle handle);

// Gets the progress of a job, after waiting up to `milliseconds` for it to end.
MwStatus mw_job_poll(MwHandle job, uint32_t milliseconds, struct MwJobInfo *info);

// Waits for a job, and takes its result or its error, once. The job must still be freed.
MwStatus mw_job_finish(MwHandle job, MwHandle *result);

// Starts a job that loads OBJ, glTF or FBX, and whose result is the model. Bytes are copied.
// `convention` combines `MwConvention`s.
//
// `settings` is null, or JSON with any of these fields:
// `{"scale":1,"offset":[0,0,0],"up":"y","recenter":false,"color":"#f80","encoding":"gbk"}`.
// The offset is in the file's axes, and is added after scaling.
MwStatus mw_load_start(const struct MwSource *source,
                       const char *settings,
                       uint32_t convention,
                       MwHandle *job);

// Gets the element counts and the warnings of a model.
MwStatus mw_model_info(MwHandle model, struct MwModelInfo *info);

// Describes a node.
MwStatus mw_model_node(MwHandle model, uint32_t node, struct MwNodeInfo *info);

// Writes the node index of each joint of a node's skin, and each joint's inverse bind matrix as 16
// floats in column-major order. `capacity` counts joints.
MwStatus mw_model_skin(MwHandle model,
                       uint32_t node,
                       uint32_t *joints,
                       float *inverse_binds,
                       uint32_t capacity);

// Describes a primitive.
MwStatus mw_model_primitive(MwHandle model, uint32_t primitive, struct MwPrimitiveInfo *info);

// Gets the name and the default weight of one of a primitive's morph targets.
MwStatus mw_model_morph(MwHandle model,
                        uint32_t primitive,
                        uint32_t morph,
                        struct MwMorphInfo *info);

// Writes `count` elements of an `MwChannel`, starting at `first`, into a buffer of `size` bytes.
//
// Elements start `stride` bytes apart, and the bytes between them are preserved; a stride of 0
// packs them. `set` is 0 for a channel that has no sets.
MwStatus mw_model_read(MwHandle model,
                       uint32_t primitive,
                       uint32_t channel,
                       uint32_t set,
                       uint32_t first,
                       uint32_t count,
                       void *buffer,
                       size_t size,
                       size_t stride);

// Describes a material.
MwStatus mw_model_material(MwHandle model, uint32_t material, struct MwMaterialInfo *info);

// Describes the texture that a material has for an `MwTextureRole`.
MwStatus mw_model_texture(MwHandle model,
                          uint32_t material,
                          uint32_t role,
                          struct MwTextureInfo *info);

// Starts a job that decodes one of the model's images, and whose result is the decoded image.
MwStatus mw_model_decode(MwHandle model, uint32_t image, MwHandle *job);

// Gets the size of a decoded image.
MwStatus mw_image_info(MwHandle image, struct MwImageInfo *info);

// Writes `count` rows, starting at row `first`, as RGBA with 8 bits per channel.
MwStatus mw_image_read(MwHandle image,
                       uint32_t first,
                       uint32_t count,
                       uint8_t *buffer,
                       size_t size);

// Creates an empty stage, which loads paths and URLs, eight concurrently. With `host_fetches`, it
// requests the bytes of http and https URLs from you, through events.
MwStatus mw_stage_create(uint32_t convention, bool host_fetches, MwHandle *stage);

// Advances loads, and takes the oldest event. It never blocks: each frame, call it until the kind
// is none.
MwStatus mw_stage_next_event(MwHandle stage, struct MwEventInfo *info);

// Handles one of the four page messages. A rejected message causes a failed event, not an error.
MwStatus mw_stage_send(MwHandle stage, const char *method, const char *argument);

// Requests a path or URL, to be added as `id`. `settings` are those of `mw_load_start`, plus
// `"mode":"replace"`; with null, the settings of earlier page messages apply.
MwStatus mw_stage_request(MwHandle stage,
                          const char *id,
                          const char *source,
                          const char *settings,
                          uint32_t *request);

// Adds a loaded model. The stage keeps its own reference, so you may free `model`.
MwStatus mw_stage_add(MwHandle stage, const char *id, MwHandle model);

// Cancels a request, unless it has already ended.
MwStatus mw_stage_cancel(MwHandle stage, uint32_t request);

// Removes the model `id`, and cancels the requests for that id.
MwStatus mw_stage_remove(MwHandle stage, const char *id);

// Sets a model's colour from CSS. Null restores the file's materials.
MwStatus mw_stage_recolor(MwHandle stage, const char *id, const char *color);

// Sets the visibility of a model.
MwStatus mw_stage_set_visible(MwHandle stage, const char *id, bool is_visible);

// Translates a model by `shift` from the position at which it was loaded.
MwStatus mw_stage_set_shift(MwHandle stage, const char *id, const struct MwPoint *shift);

// Sets the display name of a model.
MwStatus mw_stage_set_label(MwHandle stage, const char *id, const char *label);

// Selects a model. Null clears the selection.
MwStatus mw_stage_select(MwHandle stage, const char *id);

// Pins the render origin. Null lets the stage choose it again.
MwStatus mw_stage_pin_origin(MwHandle stage, const struct MwPoint *origin);

// Gets the model of a request, with its current colour and without its shift; or 0 if it is not on
// the stage. Material indices are the same under any colour.
MwStatus mw_stage_model(MwHandle stage, uint32_t request, MwHandle *model);

// Creates the display state for one new stage. It keeps replaced models displayed until the upload
// of their replacement succeeds, and restores them if it fails. After each other `mw_display_`
// call, apply the commands of `mw_display_next_command`.
MwStatus mw_display_create(MwHandle *display);

// Processes the `kind`, `request` and `id` of an event from `mw_stage_next_event`. Pass every
// event, in order; kinds that do not affect the display state are ignored.
MwStatus mw_display_handle_event(MwHandle display, int32_t kind, uint32_t request, const char *id);

// Destroys removed models that have no replacement. Call it when the stage has no more events.
MwStatus mw_display_end_batch(MwHandle display);

// Reports the result of an upload command. A cancelled upload needs no report.
MwStatus mw_display_finish_upload(MwHandle display, uint32_t request, bool has_succeeded);

// Immediately destroys the models with `id`, or all models if `id` is null. Call it after
// `mw_stage_remove` and after the `ClearObjModel` message.
MwStatus mw_display_remove(MwHandle display, const char *id);

// Rolls back failed uploads, unless a request is pending. Call it in each frame after
// `mw_display_end_batch`, and then process the stage's new events.
MwStatus mw_display_roll_back(MwHandle display);

// Takes the oldest command. Apply it before taking the next one.
MwStatus mw_display_next_command(MwHandle display, struct MwDisplayCommandInfo *info);

// Writes `node_count` local translations for a model that is translated by `offset`: its shift
// minus the render origin. Distant group nodes defer their translation to their children, so that
// large coordinates cancel before you narrow them to floats.
MwStatus mw_rebase_translations(const struct MwRebaseNodeInfo *nodes,
                                uint32_t node_count,
                                const struct MwPoint *offset,
                                struct MwPoint *translations);

// Starts a job whose result is a wardrobe. `settings` and `convention` are as for `mw_load_start`.
//
// A manifest that is passed as bytes can name only files that are passed here too.
MwStatus mw_wardrobe_open(const struct MwFileInfo *files,
                          uint32_t count,
                          const char *settings,
                          uint32_t convention,
                          MwHandle *job);

// Gets the element counts of a wardrobe.
MwStatus mw_wardrobe_info(MwHandle wardrobe, struct MwWardrobeInfo *info);

// Describes a slot.
MwStatus mw_wardrobe_slot(MwHandle wardrobe, uint32_t slot, struct MwSlotInfo *info);

// Gets the name of a variant of a slot.
MwStatus mw_wardrobe_variant(MwHandle wardrobe, uint32_t slot, uint32_t variant, const char **name);

// Creates a model of the skeleton's bones, with the materials of all parts and the files' warnings.
MwStatus mw_wardrobe_skeleton(MwHandle wardrobe, MwHandle *model);

// Starts a job that binds a part, and whose result is a model. If the part cannot be bound, the
// error names the bone.
//
// The model starts with the skeleton's nodes, materials and images, at the same indices. Create
// the nodes after those: grafted bones, skinned meshes, and props under their bones. A prop whose
// offset has shear gets an additional parent node.
MwStatus mw_wardrobe_bind(MwHandle wardrobe, uint32_t slot, uint32_t variant, MwHandle *job);

// Starts a job that applies an `MwChange` to `outfit`, or to an empty outfit if that is 0, and whose
// result is a new outfit. `outfit` is unchanged, whether the job succeeds or fails.
MwStatus mw_dress(MwHandle wardrobe,
                  MwHandle outfit,
                  uint32_t change,
                  const char *name,
                  const char *value,
                  MwHandle *job);

// Gets the state of one slot of an outfit.
MwStatus mw_outfit_slot(MwHandle outfit, uint32_t slot, struct MwWornInfo *info);

// Gets the name of one of the wardrobe's morph targets, and the weight that the outfit sets, or NaN.
MwStatus mw_outfit_morph(MwHandle outfit,
                         uint32_t morph,
                         struct MwMorphInfo *info);

// Gets an outfit as JSON, which every later release can read.
MwStatus mw_outfit_json(MwHandle outfit, const char **json);

// Starts a job whose result is the outfit as a model with as few draw calls as its materials allow.
// Its first nodes are the skeleton's bones. With `cull`, triangles that other parts hide are removed.
MwStatus mw_outfit_bake(MwHandle outfit,
                        bool cull,
                        MwHandle *job);

// As `mw_load_start`, but blocks until the model is loaded, and does not copy bytes.
MwStatus mw_load(const struct MwSource *source,
                 const char *settings,
                 uint32_t convention,
                 MwHandle *model);

// Writes a model as GLB or OBJ, by the extension of `path`. No convention applies to the file.
MwStatus mw_model_save(MwHandle model, const char *path);

// Finds the nearest visible surface along a world-space ray; add the render origin to a camera's
// position to get `origin`. The first pick of a model may wait for its BVH to be built.
MwStatus mw_stage_pick(MwHandle stage,
                       const struct MwPoint *origin,
                       const struct MwPoint *direction,
                       struct MwHitInfo *info);

// Writes each bone's model-space matrix, as 16 floats, at a time in a clip; or in the rest pose if
// `clip` is null. `capacity` counts bones. It is for engines that have no animation system.
MwStatus mw_outfit_bones(MwHandle outfit,
                         const char *clip,
                         float seconds,
                         float *matrices,
                         uint32_t capacity);

// Creates a static model of an outfit in a pose that is specified as for `mw_outfit_bones`. It has a
// node for each mesh, named after the mesh's slot.
MwStatus mw_outfit_freeze(MwHandle outfit,
                          const char *clip,
                          float seconds,
                          MwHandle *model);

// Passes the next bytes of a download; `total` is its size in bytes, or 0 if that is unknown.
//
// `MW_STATUS_CANCELLED` means that you can abort the download. Push 0 bytes to check only that.
MwStatus mw_download_push(MwHandle download, const uint8_t *bytes, size_t size, double total);

// Ends a download. `url` is null, or the URL after redirects. `error` is null unless the transfer
// failed.
MwStatus mw_download_end(MwHandle download,
                         uint32_t http_status,
                         const char *url,
                         const char *error);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* MESHWRIGHT_H */
