// The built-in pipeline's Standard lighting, with back faces, vertex colours and a second UV set.
// It has no shader_feature, because builds strip variants that only runtime-created materials use.
Shader "Meshwright/Lit"
{
    Properties
    {
        _Color ("Colour", Color) = (1, 1, 1, 1)
        _MainTex ("Colour map", 2D) = "white" {}
        _Metallic ("Metalness", Range(0, 1)) = 0
        _Glossiness ("Smoothness", Range(0, 1)) = 0
        _MetallicGlossMap ("Metalness (R) and smoothness (A)", 2D) = "white" {}
        _BumpScale ("Normal scale", Float) = 1
        [Normal] _BumpMap ("Normal map", 2D) = "bump" {}
        _OcclusionStrength ("Occlusion strength", Range(0, 1)) = 1
        _OcclusionMap ("Occlusion (G)", 2D) = "white" {}
        _EmissionColor ("Emission", Color) = (0, 0, 0, 1)
        _EmissionMap ("Emission map", 2D) = "white" {}
        _Cutoff ("Alpha cutoff", Range(0, 1)) = 0.5
        [HideInInspector] _MainTexUvSet ("", Float) = 0
        [HideInInspector] _MetallicGlossMapUvSet ("", Float) = 0
        [HideInInspector] _BumpMapUvSet ("", Float) = 0
        [HideInInspector] _OcclusionMapUvSet ("", Float) = 0
        [HideInInspector] _EmissionMapUvSet ("", Float) = 0
        [HideInInspector] _Surface ("", Float) = 0
        [HideInInspector] _Cull ("", Float) = 0
        [HideInInspector] _SrcBlend ("", Float) = 1
        [HideInInspector] _DstBlend ("", Float) = 0
        [HideInInspector] _ZWrite ("", Float) = 1
    }
    SubShader
    {
        Tags { "RenderType" = "Opaque" }
        Cull [_Cull]
        Blend [_SrcBlend] [_DstBlend]
        ZWrite [_ZWrite]

        CGPROGRAM
        #pragma surface ShadeSurface Standard vertex:PrepareVertex fullforwardshadows addshadow keepalpha nolightmap nometa
        #pragma target 3.5
        #pragma multi_compile_local __ _ALPHATEST_ON
        #include "UnityStandardUtils.cginc"

        sampler2D _MainTex, _MetallicGlossMap, _BumpMap, _OcclusionMap, _EmissionMap;
        float4 _MainTex_ST, _MetallicGlossMap_ST, _BumpMap_ST, _OcclusionMap_ST, _EmissionMap_ST;
        float _MainTexUvSet, _MetallicGlossMapUvSet, _BumpMapUvSet, _OcclusionMapUvSet, _EmissionMapUvSet;
        half4 _Color, _EmissionColor;
        half _Metallic, _Glossiness, _BumpScale, _OcclusionStrength, _Cutoff, _Surface;

        struct Input
        {
            // UV sets 0 and 1. Unity would overwrite a member whose name starts with "uv".
            float4 packedUvs;
            float4 color : COLOR;
            float facing : VFACE;
        };

        void PrepareVertex(inout appdata_full v, out Input o)
        {
            UNITY_INITIALIZE_OUTPUT(Input, o);
            o.packedUvs = float4(v.texcoord.xy, v.texcoord1.xy);
            // Only meshes with normal maps have tangents, and a zero tangent would normalise to NaN.
            if (dot(v.tangent.xyz, v.tangent.xyz) == 0)
            {
                v.tangent = float4(1, 0, 0, 1);
            }
            #ifdef UNITY_COLORSPACE_GAMMA
            v.color.rgb = LinearToGammaSpace(v.color.rgb);
            #endif
        }

        float2 TransformUv(float4 packedUvs, float uvSet, float4 scaleOffset)
        {
            return lerp(packedUvs.xy, packedUvs.zw, uvSet) * scaleOffset.xy + scaleOffset.zw;
        }

        void ShadeSurface(Input IN, inout SurfaceOutputStandard o)
        {
            half4 color = _Color * IN.color * tex2D(_MainTex, TransformUv(IN.packedUvs, _MainTexUvSet, _MainTex_ST));
            half4 metallicSmoothness = tex2D(_MetallicGlossMap, TransformUv(IN.packedUvs, _MetallicGlossMapUvSet, _MetallicGlossMap_ST));
            half4 packedNormal = tex2D(_BumpMap, TransformUv(IN.packedUvs, _BumpMapUvSet, _BumpMap_ST));
            half4 occlusion = tex2D(_OcclusionMap, TransformUv(IN.packedUvs, _OcclusionMapUvSet, _OcclusionMap_ST));
            half4 emission = tex2D(_EmissionMap, TransformUv(IN.packedUvs, _EmissionMapUvSet, _EmissionMap_ST));
            #ifdef _ALPHATEST_ON
            clip(color.a - _Cutoff);
            #endif

            o.Alpha = lerp(1, color.a, _Surface);
            o.Albedo = color.rgb;
            // Additive light passes do not blend by alpha, so premultiply.
            #ifdef UNITY_PASS_FORWARDADD
            o.Albedo *= o.Alpha;
            #endif
            o.Metallic = _Metallic * metallicSmoothness.r;
            o.Smoothness = _Glossiness * metallicSmoothness.a;
            o.Normal = UnpackScaleNormal(packedNormal, _BumpScale) * (IN.facing > 0 ? 1 : -1);
            o.Occlusion = lerp(1, occlusion.g, _OcclusionStrength);
            o.Emission = _EmissionColor.rgb * emission.rgb;
        }
        ENDCG
    }
}
