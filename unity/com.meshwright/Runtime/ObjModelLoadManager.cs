using System;
using System.Collections.Generic;
using System.Threading.Tasks;
using UnityEngine;
using UnityEngine.Events;
using UnityEngine.Networking;
using UnityEngine.SceneManagement;

namespace Meshwright.Components
{
    /// <summary>
    /// Loads and displays models at run time, for scripts and for a page's <c>SendMessage</c>.
    /// Each request ends with exactly one of <see cref="loaded"/>, <see cref="failed"/> and <see cref="cancelled"/>.
    /// </summary>
    [AddComponentMenu("Meshwright/Obj Model Load Manager")]
    public sealed class ObjModelLoadManager : MonoBehaviour
    {
        [Tooltip("The parent of loaded models. Defaults to this object.")]
        public Transform root;

        [Tooltip("Copied for each material. Defaults to a lit shader for the render pipeline.")]
        public Material materialTemplate;

        [Range(0, 31)]
        public int layer;

        public bool addColliders = true;

        public bool clearOnSceneChange = true;

        [Tooltip("The upload time budget per frame.")]
        [Min(0.5f)]
        public float millisecondsPerFrame = 4;

        [Tooltip("The id, and the fraction of the file that has been read, from 0 to 1.")]
        public UnityEvent<string, float> progressed = new UnityEvent<string, float>();

        public UnityEvent<string> loaded = new UnityEvent<string>();

        [Tooltip("The id, which is null for some invalid messages, and the error message.")]
        public UnityEvent<string, string> failed = new UnityEvent<string, string>();

        public UnityEvent<string> cancelled = new UnityEvent<string>();

        [Tooltip("The selected id, or null if nothing is selected.")]
        public UnityEvent<string> selected = new UnityEvent<string>();

        private readonly List<WebDownload> _downloads = new List<WebDownload>();
        private Stage _stage;
        private ModelDisplay<DisplayedModel> _display;
        private FrameBudget _frameBudget;
        private string _selectedId;

        /// <summary>Lets you add headers or a timeout to each request. WebGL builds do not raise it.</summary>
        public event Action<UnityWebRequest> Requesting;

        /// <summary>
        /// The stage, for typed commands. Do not call its <c>NextEvent</c>: this component consumes the events.
        /// </summary>
        public Stage Stage => _stage ??= CreateStage();

        private Transform Root => root != null ? root : transform;

        private IEnumerable<DisplayedModel> StagedModels => _display?.StagedModels ?? Array.Empty<DisplayedModel>();

        /// <summary>Sets the offset, scale, colour and mode of later loads, from JSON.</summary>
        public void SetLoadObjModelGlobalParam(string json) => Stage.Send(nameof(SetLoadObjModelGlobalParam), json);

        /// <summary>Sets the colour of later loads. An empty string selects the file's materials.</summary>
        public void SetLoadObjModelColor(string color) => Stage.Send(nameof(SetLoadObjModelColor), color);

        /// <summary>Requests a model, from <c>{"url":"…","id":"…"}</c>.</summary>
        public void LoadObjModel(string json) => Stage.Send(nameof(LoadObjModel), json);

        /// <summary>Removes all models, and cancels pending requests.</summary>
        public void ClearObjModel() => Stage.Clear();

        /// <summary>Returns the uploaded model with this id, or null.</summary>
        public SelectableModel Find(string id)
        {
            foreach (DisplayedModel model in StagedModels)
            {
                if (model.IsUploaded && model.Selectable.Id == id)
                {
                    return model.Selectable;
                }
            }
            return null;
        }

        /// <summary>Selects the model with the nearest collider along a ray. A miss clears the selection.</summary>
        public void Click(Ray ray)
        {
            bool isHit = Physics.Raycast(ray, out RaycastHit hit, float.PositiveInfinity, 1 << layer);
            SelectableModel model = isHit ? hit.collider.GetComponentInParent<SelectableModel>() : null;
            Stage.Select(model != null ? model.Id : null);
        }

        /// <summary>
        /// Returns an exact hit in root space and file coordinates, without colliders. Unsupported in WebGL builds.
        /// </summary>
        public StageHit Pick(Ray ray)
        {
            StageHit hit = Stage.Pick(
                Root.InverseTransformPoint(ray.origin).ToPoint(), Root.InverseTransformVector(ray.direction).ToPoint());
            // A model is on the stage before its upload completes.
            return hit != null && Find(hit.Id) != null ? hit : null;
        }

        private Stage CreateStage()
        {
            var stage = new Stage(Convention.Unity, hostFetches: true);
            _display = new ModelDisplay<DisplayedModel>(stage, CreateModel, UploadModel);
            return stage;
        }

        // At Start, this object's scene is already active, so its activation cannot clear early requests.
        private void Start() => SceneManager.activeSceneChanged += OnSceneChanged;

        private void Update()
        {
            _downloads.RemoveAll(download => download.DisposeIfFinished());
            HandleEvents();
            _display?.RollBack();
            HandleEvents();
        }

        private void HandleEvents()
        {
            while (_stage?.NextEvent() is StageEvent stageEvent)
            {
                HandleEvent(stageEvent);
            }
            _display?.EndBatch();
        }

        private void OnDestroy()
        {
            SceneManager.activeSceneChanged -= OnSceneChanged;
            _stage?.Clear();
            _downloads.ForEach(download => download.Dispose());
            var remainingEvents = new List<StageEvent>();
            while (_stage?.NextEvent() is StageEvent stageEvent)
            {
                stageEvent.Download?.Dispose();
                remainingEvents.Add(stageEvent);
            }
            _display?.Dispose();
            _stage?.Dispose();
            (_display, _stage) = (null, null);
            // Listeners run last, because they may make new requests.
            foreach (StageEvent stageEvent in remainingEvents)
            {
                if (stageEvent.Kind == EventKind.Failed)
                {
                    ReportFailure(stageEvent.Id, stageEvent.Text);
                }
                else if (stageEvent.Kind == EventKind.Cancelled || stageEvent.Kind == EventKind.Loaded)
                {
                    cancelled.Invoke(stageEvent.Id);
                }
            }
        }

        private void OnSceneChanged(Scene previousScene, Scene nextScene)
        {
            if (clearOnSceneChange)
            {
                Stage.Clear();
                Update();
            }
        }

        private void HandleEvent(StageEvent stageEvent)
        {
            _display.HandleEvent(stageEvent);
            switch (stageEvent.Kind)
            {
                case EventKind.FetchModel:
                case EventKind.FetchSideFile:
                    StartDownload(stageEvent);
                    break;
                case EventKind.Progress:
                    progressed.Invoke(stageEvent.Id, stageEvent.Progress.Fraction);
                    break;
                case EventKind.Failed:
                    ReportFailure(stageEvent.Id, stageEvent.Text);
                    break;
                case EventKind.Cancelled:
                    cancelled.Invoke(stageEvent.Id);
                    break;
                case EventKind.OriginMoved:
                    new List<DisplayedModel>(StagedModels).ForEach(model => model.UpdateObjects());
                    break;
                case EventKind.Selected:
                    _selectedId = stageEvent.Id;
                    UpdateSelection();
                    selected.Invoke(stageEvent.Id);
                    break;
            }
        }

        private void StartDownload(StageEvent fetchEvent)
        {
            try
            {
                _downloads.Add(new WebDownload(fetchEvent, Requesting));
            }
            catch (Exception error)
            {
                // For example, the player settings may forbid plain http URLs.
                fetchEvent.Download.End(0, error: error.Message);
                fetchEvent.Download.Dispose();
            }
        }

        private DisplayedModel CreateModel(StageEvent addedEvent)
        {
            _frameBudget ??= new FrameBudget(() => Time.frameCount, () => millisecondsPerFrame);
            return new DisplayedModel(_stage, addedEvent, Root, layer, materialTemplate, _frameBudget);
        }

        /// <summary><paramref name="model"/> is null if a later command has reused or removed the id of a replace.</summary>
        private async void UploadModel(StageEvent loadedEvent, DisplayedModel model)
        {
            // `OnDestroy` may reset the field during the upload.
            ModelDisplay<DisplayedModel> display = _display;
            try
            {
                await (model?.UploadAsync(addColliders) ?? Task.CompletedTask);
            }
            catch (OperationCanceledException)
            {
                cancelled.Invoke(loadedEvent.Id);
                return;
            }
            catch (Exception error)
            {
                display.FinishUpload(loadedEvent.Request, hasSucceeded: false);
                ReportFailure(loadedEvent.Id, error.Message);
                return;
            }
            display.FinishUpload(loadedEvent.Request, hasSucceeded: true);
            UpdateSelection();
            loaded.Invoke(loadedEvent.Id);
        }

        private void UpdateSelection()
        {
            foreach (DisplayedModel model in StagedModels)
            {
                model.Selectable.IsSelected = model.Selectable.Id == _selectedId;
            }
        }

        private void ReportFailure(string id, string message)
        {
            Debug.LogError(message, this);
            failed.Invoke(id, message);
        }
    }
}
