using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using UnityEngine;
using UnityEngine.Rendering;
using Object = UnityEngine.Object;

namespace Meshwright.Components
{
    /// <summary>Creates meshes, materials and textures within a frame budget, and destroys them together.</summary>
    internal sealed class ModelAssets : IDisposable
    {
        private const MeshUpdateFlags SkipValidation =
            MeshUpdateFlags.DontValidateIndices | MeshUpdateFlags.DontRecalculateBounds;
        private const int PixelsPerStep = 1 << 16;

        private readonly Material _materialTemplate;
        private readonly FrameBudget _frameBudget;
        private readonly CancellationToken _cancellationToken;
        private readonly List<Object> _ownedAssets = new List<Object>();
        private readonly Dictionary<(Model, int), Mesh> _meshCache = new Dictionary<(Model, int), Mesh>();
        private readonly Dictionary<(int MaterialIndex, bool IsPointTopology), Material> _materialCache =
            new Dictionary<(int, bool), Material>();
        private readonly Dictionary<object, Texture2D> _textureCache = new Dictionary<object, Texture2D>();

        /// <summary>All models passed to one instance must use the same material indices.</summary>
        public ModelAssets(Material materialTemplate, FrameBudget frameBudget, CancellationToken cancellationToken) =>
            (_materialTemplate, _frameBudget, _cancellationToken) = (materialTemplate, frameBudget, cancellationToken);

        /// <summary>Adds a renderer to the node's object or, for several primitives, to one new child per primitive.</summary>
        public async Task<List<Renderer>> CreateRenderersAsync(
            Model model, Node node, Transform nodeTransform, Transform[] nodeTransforms)
        {
            var renderers = new List<Renderer>();
            foreach (int primitiveIndex in Enumerable.Range(node.FirstPrimitive, node.PrimitiveCount))
            {
                Primitive primitive = model.GetPrimitive(primitiveIndex);
                Mesh mesh = await GetOrCreateMeshAsync(model, primitiveIndex, node.Name);
                Material material =
                    await GetOrCreateMaterialAsync(model, primitive.Material, primitive.Topology == Topology.Points);
                await _frameBudget.Step(_cancellationToken);
                GameObject gameObject =
                    (node.PrimitiveCount == 1 ? nodeTransform : nodeTransform.AddChild(material.name)).gameObject;
                Renderer renderer = RendererFactory.AddRenderer(gameObject, mesh, node, nodeTransforms);
                renderer.sharedMaterial = material;
                for (int morphIndex = 0; morphIndex < primitive.MorphCount; morphIndex++)
                {
                    ((SkinnedMeshRenderer)renderer).SetBlendShapeWeight(
                        morphIndex, 100 * model.GetMorph(primitiveIndex, morphIndex).Weight);
                }
                renderers.Add(renderer);
            }
            return renderers;
        }

        /// <summary>Copies the base colours of <paramref name="model"/> to the existing materials.</summary>
        public void UpdateBaseColors(Model model)
        {
            foreach (var (cacheKey, material) in _materialCache)
            {
                LitMaterial.SetBaseColor(material, model.GetMaterial(cacheKey.MaterialIndex));
            }
        }

        public void Dispose()
        {
            _ownedAssets.ForEach(UnityObjects.Destroy);
            _ownedAssets.Clear();
        }

        private T TrackAsset<T>(T asset) where T : Object
        {
            _ownedAssets.Add(asset);
            return asset;
        }

        private async Task<Mesh> GetOrCreateMeshAsync(Model model, int primitiveIndex, string meshName)
        {
            if (_meshCache.TryGetValue((model, primitiveIndex), out Mesh mesh))
            {
                return mesh;
            }
            var upload = new MeshUpload(model, primitiveIndex);
            Mesh.MeshDataArray meshDataArray = Mesh.AllocateWritableMeshData(1);
            try
            {
                await WriteMeshDataAsync(meshDataArray[0], upload);
            }
            catch
            {
                meshDataArray.Dispose();
                throw;
            }
            _meshCache[(model, primitiveIndex)] = mesh = TrackAsset(new Mesh { name = meshName });
            Mesh.ApplyAndDisposeWritableMeshData(meshDataArray, mesh, SkipValidation);
            mesh.bounds = GetBounds(upload);

            int vertexCount = upload.Primitive.VertexCount;
            for (int morphIndex = 0; morphIndex < upload.Primitive.MorphCount; morphIndex++)
            {
                await _frameBudget.Step(_cancellationToken);
                var (positionDeltas, normalDeltas) = (new Vector3[vertexCount], new Vector3[vertexCount]);
                model.Read(primitiveIndex, Channel.MorphPosition, 0, vertexCount, positionDeltas.AsSpan(), set: morphIndex);
                model.Read(primitiveIndex, Channel.MorphNormal, 0, vertexCount, normalDeltas.AsSpan(), set: morphIndex);
                string shapeName = model.GetMorph(primitiveIndex, morphIndex).Name;
                // A duplicate name would add a frame to the existing blend shape.
                bool isNameUnique = shapeName != "" && mesh.GetBlendShapeIndex(shapeName) < 0;
                mesh.AddBlendShapeFrame(
                    isNameUnique ? shapeName : $"{shapeName}#{morphIndex}", 100, positionDeltas, normalDeltas, null);
            }
            return mesh;
        }

        private async Task WriteMeshDataAsync(Mesh.MeshData meshData, MeshUpload upload)
        {
            Primitive primitive = upload.Primitive;
            meshData.SetVertexBufferParams(primitive.VertexCount, upload.Fields.Select(CreateAttributeDescriptor).ToArray());
            meshData.SetIndexBufferParams(primitive.IndexCount, upload.HasWideIndices ? IndexFormat.UInt32 : IndexFormat.UInt16);
            await upload.WriteAsync(
                streamIndex => (streamIndex < 0 ? meshData.GetIndexData<byte>() : meshData.GetVertexData<byte>(streamIndex)).AsSpan(),
                _frameBudget, _cancellationToken);
            await _frameBudget.Step(_cancellationToken);
            MeshTopology topology = primitive.Topology switch
            {
                Topology.Points => MeshTopology.Points,
                Topology.Lines => MeshTopology.Lines,
                _ => MeshTopology.Triangles,
            };
            var subMesh = new SubMeshDescriptor(0, primitive.IndexCount, topology)
            {
                vertexCount = primitive.VertexCount,
                bounds = GetBounds(upload),
            };
            meshData.subMeshCount = 1;
            meshData.SetSubMesh(0, subMesh, SkipValidation);
        }

        private static Bounds GetBounds(MeshUpload upload)
        {
            var (min, max) = upload.Bounds;
            return new Bounds(((min + max) * 0.5).ToVector(), (max - min).ToVector());
        }

        private static VertexAttributeDescriptor CreateAttributeDescriptor(VertexField field)
        {
            VertexAttribute attribute = field.Channel switch
            {
                Channel.Position => VertexAttribute.Position,
                Channel.Normal => VertexAttribute.Normal,
                Channel.Tangent => VertexAttribute.Tangent,
                Channel.Color => VertexAttribute.Color,
                Channel.Uv => VertexAttribute.TexCoord0 + field.Set,
                Channel.Weights => VertexAttribute.BlendWeight,
                _ => VertexAttribute.BlendIndices,
            };
            var format = field.Channel == Channel.Joints ? VertexAttributeFormat.UInt16 : VertexAttributeFormat.Float32;
            return new VertexAttributeDescriptor(attribute, format, field.Dimension, field.Stream);
        }

        private async Task<Material> GetOrCreateMaterialAsync(Model model, int materialIndex, bool isPointTopology)
        {
            if (_materialCache.TryGetValue((materialIndex, isPointTopology), out Material material))
            {
                return material;
            }
            await _frameBudget.Step(_cancellationToken);
            Surface surface = model.GetMaterial(materialIndex);
            material = TrackAsset(LitMaterial.Create(_materialTemplate, surface, isPointTopology));
            for (TextureRole role = TextureRole.BaseColor; role <= TextureRole.Emissive; role++)
            {
                if (model.GetTexture(materialIndex, role) is SurfaceMap map &&
                    await GetOrCreateTextureAsync(model, surface, role, map) is Texture2D texture)
                {
                    LitMaterial.SetTexture(material, role, map, texture);
                }
            }
            return _materialCache[(materialIndex, isPointTopology)] = material;
        }

        /// <summary>Logs a warning and returns null if the image is invalid or too large.</summary>
        private async Task<Texture2D> GetOrCreateTextureAsync(Model model, Surface surface, TextureRole role, SurfaceMap map)
        {
            var bakedFactors = role == TextureRole.MetallicRoughness ? (surface.Metallic, surface.Roughness) : default;
            object cacheKey = (map.Image, role, map.Wrap, map.IsNearest, bakedFactors);
            if (_textureCache.TryGetValue(cacheKey, out Texture2D texture))
            {
                return texture;
            }
            try
            {
                using DecodedImage image = await model.DecodeAsync(map.Image, _cancellationToken);
                if (Math.Max(image.Width, image.Height) > SystemInfo.maxTextureSize)
                {
                    throw new MeshwrightException(
                        Status.TooLarge,
                        $"the image size {image.Width} × {image.Height} exceeds SystemInfo.maxTextureSize ({SystemInfo.maxTextureSize})");
                }
                await _frameBudget.Step(_cancellationToken);
                bool isLinear = role != TextureRole.BaseColor && role != TextureRole.Emissive;
                texture = TrackAsset(new Texture2D(image.Width, image.Height, TextureFormat.RGBA32, true, isLinear));
                texture.wrapModeU = ToWrapMode(map.Wrap.U);
                texture.wrapModeV = ToWrapMode(map.Wrap.V);
                texture.filterMode = map.IsNearest ? FilterMode.Point : FilterMode.Trilinear;
                int rowsPerStep = Math.Max(1, PixelsPerStep / image.Width);
                for (int rowIndex = 0; rowIndex < image.Height; rowIndex += rowsPerStep)
                {
                    WriteRows(rowIndex, Math.Min(rowsPerStep, image.Height - rowIndex));
                    await _frameBudget.Step(_cancellationToken);
                }
                texture.Apply(true, true);

                void WriteRows(int firstRow, int rowCount)
                {
                    Span<byte> pixels = texture.GetPixelData<byte>(0).AsSpan();
                    pixels = pixels.Slice(4 * firstRow * image.Width, 4 * rowCount * image.Width);
                    image.ReadRows(firstRow, rowCount, pixels);
                    surface.RepackForUnity(role, pixels);
                }
            }
            catch (MeshwrightException error)
            {
                Debug.LogWarning($"the {role} texture of material `{surface.Name}` was skipped: {error.Message}");
            }
            return _textureCache[cacheKey] = texture;
        }

        private static TextureWrapMode ToWrapMode(Wrap wrap) => wrap switch
        {
            Wrap.Mirror => TextureWrapMode.Mirror,
            Wrap.Clamp => TextureWrapMode.Clamp,
            _ => TextureWrapMode.Repeat,
        };
    }
}
