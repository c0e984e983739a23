// Unlit points. A surface shader cannot write PSIZE, which Metal, Vulkan and WebGL need.
// The pass has no LightMode tag, so that the built-in pipeline and URP both draw it.
Shader "Meshwright/Points"
{
    Properties
    {
        _Color ("Colour", Color) = (1, 1, 1, 1)
        _MainTex ("Colour map", 2D) = "white" {}
        _Cutoff ("Alpha cutoff", Range(0, 1)) = 0.5
        _PointSize ("Point size in pixels", Float) = 2
        [HideInInspector] _MainTexUvSet ("", Float) = 0
        [HideInInspector] _AlphaClip ("", Float) = 0
        [HideInInspector] _Surface ("", Float) = 0
        [HideInInspector] _SrcBlend ("", Float) = 1
        [HideInInspector] _DstBlend ("", Float) = 0
        [HideInInspector] _ZWrite ("", Float) = 1
    }
    SubShader
    {
        Tags { "RenderType" = "Opaque" }
        Blend [_SrcBlend] [_DstBlend]
        ZWrite [_ZWrite]

        Pass
        {
            CGPROGRAM
            #pragma vertex TransformPoint
            #pragma fragment ShadePoint
            #pragma multi_compile_instancing
            #include "UnityCG.cginc"

            sampler2D _MainTex;
            float4 _MainTex_ST;
            half4 _Color;
            float _PointSize, _MainTexUvSet;
            half _Cutoff, _AlphaClip, _Surface;

            struct PointVaryings
            {
                float4 position : SV_POSITION;
                half4 color : COLOR;
                float2 uv : TEXCOORD0;
                UNITY_VERTEX_OUTPUT_STEREO
            };

            // `pointSize` is not a member of `PointVaryings`, since a fragment shader cannot read PSIZE.
            void TransformPoint(appdata_full v, out PointVaryings o, out float pointSize : PSIZE)
            {
                UNITY_SETUP_INSTANCE_ID(v);
                UNITY_INITIALIZE_VERTEX_OUTPUT_STEREO(o);
                o.position = UnityObjectToClipPos(v.vertex);
                o.color = v.color;
                #ifdef UNITY_COLORSPACE_GAMMA
                o.color.rgb = LinearToGammaSpace(o.color.rgb);
                #endif
                o.uv = lerp(v.texcoord.xy, v.texcoord1.xy, _MainTexUvSet) * _MainTex_ST.xy + _MainTex_ST.zw;
                pointSize = _PointSize;
            }

            half4 ShadePoint(PointVaryings input) : SV_Target
            {
                half4 color = _Color * input.color * tex2D(_MainTex, input.uv);
                clip(color.a - _Cutoff * _AlphaClip);
                return half4(color.rgb, lerp(1, color.a, _Surface));
            }
            ENDCG
        }
    }
}
