using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading.Tasks;
using UnityEngine;
using UnityEngine.Rendering;

namespace Meshwright.Components
{
    /// <summary>The Unity objects that a bound part adds to a skeleton. They are inactive while the part is not worn.</summary>
    internal sealed class PartInstance : IDisposable
    {
        private readonly List<GameObject> _rootObjects = new List<GameObject>();
        private readonly List<Renderer> _renderers = new List<Renderer>();
        private readonly List<(SkinnedMeshRenderer Renderer, int ShapeIndex, string ShapeName, float DefaultWeight)> _blendShapes =
            new List<(SkinnedMeshRenderer, int, string, float)>();
        private Mesh _combinedMesh;

        /// <summary>The material of each submesh of <see cref="GetRigidMesh"/>.</summary>
        public Material[] Materials => _renderers.Count == 1
            ? _renderers[0].sharedMaterials
            : SubMeshes.Select(subMesh => subMesh.Renderer.sharedMaterials[subMesh.SubMeshIndex]).ToArray();

        private IEnumerable<(Renderer Renderer, int SubMeshIndex)> SubMeshes => _renderers.SelectMany(renderer =>
            Enumerable.Range(0, Math.Min(RigDescription.GetSharedMesh(renderer).subMeshCount, renderer.sharedMaterials.Length))
                .Select(subMeshIndex => (renderer, subMeshIndex)));

        /// <summary>
        /// Returns the part as one mesh in the space of its first object, or null if it is skinned or cannot be
        /// combined.
        /// </summary>
        public Mesh GetRigidMesh()
        {
            if (_renderers.Count == 0 || !_renderers.All(renderer => renderer is MeshRenderer))
            {
                return null;
            }
            if (_renderers.Count == 1)
            {
                return RigDescription.GetSharedMesh(_renderers[0]);
            }
            // A part has one mesh per object and material, but a MeshFilter references only one mesh.
            if (_combinedMesh == null && _renderers.All(renderer => RigDescription.GetSharedMesh(renderer).isReadable))
            {
                Matrix4x4 worldToFirstObject = _renderers[0].transform.localToWorldMatrix.inverse;
                CombineInstance[] combineInstances = SubMeshes.Select(subMesh => new CombineInstance
                {
                    mesh = RigDescription.GetSharedMesh(subMesh.Renderer),
                    subMeshIndex = subMesh.SubMeshIndex,
                    transform = worldToFirstObject * subMesh.Renderer.transform.localToWorldMatrix,
                }).ToArray();
                _combinedMesh = new Mesh { indexFormat = IndexFormat.UInt32 };
                _combinedMesh.CombineMeshes(combineInstances, mergeSubMeshes: false, useMatrices: true);
            }
            return _combinedMesh;
        }

        /// <summary>
        /// Creates the nodes after the bones. A material index below the prefab renderer count refers to that
        /// renderer.
        /// </summary>
        public async Task BuildAsync(
            Model model, Transform characterRoot, Transform[] bones, IReadOnlyList<Renderer> prefabRenderers,
            ModelAssets assets)
        {
            Array.ForEach(model.Warnings, warning => Debug.LogWarning(warning, characterRoot));
            Node[] nodes = Enumerable.Range(bones.Length, model.NodeCount - bones.Length).Select(model.GetNode).ToArray();
            var nodeTransforms = new Transform[model.NodeCount];
            bones.CopyTo(nodeTransforms, 0);
            for (int nodeIndex = bones.Length; nodeIndex < nodeTransforms.Length; nodeIndex++)
            {
                Node node = nodes[nodeIndex - bones.Length];
                nodeTransforms[nodeIndex] = (node.Parent < 0 ? characterRoot : nodeTransforms[node.Parent]).AddChild(node);
                if (node.Parent < bones.Length)
                {
                    _rootObjects.Add(nodeTransforms[nodeIndex].gameObject);
                    nodeTransforms[nodeIndex].gameObject.SetActive(false);
                }
            }
            for (int nodeIndex = bones.Length; nodeIndex < nodeTransforms.Length; nodeIndex++)
            {
                Node node = nodes[nodeIndex - bones.Length];
                int materialIndex = node.PrimitiveCount > 0
                    ? model.GetPrimitive(node.FirstPrimitive).Material : prefabRenderers.Count;
                if (materialIndex < prefabRenderers.Count)
                {
                    _renderers.Add(CopyRenderer(
                        prefabRenderers[materialIndex], nodeTransforms[nodeIndex].gameObject, node, nodeTransforms));
                }
                else
                {
                    _renderers.AddRange(await assets.CreateRenderersAsync(model, node, nodeTransforms[nodeIndex], nodeTransforms));
                }
            }
            foreach (SkinnedMeshRenderer renderer in _renderers.OfType<SkinnedMeshRenderer>())
            {
                for (int shapeIndex = 0; shapeIndex < renderer.sharedMesh.blendShapeCount; shapeIndex++)
                {
                    string shapeName = renderer.sharedMesh.GetBlendShapeName(shapeIndex);
                    _blendShapes.Add((renderer, shapeIndex, shapeName, renderer.GetBlendShapeWeight(shapeIndex)));
                }
            }
        }

        public void SetActive(bool isActive) => _rootObjects.ForEach(rootObject => rootObject.SetActive(isActive));

        public void ApplyTintAndMorphs(Rgba? tint, Dictionary<string, float> weightsByMorphName)
        {
            _renderers.ForEach(renderer => ApplyTint(renderer, tint));
            foreach (var (renderer, shapeIndex, shapeName, defaultWeight) in _blendShapes)
            {
                renderer.SetBlendShapeWeight(
                    shapeIndex, weightsByMorphName.TryGetValue(shapeName, out float weight) ? 100 * weight : defaultWeight);
            }
        }

        /// <summary>Uses property blocks, because the materials are shared with the project and with other slots.</summary>
        public static void ApplyTint(Renderer renderer, Rgba? tint)
        {
            Material[] materials = renderer.sharedMaterials;
            for (int materialIndex = 0; materialIndex < materials.Length; materialIndex++)
            {
                MaterialPropertyBlock propertyBlock =
                    tint.HasValue && materials[materialIndex] != null ? new MaterialPropertyBlock() : null;
                foreach (string propertyName in LitMaterial.ColorPropertyNames.Where(
                    candidateName => propertyBlock != null && materials[materialIndex].HasProperty(candidateName)))
                {
                    Color color = tint.Value.ToColor();
                    color.a *= materials[materialIndex].GetColor(propertyName).a;
                    propertyBlock.SetColor(propertyName, color);
                }
                renderer.SetPropertyBlock(propertyBlock, materialIndex);
            }
        }

        public void Dispose()
        {
            _rootObjects.ForEach(UnityObjects.Destroy);
            _rootObjects.Clear();
            UnityObjects.Destroy(_combinedMesh);
        }

        private static Renderer CopyRenderer(Renderer sourceRenderer, GameObject gameObject, Node node, Transform[] nodeTransforms)
        {
            Mesh mesh = RigDescription.GetSharedMesh(sourceRenderer);
            Renderer copiedRenderer = RendererFactory.AddRenderer(gameObject, mesh, node, nodeTransforms);
            copiedRenderer.sharedMaterials = sourceRenderer.sharedMaterials;
            copiedRenderer.shadowCastingMode = sourceRenderer.shadowCastingMode;
            copiedRenderer.receiveShadows = sourceRenderer.receiveShadows;
            for (int shapeIndex = 0;
                sourceRenderer is SkinnedMeshRenderer skinnedRenderer && shapeIndex < mesh.blendShapeCount; shapeIndex++)
            {
                ((SkinnedMeshRenderer)copiedRenderer).SetBlendShapeWeight(
                    shapeIndex, skinnedRenderer.GetBlendShapeWeight(shapeIndex));
            }
            return copiedRenderer;
        }
    }
}
