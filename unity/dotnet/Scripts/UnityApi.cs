// The signatures of the Unity API that the package uses, from Unity's scripting reference. They let
// the scripts compile without the Unity editor. They are never executed, and do not test Unity's behaviour.
#pragma warning disable CS0067, CS0626, CS0660, CS0661, CS0824

using System;
using Unity.Collections;
using UnityEngine.Rendering;

namespace Unity.Collections
{
    public struct NativeArray<T> where T : struct { public extern Span<T> AsSpan(); }
}

namespace UnityEngine
{
    public sealed class AddComponentMenu : Attribute { public extern AddComponentMenu(string menuName); }
    public sealed class MinAttribute : Attribute { public extern MinAttribute(float min); }
    public sealed class RangeAttribute : Attribute { public extern RangeAttribute(float min, float max); }
    public sealed class RequireComponent : Attribute { public extern RequireComponent(Type requiredComponent); }
    public class TooltipAttribute : Attribute { public extern TooltipAttribute(string tooltip); }

    public enum EventType { MouseDown }
    public enum FilterMode { Point, Trilinear }
    [Flags]
    public enum MeshColliderCookingOptions
    {
        CookForFasterSimulation = 2, EnableMeshCleaning = 4, WeldColocatedVertices = 8, UseFastMidphase = 16,
    }
    public enum MeshTopology { Triangles, Lines, Points }
    public enum RuntimePlatform { WebGLPlayer }
    public enum TextureFormat { RGBA32 }
    public enum TextureWrapMode { Repeat, Clamp, Mirror }

    public struct Vector2 { public float x, y; public extern Vector2(float x, float y); }
    public struct Vector4 { public static extern implicit operator Vector3(Vector4 v); }
    public struct Vector3
    {
        public float x, y, z;
        public extern Vector3(float x, float y, float z);
        public static extern Vector3 one { get; }
        public static extern Vector3 zero { get; }
        public extern float magnitude { get; }
        public extern Vector3 normalized { get; }
        public static extern Vector3 operator +(Vector3 a, Vector3 b);
        public static extern Vector3 operator -(Vector3 a, Vector3 b);
        public static extern Vector3 operator *(Vector3 a, float d);
    }
    public struct Quaternion
    {
        public float x, y, z, w;
        public extern Quaternion(float x, float y, float z, float w);
        public extern Quaternion normalized { get; }
        public static extern Quaternion LookRotation(Vector3 forward, Vector3 upwards);
    }
    public struct Matrix4x4
    {
        public static extern Matrix4x4 identity { get; }
        public extern float determinant { get; }
        public extern Matrix4x4 inverse { get; }
        public extern float this[int index] { get; }
        public extern Vector4 GetColumn(int index);
        public extern Vector3 MultiplyVector(Vector3 vector);
        public static extern Matrix4x4 operator *(Matrix4x4 lhs, Matrix4x4 rhs);
    }
    public struct Bounds
    {
        public extern Bounds(Vector3 center, Vector3 size);
        public extern Vector3 center { get; }
        public extern Vector3 size { get; }
        public extern void Encapsulate(Bounds bounds);
    }
    public struct Color
    {
        public float a;
        public extern Color(float r, float g, float b, float a);
        public extern Color gamma { get; }
    }
    public struct Ray { public extern Vector3 origin { get; } public extern Vector3 direction { get; } }
    public struct RaycastHit { public extern Collider collider { get; } }
    public struct Mathf
    {
        public static extern float Abs(float f);
        public static extern float Max(float a, float b);
        public static extern float Sign(float f);
    }

    public class Application
    {
        public static extern bool isPlaying { get; }
        public static extern RuntimePlatform platform { get; }
    }
    public class Time { public static extern int frameCount { get; } }
    public sealed class Screen { public static extern int height { get; } }
    public sealed class SystemInfo { public static extern int maxTextureSize { get; } }
    public class Debug
    {
        public static extern void LogError(object message, Object context);
        public static extern void LogWarning(object message);
        public static extern void LogWarning(object message, Object context);
    }
    public class Physics
    {
        public static extern void BakeMesh(int meshID, bool convex, MeshColliderCookingOptions cookingOptions);
        public static extern bool Raycast(Ray ray, out RaycastHit hitInfo, float maxDistance, int layerMask);
    }
    public sealed class Event
    {
        public static extern Event current { get; }
        public extern Vector2 mousePosition { get; }
        public extern EventType type { get; }
    }
    public sealed class GUILayoutOption { }
    public class GUILayout
    {
        public static extern bool Button(string text, params GUILayoutOption[] options);
        public static extern void Label(string text, params GUILayoutOption[] options);
        public static extern string TextField(string text, params GUILayoutOption[] options);
        public static extern GUILayoutOption Width(float width);
    }

    public class Object
    {
        public extern string name { get; set; }
        public extern int GetInstanceID();
        public static extern void Destroy(Object obj);
        public static extern void Destroy(Object obj, float t);
        public static extern void DestroyImmediate(Object obj);
        public static extern bool operator ==(Object x, Object y);
        public static extern bool operator !=(Object x, Object y);
    }
    public sealed class GameObject : Object
    {
        public extern GameObject(string name);
        public extern int layer { get; set; }
        public extern Transform transform { get; }
        public extern T AddComponent<T>() where T : Component;
        public extern void SetActive(bool value);
    }
    public class Component : Object
    {
        public extern GameObject gameObject { get; }
        public extern Transform transform { get; }
        public extern T GetComponent<T>();
        public extern T GetComponentInParent<T>();
        public extern T[] GetComponentsInChildren<T>();
        public extern T[] GetComponentsInChildren<T>(bool includeInactive);
        public extern bool TryGetComponent<T>(out T component);
    }
    public class MonoBehaviour : Component { }
    public class Transform : Component
    {
        public extern int childCount { get; }
        public extern Vector3 localPosition { get; set; }
        public extern Quaternion localRotation { get; set; }
        public extern Vector3 localScale { get; set; }
        public extern Matrix4x4 localToWorldMatrix { get; }
        public extern Vector3 lossyScale { get; }
        public extern Transform parent { get; }
        public extern Vector3 position { get; set; }
        public extern Transform GetChild(int index);
        public extern Vector3 InverseTransformPoint(Vector3 position);
        public extern Vector3 InverseTransformVector(Vector3 vector);
        public extern bool IsChildOf(Transform parent);
        public extern void LookAt(Vector3 worldPosition);
        public extern void SetParent(Transform parent, bool worldPositionStays);
    }
    public sealed class Camera : Component
    {
        public static extern Camera main { get; }
        public extern float farClipPlane { get; set; }
        public extern Ray ScreenPointToRay(Vector3 pos);
    }
    public class Collider : Component { }
    public class MeshCollider : Collider
    {
        public extern MeshColliderCookingOptions cookingOptions { get; set; }
        public extern Mesh sharedMesh { get; set; }
    }
    public sealed class MeshFilter : Component { public extern Mesh sharedMesh { get; set; } }
    public class Renderer : Component
    {
        public extern Bounds bounds { get; }
        public extern Bounds localBounds { get; set; }
        public extern bool receiveShadows { get; set; }
        public extern ShadowCastingMode shadowCastingMode { get; set; }
        public extern Material sharedMaterial { get; set; }
        public extern Material[] sharedMaterials { get; set; }
        public extern void SetPropertyBlock(MaterialPropertyBlock properties, int materialIndex);
    }
    public class MeshRenderer : Renderer { }
    public class SkinnedMeshRenderer : Renderer
    {
        public extern Transform[] bones { get; set; }
        public extern Transform rootBone { get; set; }
        public extern Mesh sharedMesh { get; set; }
        public extern float GetBlendShapeWeight(int index);
        public extern void SetBlendShapeWeight(int index, float value);
    }

    public class TextAsset : Object { public extern byte[] bytes { get; } }
    public sealed class Resources { public static extern T Load<T>(string path) where T : Object; }
    public sealed class Shader : Object
    {
        public extern bool isSupported { get; }
        public static extern Shader Find(string name);
    }
    public sealed class MaterialPropertyBlock { public extern void SetColor(string name, Color value); }
    public class Material : Object
    {
        public extern Material(Material source);
        public extern Material(Shader shader);
        public extern int renderQueue { get; set; }
        public extern void DisableKeyword(string keyword);
        public extern void EnableKeyword(string keyword);
        public extern Color GetColor(string name);
        public extern bool HasProperty(string name);
        public extern void SetColor(string name, Color value);
        public extern void SetFloat(string name, float value);
        public extern void SetOverrideTag(string tag, string val);
        public extern void SetTexture(string name, Texture value);
        public extern void SetTextureOffset(string name, Vector2 value);
        public extern void SetTextureScale(string name, Vector2 value);
    }
    public class Texture : Object
    {
        public extern FilterMode filterMode { get; set; }
        public extern TextureWrapMode wrapModeU { get; set; }
        public extern TextureWrapMode wrapModeV { get; set; }
    }
    public sealed class Texture2D : Texture
    {
        public extern Texture2D(int width, int height, TextureFormat textureFormat, bool mipChain, bool linear);
        public extern void Apply(bool updateMipmaps, bool makeNoLongerReadable);
        public extern NativeArray<T> GetPixelData<T>(int mipLevel) where T : struct;
    }
    public struct CombineInstance
    {
        public extern Mesh mesh { get; set; }
        public extern int subMeshIndex { get; set; }
        public extern Matrix4x4 transform { get; set; }
    }
    public sealed class Mesh : Object
    {
        public extern Matrix4x4[] bindposes { get; set; }
        public extern int blendShapeCount { get; }
        public extern Bounds bounds { get; set; }
        public extern IndexFormat indexFormat { get; set; }
        public extern bool isReadable { get; }
        public extern int subMeshCount { get; }
        public static extern MeshDataArray AllocateWritableMeshData(int meshCount);
        public static extern void ApplyAndDisposeWritableMeshData(MeshDataArray data, Mesh mesh, MeshUpdateFlags flags);
        public extern void AddBlendShapeFrame(
            string shapeName, float frameWeight, Vector3[] deltaVertices, Vector3[] deltaNormals, Vector3[] deltaTangents);
        public extern void CombineMeshes(CombineInstance[] combine, bool mergeSubMeshes, bool useMatrices);
        public extern int GetBlendShapeIndex(string blendShapeName);
        public extern string GetBlendShapeName(int shapeIndex);
        public extern uint GetIndexCount(int submesh);
        public extern MeshTopology GetTopology(int submesh);

        public struct MeshDataArray { public extern MeshData this[int index] { get; } public extern void Dispose(); }
        public struct MeshData
        {
            public extern int subMeshCount { get; set; }
            public extern NativeArray<T> GetIndexData<T>() where T : struct;
            public extern NativeArray<T> GetVertexData<T>(int stream) where T : struct;
            public extern void SetIndexBufferParams(int indexCount, IndexFormat format);
            public extern void SetSubMesh(int index, SubMeshDescriptor desc, MeshUpdateFlags flags);
            public extern void SetVertexBufferParams(int vertexCount, params VertexAttributeDescriptor[] attributes);
        }
    }
}

namespace UnityEngine.Events
{
    public delegate void UnityAction<T0>(T0 arg0);
    public delegate void UnityAction<T0, T1>(T0 arg0, T1 arg1);
    public class UnityEvent { public extern void Invoke(); }
    public class UnityEvent<T0> { public extern void AddListener(UnityAction<T0> call); public extern void Invoke(T0 arg0); }
    public class UnityEvent<T0, T1>
    {
        public extern void AddListener(UnityAction<T0, T1> call);
        public extern void Invoke(T0 arg0, T1 arg1);
    }
}

namespace UnityEngine.Networking
{
    public class UploadHandler { }
    public class UnityWebRequestAsyncOperation { }
    public class DownloadHandler
    {
        protected virtual extern void ReceiveContentLengthHeader(ulong contentLength);
        protected virtual extern bool ReceiveData(byte[] data, int dataLength);
    }
    public class DownloadHandlerScript : DownloadHandler { public extern DownloadHandlerScript(byte[] preallocatedBuffer); }
    public class UnityWebRequest
    {
        public const string kHttpVerbGET = "GET";
        public enum Result { Success }
        public extern UnityWebRequest(string url, string method, DownloadHandler downloadHandler, UploadHandler uploadHandler);
        public extern string error { get; }
        public extern bool isDone { get; }
        public extern int redirectLimit { get; set; }
        public extern long responseCode { get; }
        public extern Result result { get; }
        public extern string url { get; }
        public extern void Abort();
        public extern void Dispose();
        public extern UnityWebRequestAsyncOperation SendWebRequest();
    }
}

namespace UnityEngine.Rendering
{
    public enum BlendMode { Zero, One, SrcAlpha, OneMinusSrcAlpha }
    public enum CullMode { Off, Back }
    public enum IndexFormat { UInt16, UInt32 }
    [Flags] public enum MeshUpdateFlags { DontValidateIndices = 1, DontRecalculateBounds = 8 }
    public enum RenderQueue { AlphaTest, Transparent }
    public enum ShadowCastingMode { }
    public enum VertexAttribute { Position, Normal, Tangent, Color, TexCoord0, BlendWeight, BlendIndices }
    public enum VertexAttributeFormat { Float32, UInt16 }
    public abstract class RenderPipelineAsset : Object { }
    public sealed class GraphicsSettings { public static extern RenderPipelineAsset currentRenderPipeline { get; } }
    public struct SubMeshDescriptor
    {
        public extern SubMeshDescriptor(int indexStart, int indexCount, MeshTopology topology);
        public extern Bounds bounds { get; set; }
        public extern int vertexCount { get; set; }
    }
    public struct VertexAttributeDescriptor
    {
        public extern VertexAttributeDescriptor(VertexAttribute attribute, VertexAttributeFormat format, int dimension, int stream);
    }
}

namespace UnityEngine.SceneManagement
{
    public struct Scene { }
    public class SceneManager { public static event Events.UnityAction<Scene, Scene> activeSceneChanged; }
}

namespace UnityEditor
{
    public enum BuildTarget { WebGL }
}

namespace UnityEditor.Callbacks
{
    public sealed class PostProcessBuildAttribute : Attribute { }
}
