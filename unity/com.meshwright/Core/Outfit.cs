using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;

namespace Meshwright
{
    /// <summary>The variants, tints and morph weights of a character. It is immutable: each change creates a new one.</summary>
    public sealed unsafe class Outfit : NativeObject
    {
        private readonly WardrobeData _wardrobe;

        internal Outfit(OwnedHandle handle, WardrobeData wardrobe) : base(handle) => _wardrobe = wardrobe;

        /// <summary>Returns a slot's variant index or -1, its visibility, and its tint, if any.</summary>
        public (int Variant, bool IsVisible, Rgba? Tint) GetSlot(int slot)
        {
            WornInfo slotInfo;
            Native.mw_outfit_slot(Handle, (uint)slot, &slotInfo).ThrowIfFailed();
            return (slotInfo.variant, slotInfo.is_visible, slotInfo.has_tint ? slotInfo.tint : (Rgba?)null);
        }

        /// <summary>Returns the morph weights that the outfit overrides, by name.</summary>
        public Dictionary<string, float> GetMorphs()
        {
            var weightsByMorphName = new Dictionary<string, float>(StringComparer.OrdinalIgnoreCase);
            for (uint morphIndex = 0; morphIndex < _wardrobe.MorphCount; morphIndex++)
            {
                MorphInfo morphInfo;
                Native.mw_outfit_morph(Handle, morphIndex, &morphInfo).ThrowIfFailed();
                if (!float.IsNaN(morphInfo.weight))
                {
                    weightsByMorphName[Interop.ReadString(morphInfo.name)] = morphInfo.weight;
                }
            }
            return weightsByMorphName;
        }

        /// <summary>Serializes the outfit. All later releases and all other hosts can read the result.</summary>
        public string ToJson()
        {
            byte* jsonPointer;
            Native.mw_outfit_json(Handle, &jsonPointer).ThrowIfFailed();
            return Interop.ReadString(jsonPointer);
        }

        /// <summary>Writes each bone's model-space matrix as 16 floats in column-major order.</summary>
        public void ReadBones(string clip, float seconds, Span<float> matrices)
        {
            using var arguments = new NativeArguments();
            fixed (float* matrixPointer = matrices)
            {
                Native.mw_outfit_bones(
                    Handle, arguments.CopyString(clip), seconds, matrixPointer, (uint)matrices.Length / 16).ThrowIfFailed();
            }
        }

        /// <summary>
        /// Returns a static model posed at a time in <paramref name="clip"/>, or in the rest pose if that is null.
        /// </summary>
        public Model Freeze(string clip = null, float seconds = 0)
        {
            using var arguments = new NativeArguments();
            Native.mw_outfit_freeze(Handle, arguments.CopyString(clip), seconds, out OwnedHandle modelHandle).ThrowIfFailed();
            return new Model(modelHandle);
        }

        /// <summary>
        /// Merges the outfit into as few draw calls as its materials allow. The skeleton's bones are the first
        /// nodes.
        /// </summary>
        /// <param name="cull">Whether to remove triangles that other parts occlude.</param>
        /// <param name="cancel">Cancels the returned task.</param>
        public Task<Model> BakeAsync(bool cull = false, CancellationToken cancel = default)
        {
            Native.mw_outfit_bake(Handle, cull, out OwnedHandle jobHandle).ThrowIfFailed();
            return Job.GetResultAsync(jobHandle, handle => new Model(handle), cancel);
        }
    }
}
