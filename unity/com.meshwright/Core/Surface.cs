using System;

namespace Meshwright
{
    /// <summary>A metallic-roughness material. Colours are linear, and factors multiply textures.</summary>
    public sealed class Surface
    {
        private readonly MaterialInfo _materialInfo;

        internal unsafe Surface(in MaterialInfo materialInfo) =>
            (_materialInfo, Name) = (materialInfo, Interop.ReadString(materialInfo.name));

        public string Name { get; }

        public Rgba BaseColor => _materialInfo.base_color;

        public Rgba Emissive => _materialInfo.emissive;

        public float Metallic => _materialInfo.metallic;

        public float Roughness => _materialInfo.roughness;

        public float NormalScale => _materialInfo.normal_scale;

        public float OcclusionStrength => _materialInfo.occlusion_strength;

        public Alpha Alpha => _materialInfo.alpha;

        public float AlphaCutoff => _materialInfo.alpha_cutoff;

        public bool IsDoubleSided => _materialInfo.is_double_sided;

        /// <summary>Reorders the channels of RGBA pixels to the layout of Unity's lit shaders.</summary>
        public void RepackForUnity(TextureRole role, Span<byte> pixels)
        {
            if (role == TextureRole.BaseColor || role == TextureRole.Emissive)
            {
                return;
            }
            for (int pixelOffset = 0; pixelOffset < pixels.Length; pixelOffset += 4)
            {
                switch (role)
                {
                    // Those shaders ignore the metallic factor if there is a map, so both factors are baked in.
                    case TextureRole.MetallicRoughness:
                        pixels[pixelOffset] = (byte)(pixels[pixelOffset + 2] * Metallic + 0.5f);
                        pixels[pixelOffset + 3] = (byte)(255.5f - pixels[pixelOffset + 1] * Roughness);
                        break;
                    case TextureRole.Occlusion:
                        pixels[pixelOffset + 1] = pixels[pixelOffset];
                        break;
                    // Those shaders multiply a normal's X by alpha.
                    default:
                        pixels[pixelOffset + 3] = byte.MaxValue;
                        break;
                }
            }
        }
    }

    /// <summary>A texture's image, sampler and UV transform. UVs are scaled, and then offset.</summary>
    public sealed class SurfaceMap
    {
        private readonly TextureInfo _textureInfo;

        internal SurfaceMap(in TextureInfo textureInfo) => _textureInfo = textureInfo;

        public int Image => _textureInfo.image;

        public int UvSet => (int)_textureInfo.uv_set;

        public (Wrap U, Wrap V) Wrap => (_textureInfo.wrap_u, _textureInfo.wrap_v);

        public (float U, float V) Scale => (_textureInfo.scale_u, _textureInfo.scale_v);

        public (float U, float V) Offset => (_textureInfo.offset_u, _textureInfo.offset_v);

        public bool IsNearest => _textureInfo.is_nearest;
    }

    /// <summary>An image with 8-bit RGBA pixels.</summary>
    public sealed unsafe class DecodedImage : NativeObject
    {
        internal DecodedImage(OwnedHandle handle) : base(handle)
        {
            ImageInfo imageInfo;
            Native.mw_image_info(handle, &imageInfo).ThrowIfFailed();
            (Width, Height) = ((int)imageInfo.width, (int)imageInfo.height);
        }

        public int Width { get; }

        public int Height { get; }

        public void ReadRows(int first, int count, Span<byte> buffer)
        {
            fixed (byte* bufferPointer = buffer)
            {
                Native.mw_image_read(Handle, (uint)first, (uint)count, bufferPointer, (nuint)buffer.Length).ThrowIfFailed();
            }
        }
    }
}
