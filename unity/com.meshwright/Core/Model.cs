using System;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

namespace Meshwright
{
    /// <summary>Nodes, primitives and materials, in the coordinate convention of the load.</summary>
    public sealed unsafe class Model : NativeObject
    {
        internal Model(OwnedHandle handle) : base(handle)
        {
            ModelInfo modelInfo;
            Native.mw_model_info(handle, &modelInfo).ThrowIfFailed();
            (NodeCount, PrimitiveCount) = ((int)modelInfo.node_count, (int)modelInfo.primitive_count);
            (MaterialCount, ImageCount) = ((int)modelInfo.material_count, (int)modelInfo.image_count);
            MaxError = modelInfo.max_error;
            Warnings = Interop.ReadString(modelInfo.warnings).Split('\n', StringSplitOptions.RemoveEmptyEntries);
        }

        public int NodeCount { get; }

        public int PrimitiveCount { get; }

        public int MaterialCount { get; }

        public int ImageCount { get; }

        /// <summary>The maximum distance of a vertex from its position in the file, in metres.</summary>
        public double MaxError { get; }

        /// <summary>Descriptions of repaired or omitted data.</summary>
        public string[] Warnings { get; }

        /// <summary>Loads OBJ, glTF or FBX from a path or URL, synchronously.</summary>
        public static Model Load(
            string source, LoadSettings settings = null, Convention convention = Convention.Unity)
        {
            using var arguments = new NativeArguments();
            var nativeSource = new Source { name = arguments.CopyString(source) };
            Native.mw_load(
                &nativeSource, arguments.CopyString(settings?.ToJson()), (uint)convention, out OwnedHandle modelHandle).ThrowIfFailed();
            return new Model(modelHandle);
        }

        /// <summary>Loads from a path or URL in the background.</summary>
        public static Task<Model> LoadAsync(
            string source, LoadSettings settings = null, Convention convention = Convention.Unity,
            IProgress<LoadProgress> progress = null, CancellationToken cancel = default) =>
            Job.GetResultAsync(StartLoad(source, null, 0, settings, convention), handle => new Model(handle), cancel, progress);

        /// <summary>Loads a copy of a file in memory. It has no external resources, unless it is a zip.</summary>
        public static Task<Model> LoadAsync(
            string name, ReadOnlySpan<byte> bytes, LoadSettings settings = null,
            Convention convention = Convention.Unity, IProgress<LoadProgress> progress = null,
            CancellationToken cancel = default)
        {
            // An empty span pins as null, which would cause `name` to be opened as a path.
            fixed (byte* bytePointer = &MemoryMarshal.GetReference(bytes.IsEmpty ? new byte[1] : bytes))
            {
                OwnedHandle jobHandle = StartLoad(name, bytePointer, bytes.Length, settings, convention);
                return Job.GetResultAsync(jobHandle, handle => new Model(handle), cancel, progress);
            }
        }

        public Node GetNode(int node)
        {
            NodeInfo nodeInfo;
            Native.mw_model_node(Handle, (uint)node, &nodeInfo).ThrowIfFailed();
            var managedNode = new Node(nodeInfo);
            if (nodeInfo.joint_count > 0)
            {
                fixed (int* jointPointer = managedNode.Joints)
                fixed (float* inverseBindPointer = managedNode.InverseBinds)
                {
                    Native.mw_model_skin(
                        Handle, (uint)node, (uint*)jointPointer, inverseBindPointer, nodeInfo.joint_count).ThrowIfFailed();
                }
            }
            return managedNode;
        }

        public Primitive GetPrimitive(int primitive)
        {
            PrimitiveInfo primitiveInfo;
            Native.mw_model_primitive(Handle, (uint)primitive, &primitiveInfo).ThrowIfFailed();
            return new Primitive(primitiveInfo);
        }

        /// <summary>Returns the name and the default weight of one of a primitive's morph targets.</summary>
        public (string Name, float Weight) GetMorph(int primitive, int morph)
        {
            MorphInfo morphInfo;
            Native.mw_model_morph(Handle, (uint)primitive, (uint)morph, &morphInfo).ThrowIfFailed();
            return (Interop.ReadString(morphInfo.name), morphInfo.weight);
        }

        public Surface GetMaterial(int material)
        {
            MaterialInfo materialInfo;
            Native.mw_model_material(Handle, (uint)material, &materialInfo).ThrowIfFailed();
            return new Surface(materialInfo);
        }

        /// <summary>Returns a material's texture, or null if it has none in that role.</summary>
        public SurfaceMap GetTexture(int material, TextureRole role)
        {
            TextureInfo textureInfo;
            Native.mw_model_texture(Handle, (uint)material, (uint)role, &textureInfo).ThrowIfFailed();
            return textureInfo.image < 0 ? null : new SurfaceMap(textureInfo);
        }

        /// <summary>
        /// Writes <paramref name="count"/> elements of a channel, starting at index <paramref name="first"/>.
        /// They are <paramref name="stride"/> bytes apart, or tightly packed if that is 0.
        /// </summary>
        public void Read<T>(
            int primitive, Channel channel, int first, int count, Span<T> buffer, int stride = 0, int set = 0)
            where T : unmanaged
        {
            fixed (T* bufferPointer = buffer)
            {
                nuint byteCount = (nuint)buffer.Length * (nuint)sizeof(T);
                Native.mw_model_read(
                    Handle, (uint)primitive, (uint)channel, (uint)set, (uint)first, (uint)count, bufferPointer, byteCount,
                    (nuint)stride).ThrowIfFailed();
            }
        }

        public Task<DecodedImage> DecodeAsync(int image, CancellationToken cancel = default)
        {
            Native.mw_model_decode(Handle, (uint)image, out OwnedHandle jobHandle).ThrowIfFailed();
            return Job.GetResultAsync(jobHandle, handle => new DecodedImage(handle), cancel);
        }

        /// <summary>
        /// Writes GLB or OBJ, according to the extension of <paramref name="path"/>. The file is never mirrored.
        /// </summary>
        public void Save(string path)
        {
            using var arguments = new NativeArguments();
            Native.mw_model_save(Handle, arguments.CopyString(path)).ThrowIfFailed();
        }

        private static OwnedHandle StartLoad(string name, byte* bytes, int byteCount, LoadSettings settings, Convention convention)
        {
            using var arguments = new NativeArguments();
            var nativeSource = new Source { name = arguments.CopyString(name), bytes = bytes, size = (nuint)byteCount };
            Native.mw_load_start(
                &nativeSource, arguments.CopyString(settings?.ToJson()), (uint)convention, out OwnedHandle jobHandle).ThrowIfFailed();
            return jobHandle;
        }
    }

    /// <summary>A named transform in a model's hierarchy, which may have primitives.</summary>
    public sealed class Node
    {
        internal unsafe Node(in NodeInfo nodeInfo)
        {
            (Name, Parent, Transform) = (Interop.ReadString(nodeInfo.name), nodeInfo.parent, nodeInfo.transform);
            (FirstPrimitive, PrimitiveCount) = ((int)nodeInfo.first_primitive, (int)nodeInfo.primitive_count);
            (Joints, InverseBinds) = (new int[nodeInfo.joint_count], new float[nodeInfo.joint_count * 16]);
        }

        public string Name { get; }

        /// <summary>The index of an earlier node, or -1.</summary>
        public int Parent { get; }

        public Trs Transform { get; }

        public int FirstPrimitive { get; }

        public int PrimitiveCount { get; }

        /// <summary>The node indices of the skin's joints. It is empty if the primitives are not skinned.</summary>
        public int[] Joints { get; }

        /// <summary>One column-major inverse bind matrix of 16 floats per joint.</summary>
        public float[] InverseBinds { get; }

        /// <summary>Returns <see cref="InverseBinds"/> as an engine's matrix type with the same layout.</summary>
        public T[] InverseBindsAs<T>() where T : unmanaged => MemoryMarshal.Cast<float, T>(InverseBinds.AsSpan()).ToArray();
    }

    /// <summary>One draw call.</summary>
    public readonly struct Primitive
    {
        private readonly PrimitiveInfo _primitiveInfo;

        internal Primitive(in PrimitiveInfo primitiveInfo) => _primitiveInfo = primitiveInfo;

        public Topology Topology => _primitiveInfo.topology;

        public int VertexCount => checked((int)_primitiveInfo.vertex_count);

        public int IndexCount => checked((int)_primitiveInfo.index_count);

        public int Material => (int)_primitiveInfo.material;

        public int UvSetCount => (int)_primitiveInfo.uv_set_count;

        /// <summary>The number of sets of four joints and weights.</summary>
        public int JointSetCount => (int)_primitiveInfo.joint_set_count;

        public int MorphCount => (int)_primitiveInfo.morph_count;

        public bool HasNormals => _primitiveInfo.has_normals;

        public bool HasTangents => _primitiveInfo.has_tangents;

        public bool HasColors => _primitiveInfo.has_colors;
    }
}
