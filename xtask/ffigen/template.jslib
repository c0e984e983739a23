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
      if (Meshwright.loadError) return Meshwright.setError(Status::Io, Meshwright.loadError);
      if (!Meshwright.callExport) {
        return Meshwright.setError(Status::Unsupported, 'a WebGL build can call ' + name + ' only on the main thread');
      }
      try {
        var status = Meshwright.callExport(name, args);
        return status === Status::Ok ? status : Meshwright.setError(status, null);
      } catch (error) {
        return Meshwright.setError(Status::Internal, 'internal error in Meshwright: ' + error);
      }
    },

    rejectCall: function (name) {
      return Meshwright.setError(Status::Unsupported, 'a WebGL build has no ' + name);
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
  // FUNCTIONS
};

autoAddDeps(MeshwrightLibrary, '$Meshwright');
mergeInto(LibraryManager.library, MeshwrightLibrary);
