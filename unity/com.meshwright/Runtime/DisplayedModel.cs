using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using UnityEngine;

namespace Meshwright.Components
{
    /// <summary>The Unity objects of one model on the stage. They are hidden until the upload completes.</summary>
    internal sealed class DisplayedModel : IDisplayedModel
    {
        /// <summary>Up to this index count, cooking a collider is faster than dispatching it to another thread.</summary>
        private const int MaxIndicesForMainThreadCooking = 30_000;

        /// <summary>Above this index count, the physics engine's fast midphase misses collisions.</summary>
        private const int MaxIndicesForFastMidphase = 3 << 21;

        private readonly Stage _stage;
        private readonly FrameBudget _frameBudget;
        private readonly ModelAssets _assets;
        private readonly CancellationTokenSource _cancellationSource = new CancellationTokenSource();
        private readonly List<Node> _nodes = new List<Node>();
        private Transform[] _nodeTransforms;
        private Model _model;
        private StageEvent _latestEvent;
        private Rgba? _appliedColor;
        private bool _isUploading;

        public DisplayedModel(
            Stage stage, StageEvent addedEvent, Transform parent, int layer, Material materialTemplate, FrameBudget frameBudget)
        {
            (_stage, _latestEvent, _frameBudget, _appliedColor) = (stage, addedEvent, frameBudget, addedEvent.Color);
            _assets = new ModelAssets(materialTemplate, frameBudget, _cancellationSource.Token);
            GameObject root = parent.AddChild(addedEvent.Id).gameObject;
            root.layer = layer;
            root.SetActive(false);
            Selectable = root.AddComponent<SelectableModel>();
            Selectable.Id = addedEvent.Id;
        }

        public SelectableModel Selectable { get; }

        public string Id => _latestEvent.Id;

        public bool IsUploaded { get; private set; }

        public async Task UploadAsync(bool addColliders)
        {
            _isUploading = true;
            try
            {
                Model model = _model = _stage.GetModel(_latestEvent.Request) ?? throw new OperationCanceledException();
                Array.ForEach(model.Warnings, warning => Debug.LogWarning($"{_latestEvent.Id}: {warning}"));
                _nodeTransforms = new Transform[model.NodeCount];
                for (int index = 0; index < _nodeTransforms.Length; index++)
                {
                    await _frameBudget.Step(_cancellationSource.Token);
                    Node node = model.GetNode(index);
                    _nodes.Add(node);
                    Transform parent = node.Parent < 0 ? Selectable.transform : _nodeTransforms[node.Parent];
                    _nodeTransforms[index] = parent.AddChild(node);
                }
                // Position the nodes first, so that no collider moves after it has been cooked.
                UpdateTranslations();
                for (int index = 0; index < _nodeTransforms.Length; index++)
                {
                    List<Renderer> renderers =
                        await _assets.CreateRenderersAsync(model, _nodes[index], _nodeTransforms[index], _nodeTransforms);
                    foreach (Renderer renderer in renderers)
                    {
                        if (addColliders && renderer.TryGetComponent(out MeshFilter meshFilter))
                        {
                            await AddColliderAsync(meshFilter);
                        }
                    }
                }
                _cancellationSource.Token.ThrowIfCancellationRequested();
                IsUploaded = true;
                UpdateObjects();
            }
            finally
            {
                _isUploading = false;
                if (_cancellationSource.IsCancellationRequested)
                {
                    DisposeAssets();
                }
            }
        }

        public void ApplyLook(StageEvent stageEvent)
        {
            _latestEvent = stageEvent;
            UpdateObjects();
        }

        /// <summary>Applies the colour, shift, label and visibility of the latest event and the stage's origin, if the upload has completed.</summary>
        public void UpdateObjects()
        {
            if (!IsUploaded || Selectable == null)
            {
                return;
            }
            if (!_latestEvent.Color.Equals(_appliedColor))
            {
                Model recoloredModel = _stage.GetModel(_latestEvent.Request);
                _appliedColor = _latestEvent.Color;
                if (recoloredModel != null)
                {
                    _model.Dispose();
                    _model = recoloredModel;
                    _assets.UpdateBaseColors(recoloredModel);
                }
            }
            UpdateTranslations();
            Selectable.Label = _latestEvent.Text;
            Selectable.gameObject.SetActive(_latestEvent.IsVisible);
        }

        public bool TryAddToStage()
        {
            try
            {
                _stage.Add(Id, _model);
            }
            catch (MeshwrightException error)
            {
                Debug.LogWarning($"model `{Id}` could not be restored: {error.Message}");
                return false;
            }
            _stage.SetShift(Id, _latestEvent.Point);
            _stage.SetLabel(Id, _latestEvent.Text);
            _stage.SetVisible(Id, _latestEvent.IsVisible);
            return true;
        }

        public void Dispose()
        {
            IsUploaded = false;
            _cancellationSource.Cancel();
            if (Selectable != null)
            {
                UnityObjects.Destroy(Selectable.gameObject);
            }
            // Another thread may be cooking a mesh, so an active upload disposes of the assets when it ends.
            if (!_isUploading)
            {
                DisposeAssets();
            }
        }

        private void DisposeAssets()
        {
            _assets.Dispose();
            _model?.Dispose();
        }

        private void UpdateTranslations()
        {
            Point[] translations = Placement.Translations(_nodes, _latestEvent.Point - _stage.Origin);
            for (int index = 0; index < translations.Length; index++)
            {
                if (_nodeTransforms[index] != null)
                {
                    _nodeTransforms[index].localPosition = translations[index].ToVector();
                }
            }
        }

        private async Task AddColliderAsync(MeshFilter meshFilter)
        {
            Mesh mesh = meshFilter.sharedMesh;
            if (mesh.GetTopology(0) != MeshTopology.Triangles)
            {
                return;
            }
#if UNITY_6000_3_OR_NEWER
            var meshId = mesh.GetEntityId();
#else
            int meshId = mesh.GetInstanceID();
#endif
            var cookingOptions = MeshColliderCookingOptions.CookForFasterSimulation |
                MeshColliderCookingOptions.EnableMeshCleaning | MeshColliderCookingOptions.WeldColocatedVertices;
            if (mesh.GetIndexCount(0) <= MaxIndicesForFastMidphase)
            {
                cookingOptions |= MeshColliderCookingOptions.UseFastMidphase;
            }
            if (mesh.GetIndexCount(0) > MaxIndicesForMainThreadCooking && Application.platform != RuntimePlatform.WebGLPlayer)
            {
                await Task.Run(() => Physics.BakeMesh(meshId, false, cookingOptions));
            }
            else
            {
                Physics.BakeMesh(meshId, false, cookingOptions);
            }
            await _frameBudget.Step(_cancellationSource.Token);
            var collider = meshFilter.gameObject.AddComponent<MeshCollider>();
            collider.cookingOptions = cookingOptions;
            collider.sharedMesh = mesh;
        }
    }
}
