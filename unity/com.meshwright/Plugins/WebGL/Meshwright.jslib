// meshwright.h for WebGL builds. `cargo xtask bindings` generates this file from a template in
// xtask/ffigen. Each call is forwarded to the WebAssembly build of the C interface, which a Unity
// build keeps in StreamingAssets/meshwright.

var MeshwrightLibrary = {
  // Emscripten 4 links these two only on demand. Version 3 always has them, outside its library,
  // and rejects them as dependencies.
  $Meshwright__deps: ['malloc', 'free'].concat(
    ['$addRunDependency', '$removeRunDependency'].filter(function (name) {
      return name in LibraryManager.library;
    })),
  // Each pthread worker runs this too, and has no `document`.
  $Meshwright__postset: 'if (typeof document !== "undefined") Meshwright.loadModule();',
  $Meshwright: {
    // Calls an export of the module by name. It is null until `loadModule` succeeds.
    callExport: null,
    // The error message if `loadModule` failed.
    loadError: null,
    // The message of the last failure, unless the module holds it.
    errorMessage: '',
    errorAddress: 0,

    // The player starts after the module has loaded, or has failed to load.
    loadModule: function () {
      var script = document.createElement('script');
      var reportFailure = function (reason) {
        Meshwright.loadError = script.src + ' could not be started: ' + reason;
        removeRunDependency('meshwright');
      };
      var player = {
        'getHeap': function () { return HEAPU8; },
        'malloc': function (size) { return _malloc(size); },
        'free': function (address) { _free(address); },
      };
      script.type = 'module';
      script.src = (Module['streamingAssetsUrl'] || 'StreamingAssets') + '/meshwright/unity/index.js';
      script.onerror = function () { reportFailure('it was not found, or is not served as JavaScript'); };
      script.onload = function () {
        if (!window['connectMeshwright']) return reportFailure('this browser is too old');
        window['connectMeshwright'](player).then(function (callExport) {
          Meshwright.callExport = callExport;
          removeRunDependency('meshwright');
        }, reportFailure);
      };
      addRunDependency('meshwright');
      document.head.appendChild(script);
    },

    setError: function (status, message) {
      Meshwright.errorMessage = message;
      return status;
    },

    forwardCall: function (name, args) {
      if (Meshwright.loadError) return Meshwright.setError(1 /* Io */, Meshwright.loadError);
      if (!Meshwright.callExport) {
        return Meshwright.setError(3 /* Unsupported */, 'a WebGL build can call ' + name + ' only on the main thread');
      }
      try {
        var status = Meshwright.callExport(name, args);
        return status === 0 /* Ok */ ? status : Meshwright.setError(status, null);
      } catch (error) {
        return Meshwright.setError(10 /* Internal */, 'internal error in Meshwright: ' + error);
      }
    },

    rejectCall: function (name) {
      return Meshwright.setError(3 /* Unsupported */, 'a WebGL build has no ' + name);
    },
  },

  mw_last_error: function () {
    if (Meshwright.errorMessage === null) return Meshwright.callExport('mw_last_error', []);
    var bytes = new TextEncoder().encode(Meshwright.errorMessage + '\0');
    _free(Meshwright.errorAddress);
    Meshwright.errorAddress = _malloc(bytes.length) >>> 0;
    HEAPU8.set(bytes, Meshwright.errorAddress);
    return Meshwright.errorAddress;
  },
  mw_free: function () { return Meshwright.forwardCall('mw_free', arguments); },
  mw_job_poll: function () { return Meshwright.forwardCall('mw_job_poll', arguments); },
  mw_job_finish: function () { return Meshwright.forwardCall('mw_job_finish', arguments); },
  mw_load_start: function () { return Meshwright.forwardCall('mw_load_start', arguments); },
  mw_model_info: function () { return Meshwright.forwardCall('mw_model_info', arguments); },
  mw_model_node: function () { return Meshwright.forwardCall('mw_model_node', arguments); },
  mw_model_skin: function () { return Meshwright.forwardCall('mw_model_skin', arguments); },
  mw_model_primitive: function () { return Meshwright.forwardCall('mw_model_primitive', arguments); },
  mw_model_morph: function () { return Meshwright.forwardCall('mw_model_morph', arguments); },
  mw_model_read: function () { return Meshwright.forwardCall('mw_model_read', arguments); },
  mw_model_material: function () { return Meshwright.forwardCall('mw_model_material', arguments); },
  mw_model_texture: function () { return Meshwright.forwardCall('mw_model_texture', arguments); },
  mw_model_decode: function () { return Meshwright.forwardCall('mw_model_decode', arguments); },
  mw_image_info: function () { return Meshwright.forwardCall('mw_image_info', arguments); },
  mw_image_read: function () { return Meshwright.forwardCall('mw_image_read', arguments); },
  mw_stage_create: function () { return Meshwright.forwardCall('mw_stage_create', arguments); },
  mw_stage_next_event: function () { return Meshwright.forwardCall('mw_stage_next_event', arguments); },
  mw_stage_send: function () { return Meshwright.forwardCall('mw_stage_send', arguments); },
  mw_stage_request: function () { return Meshwright.forwardCall('mw_stage_request', arguments); },
  mw_stage_add: function () { return Meshwright.forwardCall('mw_stage_add', arguments); },
  mw_stage_cancel: function () { return Meshwright.forwardCall('mw_stage_cancel', arguments); },
  mw_stage_remove: function () { return Meshwright.forwardCall('mw_stage_remove', arguments); },
  mw_stage_recolor: function () { return Meshwright.forwardCall('mw_stage_recolor', arguments); },
  mw_stage_set_visible: function () { return Meshwright.forwardCall('mw_stage_set_visible', arguments); },
  mw_stage_set_shift: function () { return Meshwright.forwardCall('mw_stage_set_shift', arguments); },
  mw_stage_set_label: function () { return Meshwright.forwardCall('mw_stage_set_label', arguments); },
  mw_stage_select: function () { return Meshwright.forwardCall('mw_stage_select', arguments); },
  mw_stage_pin_origin: function () { return Meshwright.forwardCall('mw_stage_pin_origin', arguments); },
  mw_stage_model: function () { return Meshwright.forwardCall('mw_stage_model', arguments); },
  mw_display_create: function () { return Meshwright.forwardCall('mw_display_create', arguments); },
  mw_display_handle_event: function () { return Meshwright.forwardCall('mw_display_handle_event', arguments); },
  mw_display_end_batch: function () { return Meshwright.forwardCall('mw_display_end_batch', arguments); },
  mw_display_finish_upload: function () { return Meshwright.forwardCall('mw_display_finish_upload', arguments); },
  mw_display_remove: function () { return Meshwright.forwardCall('mw_display_remove', arguments); },
  mw_display_roll_back: function () { return Meshwright.forwardCall('mw_display_roll_back', arguments); },
  mw_display_next_command: function () { return Meshwright.forwardCall('mw_display_next_command', arguments); },
  mw_rebase_translations: function () { return Meshwright.forwardCall('mw_rebase_translations', arguments); },
  mw_wardrobe_open: function () { return Meshwright.forwardCall('mw_wardrobe_open', arguments); },
  mw_wardrobe_info: function () { return Meshwright.forwardCall('mw_wardrobe_info', arguments); },
  mw_wardrobe_slot: function () { return Meshwright.forwardCall('mw_wardrobe_slot', arguments); },
  mw_wardrobe_variant: function () { return Meshwright.forwardCall('mw_wardrobe_variant', arguments); },
  mw_wardrobe_skeleton: function () { return Meshwright.forwardCall('mw_wardrobe_skeleton', arguments); },
  mw_wardrobe_bind: function () { return Meshwright.forwardCall('mw_wardrobe_bind', arguments); },
  mw_dress: function () { return Meshwright.forwardCall('mw_dress', arguments); },
  mw_outfit_slot: function () { return Meshwright.forwardCall('mw_outfit_slot', arguments); },
  mw_outfit_morph: function () { return Meshwright.forwardCall('mw_outfit_morph', arguments); },
  mw_outfit_json: function () { return Meshwright.forwardCall('mw_outfit_json', arguments); },
  mw_outfit_bake: function () { return Meshwright.forwardCall('mw_outfit_bake', arguments); },
  mw_load: function () { return Meshwright.rejectCall('mw_load'); },
  mw_model_save: function () { return Meshwright.rejectCall('mw_model_save'); },
  mw_stage_pick: function () { return Meshwright.rejectCall('mw_stage_pick'); },
  mw_outfit_bones: function () { return Meshwright.rejectCall('mw_outfit_bones'); },
  mw_outfit_freeze: function () { return Meshwright.rejectCall('mw_outfit_freeze'); },
  mw_download_push: function () { return Meshwright.rejectCall('mw_download_push'); },
  mw_download_end: function () { return Meshwright.rejectCall('mw_download_end'); },
};

autoAddDeps(MeshwrightLibrary, '$Meshwright');
mergeInto(LibraryManager.library, MeshwrightLibrary);
