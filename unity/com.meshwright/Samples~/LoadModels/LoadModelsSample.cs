using Meshwright.Components;
using UnityEngine;

namespace Meshwright.Samples
{
    /// <summary>Add it to an empty object, press Play, and load a path or URL. Click a model to select it.</summary>
    [RequireComponent(typeof(ObjModelLoadManager))]
    public sealed class LoadModelsSample : MonoBehaviour
    {
        public string source = "";

        private ObjModelLoadManager _loadManager;
        private string _statusText = "Type the path or URL of a model.";

        private void Awake()
        {
            _loadManager = GetComponent<ObjModelLoadManager>();
            _loadManager.progressed.AddListener((id, fraction) => _statusText = $"{id}: {fraction:P0}");
            _loadManager.loaded.AddListener(FrameModel);
            _loadManager.failed.AddListener((_, message) => _statusText = message);
            _loadManager.selected.AddListener(id => _statusText = id == null ? "Nothing is selected." : $"{id} is selected.");
        }

        private void OnGUI()
        {
            source = GUILayout.TextField(source, GUILayout.Width(400));
            if (GUILayout.Button("Add"))
            {
                _loadManager.Stage.Request(source, source);
            }
            if (GUILayout.Button("Replace, in orange"))
            {
                _loadManager.Stage.Request(source, source, new LoadSettings { Replace = true, Color = "orange" });
            }
            if (GUILayout.Button("Clear"))
            {
                _loadManager.ClearObjModel();
            }
            GUILayout.Label(_statusText);

            // A click that a button has consumed has the type Used.
            if (Event.current.type == EventType.MouseDown)
            {
                Vector2 mousePosition = Event.current.mousePosition;
                _loadManager.Click(Camera.main.ScreenPointToRay(new Vector3(mousePosition.x, Screen.height - mousePosition.y, 0)));
            }
        }

        private void FrameModel(string id)
        {
            _statusText = $"{id} has loaded.";
            SelectableModel model = _loadManager.Find(id);
            if (model == null || !(model.GetComponentsInChildren<Renderer>() is { Length: > 0 } renderers))
            {
                return;
            }
            Bounds bounds = renderers[0].bounds;
            foreach (Renderer modelRenderer in renderers)
            {
                bounds.Encapsulate(modelRenderer.bounds);
            }
            Camera mainCamera = Camera.main;
            mainCamera.transform.position = bounds.center + new Vector3(0, 0.4f, 1) * bounds.size.magnitude;
            mainCamera.transform.LookAt(bounds.center);
            mainCamera.farClipPlane = Mathf.Max(mainCamera.farClipPlane, 3 * bounds.size.magnitude);
        }
    }
}
