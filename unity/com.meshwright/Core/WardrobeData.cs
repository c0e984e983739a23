using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

namespace Meshwright
{
    /// <summary>Parts grouped into slots, for one skeleton. Any number of characters can share it.</summary>
    public sealed unsafe class WardrobeData : NativeObject
    {
        private WardrobeData(OwnedHandle handle) : base(handle)
        {
            WardrobeInfo wardrobeInfo;
            Native.mw_wardrobe_info(handle, &wardrobeInfo).ThrowIfFailed();
            (BoneCount, MorphCount) = ((int)wardrobeInfo.bone_count, (int)wardrobeInfo.morph_count);
            Slots = Enumerable.Range(0, (int)wardrobeInfo.slot_count).Select(ReadSlot).ToArray();
        }

        public IReadOnlyList<WardrobeSlot> Slots { get; }

        public int BoneCount { get; }

        internal int MorphCount { get; }

        public static Task<WardrobeData> OpenAsync(
            IEnumerable<WardrobeFile> files, LoadSettings settings = null,
            Convention convention = Convention.Unity, CancellationToken cancel = default)
        {
            using var arguments = new NativeArguments();
            FileInfo[] fileInfos = files.Select(file => file.ToNative(arguments)).ToArray();
            Native.mw_wardrobe_open(
                arguments.CopyArray(fileInfos), (uint)fileInfos.Length, arguments.CopyString(settings?.ToJson()),
                (uint)convention, out OwnedHandle jobHandle).ThrowIfFailed();
            return Job.GetResultAsync(jobHandle, handle => new WardrobeData(handle), cancel);
        }

        /// <summary>Returns the bones, with the materials of all parts and the files' warnings.</summary>
        public Model GetSkeleton()
        {
            Native.mw_wardrobe_skeleton(Handle, out OwnedHandle modelHandle).ThrowIfFailed();
            return new Model(modelHandle);
        }

        /// <summary>
        /// Binds a part to the skeleton. Nodes from index <see cref="BoneCount"/> are the part's grafted
        /// bones and meshes. Material indices match those of <see cref="GetSkeleton"/>.
        /// </summary>
        public Task<Model> BindAsync(int slot, int variant, CancellationToken cancel = default)
        {
            Native.mw_wardrobe_bind(Handle, (uint)slot, (uint)variant, out OwnedHandle jobHandle).ThrowIfFailed();
            return Job.GetResultAsync(jobHandle, handle => new Model(handle), cancel);
        }

        /// <summary>Returns the result of applying a change to <paramref name="outfit"/>, which may be null.</summary>
        public Task<Outfit> DressAsync(
            Outfit outfit, Change change, string name, string value, CancellationToken cancel = default)
        {
            using var arguments = new NativeArguments();
            Native.mw_dress(
                Handle, outfit?.Handle ?? OwnedHandle.None, (uint)change, arguments.CopyString(name), arguments.CopyString(value),
                out OwnedHandle jobHandle).ThrowIfFailed();
            return Job.GetResultAsync(jobHandle, handle => new Outfit(handle, this), cancel);
        }

        private WardrobeSlot ReadSlot(int slotIndex)
        {
            SlotInfo slotInfo;
            Native.mw_wardrobe_slot(Handle, (uint)slotIndex, &slotInfo).ThrowIfFailed();
            var (slotName, variantNames) = (Interop.ReadString(slotInfo.name), new string[slotInfo.variant_count]);
            for (uint variantIndex = 0; variantIndex < variantNames.Length; variantIndex++)
            {
                byte* variantName;
                Native.mw_wardrobe_variant(Handle, (uint)slotIndex, variantIndex, &variantName).ThrowIfFailed();
                variantNames[variantIndex] = Interop.ReadString(variantName);
            }
            return new WardrobeSlot(slotName, variantNames);
        }
    }

    /// <summary>A group of interchangeable variants, of which a character wears at most one.</summary>
    public sealed class WardrobeSlot
    {
        internal WardrobeSlot(string name, string[] variantNames) => (Name, Variants) = (name, variantNames);

        public string Name { get; }

        public IReadOnlyList<string> Variants { get; }
    }

    /// <summary>An input of a wardrobe: a file, or a hierarchy of engine objects.</summary>
    public sealed class WardrobeFile
    {
        private readonly FileRole _role;
        private readonly string _name;
        private readonly byte[] _bytes;
        private readonly IReadOnlyList<RigNode> _rigNodes;

        /// <summary>A path or URL or, with <paramref name="bytes"/>, a file in memory.</summary>
        public WardrobeFile(FileRole role, string name, byte[] bytes = null) =>
            (_role, _name, _bytes) = (role, name, bytes);

        /// <summary>
        /// Engine objects in depth-first order. Counted across all parts, the n-th object with a mesh is
        /// bound as a primitive with material index n.
        /// </summary>
        public WardrobeFile(FileRole role, string name, IReadOnlyList<RigNode> rig) =>
            (_role, _name, _rigNodes) = (role, name, rig);

        internal unsafe FileInfo ToNative(NativeArguments arguments) => new FileInfo
        {
            source = new Source
            {
                name = arguments.CopyString(_name),
                bytes = arguments.CopyArray(_bytes),
                size = (nuint)(_bytes?.Length ?? 0),
            },
            rig = arguments.CopyArray(_rigNodes?.Select(node => node.ToNative(arguments)).ToArray()),
            rig_count = (uint)(_rigNodes?.Count ?? 0),
            role = (uint)_role,
        };
    }

    /// <summary>An engine object: a bone, a mesh, or a group node.</summary>
    public sealed class RigNode
    {
        public string Name { get; set; } = "";

        /// <summary>The index of an earlier node, or -1.</summary>
        public int Parent { get; set; } = -1;

        public Trs Transform { get; set; } = new Trs { rotation = new Quat(0, 0, 0, 1), scale = new Point(1, 1, 1) };

        /// <summary>False for all nodes of a skeleton, which contributes only its skins.</summary>
        public bool HasMesh { get; set; }

        /// <summary>The node indices of the skin's joints.</summary>
        public int[] Joints { get; set; } = Array.Empty<int>();

        /// <summary>One column-major inverse bind matrix of 16 floats per joint.</summary>
        public float[] InverseBinds { get; set; } = Array.Empty<float>();

        public string[] MorphNames { get; set; } = Array.Empty<string>();

        internal unsafe RigNodeInfo ToNative(NativeArguments arguments)
        {
            if (InverseBinds.Length != 16 * Joints.Length)
            {
                string message = $"node `{Name}` has {InverseBinds.Length / 16} bind poses in `InverseBinds`: " +
                    $"expected {Joints.Length}, with 16 floats for each of `Joints`";
                throw new MeshwrightException(Status.InvalidArgument, message);
            }
            return new RigNodeInfo
            {
                transform = Transform,
                name = arguments.CopyString(Name),
                joints = (uint*)arguments.CopyArray(Joints),
                inverse_binds = arguments.CopyArray(InverseBinds),
                morph_names =
                    (byte**)arguments.CopyArray(Array.ConvertAll(MorphNames, name => (IntPtr)arguments.CopyString(name))),
                joint_count = (uint)Joints.Length,
                morph_count = (uint)MorphNames.Length,
                parent = Parent,
                has_mesh = HasMesh,
            };
        }
    }
}
