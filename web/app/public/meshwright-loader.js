// A classic script that replaces a Unity WebGL build's `*.loader.js`. It defines
// `createUnityInstance` synchronously, and imports the viewer's module on the first call.

{
  const moduleUrl = new URL('meshwright-viewer.js', document.currentScript.src).href;
  window.createUnityInstance = async (...parameters) =>
    (await import(moduleUrl)).createUnityInstance(...parameters);
}
