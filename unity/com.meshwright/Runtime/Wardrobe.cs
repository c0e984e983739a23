using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using UnityEngine;
using UnityEngine.Events;

namespace Meshwright.Components
{
    /// <summary>
    /// Changes a character's parts during animation. Changes run in order, and each is atomic. A rejected
    /// change returns false, raises <see cref="failed"/>, and leaves the character unchanged.
    /// </summary>
    [AddComponentMenu("Meshwright/Wardrobe")]
    public sealed class Wardrobe : MonoBehaviour
    {
        [Tooltip("The character in the scene, in its rest pose. If empty, the bones of the first part are created under this object.")]
        public Transform character;

        [Tooltip("Prefabs whose meshes are parts, named like coat-003.")]
        public GameObject[] prefabs = Array.Empty<GameObject>();

        [Tooltip("Paths or URLs of GLB or FBX files of parts.")]
        public string[] files = Array.Empty<string>();

        [Tooltip("A wardrobe.json, if the mesh names do not define the slots.")]
        public TextAsset manifest;

        [Tooltip("The initial outfit, such as coat=003,hat=none.")]
        public string firstOutfit = "";

        [Tooltip("Copied for each material of a file or a baked outfit.")]
        public Material materialTemplate;

        [Min(0.5f)]
        public float millisecondsPerFrame = 4;

        public UnityEvent changed = new UnityEvent();

        public UnityEvent<string> failed = new UnityEvent<string>();

        private readonly CancellationTokenSource _cancellationSource = new CancellationTokenSource();
        private readonly List<Renderer> _prefabRenderers = new List<Renderer>();
        private readonly List<WardrobeFile> _addedFiles = new List<WardrobeFile>();
        private readonly List<IDisposable> _ownedResources = new List<IDisposable>();
        private readonly List<IDisposable> _bakedResources = new List<IDisposable>();
        private PartInstance[] _visibleParts = Array.Empty<PartInstance>();
        private ILookup<string, MeshFilter> _meshFiltersByName;
        private Transform[] _bones;
        private WardrobeData _wardrobeData;
        private Dresser<PartInstance> _dresser;
        private FrameBudget _frameBudget;
        private TaskCompletionSource<bool> _readySource;

        /// <summary>
        /// Completes with whether the wardrobe opened successfully. The fields are read at <c>Start</c>, or at
        /// first use.
        /// </summary>
        public Task<bool> Ready
        {
            get
            {
                if (_readySource == null)
                {
                    // Assign it before any event is raised, because a listener may request a change.
                    _readySource = new TaskCompletionSource<bool>();
                    StartOpening();
                }
                return _readySource.Task;
            }
        }

        /// <summary>The slots. The list is empty until <see cref="Ready"/> completes.</summary>
        public IReadOnlyList<WardrobeSlot> Slots => _wardrobeData?.Slots ?? Array.Empty<WardrobeSlot>();

        /// <summary>The current outfit, valid until the next change and initially null. Save it with <c>ToJson</c>.</summary>
        public Outfit Outfit => _dresser?.Outfit;

        private Transform CharacterRoot => character != null ? character : transform;

        /// <summary>Adds an in-memory GLB or FBX file of parts. Call it before the wardrobe opens.</summary>
        public void AddFile(string fileName, byte[] bytes) =>
            _addedFiles.Add(_readySource == null
                ? new WardrobeFile(FileRole.Parts, fileName, bytes)
                : throw new InvalidOperationException(
                    $"cannot add `{fileName}`: the wardrobe is already open; call AddFile before Start"));

        /// <summary>Wears a variant. Names are case-insensitive. Null or <c>none</c> empties the slot.</summary>
        public Task<bool> Wear(string slot, string variant) => ApplyChangeAsync(Change.Wear, slot, variant);

        public Task<bool> Next(string slot) => ApplyChangeAsync(Change.Next, slot, null);

        public Task<bool> Shuffle(uint seed) => ApplyChangeAsync(Change.Shuffle, null, FormattableString.Invariant($"{seed}"));

        /// <summary>Accepts saved JSON, choices such as <c>coat=003</c>, or the name of an outfit in the manifest.</summary>
        public Task<bool> SetOutfit(string outfit) => ApplyChangeAsync(Change.Outfit, null, outfit);

        /// <summary>Sets a blend shape, from 0 to 1, on every part that has it. Null restores the default weight.</summary>
        public Task<bool> SetMorph(string morph, float? weight) =>
            ApplyChangeAsync(Change.Morph, morph, weight.HasValue ? FormattableString.Invariant($"{weight}") : null);

        /// <summary>Tints any variant of a slot with a CSS colour. Null removes the tint.</summary>
        public Task<bool> Tint(string slot, string color) => ApplyChangeAsync(Change.Tint, slot, color);

        /// <summary>
        /// Merges the outfit into as few draw calls as possible, until the next change. All parts must come from
        /// files.
        /// </summary>
        /// <param name="cull">Whether to remove triangles that other parts occlude.</param>
        public async Task<bool> Bake(bool cull = false) =>
            await Ready && await RunAndReportErrorsAsync(() => _dresser.InTurn(() => BakeAsync(cull)));

        private void Start() => _ = Ready;

        private void OnDestroy()
        {
            _cancellationSource.Cancel();
            DisposeAll(_bakedResources);
            DisposeAll(_ownedResources);
        }

        private static void DisposeAll(List<IDisposable> resources)
        {
            resources.ForEach(resource => resource.Dispose());
            resources.Clear();
        }

        private T TrackResource<T>(T resource) where T : IDisposable
        {
            _ownedResources.Add(resource);
            if (_cancellationSource.IsCancellationRequested)
            {
                DisposeAll(_ownedResources);
                throw new OperationCanceledException();
            }
            return resource;
        }

        private async Task<bool> ApplyChangeAsync(Change change, string targetName, string value) =>
            await Ready && await RunAndReportErrorsAsync(() => _dresser.Apply(change, targetName, value));

        private async Task<bool> RunAndReportErrorsAsync(Func<Task> operation)
        {
            try
            {
                await operation();
                return true;
            }
            catch (Exception error)
            {
                if (!_cancellationSource.IsCancellationRequested)
                {
                    Debug.LogError(error.Message, this);
                    failed.Invoke(error.Message);
                }
                return false;
            }
        }

        private async void StartOpening() => _readySource.SetResult(await RunAndReportErrorsAsync(OpenAsync));

        private async Task OpenAsync()
        {
            RigDescription characterRig = character != null ? new RigDescription(character, isSkeleton: true) : null;
            _meshFiltersByName = CharacterRoot.GetComponentsInChildren<MeshFilter>(true)
                .ToLookup(meshFilter => meshFilter.name, StringComparer.OrdinalIgnoreCase);
            _wardrobeData = TrackResource(
                await WardrobeData.OpenAsync(CollectWardrobeFiles(characterRig), cancel: _cancellationSource.Token));

            using (Model skeleton = _wardrobeData.GetSkeleton())
            {
                Array.ForEach(skeleton.Warnings, warning => Debug.LogWarning(warning, this));
                _bones = characterRig?.Transforms.ToArray() ?? new Transform[skeleton.NodeCount];
                for (int boneIndex = 0; characterRig == null && boneIndex < _bones.Length; boneIndex++)
                {
                    Node node = skeleton.GetNode(boneIndex);
                    _bones[boneIndex] = (node.Parent < 0 ? transform : _bones[node.Parent]).AddChild(node);
                }
            }
            _frameBudget = new FrameBudget(() => Time.frameCount, () => millisecondsPerFrame);
            ModelAssets assets = TrackResource(new ModelAssets(materialTemplate, _frameBudget, _cancellationSource.Token));
            _dresser = TrackResource(new Dresser<PartInstance>(_wardrobeData, async (_, boundPart) =>
            {
                PartInstance part = TrackResource(new PartInstance());
                await part.BuildAsync(boundPart, CharacterRoot, _bones, _prefabRenderers, assets);
                return part;
            }, ShowOutfit, _cancellationSource.Token));
            // If `firstOutfit` is rejected, the wardrobe stays open for later changes.
            await RunAndReportErrorsAsync(() => _dresser.Apply(Change.Outfit, null, firstOutfit));
        }

        private List<WardrobeFile> CollectWardrobeFiles(RigDescription skeletonRig)
        {
            var wardrobeFiles = new List<WardrobeFile>();
            foreach (GameObject prefab in prefabs.Where(candidate => candidate != null))
            {
                var prefabRig = new RigDescription(prefab.transform, isSkeleton: false);
                // The directory distinguishes prefabs with equal names, and the extension preserves dots in the name.
                wardrobeFiles.Add(new WardrobeFile(FileRole.Parts, $"{wardrobeFiles.Count}/{prefab.name}.prefab", prefabRig.Nodes));
                _prefabRenderers.AddRange(prefabRig.Renderers);
            }
            wardrobeFiles.AddRange(files.Where(path => !string.IsNullOrWhiteSpace(path))
                .Select(path => new WardrobeFile(FileRole.Parts, path)));
            wardrobeFiles.AddRange(_addedFiles);
            _addedFiles.Clear();
            if (skeletonRig != null)
            {
                wardrobeFiles.Add(new WardrobeFile(FileRole.Skeleton, "the character", skeletonRig.Nodes));
            }
            if (manifest != null)
            {
                wardrobeFiles.Add(new WardrobeFile(FileRole.Manifest, "wardrobe.json", manifest.bytes));
            }
            return wardrobeFiles;
        }

        private void ShowOutfit(Outfit outfit, PartInstance[] parts)
        {
            DisposeAll(_bakedResources);
            Dictionary<string, float> weightsByMorphName = outfit.GetMorphs();
            Array.ForEach(_visibleParts.Except(parts).ToArray(), part => part?.SetActive(false));
            _visibleParts = parts;
            for (int slotIndex = 0; slotIndex < parts.Length; slotIndex++)
            {
                Rgba? tint = outfit.GetSlot(slotIndex).Tint;
                bool hasSwappedMesh = SwapSlotMeshes(slotIndex, parts[slotIndex], tint);
                parts[slotIndex]?.ApplyTintAndMorphs(tint, weightsByMorphName);
                parts[slotIndex]?.SetActive(!hasSwappedMesh);
            }
            changed.Invoke();
        }

        /// <summary>
        /// Assigns the part's mesh to the character's objects that have the slot's name. Returns whether any
        /// received it.
        /// </summary>
        private bool SwapSlotMeshes(int slotIndex, PartInstance part, Rgba? tint)
        {
            bool hasSwappedMesh = false;
            foreach (MeshFilter meshFilter in _meshFiltersByName[Slots[slotIndex].Name])
            {
                Mesh mesh = part?.GetRigidMesh();
                meshFilter.sharedMesh = mesh;
                if (mesh != null && meshFilter.TryGetComponent(out Renderer renderer))
                {
                    renderer.sharedMaterials = part.Materials;
                    PartInstance.ApplyTint(renderer, tint);
                    hasSwappedMesh = true;
                }
            }
            return hasSwappedMesh;
        }

        private async Task BakeAsync(bool shouldCull)
        {
            if (_prefabRenderers.Count > 0 || Outfit == null || Slots.Any(slot => _meshFiltersByName.Contains(slot.Name)))
            {
                throw new MeshwrightException(
                    Status.Unsupported,
                    "Bake requires a current outfit, no meshes from `prefabs`, and no MeshFilter named after a slot");
            }
            using Model bakedModel = await Outfit.BakeAsync(shouldCull, _cancellationSource.Token);
            var (assets, bakedPart) =
                (new ModelAssets(materialTemplate, _frameBudget, _cancellationSource.Token), new PartInstance());
            var newResources = new List<IDisposable> { bakedPart, assets };
            try
            {
                await bakedPart.BuildAsync(bakedModel, CharacterRoot, _bones, _prefabRenderers, assets);
                _cancellationSource.Token.ThrowIfCancellationRequested();
            }
            catch
            {
                DisposeAll(newResources);
                throw;
            }
            DisposeAll(_bakedResources);
            _bakedResources.AddRange(newResources);
            Array.ForEach(_visibleParts, part => part?.SetActive(false));
            bakedPart.SetActive(true);
        }
    }
}
