using UnityEngine;
using UnityEngine.Rendering;

namespace Meshwright.Components
{
    /// <summary>
    /// Sets material properties under the names used by Meshwright/Lit, Standard and URP's Lit.
    /// A shader ignores properties that it does not declare.
    /// </summary>
    internal static class LitMaterial
    {
        public static readonly string[] ColorPropertyNames = { "_BaseColor", "_Color" };

        public static Material Create(Material template, Surface surface, bool isPointTopology)
        {
            // The size of a point is undefined on Metal, Vulkan and WebGL unless the shader writes PSIZE.
            Material material = isPointTopology && (template == null || !template.HasProperty("_PointSize"))
                ? new Material(Resources.Load<Shader>("MeshwrightPoints"))
                : template != null ? new Material(template) : new Material(FindDefaultShader());
            material.name = surface.Name;
            material.SetFloat("_Metallic", surface.Metallic);
            SetSmoothness(material, 1 - surface.Roughness);
            material.SetFloat("_BumpScale", surface.NormalScale);
            material.SetFloat("_OcclusionStrength", surface.OcclusionStrength);
            material.SetFloat("_Cull", (float)(surface.IsDoubleSided ? CullMode.Off : CullMode.Back));
            material.SetColor("_EmissionColor", surface.Emissive.ToColor());
            SetKeyword(material, "_EMISSION", surface.Emissive.r + surface.Emissive.g + surface.Emissive.b > 0);
            SetBaseColor(material, surface);
            return material;
        }

        /// <summary>Sets the base colour, and the blend state of the alpha mode.</summary>
        public static void SetBaseColor(Material material, Surface surface)
        {
            foreach (string propertyName in ColorPropertyNames)
            {
                material.SetColor(propertyName, surface.BaseColor.ToColor());
            }
            var (isBlended, isMasked) = (surface.Alpha == Alpha.Blend, surface.Alpha == Alpha.Mask);
            material.SetFloat("_Mode", isBlended ? 2 : isMasked ? 1 : 0);
            material.SetFloat("_Surface", isBlended ? 1 : 0);
            material.SetFloat("_AlphaClip", isMasked ? 1 : 0);
            material.SetFloat("_Cutoff", surface.AlphaCutoff);
            material.SetFloat("_SrcBlend", (float)(isBlended ? BlendMode.SrcAlpha : BlendMode.One));
            material.SetFloat("_DstBlend", (float)(isBlended ? BlendMode.OneMinusSrcAlpha : BlendMode.Zero));
            material.SetFloat("_ZWrite", isBlended ? 0 : 1);
            SetKeyword(material, "_ALPHATEST_ON", isMasked);
            SetKeyword(material, "_ALPHABLEND_ON", isBlended);
            SetKeyword(material, "_SURFACE_TYPE_TRANSPARENT", isBlended);
            material.SetOverrideTag("RenderType", isBlended ? "Transparent" : isMasked ? "TransparentCutout" : "");
            material.renderQueue = isBlended ? (int)RenderQueue.Transparent : isMasked ? (int)RenderQueue.AlphaTest : -1;
        }

        public static void SetTexture(Material material, TextureRole role, SurfaceMap map, Texture texture)
        {
            var (propertyNames, keywords) = role switch
            {
                TextureRole.BaseColor => ("_BaseMap _MainTex", ""),
                TextureRole.MetallicRoughness => ("_MetallicGlossMap", "_METALLICGLOSSMAP _METALLICSPECGLOSSMAP"),
                TextureRole.Normal => ("_BumpMap", "_NORMALMAP"),
                TextureRole.Occlusion => ("_OcclusionMap", "_OCCLUSIONMAP"),
                _ => ("_EmissionMap", ""),
            };
            foreach (string propertyName in propertyNames.Split(' '))
            {
                if (material.HasProperty(propertyName))
                {
                    material.SetTexture(propertyName, texture);
                    material.SetTextureScale(propertyName, new Vector2(map.Scale.U, map.Scale.V));
                    material.SetTextureOffset(propertyName, new Vector2(map.Offset.U, map.Offset.V));
                    material.SetFloat($"{propertyName}UvSet", map.UvSet == 1 ? 1 : 0);
                }
            }
            foreach (string keyword in keywords.Split(' ', System.StringSplitOptions.RemoveEmptyEntries))
            {
                material.EnableKeyword(keyword);
            }
            if (role == TextureRole.MetallicRoughness)
            {
                // `Surface.RepackForUnity` has baked the factors into the texture.
                material.SetFloat("_Metallic", 1);
                SetSmoothness(material, 1);
            }
        }

        private static void SetSmoothness(Material material, float smoothness)
        {
            material.SetFloat("_Smoothness", smoothness);
            material.SetFloat("_Glossiness", smoothness);
            material.SetFloat("_GlossMapScale", smoothness);
        }

        private static void SetKeyword(Material material, string keyword, bool isEnabled)
        {
            if (isEnabled)
            {
                material.EnableKeyword(keyword);
            }
            else
            {
                material.DisableKeyword(keyword);
            }
        }

        private static Shader FindDefaultShader()
        {
            bool isBuiltInPipeline = GraphicsSettings.currentRenderPipeline == null;
            Shader packageShader = isBuiltInPipeline ? Resources.Load<Shader>("MeshwrightLit") : null;
            if (packageShader != null && packageShader.isSupported)
            {
                return packageShader;
            }
            string shaderName = isBuiltInPipeline ? "Standard" : "Universal Render Pipeline/Lit";
            Shader shader = Shader.Find(shaderName);
            return shader != null
                ? shader
                : throw new MeshwrightException(
                    Status.Unsupported, $"shader `{shaderName}` is not in this build; set `materialTemplate`");
        }
    }
}
